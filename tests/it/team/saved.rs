//! Each file reads the same however an editor has saved it.

use super::*;

fn savings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let spaced = format!("\n\n{}", text.trim_end().replace('\n', " \t\n\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    [windows.clone().into(), spaced.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

/// `line` has to give the same output with each saving of `file`, and to name the cause for one that is not Unicode.
#[track_caller]
fn reads_the_same(project: &Project, file: &str, line: &str, code: i32) {
    let (text, clean) = (project.read(file), project.run(line).exits(code));
    for saving in savings(&text) {
        project.write(file, saving);
        assert_eq!(project.run(line).exits(code).stdout, clean.stdout);
    }
    project.write(file, [text.as_bytes(), b"\xe9 "].concat());
    project.run(line).fails(2, "save it as UTF-8").says(file);
}

#[test]
fn settings() {
    let project = Project::serving("{}", "# Café\nprotocol = 2025-06-18\nallow_tools = [\n  'get_*',\n]\n");
    reads_the_same(&project, SETTINGS, "check --only drift/allowed-tools", 1);
}

#[test]
fn a_hosts_file() {
    let project = Project::new();
    let servers = json!({"mcpServers": {"café": {"command": mock_path(), "args": ["revisions: [2025-06-18]"]}}});
    project.write(".mcp.json", format!("// Ours\n{servers:#}\n"));
    reads_the_same(&project, ".mcp.json", "list café", 0);
}

#[test]
fn a_baseline() {
    let project = Project::serving("{revisions: [2025-11-25], skip: [method]}", "");
    project.write(
        BASELINE,
        "format = 1\n[[known]]\nserver = 'tides'\ncheck = 'jsonrpc/unknown-method'\nreason = 'Café'\n",
    );
    reads_the_same(&project, BASELINE, "check --only jsonrpc/unknown-method", 0);
}

#[test]
fn a_snapshot() {
    let project = Project::serving("{}", "");
    project.run("snapshot").exits(0);
    let text = project.read("snapshots/tides.json");
    project.write("snapshots/tides.json", text.replacen("\"ignore\"", "ignore", 1));
    project.run("diff tides").fails(2, "tides.json:5:3");
    project.write("snapshots/tides.json", &text);
    project.serve("world: {tools/3: $remove}", "");
    reads_the_same(&project, "snapshots/tides.json", "diff tides", 1);
}

#[test]
fn a_snapshot_that_git_has_given_other_line_ends_is_kept() {
    let project = Project::serving("{}", "");
    project.run("snapshot").exits(0);
    project.write("snapshots/tides.json", project.read("snapshots/tides.json").replace('\n', "\r\n"));
    project.run("snapshot").exits(0).says("Kept");
}
