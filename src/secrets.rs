//! The secrets that this process knows, and their masking.
//!
//! The list is process-wide, so that every output masks alike whichever server echoes a value.

use std::{
    borrow::Cow,
    cmp::Reverse,
    sync::{LazyLock, RwLock},
};

use regex::{Captures, Regex};
use serde_json::Value;

pub const MASK: &str = "[masked]";
/// Shorter values, such as `false` or a port number, would mask innocent text.
const SHORTEST_ECHO: usize = 8;

static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Masks `secret` from now on, also where it stands inside JSON text.
pub fn remember(secret: &str) {
    if secret.chars().count() < SHORTEST_ECHO {
        return;
    }
    let quoted = Value::from(secret).to_string();
    let mut known = KNOWN.write().expect("masking does not panic");
    for form in [secret, &quoted[1..quoted.len() - 1]] {
        if !known.iter().any(|other| other == form) {
            known.push(form.to_owned());
        }
    }
    // Longest first, so that a secret that contains another is masked whole.
    known.sort_by_key(|secret| Reverse(secret.len()));
}

const CREDENTIALS: [&str; 9] =
    ["token", "secret", "password", "passwd", "passphrase", "apikey", "credential", "credentials", "authorization"];

fn words_of(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn ends_in_credential(word: &str) -> bool {
    CREDENTIALS.iter().any(|ending| word.ends_with(ending))
}

/// Whether a variable, option or URL parameter of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    const LAST_WORDS: [&str; 8] = ["key", "pat", "pass", "auth", "cookie", "dsn", "sig", "signature"];
    let words = words_of(name);
    words.iter().any(|word| ends_in_credential(word))
        || words.last().is_some_and(|word| LAST_WORDS.contains(&word.as_str()))
}

/// The narrower test for a tool's arguments, among which an `issue_key` or a `sort_key` is ordinary data.
pub fn is_credential_name(name: &str) -> bool {
    ends_in_credential(&words_of(name).concat())
}

/// Keeps arguments such as `password` out of the trace and the output.
pub fn remember_arguments(arguments: &Value) {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(text) if is_credential_name(name) => remember(text),
            _ => remember_arguments(value),
        }
    }
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let known = KNOWN.read().expect("masking does not panic");
    known.iter().fold(Cow::Borrowed(text), |text, secret| {
        if text.contains(secret.as_str()) { Cow::Owned(text.replace(secret.as_str(), MASK)) } else { text }
    })
}

/// Masks inside the strings of valid JSON text, however they are escaped, and leaves all else as it is spelled.
pub fn mask_json_text(json: &str) -> Cow<'_, str> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("the pattern is valid"));
    if KNOWN.read().expect("masking does not panic").is_empty() {
        return json.into();
    }
    STRING.replace_all(json, |found: &Captures| match serde_json::from_str::<String>(&found[0]).as_deref().map(mask) {
        Ok(Cow::Owned(masked)) => Value::from(masked).to_string(),
        // Half a surrogate pair keeps a string from being read.
        _ => mask(&found[0]).into_owned(),
    })
}

/// Masks inside the strings and member names of `value`.
pub fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(members) => {
            if members.keys().any(|name| matches!(mask(name), Cow::Owned(_))) {
                *members = std::mem::take(members).into_iter().map(|(name, v)| (mask(&name).into_owned(), v)).collect();
            }
            members.values_mut().for_each(mask_json);
        }
        _ => {}
    }
}
