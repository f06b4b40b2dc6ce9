//! A legacy server that asks for input on its GET stream.

use serde_json::json;

use super::*;

#[test]
fn each_command_hears_and_answers_the_question() {
    let form = json!({"message": "Which?", "requestedSchema": {"type": "object", "properties": {"boat": {}}}});
    let question = json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": form});
    // The server waits for the answer, and then ends the command by going away.
    let asking = json!({"before": [{"aside": question}, {"pause": 600_000}]});
    let script = json!({"bends": [
        {"when": {"method": ["tools/call", "resources/read", "prompts/get"]}, "set": asking},
        {"when": {"message/id": "q"}, "set": {"crash": true}},
    ]});
    for words in
        [&["call", "list_harbours"][..], &["read", "harbour://fees"], &["prompt", "brief_crew", "harbour=north"]]
    {
        let server = Server::new(Over::Http, &script.to_string());
        server.run(&[words, &["--protocol", LEGACY, "--answer", "boat=Tern"]].concat()).exits(3);
        let answer = server.arrivals().into_iter().find(|arrival| arrival["message"]["id"] == "q").unwrap();
        assert_eq!(answer["message"]["result"]["content"]["boat"], "Tern");
    }
}
