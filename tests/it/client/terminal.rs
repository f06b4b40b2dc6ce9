//! Colours and the progress bar appear on a terminal, and only there.

use std::io::Read;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::*;

const BOLD: &str = "\u{1b}[1m";
const ERASE_LINE: &str = "\u{1b}[2K";

/// All that `command` writes to a pseudo-terminal.
fn on_terminal(command: &Command, env: &[(&str, &str)]) -> String {
    let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.cwd(command.get_current_dir().unwrap());
    builder.env_clear();
    [("TERM", "xterm")].iter().chain(env).for_each(|(name, value)| builder.env(name, value));
    let mut child = terminal.slave.spawn_command(builder).unwrap();
    drop(terminal.slave);
    let mut screen = String::new();
    terminal.master.try_clone_reader().unwrap().read_to_string(&mut screen).unwrap();
    assert!(child.wait().unwrap().success(), "{screen}");
    screen
}

#[test]
fn colours_need_a_terminal_and_no_no_color() {
    let server = Server::new(Over::Stdio, "{}");
    let list = server.command(&["list"]);
    assert!(on_terminal(&list, &[]).contains(&format!("{BOLD}get_tide")));
    let plain = on_terminal(&list, &[("NO_COLOR", "1")]);
    assert_eq!(plain.replace("\r\n", "\n"), server.run(&["list"]).prints("get_tide").hides("\u{1b}").stdout);
    assert!(!on_terminal(&server.command(&["list", "--format", "json"]), &[]).contains('\u{1b}'));
}

#[test]
fn a_server_cannot_write_escape_codes_to_the_terminal() {
    let server = Server::new(Over::Http, r#"world: {text: "\e]0;title\a\e[2J"}"#);
    assert_eq!(on_terminal(&server.command(&["read", "harbour://fees"]), &[]), "\\u{1b}]0;title\\u{7}\\u{1b}[2J\r\n");
}

#[test]
fn check_draws_its_progress_only_on_a_terminal() {
    let server = Server::bent(Over::Http, "resources/list", "{delay: 150}");
    let args = ["check", "--protocol", MODERN];
    let screen = on_terminal(&server.command(&args), &[]);
    let (drawn, report) = screen.rsplit_once(ERASE_LINE).expect("the bar is erased");
    assert!(drawn.contains("checking") && !report.contains("checking"), "{screen:?}");
    assert!(screen.contains(BOLD));
    assert!(!on_terminal(&server.command(&args), &[("NO_COLOR", "1")]).contains(BOLD));
    assert_eq!(server.run(&args).exits(0).hides("\u{1b}").stderr, "");
}
