//! A repository whose run has every kind of result, and whose names and messages would be markup anywhere.
//! The tests with outside readers share it.

use std::{
    fs,
    process::{Command, Output, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_mcproof");

pub const MARKUP: &str = "\u{1b}[31m</failure>]]><img src=x>&amp;\u{ffff}``` | @team #1 [a](b) {0}\r\n::error::x\n##[error]%0A'$(touch made)\"";

const SUITE: &str = "checks:
  - { id: t/passes, exchanges: [{ call: get_weekly_sales }] }
  - { id: t/mended, exchanges: [{ call: get_weekly_sales }] }
  - { id: t/skipped, exchanges: [{ call: get_weekly_sales, needs: [tasks] }] }
  - { id: t/known, exchanges: [{ call: no_such_tool }] }
  - { id: t/warns, level: should, exchanges: [{ call: no_such_tool }] }
";

const SETTINGS: &str = "[servers.reference]
suites = ['our suite.yaml']

[servers.'@gone | <b>']
command = './no-such-program'
";

pub struct Project(pub TempDir);

impl Project {
    pub fn empty() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(project.0.path().join(".git")).unwrap();
        fs::create_dir_all(project.0.path().join("mcp")).unwrap();
        project
    }

    /// Commands run in the folder `mcp`, below the root.
    pub fn new() -> Self {
        let project = Self::empty();
        project.write("mcproof.toml", SETTINGS);
        project.write(
            "our suite.yaml",
            &SUITE.replace("mended, exchanges: [{ call: get", "mended, exchanges: [{ call: no"),
        );
        project.run(&["check", "reference", "--only", "t/*", "--baseline", "baseline.toml", "--update-baseline"]);
        let step = json!({"about": MARKUP, "call": MARKUP, "arguments": {MARKUP: MARKUP}});
        let check = json!({"id": "t/fails", "summary": MARKUP, "fix": MARKUP, "spec": MARKUP, "exchanges": [step]});
        let check = check.to_string().replace('\u{ffff}', r"\uffff");
        project.write("our suite.yaml", &format!("{SUITE}  - {check}\n"));

        let tool = |name: &str, description: &str| json!({"name": name, "description": description, "inputSchema": {}});
        project.write("old.json", &json!({"tools": [tool(MARKUP, "Goes."), tool("stays", "Plain.")]}).to_string());
        project.write("new.json", &json!({"tools": [tool("stays", MARKUP)]}).to_string());
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join("mcp").join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join("mcp").join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path().join("mcp")).stdin(Stdio::null());
        command.envs(["HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"].map(|name| (name, self.0.path())));
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_WORKFLOW_REF", "a/b/.github/workflows/mcp.yml@refs/heads/main");
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(BINARY).args(args).output().unwrap()
    }

    /// Writes `out/report.KIND` for each kind. `args` may end in `-- COMMAND`.
    pub fn report(&self, args: &[&str]) -> Output {
        let reports = ["json", "junit", "sarif", "markdown"].map(|kind| format!("--report={kind}=out/report.{kind}"));
        self.command(BINARY).arg(args[0]).args(reports).args(&args[1..]).output().unwrap()
    }

    pub fn check(&self) -> Output {
        self.report(&["check", "--all", "--only", "t/*", "--baseline", "baseline.toml", "--format", "json"])
    }

    pub fn diff(&self) -> Output {
        self.report(&["diff", "old.json", "new.json", "--fail-on", "breaking"])
    }
}
