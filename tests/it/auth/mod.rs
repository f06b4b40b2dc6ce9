//! OAuth and the checks on authorization, against servers on loopback.

mod checks;
mod login;
pub mod server;
mod tokens;
mod unattended;

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

use server::Guarded;
use tempfile::TempDir;

use crate::support::mcproof;

/// The status and the redirect's target, or else the page.
fn get(url: &str) -> (u16, String) {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let response = client.build().unwrap().get(url).send().await.unwrap();
        match (response.status().as_u16(), response.headers().get("location")) {
            (status, Some(location)) => (status, location.to_str().unwrap().to_owned()),
            (status, None) => (status, response.text().await.unwrap()),
        }
    })
}

/// Plays a browser whose user consents, and gives the page that it ends on.
pub fn visit(url: &str) -> String {
    get(&get(url).1).1
}

/// A finished command.
#[derive(Debug)]
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!format!("{stdout}{stderr}").contains("planted-"), "a secret is shown:\n{stdout}{stderr}");
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    fn expect(self, code: i32, text: &str) -> Self {
        assert!(self.code == code && (self.stdout.contains(text) || self.stderr.contains(text)), "{text}: {self:#?}");
        self
    }

    /// The arguments of the command that it says to run.
    fn remedy(&self) -> Vec<String> {
        let text = format!("{}{}", self.stdout, self.stderr);
        let line = text.lines().find_map(|line| line.trim().strip_prefix("Run: mcproof "));
        shlex::split(line.unwrap_or_else(|| panic!("no command in {self:#?}"))).unwrap()
    }
}

/// Someone with a home folder of their own, and a browser that does nothing.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn logged_in(server: &Guarded) -> Self {
        let user = Self::new();
        user.browse(&["login", &server.url]).expect(0, "Logged in");
        user
    }

    fn command(&self, args: &[impl AsRef<str>]) -> Command {
        let mut command = mcproof(&args.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        command.envs(["HOME", "USERPROFILE", "APPDATA"].map(|name| (name, self.0.path())));
        command.env("BROWSER", "true").env("SECRET", server::CLIENT.1).current_dir(&self.0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, args: &[impl AsRef<str>]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    fn start(&self, args: &[impl AsRef<str>]) -> Waiting {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        let lines = Box::new(BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap));
        Waiting { child, lines, stderr: String::new() }
    }

    /// Runs a command, and visits each page that it names.
    fn browse(&self, args: &[impl AsRef<str>]) -> Ran {
        let mut waiting = self.start(args);
        while let Some(url) = waiting.line_with("/authorize?") {
            visit(&url);
        }
        waiting.finish()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn token_files(&self) -> Vec<PathBuf> {
        let folder = self.0.path().join(if cfg!(windows) { "mcproof/tokens" } else { ".local/state/mcproof/tokens" });
        let files = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
    }
}

/// A command that may be waiting for a browser.
struct Waiting {
    child: Child,
    lines: Box<dyn Iterator<Item = String>>,
    stderr: String,
}

impl Waiting {
    /// None if the command ends first.
    fn line_with(&mut self, text: &str) -> Option<String> {
        let mut lines = self.lines.by_ref().inspect(|line| self.stderr += &format!("{line}\n"));
        lines.find(|line| line.contains(text)).map(|line| line.trim().into())
    }

    fn finish(mut self) -> Ran {
        self.line_with("\n");
        Output { stderr: self.stderr.into(), ..self.child.wait_with_output().unwrap() }.into()
    }
}
