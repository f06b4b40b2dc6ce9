//! mcproof against real servers and clients. `.ci/run` installs them, and sets the variables that `folder` reads.

mod conformance;
mod coverage;
mod forms;
mod reports;
mod sdks;
mod servers;
mod sse;

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_mcproof");

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set; .ci/run shows how")).into()
}

/// The exit code and the JSON output.
fn mcproof(args: &[&str]) -> (i32, Value) {
    let output = Command::new(BINARY).args(args).args(["--format", "json"]).stdin(Stdio::null()).output().unwrap();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{args:?} gave no JSON: {output:?}"));
    (output.status.code().unwrap(), json)
}

/// A server process, for as long as this lives.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
