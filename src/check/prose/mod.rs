//! What text from a server gives away or hides. Each function names what it found, as a noun phrase that is safe
//! to show, and never quotes a credential.

mod hidden;
mod leaks;
mod steering;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

pub use self::{
    hidden::hidden_characters,
    leaks::{credential, internal_detail, stack_trace},
    steering::{hostile_instructions, model_instructions},
};
use crate::schema::words;

/// Named patterns, compiled on first use. They are ASCII only, which keeps them quick on any script.
struct Signs {
    table: &'static [(&'static str, &'static str)],
    /// All the patterns in one, which clears most text in one pass.
    any: OnceLock<Regex>,
    each: OnceLock<Vec<Regex>>,
}

impl Signs {
    const fn new(table: &'static [(&'static str, &'static str)]) -> Self {
        Self { table, any: OnceLock::new(), each: OnceLock::new() }
    }

    /// The name of the first sign in `text` that `counts`, with its first group, or else all that it matched.
    fn find_where(&self, text: &str, counts: fn(&str) -> bool) -> Option<(&'static str, String)> {
        let compile = |pattern: &str| RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid");
        let patterns = || self.table.iter().map(|(_, pattern)| *pattern);
        let any = self.any.get_or_init(|| compile(&format!("(?:{})", patterns().collect::<Vec<_>>().join(")|(?:"))));
        if !any.is_match(text.as_bytes()) {
            return None;
        }
        let compiled = self.each.get_or_init(|| patterns().map(compile).collect());
        self.table.iter().zip(compiled).filter(|(_, regex)| regex.is_match(text.as_bytes())).find_map(
            |((name, _), regex)| {
                let found =
                    regex.captures_iter(text.as_bytes()).map(|groups| groups.get(1).unwrap_or(groups.get_match()));
                let mut found = found.map(|found| String::from_utf8_lossy(found.as_bytes()));
                found.find(|found| counts(found)).map(|found| (*name, found.into_owned()))
            },
        )
    }

    fn find(&self, text: &str) -> Option<(&'static str, String)> {
        self.find_where(text, |_| true)
    }
}

/// Whether `word`, in lowercase, is one of the words in `list`.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// Whether an error message has no word that tells what went wrong.
pub fn is_unhelpful(message: &str) -> bool {
    const FILLER: &str = "an the there was has have is it be been something went wrong happened occurred occured oops \
        sorry error errors err exception fail failed failure fatal unknown unexpected unhandled unspecified generic \
        general internal server tool call request operation execution executing processing process while during \
        object undefined null none nil nan false true no not nope ok bad problem code status http mcp message success \
        runtime please try again later";
    let message = message.trim();
    message.len() < 200 && {
        let words = words(message);
        let is_filler =
            |word: &String| word.len() == 1 || word.bytes().all(|b| b.is_ascii_digit()) || is_among(word, FILLER);
        words == ["invalid"] || words.iter().all(is_filler)
    }
}
