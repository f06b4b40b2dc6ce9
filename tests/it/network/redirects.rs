//! Redirects: which are followed, and that no credential reaches another origin.

use serde_json::Value;

use super::{tls::Authority, *};

/// A server that sends on whatever matches `when`.
fn redirecting(when: &str, status: u16, to: &str) -> Server {
    let set = format!("{{status: {status}, before: [], reply: null, headers/location: '{to}'}}");
    Server::new(Over::Http, &format!("bends: [{{when: {when}, set: {set}}}]"))
}

#[test]
fn one_within_the_origin_is_followed() {
    let script = "bends: [{nth: 1, set: {status: 307, reply: null, headers/location: /elsewhere}}]";
    let server = Server::new(Over::Http, script);
    server.run(&["list", "-H", "X-Key: for-this-origin"]).exits(0);
    assert_eq!(server.received("server/discover").len(), 2);
}

#[test]
fn a_server_that_has_moved_to_https_is_reached_and_checked_as_it_is() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "127.0.0.1");
    let old = redirecting("{}", 308, &front.url("https"));
    let older = redirecting("{}", 307, old.url());
    server.beside(&["call", older.url(), "list_harbours", "--ca-cert", "ca.pem"]).exits(0).prints("All is calm.");
    server.beside(&["check", old.url(), "--ca-cert", "ca.pem", "--fail-on", "should"]).exits(0);
}

#[test]
fn no_credential_reaches_another_origin() {
    let other = Server::new(Over::Http, "{}");
    let (server, stop) = (redirecting("{}", 307, other.url()), format!("points to {}", other.url()));
    let with_user = server.url().replace("://", "://ann:url-password@");
    let with_key = format!("{}?api_key=for-the-first-alone", server.url());
    server.run(&["list", "-H", "X-Key: short"]).fails(3, &stop);
    run(command(&server.folder, &["list", server.url(), "--token-env", "T"]).env("T", "short")).fails(3, &stop);
    for url in [with_user, with_key] {
        server.beside(&["list", &url]).fails(3, &stop);
    }
    Authority::new(&server, "ca.pem").enrol(&server, "member");
    server.run(&["list", "--client-cert", "member.pem"]).fails(3, &stop);

    let calls = redirecting("{method: tools/call}", 307, other.url());
    calls.run(&["call", "list_harbours", "password=for-the-first-alone"]).fails(3, &stop);
    // Its session id is one too.
    calls.run(&["call", "list_harbours", "--protocol", LEGACY]).fails(3, &stop);
    assert_eq!(other.arrivals(), [Value::Null; 0]);
}

#[test]
fn one_that_cannot_be_followed_names_the_url_to_give() {
    let answering = |set: &str| Server::new(Over::Http, &format!("bends: [{{set: {set}}}]"));
    let cases = [
        (302, answering("{}"), "points to"),
        (307, answering("{status: 200, reply: Sign in., headers/content-type: text/html}"), "points to"),
        (307, answering("{status: 401, reply: null}"), "which wants credentials"),
        (307, answering("{status: 404, reply: null}"), "to which the server redirects"),
        (307, Server::new(Over::Sse, "{}"), "has moved to"),
    ];
    for (status, other, cause) in cases {
        redirecting("{}", status, other.url()).run(&["list"]).fails(3, cause).says(other.url());
    }
}
