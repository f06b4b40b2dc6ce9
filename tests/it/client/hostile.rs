//! Whatever a server writes stays text, in every output.

use serde_json::json;

use super::*;

const HOSTILE: &str = "::error::a\u{1b}[2J\u{9b}1m\u{7}\rb\u{202e}c\u{200b}\u{e0041} ##[group]\n  ::stop-commands::x";

#[track_caller]
fn assert_inert(output: &str) {
    let hidden = ['\u{1b}', '\u{9b}', '\u{7}', '\r', '\u{202e}', '\u{200b}', '\u{e0041}'];
    assert!(!output.contains(hidden) && !output.contains("##["), "{output:?}");
    assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{output}");
    assert!(output.contains("202e"), "the invisible character is not shown: {output}");
}

/// `script` has `EVIL` wherever the hostile text goes.
fn hostile(over: Over, script: &str) -> Server {
    let escaped: String = HOSTILE.chars().map(|c| format!("\\U{:08x}", c as u32)).collect();
    Server::new(over, &script.replace("EVIL", &format!("\"{escaped}\"")))
}

#[test]
fn in_a_catalog() {
    let server = hostile(
        Over::Http,
        "world: {instructions: EVIL, serverInfo: {name: EVIL, version: EVIL},
            tools: [{name: EVIL, description: EVIL, inputSchema: {properties: {EVIL: {enum: [EVIL], default: EVIL}}}}],
            resources: [{uri: EVIL, mimeType: EVIL}], prompts: [{name: EVIL, arguments: [{name: EVIL}]}]}",
    );
    assert_inert(&server.run(&["list", "--trace", "trace"]).exits(0).stdout);
    assert_inert(&server.read("trace"));
    let exact = server.run(&["list", "--format", "json"]).exits(0);
    assert_inert(&exact.stdout);
    assert_eq!(exact.json()["tools"][0]["name"], HOSTILE);
}

#[test]
fn in_results_and_errors() {
    let server = hostile(
        Over::Http,
        "{world: {text: EVIL}, bends: [
            {when: {method: tools/call}, set: {reply/result: {structuredContent: {EVIL: EVIL}, content: [
                {type: text, text: EVIL}, {type: image, mimeType: EVIL, data: ''}, {type: resource_link, uri: EVIL},
                {type: resource, resource: {uri: EVIL, text: EVIL}}, {type: EVIL}]}}},
            {when: {method: prompts/get}, set: {reply/result/messages/0/role: EVIL}},
            {when: {refusal: method}, set: {reply/error: {code: EVIL, message: EVIL, data: EVIL}}}]}",
    );
    for args in [["call", "list_harbours"], ["read", "harbour://fees"], ["prompt", "write_logbook"], ["send", "no"]] {
        assert_inert(&server.run(&args).stdout);
        let exact = server.run(&[&args[..], &["--format", "json"]].concat());
        assert_inert(&exact.stdout);
        assert!(exact.json().to_string().contains(&json!(HOSTILE).to_string()));
    }
}

#[test]
fn in_progress_logs_stray_output_and_suggestions() {
    let steps = [
        "{method: notifications/progress, params: {progress: EVIL, total: EVIL, message: EVIL}}",
        "{method: notifications/message, params: {level: EVIL, data: EVIL}}",
        "EVIL",
    ];
    for step in steps {
        let server =
            hostile(Over::Stdio, &format!("bends: [{{when: {{method: tools/call}}, set: {{before: [{step}]}}}}]"));
        assert_inert(&server.run(&["call", "list_harbours"]).exits(0).stderr);
    }
    let server = Server::new(Over::Stdio, r#"world: {tools/0/name: "get_tide\u202e\e"}"#);
    assert_inert(&server.run(&["call", "get_tide"]).says("Did you mean").stderr);
}

#[test]
fn in_the_reason_for_a_failure() {
    for set in ["status: 500, reply: EVIL", "reply/result: $remove, reply/error: {code: 1, message: EVIL}"] {
        assert_inert(&hostile(Over::Http, &format!("bends: [{{set: {{{set}}}}}]")).run(&["list"]).exits(3).stderr);
    }
    #[cfg(unix)]
    assert_inert(&run(&mut crate::support::mcproof(&["list", "--", "sh", "-c", "echo \"$0\" >&2", HOSTILE])).stderr);
}
