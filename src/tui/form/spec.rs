//! What a schema says about one field.

use indexmap::IndexSet;
use serde_json::Value;

use crate::text::excerpt;

const WORDS_IN_LABEL: usize = 5;

/// The ways to satisfy a schema: each is the pointers of subschemas that apply together.
pub type Ways = Vec<Vec<String>>;

#[derive(Default)]
pub struct Spec {
    pub(super) ways: Ways,
    /// The last is always `Kind::Json`, which holds anything.
    pub variants: Vec<Variant>,
    pub nullable: bool,
    pub description: String,
    pub default: Option<Value>,
    /// The default and the examples.
    pub suggested: Vec<Value>,
}

pub struct Variant {
    pub kind: Kind,
    pub label: String,
}

pub enum Kind {
    Text,
    Number,
    Choice(Vec<Choice>),
    Object(Object),
    Array(Ways),
    Json,
}

pub struct Choice {
    /// What is typed to pick it.
    pub text: String,
    pub title: Option<String>,
    pub value: Value,
}

/// A declared member of the whole.
pub struct Member {
    pub name: String,
    pub is_required: bool,
    pub spec: Spec,
}

pub struct Object {
    pub ways: Ways,
    /// Required members first, and otherwise in the server's order.
    pub names: IndexSet<String>,
    /// How many of the names are required.
    pub required: usize,
    /// Required members with only one possible value, which tell the branches of a union apart.
    pub tags: Vec<(String, Value)>,
    /// Whether the schema invites members of other names.
    pub is_map: bool,
}

impl Choice {
    pub fn label(&self) -> String {
        match self.title.as_ref().filter(|title| **title != self.text) {
            Some(title) => format!("{} ({title})", self.text),
            None => self.text.clone(),
        }
    }
}

impl Spec {
    /// Its types in a few words.
    pub fn label(&self) -> String {
        let typed = &self.variants[..(self.variants.len() - 1).max(1)];
        let labels = typed.iter().map(|variant| match &variant.kind {
            Kind::Choice(choices) if variant.label != "boolean" => {
                first_few(choices.iter().map(|choice| &choice.text), " | ")
            }
            _ => variant.label.clone(),
        });
        labels.chain(self.nullable.then(|| "null".into())).collect::<Vec<_>>().join(" | ")
    }

    /// Once all variants are there, names what has to be told apart, and adds the one that holds anything.
    pub(super) fn finished(mut self) -> Self {
        for variant in &mut self.variants {
            if let Kind::Choice(choices) = &mut variant.kind {
                name_choices(choices);
            }
        }
        tell_objects_apart(&mut self.variants);
        let label = if self.variants.is_empty() { "JSON or text" } else { "JSON" };
        self.variants.push(Variant { kind: Kind::Json, label: label.into() });
        self
    }

    /// Branches of a union that would look alike become one variant.
    pub(super) fn add(&mut self, mut kind: Kind, label: String) {
        for variant in &mut self.variants {
            match (&mut variant.kind, &mut kind) {
                (Kind::Text, Kind::Text) => variant.label = "text".into(),
                (Kind::Number, Kind::Number) => variant.label = "number".into(),
                (Kind::Array(ways), Kind::Array(more)) => ways.append(more),
                (Kind::Choice(choices), Kind::Choice(more)) => choices.append(more),
                (Kind::Object(object), Kind::Object(other))
                    if object.names == other.names && object.tags == other.tags =>
                {
                    let is_required = |name: &String| {
                        [&*object, &*other].iter().all(|one| one.names.get_index_of(name) < Some(one.required))
                    };
                    let (required, optional): (Vec<_>, Vec<_>) = object.names.iter().cloned().partition(is_required);
                    object.required = required.len();
                    object.names = required.into_iter().chain(optional).collect();
                    object.ways.append(&mut other.ways);
                }
                _ => continue,
            }
            return;
        }
        self.variants.push(Variant { kind, label });
    }

    pub(super) fn add_choices(&mut self, label: &str, values: Vec<(Value, Option<String>)>) {
        let values = values.into_iter().filter(|(value, _)| !value.is_null());
        let choices: Vec<_> = values.map(|(value, title)| Choice { text: value.to_string(), title, value }).collect();
        if !choices.is_empty() {
            self.add(Kind::Choice(choices), label.into());
        }
    }
}

/// Names the untagged objects of a union by their first members.
fn tell_objects_apart(variants: &mut [Variant]) {
    let mut alike: Vec<_> = variants.iter_mut().filter(|variant| variant.label == "object").collect();
    let is_union = alike.len() > 1;
    for variant in alike.iter_mut().filter(|_| is_union) {
        if let Kind::Object(object) = &variant.kind {
            variant.label = format!("{{{}}}", first_few(object.names.iter(), ", "));
        }
    }
}

fn first_few<'a>(words: impl ExactSizeIterator<Item = &'a String>, separator: &str) -> String {
    let more = (words.len() > WORDS_IN_LABEL).then(|| "…".into());
    words.take(WORDS_IN_LABEL).map(excerpt).chain(more).collect::<Vec<_>>().join(separator)
}

/// Drops repeats, and takes the quotes off each string that is still unmistakable without them.
fn name_choices(choices: &mut Vec<Choice>) {
    let mut spellings = IndexSet::new();
    choices.retain(|choice| spellings.insert(choice.text.clone()));
    for choice in choices {
        if let Some(bare) = choice.value.as_str().filter(|bare| !bare.is_empty() && !spellings.contains(*bare)) {
            choice.text = bare.to_owned();
        }
    }
}
