//! Finding the era and the revision.

use super::*;

#[track_caller]
fn revision_of(server: &Server) -> Value {
    let catalog = server.run(&["list", "--format", "json"]).exits(0).json();
    assert_eq!(names(&catalog["tools"]).len(), 4);
    catalog["revision"].clone()
}

fn legacy_with_probe(over: Over, set: &str) -> Server {
    Server::new(over, &format!("{{revisions: [{LEGACY}], bends: [{{when: {{method: server/discover}}, set: {set}}}]}}"))
}

#[test]
fn a_dual_era_server_is_spoken_to_in_the_newest_revision_unless_told_otherwise() {
    for over in TRANSPORTS {
        let server = Server::new(over, "{}");
        assert_eq!(revision_of(&server), MODERN);
        let older = server.run(&["list", "--format", "json", "--protocol", "2025-03-26"]).exits(0).json();
        assert_eq!(older["revision"], "2025-03-26");
        assert_eq!(server.last("initialize")["message"]["params"]["protocolVersion"], "2025-03-26");
    }
}

#[test]
fn any_refusal_of_the_probe_means_legacy() {
    for set in ["{reply/error/code: -32602}", "{reply/error/code: 0, reply/id: null}"] {
        let server = legacy_with_probe(Over::Stdio, set);
        assert_eq!(revision_of(&server), LEGACY, "{set}");
        let methods: Vec<_> = server.arrivals().iter().map(|arrival| arrival["message"]["method"].clone()).collect();
        assert_eq!(methods[..3], ["server/discover", "initialize", "notifications/initialized"]);
    }
    for set in ["{status: 400, reply: Bad Request}", "{status: 404, reply: null}", "{reply/id: server-error}"] {
        assert_eq!(revision_of(&legacy_with_probe(Over::Http, set)), LEGACY, "{set}");
    }
}

#[test]
fn a_probe_that_is_ignored_means_legacy() {
    assert_eq!(revision_of(&legacy_with_probe(Over::Stdio, "{reply: null}")), LEGACY);
}

#[test]
fn a_late_refusal_of_the_probe_is_not_taken_for_another_answer() {
    let script = "{revisions: [2025-11-25], bends: [
        {when: {method: server/discover}, set: {reply: null}},
        {when: {method: tools/list}, nth: 1, set: {before: [{id: 1, error: {code: -32601, message: Late.}}]}}]}";
    let server = Server::new(Over::Stdio, script);
    assert_eq!(revision_of(&server), LEGACY);
    assert_eq!(server.last("server/discover")["message"]["id"], 1);
}

#[test]
fn a_server_that_dies_of_the_probe_is_started_again() {
    let server = legacy_with_probe(Over::Stdio, "{crash: true}");
    assert_eq!(revision_of(&server), LEGACY);
    assert_eq!(server.received("server/discover").len(), 1);
}

fn slow_to_start(revisions: &str) -> Server {
    let bend = "{when: {method: server/discover}, set: {delay: 1200}}";
    Server::new(Over::Stdio, &format!("{{revisions: {revisions}, world: {{serial: true}}, bends: [{bend}]}}"))
}

#[test]
fn a_modern_server_that_is_slow_to_start_is_still_modern() {
    assert_eq!(revision_of(&slow_to_start("[2026-07-28]")), MODERN);
}

#[test]
fn a_slow_dual_era_server_is_spoken_to_on_a_process_that_saw_one_era() {
    let server = slow_to_start("[2025-11-25, 2026-07-28]");
    assert_eq!(revision_of(&server), MODERN);
    assert_eq!(server.received("server/discover").len(), 1 + server.received("initialize").len());
}

#[test]
fn no_common_revision_names_both_sides() {
    for over in TRANSPORTS {
        let asking = |offered: &str, asked| {
            Server::new(over, &format!("revisions: [{offered}]")).run(&["list", "--protocol", asked])
        };
        asking(LEGACY, "2025-03-26").fails(3, "no common protocol revision").says("the server offers 2025-11-25");
        asking(LEGACY, MODERN).fails(3, "no common protocol revision: asked for 2026-07-28");
        asking(MODERN, LEGACY).fails(3, "no common protocol revision").says("offers [\"2026-07-28\"]");

        let ancient = Server::new(over, "revisions: [2023-01-01]").run(&["list"]);
        ancient.fails(3, "no common protocol revision").says("2023-01-01").says("mcproof speaks 2024-11-05 to");
        let refusal = "{code: -32022, message: Too old., data: {supported: [2031-01-01]}}";
        let future = Server::bent(over, "'*'", &format!("{{reply/result: $remove, reply/error: {refusal}}}"));
        future.run(&["list"]).fails(3, "no common protocol revision").says("2031-01-01");
    }
}
