//! The HTTP+SSE transport, and how it is told from Streamable HTTP.

use super::*;

fn opening(set: &str) -> Server {
    Server::new(Over::Sse, &format!("bends: [{{when: {{sse/verb: GET}}, set: {set}}}]"))
}

#[test]
fn every_command_finds_the_transport_by_itself() {
    let server = Server::new(Over::Sse, "revisions: [2024-11-05]");
    assert_eq!(server.run(&["list", "--format", "json"]).exits(0).json()["revision"], "2024-11-05");
    server.run(&["call", "list_harbours"]).exits(0).prints("All is calm.").says("progress 2 of 2");
    server.run(&["read", "harbour://fees", "--protocol", "2024-11-05"]).exits(0).prints("All is calm.");
    server.run(&["send", "ping"]).exits(0);
    server.run(&["send", "notifications/roots/list_changed"]).exits(0).says("no reply");
    server.run(&["send", "--raw", "{"]).exits(1).prints("-32700");
    server.run(&["snapshot", "-o", "approved.json"]).exits(0);
    server.beside(&["diff", "approved.json", server.url()]).exits(0);
}

#[test]
fn a_check_holds_it_to_its_own_rules() {
    let report = Server::new(Over::Sse, "{}").run(&["check", "--format", "json"]).exits(0).json();
    assert_eq!(report["runs"][0]["transport"], "sse");
    let results = report["runs"][0]["results"].as_array().unwrap();
    let statuses = |area: &str| -> Vec<_> {
        let within = results.iter().filter(|result| result["id"].as_str().unwrap().starts_with(area));
        within.map(|result| result["status"].as_str().unwrap()).collect()
    };
    assert_eq!((statuses("sse/"), statuses("http/"), statuses("stdio/")), (vec!["pass"; 4], vec![], vec![]));
}

#[test]
fn credentials_go_with_the_stream_and_with_each_message() {
    let server = opening("{}");
    let url = server.url().replace("://", "://ann:url-password@");
    server.beside(&["list", &url, "-H", "X-Team: 7"]).exits(0);
    for arrival in server.arrivals() {
        let headers = &arrival["http"]["headers"];
        assert!(headers["x-team"] == "7" && headers["authorization"].is_string(), "{arrival}");
    }
}

#[test]
fn an_endpoint_in_another_origin_gets_nothing() {
    let other = opening("{}");
    let server = opening(&format!(r#"{{reply: "event: endpoint\ndata: {}?session-secret\n\n"}}"#, other.url()));
    server.run(&["list", "-H", "X-Key: for-the-first"]).fails(3, "another origin").hides("session-secret");
    assert!(other.arrivals().is_empty());
}

#[test]
fn a_stream_that_does_not_open_says_why() {
    opening("{status: 401, reply: null}").run(&["list"]).fails(3, "401");
    opening("{status: 404, reply: null}").run(&["list"]).fails(3, "refused initialize");
    opening(r#"{reply: ": open\n\n"}"#).run(&["list", "--timeout", "3s"]).fails(3, "named none within 3s");
}

#[test]
fn a_stream_that_is_refused_for_the_moment_is_opened_again() {
    let bend = "{when: {sse/verb: GET}, nth: 1, set: {status: 429, reply: null, headers/retry-after: '0'}}";
    Server::new(Over::Sse, &format!("bends: [{bend}]")).run(&["list"]).exits(0);
}

#[test]
fn a_stream_that_ends_fails_the_call_and_does_not_repeat_it() {
    let server = Server::bent(Over::Sse, "tools/call", "{before: [{disconnect: true}]}");
    server.run(&["call", "list_harbours"]).fails(3, "its event stream ended");
    assert_eq!(server.received("tools/call").len(), 1);
}

#[test]
fn a_modern_refusal_is_not_taken_for_the_old_transport() {
    let server = Server::new(Over::Http, "revisions: [2026-07-28]");
    server.run(&["list", "--protocol", LEGACY]).fails(3, "no common protocol revision");
    assert!(server.arrivals().iter().all(|arrival| arrival["http"]["verb"] == "POST"));
}
