//! The results of checks as rows, and each in full.

use std::collections::HashSet;

use indexmap::IndexMap;
use ratatui::text::{Line, Span};
use serde_json::Value;

use crate::{
    check::{
        outcome::{CheckResult, Status},
        verdict::{Direction, Evidence},
    },
    revision::Revision,
    tui::{
        kit::{safe, theme},
        view::{Document, Tone, Viewer},
    },
};

/// One result, with every revision in which it came out alike.
pub struct Entry {
    pub result: CheckResult,
    revisions: Vec<Revision>,
}

/// Failures first. A check that has a finding is not also listed as passed, nor one that passed as skipped.
pub fn merged<'a>(results: impl Iterator<Item = (Revision, &'a CheckResult)>) -> Vec<Entry> {
    let mut entries = IndexMap::new();
    for (revision, result) in results {
        let key = (result.status as u8, result.level, result.id, result.subject.as_deref());
        let entry = entries.entry(key).or_insert_with(|| Entry { result: result.clone(), revisions: Vec::new() });
        if !entry.revisions.contains(&revision) {
            entry.revisions.push(revision);
        }
    }
    entries.sort_keys();
    let mut listed = HashSet::new();
    entries.into_values().filter(|entry| listed.insert(entry.result.id) || entry.result.proof.is_some()).collect()
}

impl Entry {
    fn look(&self) -> (&'static str, Tone) {
        match self.result.status {
            Status::Fail if self.result.listed.as_ref().is_some_and(|listed| listed.stale) => ("STALE", Tone::Bad),
            Status::Fail => ("FAIL", Tone::Bad),
            Status::Warn => ("WARN", Tone::Caution),
            Status::Known => ("known", Tone::Plain),
            Status::Pass => ("pass", Tone::Good),
            Status::Skip => ("skip", Tone::Faint),
        }
    }

    /// What the filter sees.
    pub fn words(&self) -> String {
        format!("{} {} {}", self.look().0, self.result.id, self.result.subject.as_deref().unwrap_or_default())
    }

    pub fn line(&self, width: usize) -> Line<'static> {
        let (CheckResult { id, level, subject, message, .. }, (word, tone)) = (&self.result, self.look());
        let mut line = Line::from(vec![
            Span::styled(format!("{word:6}"), tone.style()),
            Span::styled(format!("{:7}", level.name()), theme::FAINT),
            Span::raw(safe::line(id, width) + "  "),
        ]);
        line.extend(subject.as_ref().map(|subject| Span::styled(safe::line(subject, 40) + "  ", theme::NAME)));
        line.push_span(Span::styled(safe::line(message, width.saturating_sub(line.width())), theme::FAINT));
        line
    }

    /// Copying gives the command that shows a finding again.
    pub fn viewer(&self) -> Viewer {
        let (result, (word, tone), mut document) = (&self.result, self.look(), Document::default());
        let revisions: Vec<_> = self.revisions.iter().map(Revision::to_string).collect();
        let subject = result.subject.as_ref().map(|subject| format!("  {subject}")).unwrap_or_default();
        let scope = format!("  {} · {}", result.level.name().to_uppercase(), revisions.join(", "));
        document.line(&[(tone, word), (Tone::Strong, &subject), (Tone::Faint, &scope)]);
        document.text(&result.message, Tone::Plain);
        document.blank();
        let Some(proof) = &result.proof else {
            document.fact("spec", &result.spec);
            return Viewer::new(document);
        };
        let facts =
            [("rule", proof.requirement), ("fix", proof.fix), ("spec", &result.spec), ("rerun", &proof.reproduce)];
        facts.into_iter().for_each(|(label, words)| document.fact(label, words));
        let reason = result.listed.as_ref().and_then(|listed| listed.reason.clone());
        for (label, words) in [("at", proof.location.as_ref().map(ToString::to_string)), ("known", reason)] {
            words.inspect(|words| document.fact(label, words));
        }
        proof.evidence.iter().for_each(|evidence| show(evidence, &mut document));
        let command = proof.reproduce.clone();
        Viewer::new(document).copying(move || command.clone())
    }
}

fn show(Evidence { direction, http, pointer, value }: &Evidence, document: &mut Document) {
    let heading = match direction {
        Direction::Sent => "→ sent",
        Direction::Received => "← received",
        Direction::Stderr => "stderr",
    };
    let place = pointer.as_ref().map(|pointer| format!(", at {pointer}")).unwrap_or_default();
    document.blank();
    document.section(&[(Tone::Strong, heading), (Tone::Plain, &place)], |document| {
        document.text(http.as_deref().unwrap_or_default(), Tone::Faint);
        match value {
            Value::String(text) if pointer.is_none() => document.text(text, Tone::Plain),
            value => document.json(value),
        }
    });
}
