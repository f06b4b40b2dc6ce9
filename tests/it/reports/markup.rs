//! Foreign text stays text.

use std::{fs, process::Output};

use serde_json::{Value, json};

use super::{
    commands,
    project::{BINARY, MARKUP, Project},
    sarif_results,
};
use crate::support::mock_path;

/// What is left of Markdown without its code blocks and code spans.
fn outside_code(markdown: &str) -> String {
    let (mut rest, mut outside) = (markdown, String::new());
    while let Some(start) = rest.find('`') {
        outside += &rest[..start];
        let length = rest[start..].find(|c| c != '`').unwrap();
        let (fence, inside) = rest[start..].split_at(length);
        let is_block = outside.ends_with('\n') && inside.starts_with("text\n");
        let (code, after) = inside.split_once(fence).unwrap();
        assert!(!after.starts_with('`') && (is_block || !code.contains(['\n', '|'])), "{code}");
        rest = after;
    }
    outside + rest
}

fn assert_harmless(project: &Project, output: &Output) {
    let [json, junit, sarif, markdown] =
        ["json", "junit", "sarif", "markdown"].map(|kind| project.read(&format!("out/report.{kind}")));
    let log = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    for text in [&json, &junit, &sarif, &markdown, &log] {
        assert!(text.contains("@team") && !text.contains(['\u{1b}', '\r']), "{text}");
    }
    assert!(!junit.contains("<img") && !junit.contains("]]>") && !junit.contains('\u{ffff}'), "{junit}");
    let prose = outside_code(&markdown);
    assert!(["@", "<img", "](", "#1", "&amp"].iter().all(|mark| !prose.contains(mark)), "{prose}");
    assert!(!markdown.contains("##[") && markdown.lines().all(|line| !line.trim_start().starts_with("::")));
    for result in sarif_results(project) {
        let message = result["message"]["text"].as_str().unwrap();
        assert!(!message.contains("[a](b)") && !message.replace("{{", "").contains('{'), "{message}");
    }
    for command in commands(output) {
        let (head, _) = command[2..].split_once("::").unwrap();
        let (kind, properties) = head.split_once(' ').unwrap_or_else(|| panic!("{command}"));
        let keys: Vec<_> = properties.split(',').map(|property| property.split('=').next().unwrap()).collect();
        assert!(["error", "warning"].contains(&kind) && (keys == ["file", "line", "title"] || keys == ["title"]));
        assert!(!command.contains("##[") && !command.contains("]%0A'"), "{command}");
    }
}

#[test]
fn a_suite_and_a_snapshot_full_of_markup_stay_text() {
    let project = Project::new();
    assert_harmless(&project, &project.check());
    assert_harmless(&project, &project.diff());
    assert_eq!(project.json("out/report.json")["changes"][0]["subject"], MARKUP);
}

#[cfg(unix)]
#[test]
fn a_servers_names_stay_text_and_each_reproduce_line_sends_them_unchanged() {
    // One name has nothing invisible in it, since shells quote the two kinds differently.
    for name in [MARKUP, "::error:: ##[error] `touch made` $(touch made); 'a' \"b\" @team"] {
        let project = Project::empty();
        let bend = json!({"when": {"method": "tools/call", "name": name}, "set": {"reply/result/content": name}});
        let script = json!({"revisions": ["2025-11-25"], "world": {"tools/1/name": name}, "bends": [bend]});
        let args = json!(["--journal", "journal", script.to_string().replace('\u{ffff}', r"\uffff")]);
        project
            .write("hosts.json", &json!({"mcpServers": {"odd": {"command": mock_path(), "args": args}}}).to_string());
        let output = project.report(&["check", "odd", "--config", "hosts.json"]);
        assert_harmless(&project, &output);

        let (log, markdown) = (String::from_utf8(output.stdout).unwrap(), project.read("out/report.markdown"));
        for text in [log, markdown] {
            let line = text.lines().find_map(|line| line.trim().strip_prefix("rerun  mcproof call")).expect(&text);
            fs::remove_file(project.0.path().join("mcp/journal")).unwrap();
            project.command("bash").args(["-c", &format!("\"$0\" call{line}"), BINARY]).output().unwrap();
            let journal = project.read("journal");
            let mut messages = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            assert!(messages.any(|message| message["params"]["name"] == name), "{line}");
            assert!(!project.0.path().join("mcp/made").exists());
        }
    }
}
