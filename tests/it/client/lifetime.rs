//! However mcproof ends, it leaves no process and no session behind.

use std::{
    io::{BufRead, BufReader, read_to_string},
    process::{Child, Stdio},
    thread,
};

use super::*;
use crate::support::{mcproof, mock_path};

/// The call reports progress, and then never ends. Nor does the server when its input does.
const ENDLESS: &str =
    "{world: {lingers: true}, bends: [{when: {method: tools/call}, set: {before/-: {pause: 600000}}}]}";
const SIGNALS: [(&str, i32); 3] = [("HUP", 129), ("INT", 130), ("TERM", 143)];

fn signal(mut child: Child, name: &str) -> Option<i32> {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    // Waiting would close stdin, and so end a read of it.
    let _stdin = child.stdin.take();
    child.wait().unwrap().code()
}

fn interrupt_call(command: &mut Command, name: &str) -> Option<i32> {
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("progress")), "the call never began");
    signal(child, name)
}

/// Runs `act` on a server that starts a child which ignores SIGTERM, and asserts that both are ended.
fn assert_group_ends(args: &[&str], script: &str, act: impl FnOnce(&mut Command)) {
    let folder = TempDir::new().unwrap();
    let fifo = folder.path().join("held");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    // The read ends when every process that holds the pipe is gone.
    let last_words = thread::spawn(move || read_to_string(fs::File::open(fifo).unwrap()).unwrap());
    let wrapper = r#"exec 3>held; trap '' TERM; (sleep 30; echo survived >&3) & exec "$0" "$1""#;
    let server = ["--protocol", MODERN, "--", "sh", "-c", wrapper, &mock_path(), script];
    act(mcproof(&[args, &server].concat()).current_dir(&folder));
    assert_eq!(last_words.join().unwrap(), "");
}

#[test]
fn the_process_group_is_ended_after_success_and_failure() {
    assert_group_ends(&["list"], "{}", |command| drop(run(command).exits(0)));
    assert_group_ends(&["list"], "bends: [{set: {crash: true}}]", |command| drop(run(command).exits(3)));
}

#[test]
fn the_process_group_is_ended_on_a_signal() {
    thread::scope(|scope| {
        for (name, code) in SIGNALS {
            let interrupt = move |command: &mut Command| assert_eq!(interrupt_call(command, name), Some(code));
            scope.spawn(move || assert_group_ends(&["call", "list_harbours"], ENDLESS, interrupt));
        }
    });
}

#[test]
fn the_session_is_closed_on_a_signal() {
    for (name, code) in SIGNALS {
        let server = Server::new(Over::Http, ENDLESS);
        let mut command = server.command(&["call", "list_harbours", "--protocol", LEGACY]);
        assert_eq!(interrupt_call(&mut command, name), Some(code));
        assert_eq!(server.arrivals().pop().unwrap()["http"]["verb"], "DELETE");
    }
}

#[test]
fn a_signal_is_heeded_while_stdin_is_being_read() {
    // The warning about -H is the last thing that happens before the read.
    let mut command = mcproof(&["call", "reference", "tool", "--args", "-", "-H", "a: b"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let warning = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(warning.contains("-H has no effect"), "{warning}");
    assert_eq!(signal(child, "INT"), Some(130));
}
