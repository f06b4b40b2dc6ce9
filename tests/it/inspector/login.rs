//! Logging in without leaving the inspector.

use regex::{Captures, Regex};
use tempfile::TempDir;

use super::terminal::Terminal;
use crate::auth::{server::Guarded, visit};

/// The address to visit holds ports and random words.
fn without_address(screen: String) -> String {
    let piece = Regex::new(r"┃ ([!-~]+) +┃").unwrap();
    piece.replace_all(&screen, |found: &Captures| found[0].replace(&found[1], &"x".repeat(found[1].len()))).into()
}

#[test]
fn a_login_can_be_cancelled_and_then_made_in_place() {
    let server = Guarded::start();
    let mut terminal = Terminal::start_in(TempDir::new().unwrap(), &[&server.url], &[("BROWSER", "true")]);
    terminal.sees("401").press("L").sees("paste the address").snapshot_of("login", without_address);
    terminal.press("esc").loses("paste the address");
    terminal.press("L").sees("paste the address").paste("no address").press("enter").sees("not the redirect");
    visit(&terminal.press("ctrl+y").copied());
    terminal.sees("whoami");
    assert_eq!(server.grants(), ["authorization_code"]);
}
