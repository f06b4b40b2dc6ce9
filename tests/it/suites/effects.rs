//! A step may have an effect, so it is sent once or not at all.

use std::fs;

use serde_json::{Value, json};

use super::{Mock, folder_with, on_mock, results, statuses};

const SUITE: &str = "checks:
  - id: t/deletes
    exchanges:
      - { call: delete_mooring, arguments: { number: 1 } }
      - { call: delete_mooring, arguments: { number: 2 } }
  - id: t/old-clients
    exchanges:
      - { call: delete_mooring, arguments: { number: 3 }, revisions: ..2025-11-25 }
  - id: t/follows
    after: [t/deletes]
    exchanges:
      - send: { method: tools/call, params: { name: delete_mooring, arguments: { number: 4 } } }
";

/// The exit code, the suite's results, and every message that the server got.
fn run(suite: &str, script: Value, mock_args: &[&str], args: &[&str]) -> (i32, Vec<Value>, Vec<Value>) {
    let folder = folder_with(suite);
    let journal = folder.path().join("journal");
    let mock = Mock::new(&[mock_args, &["--journal", journal.to_str().unwrap(), &script.to_string()]].concat());
    let (code, results) = results(&mut on_mock(&mock, &folder, args), "t/");
    let journal = fs::read_to_string(journal).unwrap();
    (code, results, journal.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

fn deleted(messages: &[Value]) -> Vec<u64> {
    let calls = messages.iter().filter(|message| message["params"]["name"] == "delete_mooring");
    calls.filter_map(|call| call["params"]["arguments"]["number"].as_u64()).collect()
}

fn on_deletion(set: Value) -> Value {
    json!({"bends": [{"when": {"name": "delete_mooring"}, "nth": 1, "set": set}]})
}

#[test]
fn each_step_goes_once_and_in_order_however_many_revisions_run() {
    let (code, results, messages) = run(SUITE, json!({}), &["--http"], &["--protocol", "all"]);
    assert_eq!((code, deleted(&messages)), (0, vec![1, 2, 3, 4]));
    let places: Vec<_> = results.iter().map(|result| format!("{} {}", result["id"], result["revision"])).collect();
    assert_eq!(
        places,
        [r#""t/deletes" "2026-07-28""#, r#""t/follows" "2026-07-28""#, r#""t/old-clients" "2025-11-25""#]
    );
    let is_deletion = |message: &Value| message["params"]["name"] == "delete_mooring";
    let first = messages.iter().position(is_deletion).unwrap();
    assert!(messages[first..first + 4].iter().all(is_deletion), "a probe ran beside the suite");
}

#[test]
fn a_step_that_kills_the_server_fails_and_is_not_sent_again() {
    let mut script = on_deletion(json!({"crash": true}));
    script["revisions"] = json!(["2026-07-28"]);
    let (code, results, messages) = run(SUITE, script, &[], &["--only", "t/*,robustness/no-crash"]);
    assert_eq!((code, statuses(&results), deleted(&messages)), (1, vec!["fail", "skip", "skip"], vec![1]));
}

#[test]
fn a_step_that_is_turned_away_leaves_the_run_incomplete() {
    let script = on_deletion(json!({"status": 429, "headers/retry-after": "0", "reply": null}));
    let (code, results, messages) = run(SUITE, script, &["--http"], &["--only", "t/deletes"]);
    assert_eq!((code, statuses(&results), deleted(&messages)), (3, vec!["skip"], vec![1]));
}

#[test]
fn a_check_that_is_not_chosen_sends_nothing() {
    // A check on all traffic makes the other built-in probes run.
    let (code, _, messages) = run(SUITE, json!({}), &[], &["--only", "jsonrpc/id-echoed"]);
    assert_eq!((code, deleted(&messages)), (0, vec![]));
}

#[test]
fn captured_text_cannot_reshape_a_raw_frame_nor_become_a_placeholder() {
    let suite = r#"checks:
  - id: t/raw
    exchanges:
      - { call: list_harbours, capture: { said: "$.content[0].text" } }
      - raw: '{"jsonrpc":"2.0","id":"raw","method":"ping","params":{"said":"{{said}}"}}'
        expect: { answer: result }
"#;
    let said = "\"},\"method\":\"other\",\"x\":{\"y\":\"\n{{env.HOME}}";
    let (code, _, messages) =
        run(suite, json!({"revisions": ["2025-11-25"], "world": {"text": said}}), &[], &["--only", "t/*"]);
    let sent = messages.iter().find(|message| message["id"] == "raw").unwrap();
    assert_eq!((code, &sent["method"], &sent["params"]), (0, &json!("ping"), &json!({"said": said})));
}

#[test]
fn a_step_that_ends_the_session_or_is_no_request_misleads_no_other_check() {
    let suite = "checks:
  - id: t/ends
    exchanges:
      - { http: DELETE }
  - { id: t/goes-on, exchanges: [{ call: list_harbours }] }
";
    let (code, results, _) = run(suite, json!({"revisions": ["2025-11-25"]}), &["--http"], &["--fail-on", "should"]);
    assert_eq!((code, statuses(&results)), (0, vec!["pass"; 2]));

    let suite = "checks: [{ id: t/odd, exchanges: [{ send: { method: odd, id: [1] }, expect: { answer: silence } }] }]";
    let script =
        json!({"revisions": ["2025-11-25"], "bends": [{"when": {"message/method": "odd"}, "set": {"reply": null}}]});
    let (code, results, _) = run(suite, script, &[], &["--only", "t/*,jsonrpc/request-answered"]);
    assert_eq!((code, statuses(&results)), (0, vec!["pass"]));
}

#[test]
fn a_server_that_wants_a_token_leaves_the_suite_unproven() {
    let script = json!({"bends": [{"set": {"status": 401, "headers/www-authenticate": "Bearer", "reply": null}}]});
    let (code, results, _) = run(SUITE, script.clone(), &["--http"], &["--only", "t/*"]);
    assert_eq!((code, results.len()), (3, 0));
    let (_, results, _) = run(SUITE, script, &["--http"], &["--only", "t/*,auth/*"]);
    assert_eq!(statuses(&results), ["skip"; 3]);
}
