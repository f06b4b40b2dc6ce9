//! What holds for any schema.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Schema, typed};

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

/// A schema that has values by construction.
fn satisfiable(rng: &mut Rng, depth: usize) -> Value {
    let (low, span) = (rng.i32(-20..20), rng.i32(3..9));
    let count = rng.usize(..4);
    match rng.usize(..if depth == 0 { 6 } else { 11 }) {
        0 => json!({"type": "integer", "minimum": low, "maximum": low + span, "multipleOf": rng.i32(1..4)}),
        1 => json!({"type": "number", "exclusiveMinimum": low, "exclusiveMaximum": f64::from(low) + 0.5}),
        2 => json!({"type": "string", "minLength": count * 4, "maxLength": count * 4 + rng.usize(..3)}),
        3 => {
            json!({"type": "string", "pattern": pick(rng, &[r"^\d{3}-[a-f]+$", "^(ab|c)+x?$", r"\w\s\w"]), "minLength": count * 3})
        }
        4 => json!({"enum": [low, "a", null]}),
        5 => json!({"type": ["boolean", "null"]}),
        6 => json!({"type": "array", "items": satisfiable(rng, depth - 1), "minItems": count, "maxItems": count + 1}),
        7 => json!({"anyOf": [satisfiable(rng, depth - 1), satisfiable(rng, depth - 1)]}),
        8 => json!({"allOf": [{"$ref": "#/$defs/tree"}]}),
        _ => object(rng, depth - 1),
    }
}

fn object(rng: &mut Rng, depth: usize) -> Value {
    let names = &["a", "b/~", "0"][..rng.usize(1..4)];
    let properties: serde_json::Map<_, _> =
        names.iter().map(|name| ((*name).to_owned(), satisfiable(rng, depth))).collect();
    json!({"type": "object", "properties": properties, "required": names[..rng.usize(..=names.len())],
        "additionalProperties": rng.bool()})
}

/// Keywords with any values at all.
fn arbitrary(rng: &mut Rng, depth: usize) -> Value {
    const KEYWORDS: &str = "type properties required items prefixItems $ref $id $anchor $defs allOf anyOf oneOf not if then \
        enum const minimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems pattern contains default \
        uniqueItems additionalProperties patternProperties propertyNames minProperties maxProperties dependentRequired a";
    let keywords: Vec<_> = KEYWORDS.split(' ').collect();
    let scalars = json!([
        0,
        2,
        -1,
        0.1,
        1e308,
        u64::MAX,
        true,
        false,
        null,
        "",
        "a",
        "é(",
        "#",
        "#/properties/a",
        "array",
        "string",
        "number",
        ["a"],
        {}
    ]);
    match rng.usize(..if depth == 0 { 1 } else { 4 }) {
        0 => pick(rng, scalars.as_array().unwrap()),
        1 => (0..rng.usize(..3)).map(|_| arbitrary(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (pick(rng, &keywords), arbitrary(rng, depth - 1))).collect(),
    }
}

fn assert_calls_hold(written: &Value, schema: &Schema) {
    let (calls, _) = schema.bad_calls(40);
    assert_eq!(calls, Schema::compile(written).unwrap().bad_calls(40).0);
    for call in calls {
        assert!(
            call.arguments.is_object() && !schema.accepts(&call.arguments) && schema.accepts(&call.good),
            "{written}"
        );
        assert_ne!(call.arguments.pointer(&call.pointer), call.good.pointer(&call.pointer), "{written}");
    }
    let good = schema.samples(3).into_iter().chain(schema.minimal()).chain(schema.full());
    assert!(good.into_iter().all(|value| schema.accepts(&value)), "{written}");
}

#[test]
fn a_satisfiable_schema_has_good_and_bad_calls() {
    for seed in 0..80 {
        let mut written = object(&mut Rng::with_seed(seed), 3);
        written["$defs"] = json!({"tree": {"type": "object", "required": ["twigs"], "properties": {
            "twigs": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}});
        let schema = Schema::compile(&written).unwrap();
        assert!(
            schema.minimal().is_some() && schema.full().is_some() && !schema.bad_calls(1).0.is_empty(),
            "{written}"
        );
        assert_calls_hold(&written, &schema);
    }
}

#[test]
fn any_json_is_compiled_or_refused() {
    let mut compiled = 0;
    for seed in 0..1500 {
        let parameter = arbitrary(&mut Rng::with_seed(seed), 3);
        for written in [json!({"properties": {"a": parameter}, "required": ["a"]}), parameter] {
            assert!([json!(1), json!("1")].contains(&typed(&written, "a", "1")));
            if let Ok(schema) = Schema::compile(&written) {
                assert_calls_hold(&written, &schema);
                compiled += 1;
            }
        }
    }
    assert!(compiled > 250, "{compiled}");
}
