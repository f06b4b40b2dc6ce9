//! JSON crosses the client unchanged, in both directions.

use std::fs;

use serde_json::json;

use super::*;

/// Members out of order, and numbers that neither an integer type nor `f64` holds.
const ODD: &str = r#"{"z":123456789012345678901234567890,"a":1.10,"m":-1e999,"half":"\ud83d"}"#;

fn sent_text(server: &Server, method: &str) -> String {
    let texts = server.arrivals().into_iter().filter_map(|arrival| arrival["text"].as_str().map(String::from));
    texts.rev().find(|text| text.contains(method)).unwrap()
}

#[test]
fn answers_keep_unknown_members_their_order_and_every_digit() {
    let script = json!({"bends": [
        {"when": {"method": "tools/call"}, "set": {"reply/result/x-odd": "ODD"}},
        {"when": {"method": "tools/list"}, "set": {"reply/result/tools/0/x-odd": "ODD"}},
        {"when": {"refusal": "method"}, "set": {"reply/error/data": "ODD"}},
        {"set": {"respell": {"\"ODD\"": ODD}}},
    ]});
    for over in TRANSPORTS {
        let server = Server::new(over, &script.to_string());
        server.run(&["call", "list_harbours", "--format", "json", "--trace", "trace"]).exits(0).prints(ODD);
        assert!(server.read("trace").contains(ODD));
        server.run(&["send", "no/such", "--format", "json"]).exits(1).prints(ODD);
        let listed = server.run(&["list", "--format", "json"]).exits(0);
        assert_eq!(listed.stdout.matches(ODD).count(), 2, "once from each page");
    }
}

#[test]
fn nothing_is_added_to_a_result() {
    let server = Server::bent(Over::Stdio, "tools/call", "{reply/result: {odd: null}}");
    assert_eq!(server.run(&["call", "list_harbours", "--format", "json"]).stdout, "{\"odd\":null}\n");
}

#[test]
fn json_arguments_go_out_as_typed() {
    let typed = r#"{"z": 123456789012345678901234567890, "a": 1.10, "a": 1e2}"#;
    let pair = format!("k:={typed}");
    for revision in [LEGACY, MODERN] {
        let server = Server::new(Over::Stdio, "{}");
        let file = server.folder.path().join("args.json");
        fs::write(&file, format!("\u{feff}{}\r\n", typed.replace(", ", ",\n"))).unwrap();
        let cases: [(&[&str], &str); 6] = [
            (&["call", "get_tide", &pair], "tools/call"),
            (&["call", "get_tide", "--args", typed], "tools/call"),
            (&["call", "get_tide", "--args", "@args.json"], "tools/call"),
            (&["call", "get_tide", "--args", "-"], "tools/call"),
            (&["prompt", "brief_crew", &pair], "prompts/get"),
            (&["send", "no/such", &format!(r#"{{"k": {typed}}}"#)], "no/such"),
        ];
        for (args, method) in cases {
            let mut command = server.command(&[args, &["--protocol", revision]].concat());
            run(command.stdin(fs::File::open(&file).unwrap())).exits(1);
            let sent = sent_text(&server, method);
            assert!(sent.contains(typed), "{args:?} sent {sent}");
            assert_eq!(sent.contains("protocolVersion"), revision == MODERN);
            fs::remove_file(server.folder.path().join("arrivals.jsonl")).unwrap();
        }
    }
}

#[test]
fn arguments_that_break_the_schema_are_sent_all_the_same() {
    let server = Server::new(Over::Stdio, "{}");
    server.run(&["call", "get_tide", "--args", "[1]"]).exits(1);
    assert_eq!(server.last("tools/call")["message"]["params"]["arguments"], json!([1]));
    server.run(&["call", "get_tide", "--args", r#"{"days": 1, "b": 2}"#, r#"days:="3""#]).exits(1);
    assert_eq!(server.last("tools/call")["message"]["params"]["arguments"], json!({"days": "3", "b": 2}));
}

#[test]
fn text_takes_its_type_from_the_schema() {
    let schema = json!({"type": "object", "$defs": {"count": {"type": "integer"}}, "properties": {
        "zip": {"type": "string"},
        "count": {"$ref": "#/$defs/count"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "flag": {"type": "boolean"},
        "tags": {"type": "array"},
        "long": {"type": "integer"},
        "wrong": {"type": "integer"},
    }});
    let server = Server::new(Over::Stdio, &json!({"world": {"tools/1/inputSchema": schema}}).to_string());
    let long = "long=123456789012345678901234567890";
    let words = ["zip=10115", "count=7", "price=1.5", "flag=true", "tags=[1]", long, "wrong=x", "unknown=a=b"];
    server.run(&[&["call", "list_harbours"], &words[..]].concat());
    let expected = r#"{"zip":"10115","count":7,"price":1.5,"flag":true,"tags":[1],"long":123456789012345678901234567890,"wrong":"x","unknown":"a=b"}"#;
    let sent = sent_text(&server, "tools/call");
    assert!(sent.contains(expected), "{sent}");

    server.run(&["prompt", "brief_crew", "harbour=7"]).exits(0);
    assert_eq!(server.last("prompts/get")["message"]["params"]["arguments"], json!({"harbour": "7"}));
}

#[test]
fn messages_survive_any_framing() {
    let script =
        r#"{world: {dribble: true, newline: "\r\n", text: Zürich 📚}, bends: [{set: {pretty: true, stream: true}}]}"#;
    for over in TRANSPORTS {
        assert_eq!(Server::new(over, script).run(&["read", "harbour://fees"]).exits(0).stdout, "Zürich 📚\n");
    }
}
