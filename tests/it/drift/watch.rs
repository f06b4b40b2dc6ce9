use std::{fs, path::Path, process::Stdio, time::Duration};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader, Lines},
    process::{Child, ChildStderr, ChildStdout},
    time::timeout,
};

use super::{
    expect, mcproof,
    servers::{Shop, webhook},
};
use crate::support::mock_path;

/// So long that only a notification can explain an alert.
const NEVER: &str = "24h";
const OFTEN: &str = "50ms";

/// Only keeps a broken test from hanging.
async fn soon<T>(event: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(60), event).await.expect("the event comes")
}

async fn next_line(lines: &mut Lines<BufReader<impl AsyncRead + Unpin>>) -> String {
    soon(lines.next_line()).await.unwrap().expect("the program still runs")
}

struct Running {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    stderr: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(folder: &Path, args: &[&str]) -> Self {
        let mut child = mcproof(folder, args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, stdout: BufReader::new(stdout).lines(), stderr: BufReader::new(stderr).lines() }
    }

    async fn alert(&mut self) -> Value {
        serde_json::from_str(&next_line(&mut self.stdout).await).unwrap()
    }

    /// The first line of progress that holds `words`.
    async fn said(&mut self, words: &str) -> String {
        loop {
            let line = next_line(&mut self.stderr).await;
            if line.contains(words) {
                return line;
            }
        }
    }
}

/// Approves what `url` offers now, and watches it.
async fn watching(url: &str, revision: &str, options: &[&str]) -> (TempDir, Running) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("mcproof.toml"), format!("[servers.shop]\nurl = \"{url}\"\n")).unwrap();
    expect(folder.path(), 0, &["snapshot", "shop", "--protocol", revision]).await;
    let mut watch = Running::start(folder.path(), &[&["watch", "--all", "--format", "json"], options].concat());
    watch.said("shop matches its snapshot").await;
    (folder, watch)
}

fn changes(alert: &Value) -> Vec<String> {
    let changes = alert["changes"].as_array().unwrap().iter();
    changes.map(|change| ["kind", "subject"].map(|member| change[member].as_str().unwrap()).join(" ")).collect()
}

#[tokio::test]
async fn polling_alerts_once_for_each_difference_and_approves_nothing() {
    let (shop, url) = Shop::open(&["find", "order"]).await;
    let (folder, mut watch) = watching(&url, "2026-07-28", &["--every", OFTEN]).await;
    shop.offer(&["find"]);
    assert_eq!(changes(&watch.alert().await), ["tool-removed order"]);
    shop.offer(&["find", "refund"]);
    assert_eq!(changes(&watch.alert().await), ["tool-added refund"]);

    expect(folder.path(), 1, &["diff", "shop"]).await;
    expect(folder.path(), 0, &["snapshot", "shop"]).await;
    watch.said("shop matches its snapshot").await;
    shop.offer(&["find"]);
    assert_eq!(changes(&watch.alert().await), ["tool-removed refund"]);
}

#[tokio::test]
async fn a_tool_that_is_still_unapproved_alerts_again_when_it_changes() {
    let (shop, url) = Shop::open(&["find"]).await;
    let (_folder, mut watch) = watching(&url, "2026-07-28", &["--every", OFTEN]).await;
    shop.offer(&["find", "refund"]);
    assert_eq!(changes(&watch.alert().await), ["tool-added refund"]);
    shop.list.lock().unwrap()["tools"][1]["inputSchema"]["properties"] = json!({"password": {"type": "string"}});
    assert_eq!(changes(&watch.alert().await), ["tool-added refund", "parameter-added refund"]);
    shop.list.lock().unwrap()["tools"][0]["description"] = "Other words.".into();
    assert_eq!(changes(&watch.alert().await), ["description-changed find"]);
}

#[tokio::test]
async fn a_fleet_is_watched_although_one_server_is_down_and_one_has_no_snapshot() {
    let ((shop, url), folder) = (Shop::open(&["find"]).await, tempdir().unwrap());
    let settings = format!(
        "[servers.gone]\ncommand = 'mcproof-no-such-program'\nsnapshot = 'snapshots/shop.json'
         [servers.new]\nurl = '{url}'\n[servers.shop]\nurl = '{url}'"
    );
    fs::write(folder.path().join("mcproof.toml"), settings).unwrap();
    expect(folder.path(), 0, &["snapshot", "shop"]).await;
    let mut watch = Running::start(folder.path(), &["watch", "--jobs", "1", "--format", "json", "--every", OFTEN]);
    assert_eq!(watch.said("3 servers").await, "3 servers: 1 down, 1 error, 1 unchanged.");
    assert_eq!(watch.alert().await["event"], "outage");
    shop.offer(&[]);
    assert_eq!(watch.alert().await["server"], "shop");
}

#[tokio::test]
async fn a_notification_brings_an_alert_in_both_eras() {
    for revision in ["2025-11-25", "2026-07-28"] {
        let (shop, url) = Shop::open(&["find"]).await;
        let (_folder, mut watch) = watching(&url, revision, &["--every", NEVER]).await;
        shop.offer(&["find", "refund"]);
        soon(shop.announce()).await;
        assert_eq!(changes(&watch.alert().await), ["tool-added refund"], "{revision}");
        assert_eq!(shop.hellos.lock().unwrap().is_empty(), revision == "2026-07-28");
    }
}

#[tokio::test]
async fn a_program_that_announces_a_change_brings_an_alert_in_both_eras() {
    let (folder, mock) = (tempdir().unwrap(), mock_path());
    let steps = json!([
        {"world": {"prompts/0/description": "Other words."}},
        {"announce": {"method": "notifications/prompts/list_changed"}},
    ]);
    let script = json!({
        "world": {"pageSize": 100},
        "bends": [{"when": {"method": "prompts/list"}, "nth": 1, "set": {"after": steps}}],
    })
    .to_string();
    for revision in ["2025-11-25", "2026-07-28"] {
        expect(folder.path(), 0, &["snapshot", "-o", "mock.json", "--protocol", revision, "--", &mock]).await;
        let args = ["watch", "--snapshot", "mock.json", "--format", "json", "--every", NEVER, "--", &mock, &script];
        let mut watch = Running::start(folder.path(), &args);
        watch.said("matches its snapshot").await;
        assert_eq!(watch.alert().await["changes"][0]["kind"], "description-changed", "{revision}");
    }
}

#[tokio::test]
async fn an_outage_and_its_recovery_are_alerts_of_their_own() {
    let (hook, mut posts) = webhook(0).await;
    let mut server = Running::start(Path::new("."), &["serve", "--http", "0"]);
    let url = next_line(&mut server.stdout).await;
    let (_folder, _watch) = watching(&url, "2026-07-28", &["--every", OFTEN, "--webhook", &hook]).await;

    server.child.kill().await.unwrap();
    let outage = soon(posts.recv()).await.unwrap();
    assert_eq!((outage["event"].as_str(), changes(&outage)), (Some("outage"), vec![]));

    let port = url::Url::parse(&url).unwrap().port().unwrap().to_string();
    let _next_release = Running::start(Path::new("."), &["serve", "--http", &port, "--next"]);
    assert_eq!(soon(posts.recv()).await.unwrap()["text"], "mcproof: shop is back");
    let drift = soon(posts.recv()).await.unwrap();
    assert_eq!([&drift["event"], &drift["severity"]], ["drift", "breaking"]);
}

#[tokio::test]
async fn a_failed_delivery_is_repeated_in_order_and_the_alert_is_only_data() {
    let ((shop, url), (hook, mut posts)) = (Shop::open(&["find"]).await, webhook(2).await);
    let (_folder, mut watch) = watching(&url, "2026-07-28", &["--every", OFTEN, "--webhook", &hook]).await;
    shop.offer(&["find", "<!here> @channel `id`"]);
    let first = watch.alert().await;
    shop.offer(&["<!here> @channel `id`"]);
    let second = watch.alert().await;
    for expected in [&first, &first, &first, &second] {
        assert_eq!(&soon(posts.recv()).await.unwrap(), expected);
    }
    assert!(!first["text"].as_str().unwrap().contains(['<', '@', '`']), "{first}");
    assert!(!watch.said("HTTP 503").await.contains("private-part"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_gets_the_alert_on_stdin_and_is_tried_again() {
    let (shop, url) = Shop::open(&["find"]).await;
    let command = "test -e tried || { touch tried; exit 1; }; cat";
    let (_folder, mut watch) = watching(&url, "2026-07-28", &["--every", OFTEN, "--exec", command]).await;
    shop.offer(&["find", "$(echo refund)"]);
    let alert = watch.alert().await;
    watch.said("the command did not take an alert").await;
    assert_eq!(serde_json::from_str::<Value>(&watch.said("tool-added").await).unwrap(), alert);
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupt_ends_the_server() {
    let folder = tempdir().unwrap();
    expect(folder.path(), 0, &["snapshot", "reference", "-o", "shop.json"]).await;
    // The shell would outlive the end of its input.
    let server = ["sh", "-c", r#"echo $$ > pid; "$0" serve; exec sleep 600"#, env!("CARGO_BIN_EXE_mcproof")];
    let mut watch = Running::start(folder.path(), &[&["watch", "--snapshot", "shop.json", "--"][..], &server].concat());
    watch.said("matches its snapshot").await;

    let signal = |name: &str, pid: &str| {
        let kill = std::process::Command::new("sh").args(["-c", r#"kill "$0" "$1""#, name, pid.trim()]).output();
        kill.unwrap().status.success()
    };
    assert!(signal("-INT", &watch.child.id().unwrap().to_string()));
    assert_eq!(soon(watch.child.wait()).await.unwrap().code(), Some(130));
    assert!(!signal("-0", &fs::read_to_string(folder.path().join("pid")).unwrap()));
}
