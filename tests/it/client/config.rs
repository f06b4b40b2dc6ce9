//! Servers named in mcproof.toml and in hosts' JSON files.

use serde_json::json;

use super::*;
use crate::support::{mcproof, mock_path};

/// Runs `list` in a folder that holds one file.
fn list_with(name: &str, content: impl AsRef<[u8]>, args: &[&str], env: &[(&str, &str)]) -> Ran {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    let config: &[&str] = if name == "mcproof.toml" { &[] } else { &["--config", name] };
    run(mcproof(&[&["list"], config, args].concat()).current_dir(&folder).envs(env.iter().copied()))
}

#[test]
fn a_hosts_file_may_have_comments_and_keys_and_entries_of_its_own() {
    let entry = format!(
        r#"{{"type": "stdio", "command": {}, "args": ["revisions: [2025-06-18]",], "env": null, "timeout": 60000}}"#,
        json!(mock_path())
    );
    for key in ["mcpServers", "servers"] {
        let file = format!("\u{feff}// Mine.\r\n{{\"{key}\": {{\"odd\": 7, /* the one */ \"tides\": {entry},}}}}");
        list_with("hosts.json", &file, &["tides"], &[]).exits(0).prints("tides  harbour-office 1.0.0 · 2025-06-18");
        let utf16: Vec<_> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
        list_with("hosts.json", utf16, &["tide"], &[]).fails(2, "Did you mean `tides`?");
    }
}

#[test]
fn the_project_file_is_found_and_the_command_line_overrides_it() {
    let file = format!("[servers.tides]\ncommand = '{}'\nprotocol = 2025-03-26\ntimeout = 20.5", mock_path());
    list_with("mcproof.toml", &file, &["tides"], &[]).exits(0).prints("· 2025-03-26");
    list_with("mcproof.toml", &file, &["tides", "--protocol", MODERN], &[]).exits(0).prints("· 2026-07-28");
}

#[test]
fn variables_are_expanded_in_the_url_and_headers() {
    let server = Server::new(Over::Http, "{}");
    let headers = json!({"X-A": "a ${A} ${env:A}", "X-B": "${MCPROOF_UNSET:-fallback}", "X-C": "file"});
    let file = json!({"mcpServers": {"web": {"url": "${URL}", "headers": headers}}}).to_string();
    list_with("hosts.json", file, &["web", "-H", "x-c: line"], &[("URL", server.url()), ("A", "1")]).exits(0);
    let sent = &server.last("tools/list")["http"]["headers"];
    assert_eq!([&sent["x-a"], &sent["x-b"], &sent["x-c"]], ["a 1 1", "fallback", "line"]);
}

#[cfg(unix)]
#[test]
fn a_configured_server_gets_a_reduced_environment_and_a_command_the_whole() {
    let show = "echo home=$HOME other=$OTHER own=$OWN given=$GIVEN in=$(basename $(pwd -P)) >&2";
    let file = format!("[servers.shop]\ncommand = 'sh'\nargs = ['-c', '{show}']\nenv = {{ OWN = 8080, GIVEN = 'x' }}");
    let env = [("HOME", "/home/ann"), ("OTHER", "seen")];
    list_with("project/servers.toml", &file, &["shop", "-e", "GIVEN=1"], &env)
        .says("home=/home/ann other= own=8080 given=1 in=project");
    list_with("project/servers.toml", &file, &["--cwd", "project", "--", "sh", "-c", show], &env)
        .says("home=/home/ann other=seen own= given= in=project");
}

#[test]
fn only_the_named_server_is_started() {
    let other = Server::new(Over::Stdio, "{}");
    let entry = json!({"command": mock_path(), "args": other.mock.target[2..]});
    let file = json!({"mcpServers": {"other": entry, "tides": {"command": mock_path()}}}).to_string();
    list_with("hosts.json", &file, &["tides"], &[]).exits(0);
    assert_eq!(fs::read_dir(&other.folder).unwrap().count(), 0);
}

#[test]
fn a_wrong_json_file_exits_2_and_names_the_cause() {
    let entry = |entry: &str| format!(r#"{{"mcpServers": {{"shop": {entry}}}}}"#);
    let cases = [
        ("{\n  \"mcpServers\": ]".into(), "hosts.json:2:"),
        (String::new(), "no \"mcpServers\" object"),
        ("[".repeat(100_000), "hosts.json:"),
        (entry("{}"), "server `shop`: it needs either `command` or `url`"),
        (entry(r#"{"command": "x", "url": "http://localhost"}"#), "both `command` and `url`"),
        (entry(r#"{"command": "x", "Args": []}"#), "did you mean `args`?"),
        (entry(r#"{"command": "x", "args": "--key hunter2hunter2"}"#), "`args`: expected a list"),
        (entry(r#"{"command": "x", "args": [3.10]}"#), "`args`: put this number in quotes"),
        (entry(r#"{"command": "x", "cwd": "absent"}"#), "absent does not exist"),
        (entry(r#"{"command": "${MCPROOF_UNSET}"}"#), "${MCPROOF_UNSET}, which is not set"),
        (entry(r#"{"url": "localhost/mcp"}"#), "the URL is not valid"),
    ];
    for (file, cause) in cases {
        list_with("hosts.json", file, &["shop"], &[]).fails(2, "hosts.json:").says(cause).hides("hunter2");
    }
}

#[test]
fn a_wrong_toml_file_exits_2_and_names_the_cause() {
    let cases = [
        ("[servers.shop]\ncommand = 'hunter2", "mcproof.toml:2:"),
        ("[servers.shop]\ncomand = 'x'", "did you mean `command`?"),
        ("[servers.shop]\ncommand = 'x'\ntimeout = 'soon'", "`timeout`: expected a duration"),
        ("[servers.shop]\ncommand = 'x'\nprotocol = '2025'", "`2025` is not a known revision"),
        ("timeout = '5s'\n[servers.shop]\ncommand = 'x'", "unknown key `timeout`"),
    ];
    for (file, cause) in cases {
        list_with("mcproof.toml", file, &["shop"], &[]).fails(2, "mcproof.toml:").says(cause).hides("hunter2");
    }
}
