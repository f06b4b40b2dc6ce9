//! Lists are followed to their end, and a part is never shown as the whole.

use super::*;

fn tools_of(server: &Server) -> Vec<String> {
    let catalog = server.run(&["list", "--format", "json"]).exits(0).json();
    names(&catalog["tools"]).into_iter().map(Into::into).collect()
}

#[test]
fn an_empty_cursor_and_an_empty_page_are_not_the_end() {
    let script = "bends: [
        {when: {method: tools/list}, nth: 1, set: {reply/result: {tools: [{name: first}], nextCursor: ''}}},
        {when: {message/params/cursor: ''}, set: {reply/error: $remove, reply/result: {tools: [], nextCursor: from-3}}}]";
    assert_eq!(tools_of(&Server::new(Over::Stdio, script)), ["first", "delete_mooring"]);
}

#[test]
fn a_null_cursor_is_the_end() {
    assert_eq!(tools_of(&Server::bent(Over::Stdio, "tools/list", "{reply/result/nextCursor: null}")).len(), 3);
}

#[test]
fn a_list_that_cannot_be_finished_exits_3_and_prints_nothing() {
    let page =
        |cursor| format!("{{reply/error: $remove, reply/result: {{tools: [{{name: a}}], nextCursor: {cursor}}}}}");
    let cases = [
        (page("from-3"), "its cursor does not advance"),
        (page("$/message/id"), "its cursor does not advance"),
        ("{reply/result/tools: 7}".into(), "page 2 has no `tools` array"),
        ("{reply/result: $remove, reply/error: {code: -32603, message: Index lost.}}".into(), "Index lost."),
        ("{crash: true}".into(), "exited with status 1"),
    ];
    for (set, cause) in cases {
        let script = format!("bends: [{{when: {{method: tools/list, message/params/cursor: '*'}}, set: {set}}}]");
        for format in ["human", "json"] {
            Server::new(Over::Stdio, &script).run(&["list", "--format", format]).fails(3, cause);
        }
    }
}

#[test]
fn only_templates_may_be_declared_and_absent() {
    let absent = "{reply/result: $remove, reply/error: {code: -32601, message: No.}}";
    Server::bent(Over::Stdio, "resources/templates/list", absent).run(&["list"]).exits(0).prints("2 resources");
    Server::bent(Over::Stdio, "prompts/list", absent).run(&["list"]).fails(3, "the list of prompts is incomplete");
}

#[test]
fn what_is_not_declared_is_not_asked_for() {
    let server = Server::new(Over::Stdio, "world: {capabilities: {tools: {}}}");
    assert_eq!(server.run(&["list", "--format", "json"]).exits(0).json()["prompts"], serde_json::json!([]));
    assert!(server.received("prompts/list").is_empty());
}

#[test]
fn a_list_past_the_limit_is_refused() {
    let respell = format!("{{'\"MANY\"': '{}0', ^: '{}'}}", "^".repeat(100), "0,".repeat(1000));
    let server =
        Server::bent(Over::Stdio, "tools/list", &format!("{{reply/result/tools: [MANY], respell: {respell}}}"));
    server.run(&["list"]).fails(3, "the limit of 100000 items");
}
