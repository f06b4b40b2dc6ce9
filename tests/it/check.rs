//! `check` and `explain` as commands: the reference server, filters, reports and drift.

use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Mock, json_of, mcproof};

fn run(args: &[&str]) -> Output {
    mcproof(args).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn results(report: &Value) -> impl Iterator<Item = &Value> {
    report["runs"].as_array().unwrap().iter().flat_map(|run| run["results"].as_array().unwrap())
}

fn failures(report: &Value) -> Vec<(&str, &str)> {
    let failed = results(report).filter(|result| result["status"] == "fail");
    failed.map(|result| (result["id"].as_str().unwrap(), result["subject"].as_str().unwrap_or_default())).collect()
}

/// Runs the command of the first finding in `report`.
fn rerun(report: &str) -> Output {
    let command = report.lines().find_map(|line| line.trim().strip_prefix("rerun  mcproof")).unwrap();
    Command::new("sh").args(["-c", &format!("\"$0\"{command}"), env!("CARGO_BIN_EXE_mcproof")]).output().unwrap()
}

fn assert_spotless(target: &str) {
    let output = run(&["check", target, "--fail-on", "advice", "--protocol", "all", "--format", "json"]);
    let report = json_of(&output);
    assert_eq!((failures(&report), output.status.code()), (vec![], Some(0)));
    let runs = report["runs"].as_array().unwrap();
    assert_eq!(runs.iter().map(|run| &run["revision"]).collect::<Vec<_>>(), ["2026-07-28", "2025-11-25", "2025-06-18"]);
    assert!(runs.iter().all(|run| run["coverage"]["toolsExercised"] == 5));
    assert!(results(&report).all(|result| result.get("evidence").is_none()));
}

#[test]
fn the_reference_server_is_spotless_over_stdio() {
    assert_spotless("reference");
}

#[test]
fn the_reference_server_is_spotless_over_http() {
    assert_spotless("reference-http");
}

#[test]
fn results_come_in_the_same_order_with_the_same_status() {
    let outline = || {
        let report = json_of(&run(&["check", "reference", "--format", "json"]));
        results(&report).map(|result| format!("{} {}", result["id"], result["status"])).collect::<Vec<_>>()
    };
    assert_eq!(outline(), outline());
}

#[test]
fn filters_choose_checks_and_a_slip_is_refused() {
    let report =
        json_of(&run(&["check", "reference", "--only", "stdio/*", "--skip", "*/exit-*,*-message", "--format", "json"]));
    let ids: Vec<_> = results(&report).map(|result| &result["id"]).collect();
    assert_eq!(ids, ["stdio/stdout-clean", "stdio/messages-together"].repeat(2));
    for (filter, cause) in [("jsonrpc", "Did you mean `jsonrpc/*`?"), ("http/*", "none of the chosen checks applies")] {
        let output = run(&["check", "reference", "--only", filter]);
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{output:?}");
        assert!(!text(&output.stdout).contains("PASSED"));
    }
}

#[test]
fn a_server_that_cannot_start_exits_3_and_is_named_in_the_report() {
    let output = run(&["check", "reference", "--only", "ping/*", "--format", "json", "--", "no-such-mcp-server"]);
    let report = json_of(&output);
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(
        (&report["runs"][0]["server"], &report["errors"][0]["server"]),
        (&"reference".into(), &"no-such-mcp-server".into())
    );
}

#[test]
fn a_run_that_is_turned_away_does_not_pass() {
    let script = r#"{"bends": [{"when": {"method": "tools/list"}, "set": {"status": 401, "reply": "Sign in."}}]}"#;
    let output = Mock::new(&[script, "--http"]).run(&["check"]);
    let report = text(&output.stdout);
    assert!(output.status.code() == Some(3) && report.contains("INCOMPLETE") && report.contains("401"), "{output:?}");
}

#[test]
fn no_finding_publishes_a_credential_that_the_server_let_slip() {
    let error = serde_json::json!({"code": -32603, "message": "No route to postgres://app:hunter2secret@db/tides"});
    let script = serde_json::json!({"bends": [{"when": {"refusal": "method"}, "set": {"reply/error": error}}]});
    for format in ["human", "json"] {
        let output = Mock::new(&[&script.to_string(), "--http"]).run(&["check", "--verbose", "--format", format]);
        let report = text(&output.stdout);
        assert!(report.contains("postgres://app:[masked]@db") && !report.contains("hunter2"), "{report}");
    }
}

#[test]
fn a_snapshot_in_the_usual_place_gates_drift() {
    let folder = tempfile::tempdir().unwrap();
    let check = |name| {
        json_of(
            &mcproof(&["check", name, "--only", "drift/*", "--format", "json"]).current_dir(&folder).output().unwrap(),
        )
    };
    assert!(results(&check("reference-next")).all(|result| result["status"] == "skip"));
    for (name, protocol) in [("reference", "2026-07-28"), ("reference-next", "2025-06-18")] {
        let path = format!("snapshots/{name}.json");
        assert!(
            mcproof(&["snapshot", "reference", "--protocol", protocol, "-o", &path])
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let unchanged = check("reference");
    assert_eq!(results(&unchanged).filter(|result| result["status"] == "pass").count(), 3);
    let drifted = check("reference-next");
    for expected in [
        ("drift/breaking", "audit_stock"),
        ("drift/review", "reserve_product"),
        ("drift/compatible", "search_products"),
    ] {
        assert_eq!(failures(&drifted).iter().filter(|found| **found == expected).count(), 1, "{expected:?}");
    }
    assert_eq!(run(&["check", "reference", "--snapshot", "missing.json"]).status.code(), Some(2));
}

#[test]
fn a_tool_outside_the_allow_list_fails() {
    let output = run(&[
        "check",
        "reference",
        "--protocol",
        "2025-11-25",
        "--allow-tool",
        "*_stock,*_products,check_*,get_*",
        "--format",
        "json",
    ]);
    assert_eq!(failures(&json_of(&output)), [("drift/allowed-tools", "reserve_product")]);
}

#[test]
fn one_fault_on_many_tools_is_one_entry_whose_command_shows_it_again() {
    let output = run(&["check", "reference", "--allow-tool", "nothing"]);
    let report = text(&output.stdout);
    assert_eq!(report.matches("FAIL  ").count(), 1, "{report}");
    assert!(
        report.starts_with("FAIL  drift/allowed-tools  audit_stock, check_inventory, get_inventory_levels and 3 more"),
        "{report}"
    );
    let again = rerun(report);
    assert!(
        again.status.code() == Some(1) && text(&again.stdout).starts_with("FAIL  drift/allowed-tools"),
        "{again:?}"
    );
}

#[test]
fn the_command_for_a_finding_on_the_era_probe_sends_that_probe() {
    let mock =
        Mock::new(&["{revisions: [2025-11-25], bends: [{when: {method: server/discover}, set: {crash: true}}]}"]);
    let again = rerun(text(&mock.run(&["check", "--verbose"]).stdout));
    assert!(text(&again.stdout).contains("server/discover before initialize got no response"), "{again:?}");
}

#[test]
fn a_tool_that_crashes_on_every_bad_call_leaves_relaunches_for_the_others() {
    let script = "
        revisions: [2025-11-25]
        bends: [{when: {refusal: arguments}, set: {crash: true}}]
        world:
          tools/1/inputSchema/properties: {a: &number {type: integer, minimum: 1, maximum: 5}, b: *number}
          tools/2/inputSchema/properties/c: *number";
    let report = json_of(&Mock::new(&[script]).run(&["check", "--format", "json"]));
    assert_eq!(
        failures(&report),
        ["find_route", "get_tide", "list_harbours"].map(|tool| ("robustness/no-crash", tool))
    );
    assert_eq!(report["runs"][0]["coverage"]["cutShort"], false);
}

#[test]
fn explain_gives_the_level_for_each_revision() {
    let output = run(&["explain", "resources/not-found"]);
    assert!(text(&output.stdout).contains("should up to 2025-11-25, must from 2026-07-28"), "{output:?}");
    assert_eq!(run(&["explain", "resources/not-fund"]).status.code(), Some(2));
}
