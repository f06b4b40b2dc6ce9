//! One difference between two catalogs, and how much it matters.

use std::fmt::Display;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

use super::wording::Wording;
use crate::catalog::Section;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Whatever worked still works.
    Compatible,
    /// New words in front of the model, a change in trust, or something undecided.
    Review,
    /// Something that worked no longer does.
    Breaking,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compatible => "compatible",
            Self::Review => "review",
            Self::Breaking => "breaking",
        }
    }
}

/// Everything but `subject` and `pointer` and `witness` is safe to print as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    /// Stable; docs/drift.md lists them.
    pub kind: String,
    pub severity: Severity,
    /// None for what belongs to the server as a whole.
    pub section: Option<Section>,
    /// The name or URI of the item. A renamed one goes by its old name.
    pub subject: Option<String>,
    /// Into the subject (or the catalog, without one): its new form, or the old one for what is gone.
    pub pointer: String,
    /// The parameter, field or argument concerned, such as `filter.tags[]`. May be empty.
    pub place: String,
    /// What happened, free of subject and place, so that like changes read alike.
    pub summary: String,
    pub wording: Option<Wording>,
    /// Arguments that only the old schema accepts, or an output that only the new one allows.
    pub witness: Option<Value>,
}

impl Change {
    pub fn new(severity: Severity, kind: impl Display, pointer: impl Into<String>, summary: impl Display) -> Self {
        Self {
            kind: kind.to_string(),
            severity,
            section: None,
            subject: None,
            pointer: pointer.into(),
            place: String::new(),
            summary: summary.to_string(),
            wording: None,
            witness: None,
        }
    }

    pub(super) fn at(self, place: &str) -> Self {
        Self { place: crate::text::excerpt(place), ..self }
    }

    /// Shows the description of something new, since a model will read it.
    pub(super) fn introducing(self, description: Option<&Value>) -> Self {
        let words = description.and_then(Value::as_str).filter(|words| !words.is_empty());
        Self { wording: words.map(|words| Wording::between("", words)), ..self }
    }

    /// The change on one line, without its subject.
    pub fn message(&self) -> String {
        let place = if self.place.is_empty() { String::new() } else { format!("{}: ", self.place) };
        let wording = self.wording.as_ref().map(|wording| format!(": {wording}")).unwrap_or_default();
        format!("{place}{}{wording}", self.summary)
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_map(None)?;
        members.serialize_entry("kind", &self.kind)?;
        members.serialize_entry("severity", &self.severity)?;
        members.serialize_entry("section", &self.section.map(|section| section.spelling().member))?;
        members.serialize_entry("subject", &self.subject)?;
        members.serialize_entry("pointer", &self.pointer)?;
        members.serialize_entry("message", &self.message())?;
        members.serialize_entry("witness", &self.witness)?;
        members.end()
    }
}
