//! Where the shape rules and the official schemas differ on purpose.

use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::Sample;

pub struct Difference {
    /// Empty where no check objects.
    check: &'static str,
    /// Globs for the pointer of the flaw or, where there is none, of the mutation.
    places: &'static [&'static str],
    /// Narrows it further, given the sample and the value at that place.
    when: fn(&Sample, Option<&Value>) -> bool,
    pub reason: &'static str,
}

impl Difference {
    pub fn covers(&self, sample: &Sample, check: &str, pointer: &str) -> bool {
        self.check == check
            && self.places.iter().any(|place| WildMatch::new(place).matches(pointer))
            && (self.when)(sample, sample.message.pointer(pointer))
    }

    const fn when(self, when: fn(&Sample, Option<&Value>) -> bool) -> Self {
        Self { when, ..self }
    }
}

const fn at(check: &'static str, places: &'static [&'static str], reason: &'static str) -> Difference {
    Difference { check, places, when: |_, _| true, reason }
}

/// A check that stems from the specification's text alone.
const fn prose(check: &'static str, reason: &'static str) -> Difference {
    at(check, &["*"], reason)
}

/// What the rules refuse and the schemas accept.
pub const STRICTER: &[Difference] = &[
    prose("jsonrpc/result-xor-error", "The schemas take the second of `result` and `error` for an unknown member."),
    prose("meta/trace-context", "The W3C formats are demanded in prose."),
    prose("meta/reverse-dns", "A SHOULD on the spelling of keys, which the schemas leave open."),
    prose("meta/server-info", "A SHOULD: the schema has `serverInfo` as optional."),
    prose("mrtr/allowed-methods", "The methods that may ask for input are listed in prose."),
    prose("caching/none-on-interim", "Prose says that interim results have no hints."),
    prose("content/last-modified-format", "To the schemas `lastModified` is any string."),
    prose("content/media-type", "Advice: to the schemas `mimeType` is any string."),
    prose("icons/source-and-sizes", "The schemes and the form of sizes are given in prose."),
    prose("prompts/content-mime-type", "The page on prompts demands a valid MIME type; the schemas do not."),
    prose("sampling/tool-results-paired", "A schema cannot relate one turn to the next."),
    at("mrtr/not-empty", &["/result"], "Each of the two members is optional, and prose demands one."),
    at("completion/at-most-100", &["*"], "The bound is in prose alone before 2026-07-28.")
        .when(|sample, _| !sample.revision.is_modern()),
    at("jsonrpc/notification-shape", &["/id"], "The schemas take a notification's id for an unknown member."),
    at("meta/key-syntax", &["*/_meta/*"], "The spelling of keys is given in prose."),
    at("meta/key-syntax", &["/params/_meta"], "Prose makes any `_meta` an object; the schemas pass over a few.").when(
        |sample, _| {
            let method = sample.message["method"].as_str().unwrap_or_default();
            ["tasks/get", "tasks/result", "tasks/cancel", "notifications/elicitation/complete", "notifications/surf"]
                .contains(&method)
        },
    ),
    at("extensions/identifier-syntax", &["*/extensions/*"], "The spelling of identifiers is given in prose.")
        .when(|_, settings| settings.is_some_and(Value::is_object)),
    at("errors/data-shape", &["*/requiredCapabilities"], "Prose demands that the missing capabilities be named.")
        .when(|_, named| named == Some(&json!({}))),
    at(
        "elicitation/flat-schema",
        &["*/enum", "*/enum/*", "*/enumNames*", "*/oneOf*", "*/items/anyOf"],
        "The schemas' union of fields lets a malformed choice pass as another kind of field with an unknown member.",
    ),
];

/// What the schemas refuse and the rules accept.
pub const LAXER: &[Difference] = &[
    at("", &["", "/id"], "The refusal of a bad id may leave it out, make it null or echo it.").when(|sample, _| {
        let id = &sample.message["id"];
        sample.message.get("error").is_some() && !id.is_i64() && !id.is_string()
    }),
    at("", &["/result/_meta", "/result/_meta/*subscriptionId"], "A missing id is left to subscriptions/id-tagged.")
        .when(|sample, _| {
            let id = sample.message["result"]["_meta"].get("io.modelcontextprotocol/subscriptionId");
            sample.answers.as_deref() == Some("subscriptions/listen") && id.is_none()
        }),
    at("", &["*/uriTemplate"], "Left to resources/template-syntax.")
        .when(|_, value| value.is_some_and(Value::is_string)),
];
