//! Matching answers, answering the server, deadlines and cancellation.

use serde_json::json;

use super::*;

#[test]
fn answers_are_matched_by_id_in_any_order() {
    let script = "bends: [
        {when: {method: tools/list}, nth: 1, set: {delay: 200}},
        {when: {method: resources/list}, set: {delay: 100, before: [{id: 999, result: {resources: []}}]}}]";
    let catalog = Server::new(Over::Stdio, script).run(&["list", "--format", "json"]).exits(0).json();
    let lengths = ["tools", "resources", "resourceTemplates", "prompts"].map(|list| names(&catalog[list]).len());
    assert_eq!(lengths, [4, 2, 1, 2]);
}

#[test]
fn a_ping_is_answered_and_other_requests_are_declined_while_waiting() {
    for (method, answer) in [("ping", "message/result: {}"), ("sampling/createMessage", "message/error/code: -32601")] {
        // The server holds back its answer until it has the client's.
        let script = format!(
            "bends: [
            {{when: {{method: tools/list}}, set: {{reply: null, open: true, before: [{{id: theirs, method: {method}}}]}}}},
            {{when: {{message/id: theirs, {answer}}}, set: {{before: [{{to: tools/list, aside: {{id: ours, result: heard}}}}]}}}}]"
        );
        let request = r#"{"jsonrpc": "2.0", "id": "ours", "method": "tools/list"}"#;
        for over in TRANSPORTS {
            Server::new(over, &script).run(&["send", "--raw", request, "--protocol", LEGACY]).exits(0).prints("heard");
        }
    }
}

fn times_out_and_is_cancelled(over: Over, revision: &str) {
    let server = Server::bent(over, "tools/call", "{before: [{pause: 600000}]}");
    let ran = server.run(&["call", "list_harbours", "--timeout", "1500ms", "--protocol", revision]);
    ran.fails(3, "no answer to tools/call within 1s 500ms").says("--timeout");
    let cancelled = &server.last("notifications/cancelled")["message"]["params"]["requestId"];
    assert_eq!(*cancelled, server.last("tools/call")["message"]["id"]);
    assert_eq!(server.received("tools/call").len(), 1);
}

#[test]
fn an_overdue_request_is_cancelled_over_stdio() {
    times_out_and_is_cancelled(Over::Stdio, MODERN);
}

#[test]
fn an_overdue_request_is_cancelled_over_legacy_http() {
    times_out_and_is_cancelled(Over::Http, LEGACY);
}

/// A call that takes longer than its timeout, and reports progress under `token` all the while.
fn slow_call(token: &str, milliseconds: usize) -> Ran {
    let progress = json!({"method": "notifications/progress", "params": {"progressToken": token, "progress": 1}});
    let steps: Vec<_> = (0..milliseconds / 100).flat_map(|_| [json!({"pause": 100}), progress.clone()]).collect();
    let server = Server::bent(Over::Stdio, "tools/call", &json!({"before": steps}).to_string());
    server.run(&["call", "list_harbours", "--timeout", "1500ms"])
}

#[test]
fn progress_extends_the_deadline() {
    slow_call("$/message/params/_meta/progressToken", 2000).exits(0).prints("All is calm.");
}

#[test]
fn the_progress_of_another_request_does_not() {
    slow_call("another", 20_000).fails(3, "no answer to tools/call");
}
