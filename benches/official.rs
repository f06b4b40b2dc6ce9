//! Times mcproof beside the official conformance suite and Inspector, start to exit, on the same servers.
//!
//! `cargo bench --bench official [URL...]` needs `conformance` and `mcp-inspector` on PATH; docs/speed.md has more.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::Instant,
};

const BINARY: &str = env!("CARGO_BIN_EXE_mcproof");
const ROUNDS: usize = 7;

fn milliseconds(words: &[&str], home: &tempfile::TempDir) -> f64 {
    let mut command = Command::new(words[0]);
    // The Inspector keeps files in the home folder, and `check` looks for snapshots in the current one.
    command.args(&words[1..]).env("HOME", home.path()).current_dir(home).stdin(Stdio::null());
    let start = Instant::now();
    let output = command.output().unwrap_or_else(|why| panic!("cannot run {}: {why}", words[0]));
    let elapsed = start.elapsed().as_secs_f64() * 1e3;
    // Both checkers exit 1 on findings.
    assert!(matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty(), "{words:?}: {output:?}");
    elapsed
}

/// Alternates the two, so that both meet the same load, and prints the medians.
fn compare(label: &str, ours: &[&str], official: &[&str]) {
    let home = tempfile::tempdir().expect("there is a temporary folder");
    let ours = [&[BINARY], ours].concat();
    let times: (Vec<_>, Vec<_>) =
        (0..ROUNDS).map(|_| (milliseconds(&ours, &home), milliseconds(official, &home))).unzip();
    let [ours, official] = [times.0, times.1].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("{label:44} {ours:8.1} ms {official:8.1} ms {:6.1}x", official / ours);
}

fn compare_on(name: &str, url: &str) {
    compare(&format!("check {name}"), &["check", url], &["conformance", "server", "--url", url]);
    compare(
        &format!("list {name}"),
        &["list", url, "--format", "json"],
        &["mcp-inspector", "--cli", url, "--method", "tools/list"],
    );
}

fn main() {
    let mut server =
        Command::new(BINARY).args(["serve", "--http", "0"]).stdout(Stdio::piped()).spawn().expect("mcproof runs");
    let first_line = BufReader::new(server.stdout.take().expect("it is piped")).lines().next();
    let url = first_line.and_then(Result::ok).expect("the server prints its URL");
    let measured = std::panic::catch_unwind(|| {
        println!("{:44} {:>11} {:>11}", "", "mcproof", "official");
        compare_on("reference, HTTP", &url);
        let call = ["--method", "tools/call", "--tool-name", "search_products", "--tool-arg", "query=jacket"];
        let inspector = |target: &[&'static str]| [&["mcp-inspector", "--cli"], target].concat();
        let over_http = [&inspector(&[])[..], &[&url], &call].concat();
        compare("call reference, HTTP", &["call", &url, "search_products", "query=jacket"], &over_http);
        let over_stdio = inspector(&[BINARY, "serve"]);
        compare(
            "list reference, stdio",
            &["list", "reference"],
            &[&over_stdio[..], &["--method", "tools/list"]].concat(),
        );
        compare(
            "call reference, stdio",
            &["call", "reference", "search_products", "query=jacket"],
            &[&over_stdio[..], &call].concat(),
        );
        std::env::args().filter(|arg| arg.contains("://")).for_each(|url| compare_on(&url, &url));
    });
    let _ = (server.kill(), server.wait());
    measured.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}
