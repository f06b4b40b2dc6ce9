//! Answering a server's requests for input from the command line.

use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Mock, mcproof};

const ERAS: [&str; 2] = ["2025-11-25", "2026-07-28"];

fn text(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// A mock whose `find_route` asks one question.
struct Asking {
    mock: Mock,
    folder: TempDir,
}

impl Asking {
    fn new(method: &str, params: Value) -> Self {
        let folder = TempDir::new().unwrap();
        let question = json!({"needs": {}, "requests": {"it": {"method": method, "params": params}}});
        let script = json!({"world": {"questions/find_route": question}}).to_string();
        Self { mock: Mock::new(&["--arrivals", folder.path().join("log").to_str().unwrap(), &script]), folder }
    }

    fn form() -> Self {
        let properties = json!({
            "crew": {"type": "integer", "maximum": 9, "default": 2},
            "boat": {"type": "string", "description": "Its \u{1b}[2Jname."},
            "night": {"type": "boolean", "default": false},
            "stops": {"type": "array", "items": {"anyOf": [{"const": "n", "title": "North"}, {"const": "s", "title": "South"}]}},
        });
        let schema = json!({"type": "object", "properties": properties, "required": ["boat"]});
        Self::new("elicitation/create", json!({"message": "Which boat?", "requestedSchema": schema}))
    }

    fn call(&self, options: &[&str]) -> Output {
        self.mock.run(&[&["call", "find_route"], options].concat())
    }

    fn last_params(&self) -> Value {
        let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap();
        let arrivals = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        arrivals.rev().find(|arrival| arrival["message"]["method"] == "tools/call").unwrap()["message"]["params"].take()
    }

    fn answer(&self) -> Value {
        self.last_params()["inputResponses"]["it"].take()
    }

    fn declared(&self) -> Value {
        self.last_params()["_meta"]["io.modelcontextprotocol/clientCapabilities"].take()
    }
}

#[test]
fn a_prepared_answer_confirms_in_both_eras_and_nothing_else_does() {
    for era in ERAS {
        let call = ["call", "reference", "reserve_product", "product_id=4", "--protocol", era];
        let run = |options: &[&str]| mcproof(&call).args(options).output().unwrap();
        let confirmed = run(&["--answer", "confirm=true"]);
        assert!(confirmed.status.success(), "{confirmed:?}");
        for (options, said) in [
            (&["--answer", "confirm=false"][..], "did not confirm"),
            (&["--answer-defaults"], "requires `confirm`"),
            (&["--answer", "confrim=true"], "no field `confrim`"),
            (&[], if era == ERAS[0] { "cannot ask the user" } else { "--answer" }),
        ] {
            let output = run(options);
            assert!(output.status.code() == Some(1) && text(&output).contains(said), "{options:?}: {output:?}");
        }
    }
}

#[test]
fn answers_take_the_forms_types_and_win_over_files_and_defaults() {
    let server = Asking::form();
    assert!(server.call(&["--answer", "boat=7", "--answer", "crew=7"]).status.success());
    assert_eq!(server.answer(), json!({"action": "accept", "content": {"boat": "7", "crew": 7}}));
    assert_eq!(server.declared(), json!({"elicitation": {"form": {}}}));

    let file = server.folder.path().join("answers.json");
    std::fs::write(&file, "\u{feff}{\"boat\": \"Ada\",\r\n \"crew\": 3}\r\n").unwrap();
    let output =
        server.call(&["--answer", "crew:=10", "--answer", &format!("@{}", file.display()), "--answer-defaults"]);
    assert!(text(&output).contains("`crew` does not fit"), "{output:?}");
    assert_eq!(server.answer()["content"], json!({"boat": "Ada", "crew": 10, "night": false}));
}

#[test]
fn a_form_is_declined_without_answers_and_with_those_for_another() {
    let server = Asking::new("elicitation/create", json!({"message": "Sure?", "requestedSchema": {"type": "object"}}));
    assert!(text(&server.call(&[])).contains("declined the server's form"));
    assert_eq!((server.declared(), server.answer()), (json!({}), json!({"action": "decline"})));
    server.call(&["--answer", "boat=Ada"]);
    assert_eq!(server.answer(), json!({"action": "decline"}));
}

#[test]
fn sampling_and_roots_have_options_of_their_own() {
    let server = Asking::new("sampling/createMessage", json!({"messages": [], "maxTokens": 9}));
    let unanswered = server.call(&[]);
    assert!(unanswered.status.code() == Some(1) && text(&unanswered).contains("not finished"), "{unanswered:?}");
    assert!(server.call(&["--answer-sampling", "Sail east."]).status.success());
    assert_eq!(server.answer()["content"], json!({"type": "text", "text": "Sail east."}));
    assert_eq!(server.declared(), json!({"sampling": {}}));

    let server = Asking::new("roots/list", json!({}));
    let folder = server.folder.path().canonicalize().unwrap();
    assert!(server.call(&["--answer-root", folder.to_str().unwrap()]).status.success());
    assert_eq!(server.answer(), json!({"roots": [{"uri": url::Url::from_file_path(folder).unwrap().as_str()}]}));
    assert_eq!(server.call(&["--answer-root", "no/such/folder"]).status.code(), Some(2));
}

#[cfg(unix)]
mod on_a_terminal {
    use std::io::{Read, Write};

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// What the terminal shows of a call during which `keys` are typed.
    fn typing(server: &Asking, options: &[&str], keys: &str) -> String {
        let command = server.mock.command(&[&["call", "find_route"], options].concat());
        let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(server.folder.path());
        builder.env("NO_COLOR", "1");
        let mut child = terminal.slave.spawn_command(builder).unwrap();
        drop(terminal.slave);
        let mut keyboard = terminal.master.take_writer().unwrap();
        keyboard.write_all(keys.as_bytes()).unwrap();
        let mut screen = String::new();
        terminal.master.try_clone_reader().unwrap().read_to_string(&mut screen).unwrap();
        child.wait().unwrap();
        screen
    }

    #[test]
    fn a_form_is_asked_field_by_field_until_it_is_valid() {
        let server = Asking::form();
        let screen = typing(&server, &[], "\nAda\n10\n\nyes\nn, s\n\n");
        for shown in ["Which boat?", "Its \\u{1b}[2Jname.", "maximum of 9", "n (North) | s (South)", "All is calm."] {
            assert!(screen.contains(shown), "{shown}: {screen}");
        }
        assert_eq!(server.answer()["content"], json!({"boat": "Ada", "crew": 2, "night": true, "stops": ["n", "s"]}));
    }

    #[test]
    fn no_declines_and_the_end_of_input_cancels() {
        let server = Asking::form();
        for (keys, action) in [("Ada\n\n\n\nn\n", "decline"), ("\u{4}", "cancel")] {
            typing(&server, &[], keys);
            assert_eq!(server.answer(), json!({"action": action}));
        }
        typing(&server, &["--no-input"], "");
        assert_eq!(server.declared(), json!({}));
    }

    #[test]
    fn a_page_is_shown_with_its_host_and_needs_a_yes() {
        let params = json!({"mode": "url", "message": "Sign in.", "url": "https://bank.example@exämple.invalid/in"});
        let server = Asking::new("elicitation/create", params);
        for (keys, action) in [("\n", "decline"), ("y\n", "accept")] {
            let screen = typing(&server, &[], keys);
            assert!(screen.contains("Host: xn--exmple-cua.invalid") && screen.contains("not the host"), "{screen}");
            assert_eq!(server.answer(), json!({"action": action}));
        }
    }
}
