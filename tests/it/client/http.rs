//! What is particular to Streamable HTTP: headers, sessions, streams, 429 and redirects.

use super::*;

#[test]
fn a_modern_request_is_mirrored_in_headers() {
    let script =
        "world: {tools/0/name: marée, tools/0/inputSchema/properties/harbour: {type: string, x-mcp-header: Port}}";
    let server = Server::new(Over::Http, script);
    let params = r#"{"name": "marée", "arguments": {"harbour": " Åre", "days": 3}}"#;
    for args in [&["call", "marée", "harbour= Åre", "days=3"][..], &["send", "tools/call", params]] {
        server.run(args).exits(0);
        let headers = &server.last("tools/call")["http"]["headers"];
        assert_eq!(headers["mcp-protocol-version"], MODERN);
        assert_eq!(headers["mcp-method"], "tools/call");
        assert_eq!(headers["mcp-name"], "=?base64?bWFyw6ll?=");
        assert_eq!(headers["mcp-param-port"], "=?base64?IMOFcmU=?=");
        assert_eq!(headers["mcp-param-days"], "3");
        assert_eq!(headers.get("mcp-session-id"), None);
    }
    server.run(&["read", "harbour://fees"]).exits(0);
    assert_eq!(server.last("resources/read")["http"]["headers"]["mcp-name"], "harbour://fees");
}

#[test]
fn a_legacy_session_is_named_in_each_request_and_closed_at_the_end() {
    for (revision, version_header) in [("2025-03-26", None), (LEGACY, Some(LEGACY))] {
        let server = Server::new(Over::Http, "{}");
        server
            .run(&["call", "get_tide", "harbour=north", "days=1", "--protocol", revision, "-H", "X-Team: 7"])
            .exits(0);
        let headers = &server.last("tools/call")["http"]["headers"];
        assert_eq!(headers["mcp-protocol-version"].as_str(), version_header);
        assert_eq!((headers.get("mcp-method"), headers.get("mcp-param-days")), (None, None));
        let farewell = &server.arrivals().pop().unwrap()["http"];
        assert_eq!(farewell["verb"], "DELETE");
        assert_eq!(farewell["headers"]["mcp-session-id"].as_str().unwrap(), headers["mcp-session-id"]);
        assert!(server.arrivals().iter().all(|arrival| arrival["http"]["headers"]["x-team"] == "7"));
    }
}

#[test]
fn a_stream_gives_its_notifications_and_need_not_end() {
    let log = "{method: notifications/message, params: {level: info, data: Sounding.}}";
    let server = Server::bent(Over::Http, "tools/call", &format!("{{before/-: {log}, open: true}}"));
    server.run(&["call", "list_harbours"]).exits(0).prints("All is calm.").says("progress 2 of 2").says("Sounding.");
}

#[test]
fn a_legacy_stream_that_is_cut_is_resumed_and_a_modern_one_is_not() {
    let server = Server::bent(Over::Http, "tools/call", "{before/-: {disconnect: true}, retry: 10}");
    let resumptions = || server.arrivals().into_iter().filter(|arrival| arrival["http"]["verb"] == "GET");
    server.run(&["call", "list_harbours"]).fails(3, "ended its event stream before the answer");
    assert_eq!(resumptions().count(), 0);

    let resumed = server.run(&["call", "list_harbours", "--protocol", LEGACY]).exits(0).prints("All is calm.");
    assert_eq!(resumed.stderr.matches("progress 1 of 2").count(), 1);
    assert!(resumptions().next().unwrap()["http"]["headers"]["last-event-id"].is_string());
    assert_eq!(server.received("tools/call").len(), 2, "neither call was sent again");
}

fn limiting(method: &str, nth: &str, retry_after: &str) -> Server {
    let set = format!("{{status: 429, reply: Slow down., before: [], headers/retry-after: {retry_after}}}");
    Server::new(Over::Http, &format!("bends: [{{when: {{method: {method}}}, nth: {nth}, set: {set}}}]"))
}

#[test]
fn a_429_is_waited_out_for_what_is_safe_to_repeat() {
    let cases: [(&str, &str, &[&str]); 4] = [
        ("server/discover", "null", &["list"]),
        ("resources/list", "'Wed, 21 Oct 2015 07:28:00 GMT'", &["list"]),
        ("resources/read", "'0'", &["read", "harbour://fees"]),
        ("tools/call", "'0'", &["call", "list_harbours"]),
    ];
    for (method, retry_after, args) in cases {
        let server = limiting(method, "1", retry_after);
        server.run(args).exits(0);
        assert_eq!(server.received(method).len(), 2, "{method}");
    }
}

#[test]
fn a_429_is_final_for_a_call_that_may_have_an_effect() {
    let server = limiting("tools/call", "1", "'0'");
    server.run(&["call", "delete_mooring", "number=1"]).fails(3, "429");
    assert_eq!(server.received("tools/call").len(), 1);
}

#[test]
fn a_429_is_not_waited_out_for_ever() {
    for (retry_after, attempts) in [("'0'", 7), ("'86400'", 1)] {
        let server = limiting("prompts/list", "null", retry_after);
        server.run(&["list"]).fails(3, "limiting requests");
        assert_eq!(server.received("prompts/list").len(), attempts);
    }
}
