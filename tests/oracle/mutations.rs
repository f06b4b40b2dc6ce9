//! Small, systematic changes to a message.

use mcproof::text::pointer_to;
use serde_json::{Value, json};

use crate::{Sample, official::Vocabulary};

pub struct Site {
    pub pointer: String,
    /// Equal for sites that differ only in indexes, in names of the server's choosing and in the value there.
    pub structure: String,
}

/// Every value in a message, parents first.
pub fn sites(sample: &Sample, vocabulary: &Vocabulary) -> Vec<Site> {
    let message = &sample.message;
    let structure = format!("{:?} {}", sample.answers, message["error"]["code"]);
    let mut sites = Vec::new();
    visit(message, Site { pointer: String::new(), structure }, vocabulary, &mut sites);
    sites
}

fn visit(value: &Value, mut site: Site, vocabulary: &Vocabulary, sites: &mut Vec<Site>) {
    // What tells the branches of a union apart.
    for tag in ["type", "method", "mode", "resultType"].iter().filter_map(|tag| value[tag].as_str()) {
        site.structure += &format!("({tag})");
    }
    let inner = |step: &str| Site {
        pointer: pointer_to(&site.pointer, step),
        structure: format!("{}/{}", site.structure, if vocabulary.names.contains(step) { step } else { "*" }),
    };
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (inner(name), member));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (inner(&index.to_string()), item));
    let children: Vec<_> = members.chain(items).collect();
    sites.push(site);
    children.into_iter().for_each(|(site, child)| visit(child, site, vocabulary, sites));
}

/// The message without the value at `pointer`, and with each of many other values there.
pub fn changes(message: &Value, pointer: &str, vocabulary: &Vocabulary) -> Vec<Value> {
    let Some((parent, step)) = pointer.rsplit_once('/') else { return Vec::new() };
    let mut others = vec![json!(null), json!(true), json!("no such {thing"), json!([]), json!([null]), json!({})];
    others.extend([json!(2), json!(0.5), json!({"own": null}), json!({"own": {}}), json!({"example.com/own": {}})]);
    match message.pointer(pointer).unwrap() {
        Value::Number(_) => others.extend([json!(-1), json!(0), json!(1.0), json!(1.5), json!(1e30)]),
        Value::Array(items) if items.first().is_some_and(Value::is_string) => {
            others.extend([100, 101].map(|count| json!(vec![&items[0]; count])));
        }
        Value::String(text) => {
            let name = pointer.rsplit('/').find_map(|step| vocabulary.words.get(step));
            let words = name.filter(|words| words.contains(text)).into_iter().flatten();
            others.extend(words.map(|word| json!(word)).chain([json!(""), json!(text.to_uppercase())]));
        }
        _ => {}
    }
    let edited = |pointer: &str, edit: &dyn Fn(&mut Value)| {
        let mut mutant = message.clone();
        edit(mutant.pointer_mut(pointer).unwrap());
        mutant
    };
    let without = edited(parent, &|parent| match parent {
        Value::Array(items) => drop(items.remove(step.parse().unwrap())),
        object => drop(object.as_object_mut().unwrap().shift_remove(&step.replace("~1", "/").replace("~0", "~"))),
    });
    others.iter().map(|other| edited(pointer, &|value| value.clone_from(other))).chain([without]).collect()
}
