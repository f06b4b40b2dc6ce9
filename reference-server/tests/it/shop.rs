//! What the tools, prompts and resources do.

use std::{fmt::Write, fs};

use serde_json::{Map, Value, json};

use crate::client::*;

fn ids(envelope: &Value) -> Vec<u64> {
    envelope["results"].as_array().unwrap().iter().map(|product| product["id"].as_u64().unwrap()).collect()
}

fn reserve(id: u64, responses: Value) -> Value {
    json!({ "name": "reserve_product", "arguments": { "product_id": id }, "inputResponses": responses })
}

fn accept(confirm: bool) -> Value {
    json!({ "action": "accept", "content": { "confirm": confirm } })
}

fn complete_id(client: &mut Client, typed: &str) -> Value {
    let reference = json!({ "type": "ref/resource", "uri": "catalog://products/{id}" });
    let params = json!({ "ref": reference, "argument": { "name": "id", "value": typed } });
    client.ask("completion/complete", params)["result"]["completion"].take()
}

#[test]
fn each_tool_of_each_release_honours_its_schemas() {
    for release in [&[][..], &["--next"]] {
        let mut client = Client::start(release).speaking("2025-11-25", json!({}));
        let tools = client.tool_pages().concat();
        assert_eq!(tools.len(), 6);
        for tool in tools {
            assert_eq!(tool["inputSchema"]["additionalProperties"], false);
            let sample = |schema: &Value| schema.get("default").unwrap_or(&schema["examples"][0]).clone();
            let parameters = tool["inputSchema"]["properties"].as_object().unwrap();
            let arguments: Map<_, _> = parameters.iter().map(|(name, schema)| (name.clone(), sample(schema))).collect();
            let envelope = client.call(tool["name"].as_str().unwrap(), arguments.into());
            assert_eq!(envelope["success"], tool["annotations"]["readOnlyHint"], "{envelope}");
            jsonschema::validate(&tool["outputSchema"], &envelope).unwrap();
        }
    }
}

#[test]
fn the_next_release_enforces_what_it_advertises() {
    let (mut current, mut next) = (Client::connect(MODERN), Client::start(&["--next"]).speaking(MODERN, json!({})));
    for (tool, arguments, works_now) in [
        ("search_products", json!({ "query": "jacket" }), true),
        ("audit_stock", json!({ "shelves": 21, "ms_per_shelf": 0 }), true),
        ("search_products", json!({ "query": "a".repeat(201), "max_price": 1 }), false),
    ] {
        assert_eq!(current.call(tool, arguments.clone())["success"], works_now);
        assert_eq!(next.call(tool, arguments)["success"], !works_now);
    }
    assert_eq!(next.call("get_sales", json!({})), current.call("get_weekly_sales", json!({})));
    assert_eq!(next.error_code("tools/call", json!({ "name": "get_weekly_sales" })), -32602);
}

#[test]
fn search_matches_whole_words_of_products_in_stock() {
    let mut client = Client::connect(MODERN);
    for (arguments, expected, total) in [
        (json!({ "query": "JACKETS" }), vec![2, 4], 2),
        (json!({ "query": " jacket  down " }), vec![4], 1),
        (json!({ "query": "shoe" }), vec![1], 1),
        (json!({ "query": "tops" }), vec![5], 1),
        (json!({ "query": "men's" }), vec![1, 6], 2),
        (json!({ "query": "women" }), vec![7], 1),
        (json!({ "query": "jacket", "max_price": 79.99 }), vec![2], 1),
        (json!({ "query": "jacket", "limit": -3 }), vec![2], 2),
        (json!({ "query": "jacket", "limit": 1e30 }), vec![2, 4], 2),
        (json!({ "query": "pants" }), vec![], 0),
        (json!({ "query": "jack" }), vec![], 0),
        (json!({ "query": "?" }), vec![], 0),
    ] {
        let found = client.call("search_products", arguments.clone());
        assert_eq!((ids(&found), &found["total_matches"]), (expected, &json!(total)), "{arguments}");
        assert_eq!(found["suggestion"].is_string(), total == 0);
    }
}

#[test]
fn failures_have_codes() {
    let mut client = Client::connect("2025-06-18");
    for (tool, arguments, code) in [
        ("search_products", json!({ "query": " \t" }), "empty_query"),
        ("search_products", json!({ "query": "a", "max_price": 0 }), "invalid_price"),
        ("check_inventory", json!({ "product_id": 0 }), "invalid_id"),
        ("check_inventory", json!({ "product_id": -1 }), "invalid_id"),
        ("reserve_product", json!({ "product_id": 8 }), "not_found"),
        ("reserve_product", json!({ "product_id": 3 }), "out_of_stock"),
        ("reserve_product", json!({ "product_id": 1 }), "cannot_confirm"),
        ("audit_stock", json!({ "ms_per_shelf": 1000, "deadline_ms": 1 }), "timeout"),
    ] {
        assert_eq!(client.call(tool, arguments)["error"], code);
    }
}

#[test]
fn lookups_give_the_shops_data() {
    let mut client = Client::connect(MODERN);
    let pants = json!({ "id": 3, "title": "Women's Hiking Pants", "price": 64.99, "available": false });
    assert_eq!(client.call("check_inventory", json!({ "product_id": 3.0 }))["product"], pants);
    assert_eq!(client.call("check_inventory", json!({ "product_id": 8 }))["found"], false);
    assert_eq!(
        client.call("get_inventory_levels", json!({}))["levels"][1],
        json!({ "product": "Shampoo", "stock": 8 })
    );
    assert_eq!(client.call("get_weekly_sales", json!({}))["sales"][4], json!({ "product": "Cleanser", "sold": 4 }));
    let read = client.ask("resources/read", json!({ "uri": "catalog://products/3" }));
    assert_eq!(read["result"]["contents"][0]["text"], pants.to_string());
    let prompt = client.ask("prompts/get", json!({ "name": "inventory_advice" }));
    let text = prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap();
    assert!(text.contains("stock under 10") && text.contains("Body Spray: stock 28, weekly sales 3"), "{text}");
}

#[test]
fn the_audit_reports_each_shelf_before_its_result() {
    let mut client = Client::connect(MODERN);
    client.begin(1, "tools/call", json!({ "name": "audit_stock", "_meta": { "progressToken": "p" } }));
    for shelf in 1..=5 {
        let progress = client.receive()["params"].take();
        assert_eq!((&progress["progressToken"], &progress["progress"]), (&json!("p"), &json!(f64::from(shelf))));
    }
    assert_eq!(envelope(client.receive())["out_of_stock"], 1);
}

#[test]
fn a_legacy_client_is_asked_before_a_reservation() {
    let mut client = Client::start(&[]).speaking("2025-06-18", json!({ "elicitation": {} }));
    for (member, reply, error) in [
        ("result", json!({ "action": "decline" }), json!("declined")),
        ("result", accept(false), json!("declined")),
        ("error", json!({ "code": -32603, "message": "No screen" }), json!("cannot_confirm")),
        ("result", accept(true), Value::Null),
    ] {
        let question = client.ask("tools/call", reserve(2, json!({})));
        assert_eq!(question["params"]["message"], "Reserve Waterproof Rain Jacket?");
        client.send(json!({ "jsonrpc": "2.0", "id": question["id"], member: reply }));
        assert_eq!(envelope(client.receive())["error"], error);
    }
    assert_eq!(ids(&client.call("search_products", json!({ "query": "jacket" }))), [4]);
}

#[test]
fn a_legacy_client_is_not_asked_too_early_or_in_a_mode_that_it_lacks() {
    let mut early = Client::start(&[]);
    early.ask("initialize", hello("2025-11-25", json!({ "elicitation": {} })));
    let links_only = Client::start(&[]).speaking("2025-11-25", json!({ "elicitation": { "url": {} } }));
    for mut client in [early, links_only] {
        assert_eq!(client.call("reserve_product", json!({ "product_id": 1 }))["error"], "cannot_confirm");
    }
}

#[test]
fn a_modern_client_repeats_the_call_with_its_answer() {
    let mut client = Client::connect(MODERN);
    let error = client.ask("tools/call", reserve(2, json!({})))["error"].take();
    assert_eq!(error["code"], -32021);
    assert_eq!(error["data"]["requiredCapabilities"], json!({ "elicitation": { "form": {} } }));

    let mut client = client.speaking(MODERN, json!({ "elicitation": {} }));
    for responses in [json!({}), json!({ "reserve_1": accept(true) })] {
        let result = client.ask("tools/call", reserve(2, responses))["result"].take();
        assert_eq!(result["resultType"], "input_required");
        assert_eq!(result["inputRequests"]["reserve_2"]["method"], "elicitation/create");
    }
    for malformed in [json!({ "action": "maybe" }), json!({ "action": "accept", "content": { "confirm": "yes" } })] {
        assert_eq!(client.error_code("tools/call", reserve(2, json!({ "reserve_2": malformed }))), -32602);
    }
    for (answer, error) in [
        (json!({ "action": "cancel" }), json!("declined")),
        (accept(true), Value::Null),
        (accept(true), json!("out_of_stock")),
    ] {
        assert_eq!(envelope(client.ask("tools/call", reserve(2, json!({ "reserve_2": answer }))))["error"], error);
    }
}

#[test]
fn answers_stay_small_with_a_large_catalog() {
    let mut csv = String::from("id,title,price,available\n");
    (1..=1000).for_each(|id| writeln!(csv, "{id},Wool Sock,5,yes").unwrap());
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/socks.csv");
    fs::write(path, csv).unwrap();
    let mut client = Client::start(&["--catalog", path]).speaking(MODERN, json!({}));

    assert_eq!(ids(&client.call("search_products", json!({ "query": "socks" }))).len(), 5);
    let found = client.call("search_products", json!({ "query": "socks", "limit": 51 }));
    assert_eq!((ids(&found).len(), &found["total_matches"]), (50, &json!(1000)));
    assert_eq!(complete_id(&mut client, "100"), json!({ "values": ["100", "1000"], "total": 2, "hasMore": false }));
    let all = complete_id(&mut client, "");
    assert_eq!((all["values"].as_array().unwrap().len(), &all["hasMore"]), (100, &json!(true)));
}
