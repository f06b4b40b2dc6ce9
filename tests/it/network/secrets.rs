//! A secret in every place where one can enter, echoed by the server, and found in nothing that mcproof writes.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::Stdio,
};

use serde_json::{Value, json};

use super::*;
use crate::support::mock_path;

/// What every secret here begins with.
const MARK: &str = "planted";
/// Of the names, only the first gives its value away.
const VARIABLES: [(&str, &str); 7] = [
    ("SHOP_API_KEY", "planted-inherited"),
    ("DATABASE", "postgres://ann:planted-in-a-variables-url@db.invalid/shop"),
    ("IN_SETTINGS", r#"planted-"in\settings""#),
    ("IN_HOST_FILE", "planted-in-host-file"),
    ("ACCESS", "planted-token"),
    ("CLIENT", "planted-client-secret"),
    ("HTTPS_PROXY", "http://ann:planted-for-the-proxy@proxy.invalid"),
];
const EVERYWHERE: [&str; 3] = ["planted-inherited", "planted-in-a-variables-url", "planted-for-the-proxy"];
const REPORTS: [&str; 4] = ["json=out/json", "junit=out/junit", "sarif=out/sarif", "markdown=out/markdown"];

/// A server that repeats `secrets` in its catalog, logs, results and errors, and in faults that `check` will quote.
fn echoing(secrets: &[&str]) -> String {
    let echo = format!("Echo {}.", [secrets, &EVERYWHERE].concat().join(" "));
    let log = json!({"method": "notifications/message", "params": {"level": "info", "data": echo}});
    let error = json!({"jsonrpc": "2.0", "id": "$/message/id", "error": {"code": -32603, "message": echo}});
    let token = json!({"access_token": secrets[0], "token_type": "Bearer"});
    let world = json!({
        "text": echo, "instructions": echo, "tools/0/description": echo, "tools/1/inputSchema/title": echo,
        "tools/3/name": echo, "tools/3/inputSchema/required": echo, "prompts/0/description": echo,
    });
    let bends = json!([
        {"when": {"method": "tools/call"}, "set": {"before": [log, echo], "reply/result/_meta/echo": {&echo: 1}}},
        // An escape must not hide a secret.
        {"when": {"method": ["tools/list", "resources/read"]}, "set": {"respell": {"d-inh": r"d-i\u006eh"}}},
        {"when": {"name": "brief_crew"}, "set": {"reply": error}},
        // It is its own authorization server, and grants the first secret.
        {"when": {"http/headers/content-type": "application/x-www-form-urlencoded"}, "set": {"status": 200, "reply": token}},
    ]);
    json!({"revisions": [LEGACY], "world": world, "bends": bends}).to_string()
}

/// One way to name a server: the word for it, if there is one, and the end of the command line.
struct Planting<'a> {
    folder: &'a Path,
    target: &'a [&'a str],
    options: &'a [&'a str],
}

#[track_caller]
fn assert_masked(what: &str, text: &str) {
    assert!(!text.contains(MARK), "{what} shows a secret:\n{text}");
    assert!(text.contains("masked"), "{what} has no echo, and so proves nothing:\n{text}");
}

impl Planting<'_> {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = command(self.folder, &[&args[..1], self.target, &args[1..], self.options].concat());
        command.envs(VARIABLES).env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "out/summary");
        command
    }

    /// Searches both streams, and each file that the command wrote.
    #[track_caller]
    fn search(&self, args: &[&str], code: i32, files: usize) {
        let out = self.folder.join("out");
        fs::create_dir(&out).unwrap();
        let ran = run(&mut self.command(&[args, &["--trace", "out/trace"]].concat())).exits(code);
        let written: Vec<_> = fs::read_dir(&out).unwrap().map(|file| file.unwrap().path()).collect();
        assert!(written.len() > files, "{args:?} wrote only {written:?}");
        for path in written {
            assert_masked(&format!("{args:?} in {}", path.display()), &fs::read_to_string(path).unwrap());
        }
        match args[0] {
            "snapshot" => drop(ran.hides(MARK)),
            _ => assert_masked(&format!("{args:?}"), &(ran.stdout + &ran.stderr)),
        }
        fs::remove_dir_all(out).unwrap();
    }

    fn search_answers(&self) {
        self.search(&["list"], 0, 0);
        self.search(&["call", "list_harbours", "--format", "json"], 0, 0);
    }

    fn search_everything(&self) {
        let reports: Vec<_> = REPORTS.iter().flat_map(|report| ["--report", report]).collect();
        self.search_answers();
        self.search(&["list", "--format", "json"], 0, 0);
        self.search(&["call", "list_harbours"], 0, 0);
        self.search(&["read", "harbour://fees", "--format", "json"], 0, 0);
        self.search(&["prompt", "brief_crew", "harbour=north", "--format", "json"], 1, 0);
        self.search(&["send", "tools/list", "--format", "json"], 0, 0);
        self.search(&["export", "--for", "anthropic"], 1, 0);
        self.search(&["snapshot", "-o", "out/snapshot"], 0, 1);
        self.search(&[&["check", "--verbose"], &reports[..]].concat(), 1, REPORTS.len());
    }
}

#[test]
fn none_gets_out_over_http() {
    let secrets = ["planted-header", "planted-cookie", "planted-password", "planted-query"];
    let server = Server::new(Over::Http, &echoing(&secrets));
    let url = server.url().replace("://", "://ann:planted-password@") + "?api_key=planted-query";
    let options = &["-H", "X-Key: planted-header", "-H", "Cookie: theme=dark; id=planted-cookie"];
    Planting { folder: server.folder.path(), target: &[&url], options }.search_everything();
    assert_eq!(server.last("tools/call")["http"]["headers"]["x-key"], "planted-header");
}

#[test]
fn none_gets_out_over_stdio() {
    let (folder, mock) = (tempfile::tempdir().unwrap(), mock_path());
    let script = echoing(&["planted-by-e"]);
    let options = &["-e", "SHOP_TOKEN=planted-by-e", "--", &mock, &script];
    Planting { folder: folder.path(), target: &[], options }.search_everything();
}

#[test]
fn none_gets_out_of_settings_or_a_hosts_file() {
    let server = Server::new(Over::Sse, &echoing(&[VARIABLES[2].1, "planted-literally"]));
    let folder = server.folder.path();
    let headers = "{ X-Tenant = '${IN_SETTINGS}', X-Key = 'planted-literally' }";
    fs::write(folder.join("mcproof.toml"), format!("[servers.shop]\nurl = '{}'\nheaders = {headers}", server.url()))
        .unwrap();
    Planting { folder, target: &["shop"], options: &[] }.search_everything();

    let entry =
        json!({"command": mock_path(), "args": [echoing(&["planted-in-host-file"])], "env": {"A": "${IN_HOST_FILE}"}});
    fs::write(folder.join("host.json"), json!({"mcpServers": {"shop": entry}}).to_string()).unwrap();
    Planting { folder, target: &["shop"], options: &["--config", "host.json"] }.search_answers();
}

/// The tests of logging in search for stored tokens.
#[test]
fn no_token_or_client_secret_gets_out() {
    let ways: [(&[&str], &[&str]); 2] = [
        (&["planted-token"], &["--token-env", "ACCESS"]),
        (
            &["planted-grant", "planted-client-secret"],
            &["--client-credentials", "--client-id", "ci", "--client-secret-env", "CLIENT"],
        ),
    ];
    for (secrets, options) in ways {
        let server = Server::new(Over::Http, &echoing(secrets));
        Planting { folder: server.folder.path(), target: &[server.url()], options }.search_answers();
    }
}

#[test]
fn none_gets_out_in_a_diff_or_an_alert() {
    let hook = TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = format!("http://{}/planted-webhook", hook.local_addr().unwrap());
    let approved = Server::new(Over::Http, &format!("revisions: [{LEGACY}]"));
    approved.run(&["snapshot", "-o", "approved.json"]).exits(0);
    let (folder, options) = (approved.folder.path(), &["-H", "X-Key: planted-header"]);

    let server = Server::new(Over::Http, &echoing(&["planted-header"]));
    let diff = Planting { folder, target: &["approved.json", server.url()], options };
    let reports: Vec<_> = REPORTS.iter().flat_map(|report| ["--report", report]).collect();
    diff.search(&[&["diff"], &reports[..]].concat(), 1, REPORTS.len());

    let server = Server::new(Over::Http, &echoing(&["planted-header", &webhook]));
    let args = ["watch", "--snapshot", "approved.json", "--format", "json", "--webhook", &webhook];
    let mut watch = Planting { folder, target: &[server.url()], options }.command(&args);
    let mut watch = watch.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let printed = BufReader::new(watch.stdout.as_mut().unwrap()).lines().next().expect("an alert is printed").unwrap();
    let mut request = BufReader::new(hook.accept().unwrap().0).lines().map_while(Result::ok);
    let posted = request.find(|line| serde_json::from_str::<Value>(line).is_ok());
    watch.kill().unwrap();
    let said = String::from_utf8(watch.wait_with_output().unwrap().stderr).unwrap();
    assert_masked("the webhook's alert", &posted.unwrap());
    assert_masked("the watch", &(printed + &said));
}
