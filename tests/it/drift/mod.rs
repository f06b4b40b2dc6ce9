//! `snapshot`, `diff` and `watch`, run as a user runs them.

mod commands;
mod servers;
mod watch;

use std::path::Path;

use tokio::process::Command;

fn mcproof(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::from(crate::support::mcproof(args));
    command.current_dir(folder).kill_on_drop(true);
    command
}

/// The exit code, stdout and stderr.
async fn run(folder: &Path, args: &[&str]) -> (i32, String, String) {
    let output = mcproof(folder, args).output().await.unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// Runs a command that has to exit with `code`, and gives all that it printed.
async fn expect(folder: &Path, code: i32, args: &[&str]) -> String {
    let (found, stdout, stderr) = run(folder, args).await;
    assert_eq!(found, code, "{args:?}\n{stdout}{stderr}");
    stdout + &stderr
}
