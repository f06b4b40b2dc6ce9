//! Runs commands for the benchmarks, and measures them.
#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::{
    fmt,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Output, Stdio},
    time::Instant,
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_mcproof");

#[derive(Clone, Copy)]
pub struct Cost {
    /// From start to exit.
    pub milliseconds: f64,
    /// The peak resident memory of the largest process, which for a stdio target may be the server.
    pub megabytes: f64,
}

impl Cost {
    pub fn median(costs: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| {
            let mut figures: Vec<_> = costs.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        Self { milliseconds: median(|cost| cost.milliseconds), megabytes: median(|cost| cost.megabytes) }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.0} ms, {:.1} MB", self.milliseconds, self.megabytes)
    }
}

/// Runs `words` with `folder` as its working and home folder. It has to exit with 0, or with 1 for findings.
pub fn measure(words: &[&str], folder: &Path) -> (Cost, Output) {
    let peak = folder.join(".peak");
    // Linux counts a parent's memory towards its child's peak, so the parent is GNU time, which is small.
    let mut command = Command::new("time");
    command.args(["--quiet", "--format=%M", "--output"]).arg(&peak).args(words);
    command.env("HOME", folder).current_dir(folder).stdin(Stdio::null());
    let start = Instant::now();
    let output = command.output().expect("GNU time is installed");
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    assert!(matches!(output.status.code(), Some(0 | 1)), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    let kibibytes: f64 = std::fs::read_to_string(peak).expect("time wrote it").trim().parse().expect("it is a number");
    (Cost { milliseconds, megabytes: kibibytes / 1024.0 }, output)
}

/// An HTTP server that prints its URL first, for as long as this lives.
pub struct Served {
    pub url: String,
    process: Child,
}

impl Served {
    pub fn start(words: &[&str]) -> Self {
        let process = Command::new(words[0]).args(&words[1..]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process = process.unwrap_or_else(|why| panic!("cannot run {}: {why}", words[0]));
        let first_line = BufReader::new(process.stdout.as_mut().expect("it is piped")).lines().next();
        Self { url: first_line.and_then(Result::ok).expect("the server prints its URL"), process }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
