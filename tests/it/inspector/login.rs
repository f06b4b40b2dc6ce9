//! Logging in without leaving the inspector.

use tempfile::TempDir;

use super::terminal::Terminal;
use crate::auth::{server::Guarded, visit};

#[test]
fn a_login_can_be_cancelled_and_then_made_in_place() {
    let server = Guarded::start();
    let mut terminal = Terminal::start_in(TempDir::new().unwrap(), &[&server.url], &[("BROWSER", "true")]);
    terminal.sees("401").press("L").sees("paste the address").press("esc").loses("paste the address");
    terminal.press("L").sees("paste the address").paste("no address").press("enter").sees("not the redirect");
    visit(&terminal.press("ctrl+y").copied());
    terminal.sees("whoami");
    assert_eq!(server.grants(), ["authorization_code"]);
}
