//! Forms made from schemas.

use mcproof::{
    catalog::Section,
    tui::{
        form::{Form, expand},
        kit::{Effect, Input},
    },
};
use serde_json::{Value, json};

use super::{
    stage::{Stage, connected, context},
    terminal::Terminal,
};
use crate::support::mock_path;

fn tool(schema: Value) -> Value {
    json!({"name": "it", "inputSchema": schema})
}

pub fn form(schema: Value) -> Stage<Form> {
    Stage::new(Form::new(Section::Tools, &tool(schema)), context("{}"))
}

fn with(properties: Value) -> Stage<Form> {
    form(json!({"type": "object", "properties": properties}))
}

impl Stage<Form> {
    #[track_caller]
    fn holds(&mut self, json: &str) -> &mut Self {
        assert_eq!(self.pane.arguments(), json, "\n{}", self.screen());
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} on:\n{screen}");
        self
    }

    #[track_caller]
    fn sent(&mut self, json: Option<&str>) -> &mut Self {
        assert_eq!(self.pane.take_submitted().as_deref(), json, "\n{}", self.screen());
        self
    }

    fn paste(&mut self, text: &str) -> &mut Self {
        self.give(Input::Paste(text.into()))
    }

    /// Plays the editor, and gives the text that it was opened on.
    fn edit_to(&mut self, new: &str) -> String {
        let Some(Effect::Edit { text, edited, .. }) = self.cx.effects.pop() else { panic!("no editor was opened") };
        edited.send(new.into());
        self.screen();
        text
    }
}

fn voyage() -> Stage<Form> {
    let mode = |tag: &str, member: &str| json!({"type": "object", "properties": {"by": {"const": tag}, member: {"type": "number"}}, "required": ["by"]});
    form(json!({
        "type": "object",
        "properties": {
            "days": {"type": "integer", "minimum": 1, "maximum": 7, "default": 2, "description": "How long it may take."},
            "boat": {"type": "string", "description": "The name on the hull, such as 海丸. \u{1b}[2J"},
            "from": {"$ref": "#/$defs/Place"},
            "tide": {"enum": ["high water", "high", "low"]},
            "crew": {"type": "array", "items": {"type": "string"}},
            "stores": {"type": "object", "additionalProperties": {"type": "integer"}},
            "mode": {"oneOf": [mode("sail", "reefs"), mode("motor", "litres")]},
            "night": {"anyOf": [{"type": "boolean"}, {"type": "null"}], "default": null},
        },
        "required": ["from", "boat"],
        "$defs": {"Place": {
            "type": "object",
            "description": "A harbour.",
            "properties": {"name": {"type": "string"}, "near": {"$ref": "#/$defs/Place"}},
            "required": ["name"],
        }},
    }))
}

#[tokio::test]
async fn every_kind_of_field_is_filled_with_keys() {
    let mut stage = voyage();
    stage.snapshot("form_fresh");
    stage.write("Ada").press("tab tab").write("Hull").press("tab enter").write("Goole").press("tab tab").write("9");
    stage.shows("maximum of 7").snapshot("form_invalid");
    stage.press("backspace ctrl+n tab right tab").write("Bo").press("tab").write("Cy").press("tab tab");
    stage.write("rope").press("enter").write("3").press("tab tab ctrl+t tab tab").write("1.50").press("tab space");
    stage.snapshot("form_filled");
    stage.press("enter").sent(Some(concat!(
        r#"{"boat":"Ada","from":{"name":"Hull","near":{"name":"Goole"}},"days":2,"tide":"high water","#,
        r#""crew":["Bo","Cy"],"stores":{"rope":3},"mode":{"by":"motor","litres":1.50},"night":true}"#
    )));
    stage.press("ctrl+x").snapshot("form_raw");
}

#[tokio::test]
async fn unset_empty_and_null_are_three_things() {
    for (kind, empty) in [("string", r#""""#), ("array", "[]"), ("object", "{}")] {
        let mut stage = with(json!({"a": {"type": [kind, "null"], "default": "never sent"}}));
        stage.holds("{}").shows("‹unset› default");
        stage.press("ctrl+o").holds(&format!(r#"{{"a":{empty}}}"#)).shows("‹empty›");
        stage.press("ctrl+o").holds(r#"{"a":null}"#).shows("‹null›").press("ctrl+o").holds("{}");
    }
    let mut stage = with(json!({"a": {"type": "string"}}));
    stage.write("x").press("backspace").holds("{}").write("null").holds(r#"{"a":"null"}"#);
    stage.press("ctrl+o ctrl+o").holds("{}").press("ctrl+x ctrl+x ctrl+o").holds(r#"{"a":"null"}"#);
}

#[tokio::test]
async fn invalid_arguments_go_as_typed_on_a_second_enter() {
    let mut stage =
        form(json!({"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}, "required": ["a", "b"]}));
    stage.write("1").press("enter").sent(None).shows("› b*").shows("✗ required");
    stage.press("enter").sent(Some(r#"{"a":1}"#));
    stage.press("up").write("x").press("enter").sent(None).write("y").press("enter").sent(None);
    stage.press("enter").sent(Some(r#"{"a":"1xy"}"#));
}

#[tokio::test]
async fn raw_json_keeps_digits_strangers_and_repeats() {
    let odd = r#"{"a":123456789012345678901234567890.10,"b":7,"a":"\ud800","c":{"d":[null]}}"#;
    let mut stage = with(json!({"a": {"type": "number"}, "b": {"type": "string"}}));
    stage.press("ctrl+x").paste(odd).press("ctrl+x").holds(odd).press("ctrl+x").holds(odd);
    stage.press("ctrl+s ctrl+s").sent(Some(odd));
    stage.write("?").press("ctrl+x ctrl+s ctrl+s").sent(None).shows("not JSON").press("backspace ctrl+x").holds(odd);
}

#[tokio::test]
async fn choices_are_cycled_or_typed() {
    let mut stage = with(json!({"a": {"enum": ["New York", "Oslo", "5", 5]}}));
    stage.press("left").holds(r#"{"a":5}"#).press("left").holds(r#"{"a":"5"}"#).press("right right").holds("{}");
    stage
        .write("New York")
        .holds(r#"{"a":"New York"}"#)
        .press("ctrl+u")
        .write("os")
        .press("right")
        .holds(r#"{"a":"Oslo"}"#);
}

#[tokio::test]
async fn a_union_at_the_root_has_a_row_and_forgets_nothing() {
    let branch = |name: &str| json!({"title": "One way", "properties": {name: {"type": "string"}}, "required": [name]});
    let mut stage = form(json!({"type": "object", "oneOf": [branch("id"), branch("url")]}));
    assert!(!stage.shows("{id} · ctrl+t: {url}").screen().contains("One way"));
    stage.press("tab").write("7").press("up ctrl+t tab").write("u").holds(r#"{"url":"u"}"#);
    stage.press("up ctrl+t").holds(r#"{"url":"u"}"#).press("ctrl+t").holds(r#"{"id":"7"}"#);
}

#[tokio::test]
async fn lists_take_pastes_typed_json_and_removal() {
    let mut stage = with(json!({"a": {"type": "array", "items": {"properties": {"n": {"type": "integer"}}}}}));
    stage.paste(r#"[{"n": 1}, {"n": 2}]"#).press("tab ctrl+d").holds(r#"{"a":[{"n":2}]}"#);
    stage.press("tab tab").write("3").holds(r#"{"a":[{"n":2},{"n":3}]}"#);
    stage.pane.focus_first();
    stage.press("ctrl+d").holds("{}").write(r#"[{"n":4"#).shows("not JSON").write("}]").holds(r#"{"a":[{"n":4}]}"#);
}

#[tokio::test]
async fn the_editor_gets_the_json_or_one_text() {
    let mut stage = with(json!({"a": {"type": "string"}}));
    stage.paste("one\ntwo").press("alt+enter").write("3").press("alt+g");
    assert_eq!(stage.edit_to("four\nfive\n"), "one\ntwo\n3");
    stage.holds(r#"{"a":"four\nfive"}"#).press("ctrl+g");
    assert_eq!(stage.edit_to("{\"a\":\r\n \"six\"}\r\n"), "{\n  \"a\": \"four\\nfive\"\n}\n");
    stage.holds(r#"{"a":"six"}"#).press("ctrl+g").edit_to("{\"a\": seven}");
    stage.shows("seven").shows("not JSON");
}

#[tokio::test]
async fn a_new_schema_keeps_what_was_typed() {
    let mut stage = with(json!({"a": {"type": "string"}, "b": {"type": "integer"}}));
    stage.write("x").press("tab").write("2");
    stage.pane.renew(&tool(json!({"properties": {"b": {"maximum": 1}, "c": {"type": "string"}}})));
    stage.holds(r#"{"b":2,"a":"x"}"#).shows("maximum of 1");
}

#[tokio::test]
async fn a_schema_that_does_not_compile_still_gives_its_fields() {
    let mut stage = with(json!({"a": {"type": "string"}, "b": {"$ref": "#/nowhere"}}));
    stage.shows("Not validated").write("x").press("tab").write("[1]").press("enter").sent(Some(r#"{"a":"x","b":[1]}"#));
    form(Value::Null).press("enter").sent(Some("{}"));
}

#[tokio::test]
async fn prompts_and_templates_get_the_servers_completions() {
    let cx = connected("{}").await;
    let catalog = cx.catalog.clone().unwrap();
    let mut stage = Stage::new(Form::new(Section::Prompts, &catalog.prompts[0]), cx);
    stage.sees("south").await.press("ctrl+n ctrl+n enter").sent(Some(r#"{"harbour":"south"}"#));

    let mut stage = Stage::new(Form::new(Section::Templates, &catalog.resource_templates[0]), stage.cx);
    stage.write("n").sees("north").await.press("ctrl+n").write(" 1/2").holds(r#"{"berth":"north 1/2"}"#);
    let asked = stage.cx.traffic.since(0).map(|seen| seen.frame.params().clone());
    let asked: Vec<_> = asked.filter(|params| params["ref"]["uri"] == "harbour://berths/{berth}").collect();
    assert!(asked.iter().any(|params| params["argument"] == json!({"name": "berth", "value": "n"})), "{asked:?}");
    assert_eq!(expand("h://b/{berth}{?x}", &stage.pane.arguments()).unwrap(), "h://b/north%201%2F2");
}

#[test]
fn what_is_typed_clicked_and_pasted_reaches_the_server_exactly() {
    let place = json!({"properties": {"name": {"type": "string"}, "depth": {"type": "number", "maximum": 9}}});
    let properties = json!({"at": {"$ref": "#/$defs/Place"}, "note": {"type": "string", "default": "unsent"}});
    let schema = json!({"type": "object", "properties": properties, "$defs": {"Place": place}});
    let script = json!({"world": {"tools/0/inputSchema": schema}}).to_string();
    let args = ["--", &mock_path(), "--arrivals", "arrivals.jsonl", &script];
    let mut terminal = Terminal::start(&args);
    terminal.sees("get_tide").press("enter enter").paste("q1\n海").sees("q1\\n海");
    terminal.click("depth").write("10.000000000000000000001").sees("maximum of 9");
    terminal.press("enter").sees("Enter again").press("enter").sees("#1 get_tide").sees("Success");
    let sent = r#""arguments":{"at":{"name":"q1\n海","depth":10.000000000000000000001}}"#;
    assert!(terminal.file("arrivals.jsonl").contains(&sent.replace('\\', r"\\").replace('"', "\\\"")));
}
