//! Journeys through results and the Wire, Checks and Drift tabs, in a real terminal.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{terminal::Terminal, viewer::png};

#[test]
fn an_image_is_drawn_without_colour_too_and_saved_beside_what_is_there() {
    let image = json!({"uri": "file:///../chart", "mimeType": "image/png", "blob": png(40, 10)});
    let bend = json!({"when": {"method": "resources/read"}, "set": {"reply/result/contents": [image]}});
    let folder = Terminal::folder_for_mock(&json!({"bends": [bend]}).to_string());
    std::fs::write(folder.path().join("blob-1.png"), "mine").unwrap();
    let mut terminal = Terminal::start_in(folder, &["harbour"], &[("NO_COLOR", "1")]);
    terminal.sees("list_harbours").press("2 enter").sees("40×10").sees("████████").press("s").sees("blob-2.png");
    let saved = std::fs::read(terminal.folder.path().join("blob-2.png")).unwrap();
    assert_eq!((terminal.file("blob-1.png"), BASE64_STANDARD.encode(saved)), ("mine".into(), png(40, 10)));
}

#[test]
fn stray_output_is_marked_on_the_wire_and_a_raw_frame_reaches_the_server() {
    let mut terminal = Terminal::on_mock("bends: [{when: {method: prompts/list}, set: {before/-: Ahoy}}]");
    terminal.sees("Wire ✗1").press("6").sees("stdout Ahoy").press("n").sees("stdio/stdout-clean");
    terminal.press("i").sees("Send a frame").paste("[\"qq\",").sees("Not JSON").press("ctrl+s").sees("error -32700");
    terminal.press("w").sees("trace-1.jsonl").press("enter").sees("Wrote");
    let trace = terminal.file("trace-1.jsonl");
    assert!(trace.contains(r#""text":"Ahoy""#) && trace.contains(r#""text":"[\"qq\",{"#), "{trace}");
}

#[test]
fn a_snapshot_is_accepted_and_the_checks_then_hold_the_server_to_it() {
    let mut terminal = Terminal::on_mock("revisions: [2025-11-25]");
    terminal.sees("get_tide").press("8").sees("no snapshot yet").press("a").sees("matches its snapshot");
    let edited = terminal.file("snapshots/harbour.json").replace("next high water", "next low water");
    std::fs::write(terminal.folder.path().join("snapshots/harbour.json"), edited).unwrap();
    terminal.press("r").sees("description changed").sees("Drift ±1");
    terminal.press("7 enter").sees("FAILED").sees("drift/").press("8 a y").sees("matches its snapshot");
    assert!(terminal.file("snapshots/harbour.json").contains("next high water"));
}

#[cfg(unix)]
#[test]
fn a_typed_path_may_begin_at_home() {
    let mut terminal = Terminal::on_mock("{}");
    terminal.sees("get_tide").press("8 o ctrl+u").write("~/seen.json").press("enter").sees("from seen.json");
    terminal.sees("no snapshot yet").press("a").sees("matches its snapshot");
    assert!(terminal.file("seen.json").contains("get_tide"));
}
