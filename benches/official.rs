//! Times mcproof beside the official conformance suite and Inspector, start to exit, on the same servers.
//!
//! `benches/run` installs the peers and the servers, and runs this. Its arguments are URLs of further servers.

mod support;

use std::{env, fs, path::Path};

use serde_json::Value;
use support::{BINARY, Cost, Served, measure};

const ROUNDS: usize = 11;

/// Alternates the two, so that both meet the same load, and prints the medians.
fn compare(work: &str, ours: &[&str], peer: &[&str]) {
    let home = tempfile::tempdir().expect("there is a temporary folder");
    let ours = [&[BINARY], ours].concat();
    let cost = |words| {
        let (cost, output) = measure(words, home.path());
        assert!(!output.stdout.is_empty(), "{words:?} printed nothing: {output:?}");
        cost
    };
    let (ours, peer): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (cost(&ours), cost(peer))).unzip();
    let (ours, peer) = (Cost::median(&ours), Cost::median(&peer));
    let (time, memory) = (peer.milliseconds / ours.milliseconds, peer.megabytes / ours.megabytes);
    println!("| {work} | {ours} | {peer} | {time:.2} | {memory:.1} |");
}

fn check_and_list(server: &str, url: &str) {
    compare(&format!("`check`, {server}"), &["check", url], &["conformance", "server", "--url", url]);
    let list = ["mcp-inspector", "--cli", url, "--method", "tools/list"];
    compare(&format!("`list`, {server}"), &["list", url, "--format", "json"], &list);
}

fn all_commands(server: &str, url: &str, tool: &str, argument: &str) {
    check_and_list(server, url);
    let call = ["mcp-inspector", "--cli", url, "--method", "tools/call", "--tool-name", tool, "--tool-arg", argument];
    compare(&format!("`call`, {server}"), &["call", url, tool, argument], &call);
}

/// Here the peer is the server alone, which starts, finds its input closed, and exits.
fn check_over_stdio(field: &Path, name: &str) {
    let servers = fs::read(field.join("servers.json")).expect("the real servers are installed");
    let servers: Value = serde_json::from_slice(&servers).expect("their list is JSON");
    let entry = &servers["mcpServers"][name];
    let words = [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
    let command: Vec<_> = words.filter_map(Value::as_str).collect();
    let alone = [&["sh", "-c", "\"$@\" && echo exited", "sh"], &command[..]].concat();
    compare(&format!("`check`, {name} over stdio"), &[&["check", "--"], &command[..]].concat(), &alone);
}

fn main() {
    println!("| Work | mcproof | Peer | Time, peer ÷ mcproof | Memory, peer ÷ mcproof |\n|---|---|---|---|---|");
    if let (Ok(shared), Ok(field)) = (env::var("MCP_SHARED"), env::var("MCP_FIELD")) {
        let script = format!("{shared}/gauntlet/server.py");
        let gauntlet = Served::start(&["python3", &script, "--era", "legacy", "--http", "0"]);
        all_commands("legacy Python server", &gauntlet.url, "get_book", "book_id=7");
        check_over_stdio(Path::new(&field), "time");
    }
    let reference = Served::start(&[BINARY, "serve", "--http", "0"]);
    all_commands("reference", &reference.url, "search_products", "query=jacket");
    env::args().filter(|arg| arg.contains("://")).for_each(|url| check_and_list(&url, &url));
}
