//! A full disk, and readers that have left.

use std::process::Stdio;

use super::*;

const NO_SPACE: &str = "No space left on device";
/// A write to any file fails, as it does on a full disk.
const NO_ROOM: &str = "trap '' XFSZ; ulimit -f 0";
const TOO_LARGE: &str = "File too large";

/// Each command that prints a result for a server, and its exit code.
const PRINTING: [(&str, i32); 9] = [
    ("list", 0),
    ("list --format json", 0),
    (CALL, 0),
    ("send tools/list", 0),
    ("export --for openai", 0),
    ("snapshot -o -", 0),
    ("diff approved.json", 1),
    ("check --only tools/unknown-tool-refused --protocol 2025-11-25", 1),
    ("watch --snapshot approved.json", 0),
];
const WITHOUT_SERVER: [&str; 3] = ["explain", "completions bash", "--help"];

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

#[test]
fn stdout_is_on_a_full_disk() {
    let trial = Trial::new("");
    for (line, _) in PRINTING {
        trial.run_after("exec >/dev/full", line).fails(3, "cannot write the output").says(NO_SPACE);
    }
    run(&mut capped(&mcproof(&["explain"]), "exec >/dev/full")).fails(3, NO_SPACE);
}

#[test]
fn a_closed_stdout_or_stderr_changes_no_exit_code() {
    let trial = Trial::new("--on call logs 3");
    let with_server = PRINTING.map(|(line, code)| (trial.command(line, ""), code));
    for (mut command, code) in with_server.into_iter().chain(WITHOUT_SERVER.map(|it| (mcproof(&words(it)), 0))) {
        run(command.stdout(closed_pipe())).exits(code).hides("error");
        run(command.stdout(closed_pipe()).stderr(closed_pipe())).exits(code);
    }
    trial.run_after("exec 2>/dev/full", CALL).exits(0).prints("No books.");
    run(mcproof(&["list", "--", "no-such-server"]).stderr(closed_pipe())).exits(3);
}

#[test]
fn no_file_is_damaged_or_left_half_written() {
    let trial = Trial::new("--on call image 4000");
    let check = "check --only tools/unknown-tool-refused --protocol 2025-11-25";
    let reports = ["json", "junit", "sarif", "markdown"].map(|kind| format!("{check} --report {kind}=report"));
    let others = [
        "snapshot -o approved.json".into(),
        "snapshot -o new.json".into(),
        format!("{CALL} --save ."),
        format!("{check} --update-baseline"),
        "init".into(),
    ];
    for (line, code) in reports.map(|line| (line, 3)).into_iter().chain(others.map(|line| (line, 2))) {
        trial.run_after(NO_ROOM, &line).exits(code).says(TOO_LARGE);
        trial.assert_untouched();
    }
    trial.run("snapshot -o /dev/full").fails(2, NO_SPACE);
    trial.run(&format!("{check} --report junit=/dev/full")).exits(3).says(NO_SPACE);
}

#[test]
fn a_trace_that_cannot_be_written_costs_no_result() {
    let ran = Trial::new("").run(&format!("{CALL} --trace /dev/full"));
    ran.exits(0).prints("No books.").says("the trace is cut short").says(NO_SPACE);
}
