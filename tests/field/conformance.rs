//! The official conformance suite's scenarios for clients.

use std::process::Command;

use crate::{BINARY, folder};

/// The suite's servers would listen on every interface.
const ON_LOOPBACK: &str = "--import \"data:text/javascript,import { Server } from 'node:net'; \
    const listen = Server.prototype._listen2; \
    Server.prototype._listen2 = function (host, port, family, ...rest) { \
      return listen.call(this, host || '127.0.0.1', port, host === null && 4 || family, ...rest) }\"";

const LEFT_OUT: [&str; 2] = [
    // Its metadata names another issuer than the one asked for, which RFC 8414 makes a client refuse.
    "auth/2025-03-26-oauth-metadata-backcompat",
    // Exchanging an enterprise's identity token is not supported.
    "auth/cross-app-access-complete-flow",
];

/// Whether the suite succeeded, and all that it printed.
fn suite(args: &[&str]) -> (bool, String) {
    let mut command = Command::new(folder("MCP_FIELD").join("conformance"));
    let output = command.args(args).env("MCPROOF", BINARY).env("NODE_OPTIONS", ON_LOOPBACK).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

/// The client scenarios that are listed with `tag`.
fn scenarios(tag: &str) -> Vec<String> {
    let listing = suite(&["list", "--client"]).1;
    let tagged = listing.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split_once(' '));
    tagged.filter(|(_, tags)| tags.contains(tag)).map(|(name, _)| name.into()).collect()
}

/// One at a time, since `sse-retry` measures a delay. A warning counts as a failure.
fn pass_all(scenarios: &[String]) {
    let run = |name: &String| suite(&["client", "--command", "tests/interop/conformance-client", "--scenario", name]);
    let failures: Vec<_> = scenarios.iter().map(run).filter(|(passed, _)| !passed).map(|(_, log)| log).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn the_client_passes_the_official_scenarios() {
    let current = scenarios("2025-11-25");
    assert_eq!(current.len(), 18);
    let others = [scenarios("2025-03-26"), scenarios("draft"), scenarios("extension")].concat();
    let others = others.into_iter().filter(|name| !LEFT_OUT.contains(&name.as_str()));
    pass_all(&current.into_iter().chain(others).collect::<Vec<_>>());
}
