//! The protocol's rules, over stdio.

use serde_json::{Value, json};

use crate::client::*;

/// Input that is no valid request, with the code and the id of its answer.
pub fn malformed() -> Vec<(&'static [u8], i32, Value)> {
    vec![
        (b"{\"jsonrpc\":", -32700, Value::Null),
        (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}", -32700, Value::Null),
        (&[b'['; 10_000], -32700, Value::Null),
        (b"7", -32600, Value::Null),
        (b"[]", -32600, Value::Null),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#, -32600, Value::Null),
        (br#"{"id":1,"method":"ping"}"#, -32600, json!(1)),
        (br#"{"jsonrpc":"1.0","id":"1","method":"ping"}"#, -32600, json!("1")),
        (br#"{"jsonrpc":"2.0","id":1}"#, -32600, json!(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":2}"#, -32600, json!(1)),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":1,"method":"nothing","params":[]}"#, -32601, json!(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":[]}"#, -32602, json!(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":1}}"#, -32602, json!(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}"#, -32602, json!(1)),
    ]
}

#[test]
fn malformed_input_gets_its_code_before_and_after_the_handshake() {
    let mut client = Client::start(&[]);
    for revision in ["2025-06-18", MODERN] {
        for (input, code, id) in malformed() {
            client.send_bytes(input);
            let answer = client.receive();
            assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{}", input.escape_ascii());
        }
        client = client.speaking(revision, json!({}));
        assert_eq!(client.tool_pages().len(), 3);
    }
}

#[test]
fn notifications_responses_and_blank_lines_draw_no_answer() {
    let mut client = Client::start(&[]);
    client.send(notification("notifications/nothing", json!({})));
    client.send(notification("notifications/cancelled", json!([1])));
    client.send(notification("notifications/cancelled", json!({ "requestId": 99 })));
    client.send(notification("tools/list", json!({})));
    client.send(json!({ "jsonrpc": "2.0", "id": 5, "result": {} }));
    client.send(json!({ "jsonrpc": "2.0", "id": null, "error": 1 }));
    client.send_bytes(b" \r");
    client.begin(1, "ping", json!({}));
    assert_eq!(client.finish(), [json!({ "jsonrpc": "2.0", "id": 1, "result": {} })]);
}

#[test]
fn an_overlong_line_is_refused_once() {
    let mut client = Client::start(&[]);
    client.send_bytes(&vec![b'x'; 33 << 20]);
    assert_eq!(client.receive()["error"]["message"], "Invalid request: a message may hold at most 16 MiB");
    assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
}

#[test]
fn one_process_serves_both_eras_in_any_order() {
    let mut client = Client::start(&[]);
    let modern = with_meta(json!({}), MODERN, json!({}));
    let discovery = client.ask("server/discover", modern.clone());
    assert_eq!(discovery["result"]["supportedVersions"], json!([MODERN, "2025-11-25", "2025-06-18"]));
    assert_eq!(client.ask("tools/list", modern.clone())["result"]["resultType"], "complete");
    assert_eq!(client.error_code("tools/list", json!({})), -32602);

    for unknown in ["2025-03-26", "1999-01-01", MODERN] {
        assert_eq!(client.ask("initialize", hello(unknown, json!({})))["result"]["protocolVersion"], "2025-11-25");
    }
    let legacy = client.ask("tools/list", json!({}))["result"].take();
    assert_eq!(legacy.as_object().unwrap().keys().collect::<Vec<_>>(), ["nextCursor", "tools"]);
    assert_eq!(client.ask("tools/list", modern)["result"]["resultType"], "complete");
}

#[test]
fn modern_requests_are_held_to_their_meta() {
    let mut client = Client::start(&[]);
    let error = client.ask("tools/list", with_meta(json!({}), "2030-01-01", json!({})))["error"].take();
    assert_eq!((&error["code"], &error["data"]["requested"]), (&json!(-32022), &json!("2030-01-01")));
    assert_eq!(client.error_code("tools/list", with_meta(json!({}), MODERN, Value::Null)), -32602);

    let mut client = client.speaking(MODERN, json!({}));
    let logging = |level| json!({ "_meta": { "io.modelcontextprotocol/logLevel": level } });
    assert_eq!(client.error_code("tools/list", logging("loud")), -32602);
    assert_eq!(client.error_code("tools/list", logging("debug")), Value::Null);
    assert_eq!(client.error_code("ping", json!({})), -32601);
}

#[test]
fn modern_results_carry_their_type_the_server_and_cache_hints() {
    let mut client = Client::connect(MODERN);
    let completion = json!({
        "ref": { "type": "ref/prompt", "name": "recommend_products" }, "argument": { "name": "need", "value": "" },
    });
    for (method, params, cacheable) in [
        ("server/discover", json!({}), true),
        ("tools/list", json!({}), true),
        ("prompts/list", json!({}), true),
        ("resources/list", json!({}), true),
        ("resources/templates/list", json!({}), true),
        ("resources/read", json!({ "uri": "catalog://summary" }), true),
        ("tools/call", json!({ "name": "get_weekly_sales" }), false),
        ("prompts/get", json!({ "name": "inventory_advice" }), false),
        ("completion/complete", completion, false),
    ] {
        let result = client.ask(method, params)["result"].take();
        assert_eq!(result["resultType"], "complete", "{method}");
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "mcproof-reference", "{method}");
        assert_eq!(result["ttlMs"].is_u64() && result["cacheScope"].is_string(), cacheable, "{method}");
    }
}

#[test]
fn bad_requests_get_the_code_of_their_revision() {
    for revision in REVISIONS {
        let mut client = Client::connect(revision);
        let not_found = if revision == MODERN { -32602 } else { -32002 };
        let completion = |reference| json!({ "ref": reference, "argument": { "name": "need", "value": "" } });
        for (method, params, code) in [
            ("nothing", json!({}), -32601),
            ("logging/setLevel", json!({ "level": "info" }), -32601),
            ("resources/subscribe", json!({ "uri": "catalog://summary" }), -32601),
            ("tools/call", json!({}), -32602),
            ("tools/call", json!({ "name": "audit_stock", "arguments": [] }), -32602),
            ("tools/call", json!({ "name": "audit_stock", "requestState": "forged" }), -32602),
            ("tools/call", json!({ "name": "audit_stock", "inputResponses": { "a": 1 } }), -32602),
            ("tools/list", json!({ "cursor": 2 }), -32602),
            ("tools/list", json!({ "cursor": "" }), -32602),
            ("tools/list", json!({ "cursor": "tools:6" }), -32602),
            ("prompts/list", json!({ "cursor": "tools:2" }), -32602),
            ("resources/list", json!({ "cursor": "x" }), -32602),
            ("resources/templates/list", json!({ "cursor": "x" }), -32602),
            ("resources/read", json!({ "uri": "no uri" }), -32602),
            ("resources/read", json!({ "uri": "catalog://products/8" }), not_found),
            ("prompts/get", json!({ "name": "nothing" }), -32602),
            ("prompts/get", json!({ "name": "recommend_products" }), -32602),
            ("prompts/get", json!({ "name": "inventory_advice", "arguments": { "a": 1 } }), -32602),
            ("completion/complete", completion(json!({ "type": "ref/prompt", "name": "nothing" })), -32602),
            ("completion/complete", completion(json!({ "type": "ref/resource", "uri": "catalog://{x}" })), -32602),
        ] {
            assert_eq!(client.error_code(method, params.clone()), code, "{revision} {method} {params}");
        }
        let unknown = client.ask("tools/call", json!({ "name": "nothing" }));
        assert_eq!(unknown["error"], json!({ "code": -32602, "message": "Unknown tool: nothing" }));
    }
}

#[test]
fn bad_arguments_are_refused_through_the_channel_of_their_revision() {
    for revision in REVISIONS {
        let mut client = Client::connect(revision);
        for (arguments, named) in [
            (json!({}), "query"),
            (json!({ "query": "a", "limit": "5" }), "limit"),
            (json!({ "query": "a", "limit": 1.5 }), "limit"),
            (json!({ "query": "a", "colour": "red" }), "colour"),
        ] {
            let mut answer = client.ask("tools/call", json!({ "name": "search_products", "arguments": arguments }));
            let refusal = if revision == "2025-06-18" { answer["error"].take() } else { envelope(answer) };
            assert!(refusal["code"] == -32602 || refusal["error"] == "invalid_arguments", "{refusal}");
            let message = refusal["message"].as_str().unwrap();
            assert!(message.starts_with("Invalid arguments: ") && message.contains(named), "{message}");
        }
    }
}

#[test]
fn a_cancelled_call_is_left_unanswered() {
    for revision in REVISIONS {
        let mut client = Client::connect(revision);
        assert_eq!(client.ask("tools/call", slow_audit())["method"], "notifications/progress");
        client.send(notification("notifications/cancelled", json!({ "requestId": 1 })));
        client.begin(2, "prompts/list", json!({}));
        let rest = client.finish();
        assert_eq!(rest.iter().filter_map(|message| message.get("id")).collect::<Vec<_>>(), [2]);
        assert!(rest.len() < 100, "the work went on");
    }
}

#[test]
fn closing_stdin_answers_calls_in_flight_and_ends_subscriptions() {
    let mut client = Client::connect(MODERN);
    let acknowledgment = client.ask("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    assert_eq!(acknowledgment["params"]["notifications"], json!({}));
    client.begin(2, "tools/call", json!({ "name": "audit_stock" }));
    let mut rest = client.finish();
    rest.sort_by_key(|message| message["id"].as_u64());
    assert_eq!(rest[0]["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 1);
    assert_eq!(envelope(rest.remove(1))["in_stock"], 6);
}
