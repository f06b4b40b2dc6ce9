//! Times `check`, `snapshot` and `diff` on fleets of up to 200 servers, each a process of the reference server.

mod support;

use std::fs;

use serde_json::json;
use support::{BINARY, measure};

const SIZES: &[usize] = if cfg!(debug_assertions) { &[4, 8, 16] } else { &[25, 50, 100, 200] };
/// Each command, and how its table has to end.
const COMMANDS: [(&str, &str); 3] = [("check", "passed"), ("snapshot", "written"), ("diff", "unchanged")];
/// `check` mostly waits, so more jobs than cores pay.
const JOBS: &str = "8";

fn main() {
    println!("| Servers | `check --all` | For each server | `snapshot --all` | `diff --all` |\n|---|---|---|---|---|");
    for &size in SIZES {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let server = |number| format!("[servers.shop-{number:03}]\ncommand = {}\nargs = ['serve']\n", json!(BINARY));
        let settings: String = (0..size).map(server).collect();
        fs::write(folder.path().join("mcproof.toml"), settings).expect("the folder takes a file");
        let [check, snapshot, diff] = COMMANDS.map(|(command, verdict)| {
            let (cost, output) = measure(&[BINARY, command, "--all", "--jobs", JOBS], folder.path());
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(report.ends_with(&format!("{size} servers: {size} {verdict}.\n")), "{report}");
            cost
        });
        println!("| {size} | {check} | {:.1} ms | {snapshot} | {diff} |", check.milliseconds / size as f64);
    }
}
