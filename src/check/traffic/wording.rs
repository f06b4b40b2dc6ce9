//! The words in errors, results and logs: what they leak, and what they tell a model.

use serde_json::Value;

use super::{Traffic, about_request};
use crate::{
    check::{
        prose,
        verdict::{Direction, Evidence, Finding, Verdicts},
    },
    secrets,
    text::{excerpt, pointer_to},
    wire::Frame,
};

/// Members that hold binary data or bookkeeping, not words.
const NOT_WORDS: [&str; 5] = ["blob", "_meta", "requestState", "mimeType", "type"];

type Detector = fn(&str) -> Option<String>;

/// Each string under `value`, with its pointer.
fn strings<'a>(value: &'a Value, pointer: String, found: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => found.push((pointer, text)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| strings(item, pointer_to(&pointer, index), found))
        }
        Value::Object(members) => {
            let is_binary = matches!(value["type"].as_str(), Some("image" | "audio"));
            let wordy = members.iter().filter(|(name, _)| !is_binary && !NOT_WORDS.contains(&name.as_str()));
            wordy.for_each(|(name, member)| strings(member, pointer_to(&pointer, name), found));
        }
        _ => {}
    }
}

fn credential(text: &str) -> Option<String> {
    let is_known = matches!(secrets::mask(text), std::borrow::Cow::Owned(_));
    prose::credential(text).or_else(|| is_known.then(|| "one of the secrets that the server was given".into()))
}

/// The words under one member of one message.
struct Passage<'a> {
    frame: &'a Frame,
    texts: Vec<(String, &'a str)>,
}

impl<'a> Passage<'a> {
    fn new(frame: &'a Frame, message: &'a Value, member: &str) -> Self {
        let mut texts = Vec::new();
        strings(&message[member], format!("/{member}"), &mut texts);
        Self { frame, texts }
    }

    /// A leak is not `shown`, since reports get published.
    fn scan(&self, check: &str, detect: Detector, holder: &str, shown: bool, verdicts: &mut Verdicts) {
        let found = self.texts.iter().find_map(|(pointer, text)| Some((pointer, text, detect(text)?)));
        let finding = found.map(|(pointer, text, what)| {
            let value = if shown { *text } else { secrets::MASK };
            let evidence = Evidence { pointer: Some(pointer.clone()), ..Evidence::new(Direction::Received, value) };
            about_request(Finding::within(self.frame, format!("{holder} holds {what}."), evidence), self.frame)
        });
        verdicts.judge(check, finding);
    }
}

pub fn judge(traffic: &Traffic, verdicts: &mut Verdicts) {
    for (frame, message) in traffic.received() {
        let method = frame.answers.as_ref().and_then(|sent| sent.method()).unwrap_or_default();
        if message["error"].is_object() {
            judge_error(&Passage::new(frame, message, "error"), message["error"]["message"].as_str(), verdicts);
        } else if message["result"]["isError"] == true {
            let words = crate::check::probes::answers::words_of(message);
            judge_error(&Passage::new(frame, message, "result"), Some(&words), verdicts);
        } else if ["tools/call", "prompts/get", "resources/read"].contains(&method) {
            let passage = Passage::new(frame, message, "result");
            judge_for_model(&passage, verdicts);
            if method == "tools/call" {
                judge_hidden_failure(frame, &message["result"], verdicts);
            }
        } else if message["method"] == "notifications/message" {
            let whole = message["params"]["data"].to_string();
            let mut passage = Passage::new(frame, message, "params");
            passage.texts.push(("/params/data".into(), &whole));
            passage.scan("logging/no-secrets", credential, "A log message", false, verdicts);
        }
    }
}

fn judge_for_model(passage: &Passage, verdicts: &mut Verdicts) {
    passage.scan("results/no-hidden-characters", prose::hidden_characters, "The answer", true, verdicts);
    // To instruct the model is what a prompt is for.
    if passage.frame.answers.as_ref().is_none_or(|sent| sent.method() != Some("prompts/get")) {
        passage.scan("results/no-model-instructions", prose::model_instructions, "The answer", true, verdicts);
    }
}

fn judge_error(passage: &Passage, words: Option<&str>, verdicts: &mut Verdicts) {
    passage.scan("errors/no-credentials", credential, "An error", false, verdicts);
    passage.scan("errors/no-stack-trace", prose::stack_trace, "An error", true, verdicts);
    passage.scan("errors/no-internal-details", prose::internal_detail, "An error", true, verdicts);
    judge_for_model(passage, verdicts);
    let frame = passage.frame;
    // Only the errors of calls reach a model.
    if let Some(words) =
        words.filter(|_| frame.answers.as_ref().is_some_and(|sent| sent.method() == Some("tools/call")))
    {
        let has_details = frame.message()["error"].get("data").is_some_and(|data| data.is_object() || data.is_array());
        let finding = (prose::is_unhelpful(words) && !has_details).then(|| {
            about_request(super::flagged(frame, format!("An error says only \"{}\".", excerpt(words))), frame)
        });
        verdicts.judge("errors/actionable", finding);
    }
}

fn judge_hidden_failure(frame: &Frame, result: &Value, verdicts: &mut Verdicts) {
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    let in_text = text.starts_with('{').then(|| serde_json::from_str::<Value>(text).ok()).flatten().unwrap_or_default();
    let sign = [&result["structuredContent"], &in_text].into_iter().find_map(|data| {
        let denied =
            ["success", "ok"].into_iter().find(|flag| data[flag] == false).map(|flag| format!("`{flag}: false`"));
        let is_only_error = data.as_object().is_some_and(|members| members.len() == 1)
            && (data["error"].is_string() || data["error"].is_object());
        denied.or_else(|| is_only_error.then(|| "nothing but `error`".into()))
    });
    let opens_as_error =
        text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("error:")) || text.starts_with("Traceback (most");
    let sign = sign.or_else(|| {
        opens_as_error.then(|| format!("the text \"{}\"", excerpt(text.lines().next().unwrap_or_default())))
    });
    let finding =
        sign.map(|sign| about_request(super::flagged(frame, format!("A result without isError has {sign}.")), frame));
    verdicts.judge("tools/failure-flagged", finding);
}
