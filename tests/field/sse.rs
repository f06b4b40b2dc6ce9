//! The official SDKs' servers over HTTP+SSE.

use std::process::Command;

use crate::{Running, folder, mcproof, servers::failures};

/// Each of `expected` was read against the specification; docs/field.md has the reasons.
fn verify(runtime: &str, extension: &str, expected: &[&str]) {
    let field = folder("MCP_FIELD");
    let mut command = Command::new(field.join(runtime));
    command.arg(format!("{}/tests/sdk/serve_sse.{extension}", env!("CARGO_MANIFEST_DIR"))).env("SDK_DIR", &field);
    let (_server, address) = Running::on_free_port(&mut command);
    let url = format!("http://{address}/sse");
    let run = |verb, rest: &[&str]| mcproof(&[&[verb, url.as_str()], rest, &["--timeout", "30s"]].concat());

    assert_eq!(run("list", &[]).1["tools"][0]["name"], "add");
    for revision in ["2024-11-05", "2025-11-25"] {
        let (code, sum) = run("call", &["add", "a=2", "b=40", "--protocol", revision]);
        assert_eq!((code, &sum["content"][0]["text"]), (0, &"42".into()));
    }
    let (_, report) = run("check", &[]);
    assert_eq!(report["runs"][0]["transport"], "sse");
    assert_eq!(report["runs"][0]["coverage"]["toolsExercised"], 1);
    assert_eq!(failures(&report), expected.iter().copied().collect());
}

#[test]
fn python_1() {
    verify("py1/bin/python", "py", &["jsonrpc/unknown-method", "logging/capability-declared"]);
}

#[test]
fn python_2() {
    verify("py2/bin/python", "py", &[]);
}

#[test]
fn typescript_1() {
    verify("node/bin/node", "mjs", &["sse/origin-checked"]);
}
