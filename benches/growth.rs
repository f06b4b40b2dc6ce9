//! Times each command as its input grows. The server is on HTTP, so the memory is mcproof's own.

#[path = "../tests/bulk/server.rs"]
mod server;
mod support;
#[path = "../tests/bulk/transport.rs"]
mod transport;

use std::{fs, path::Path};

use clap::Parser;
use serde_json::{Map, Value, json};
use support::{BINARY, Cost, Served, measure};

/// A run that takes longer than this is not repeated.
const QUICK_MILLISECONDS: f64 = 500.0;
const REPEATS: usize = 3;

fn main() -> std::io::Result<()> {
    // This program is its own server.
    if std::env::args().any(|word| word == "--http") {
        return transport::serve(server::Args::parse());
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    println!("| Server | `list` | `call` | `snapshot` | `diff` | `check` | `export` |\n|---|---|---|---|---|---|---|");
    for (name, tools) in [("10", 10), ("1,000", 1000), ("10,000", 10_000)] {
        every_command(&format!("{name} tools"), &["--tools", &tools.to_string()], folder);
    }
    let schemas = [
        ("A schema 6 objects deep", deep(6)),
        ("A schema 60 objects deep", deep(60)),
        ("A schema of 1,000 parameters", wide(1000)),
        ("A schema of 10,000 parameters", wide(10_000)),
        ("An enum of 2,000 numbers", listed(2000)),
        ("An enum of 20,000 numbers", listed(20_000)),
    ];
    for (name, schema) in schemas {
        let file = folder.join("schema.json");
        fs::write(&file, schema.to_string())?;
        every_command(name, &["--tools", "1", "--schema", &file.to_string_lossy()], folder);
    }
    every_command("10 tools, 100 ms of latency", &["--tools", "10", "--latency", "100"], folder);

    println!("\n| Result | `call` | `call --format json` |\n|---|---|---|");
    for kind in ["text", "records", "image"] {
        for megabytes in [5, 50] {
            let served = serve(&["--on", "tools/call", kind, &(megabytes * 1_000_000).to_string()]);
            let [human, json] = ["human", "json"]
                .map(|format| cost(&["call", &served.url, "find_books_0", "--format", format], folder));
            println!("| {megabytes} MB of {kind} | {human} | {json} |");
        }
    }
    Ok(())
}

fn serve(args: &[&str]) -> Served {
    let program = std::env::current_exe().expect("this program has a path");
    Served::start(&[&[&*program.to_string_lossy(), "--http"], args].concat())
}

fn cost(args: &[&str], folder: &Path) -> Cost {
    let once = || {
        // An existing snapshot would be read and compared.
        let _ = fs::remove_file(folder.join("new.json"));
        measure(&[&[BINARY], args].concat(), folder).0
    };
    match once() {
        slow if slow.milliseconds > QUICK_MILLISECONDS => slow,
        _ => Cost::median(&[(); REPEATS].map(|()| once())),
    }
}

fn every_command(name: &str, server_args: &[&str], folder: &Path) {
    let served = serve(server_args);
    let url = served.url.as_str();
    let list = cost(&["list", url], folder);
    let call = cost(&["call", url, "find_books_0"], folder);
    let snapshot = cost(&["snapshot", url, "-o", "new.json"], folder);
    // This narrows one in ten of the usual tools, and one value in each of the other schemas.
    let old = fs::read_to_string(folder.join("new.json")).expect("the snapshot was written");
    let narrower =
        old.replace("0,\n            \"minimum\": 1", "0,\n            \"minimum\": 2").replace("9999998", "9999996");
    assert!(narrower != old, "{name}: nothing to compare");
    for (file, text) in [("old.json", old), ("narrower.json", narrower)] {
        fs::write(folder.join(file), text).expect("the folder takes files");
    }
    let diff = cost(&["diff", "old.json", "narrower.json"], folder);
    let check = cost(&["check", url], folder);
    let export = cost(&["export", url, "--for", "openai"], folder);
    println!("| {name} | {list} | {call} | {snapshot} | {diff} | {check} | {export} |");
}

fn holding(properties: impl Into<Value>) -> Value {
    json!({"type": "object", "properties": properties.into()})
}

fn number(maximum: usize) -> Value {
    json!({"type": "integer", "maximum": maximum, "description": "The most books to name."})
}

fn deep(levels: usize) -> Value {
    (0..levels).fold(number(9_999_998), |inner, _| holding(json!({"inner": inner, "limit": number(50)})))
}

fn wide(count: usize) -> Value {
    let limit = |index| (format!("limit_{index}"), number(if index == 0 { 9_999_998 } else { 50 }));
    holding((0..count).map(limit).collect::<Map<_, _>>())
}

fn listed(count: usize) -> Value {
    let values = (1..count).map(|index| 2 * index).chain([9_999_998]);
    holding(json!({"shelf": {"type": "integer", "enum": Value::from_iter(values)}}))
}
