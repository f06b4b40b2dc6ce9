//! Good calls, made from each tool's own schema and within the safety rules.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use regex::Regex;
use serde_json::{Value, json};

use super::SAMPLE;
use crate::{
    catalog::Section,
    check::{
        evidence::{describe, inconclusive},
        run::Run,
        verdict::{Evidence, Finding, Verdicts},
    },
    client::{Exchange, Outgoing, code, meta},
    schema::Schema,
    text::{counted, excerpt},
};

const MOST_TOOLS: usize = 1000;
/// Tools in progress at once, in each stage of calls.
pub const TOOLS_AT_ONCE: usize = 8;
/// After this long in one stage of calls, the remaining calls are left out.
pub const TIME_BUDGET: Duration = Duration::from_secs(20);
/// A tool may take as long as it likes, so a slower call is cancelled and not held against it.
const PATIENCE: Duration = Duration::from_secs(2);
/// Errors by which a server lawfully says what it needs from the client.
const NEEDS_CLIENT: [i64; 2] = [code::MISSING_CAPABILITY, -32042];

/// A tool that the checks may call, with the answer to its first good call.
pub struct Exercise {
    pub name: String,
    pub definition: Value,
    pub schema: Schema,
    pub first: Exchange,
    /// Whether any good call got `input_required`.
    pub asks_for_input: bool,
}

impl Exercise {
    pub fn arguments(&self) -> &Value {
        &self.first.sent.params()["arguments"]
    }

    pub fn is_read_only(&self) -> bool {
        self.definition["annotations"]["readOnlyHint"] == true
    }

    pub fn call(&self, run: &Run, arguments: &Value) -> Outgoing {
        good_call(run, &self.name, &self.definition, arguments)
    }
}

/// The tools that answered their first call, and may be called again without effect.
pub fn repeatable<'a>(run: &'a Run) -> impl Iterator<Item = &'a Exercise> {
    run.exercises.get().into_iter().flatten().filter(|exercise| exercise.is_read_only() && exercise.first.reply.is_ok())
}

fn good_call(run: &Run, name: &str, definition: &Value, arguments: &Value) -> Outgoing {
    let patience = PATIENCE.max(run.server.options.timeout / 5) + run.latency() * 2;
    Outgoing { patience: Some(patience), ..run.session().call_request(name, definition, arguments.clone()) }
}

/// The words of an error or a result, as a model would read them.
pub fn words_of(response: &Value) -> String {
    let blocks = response["result"]["content"].as_array().into_iter().flatten().map(|block| &block["text"]);
    [&response["error"]["message"]].into_iter().chain(blocks).filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// Whether `words` are those of a schema validator, rather than a complaint about what the values mean.
pub fn blames_schema(words: &str) -> bool {
    static PHRASES: LazyLock<Regex> = LazyLock::new(|| {
        let phrases = r"(?i-u)invalid (arguments|params|parameters)[.:\s]*$|validation (error|failed)|(is|field|are) required|required (property|argument|parameter|field)|missing (required |an? )?(\w+ )?(argument|parameter|property|field)|(unexpected|unknown|unrecognized|additional) (keyword |named )?(argument|parameter|propert|field|key)|expected \w+, (received|got)|(is not|must be) (of type|an? (string|integer|number|boolean|array|object)\b)|invalid arguments:";
        Regex::new(phrases).expect("the pattern is valid")
    });
    PHRASES.is_match(words.get(..2000).unwrap_or(words))
}

/// Whether what `words` call missing or required is something that the server needs, rather than an argument.
fn blames_access(words: &str) -> bool {
    let words = words.to_lowercase().replace(['_', '-'], " ");
    let needs =
        ["api key", "access token", "authenticat", "authoriz", "credential", "environment variable", "login is"];
    needs.iter().any(|need| words.contains(need))
}

fn is_unknown_tool(exchange: &Exchange, name: &str) -> bool {
    let words = words_of(exchange.response()).to_lowercase().replace(['\'', '"', '`', ':'], "");
    let name = name.to_lowercase();
    let phrases = [
        format!("unknown tool {name}"),
        format!("tool {name} not found"),
        format!("tool not found {name}"),
        format!("no such tool {name}"),
    ];
    exchange.code() == Some(code::METHOD_NOT_FOUND)
        || (exchange.is_refusal() && phrases.iter().any(|phrase| words.contains(phrase)))
}

pub async fn judge(run: &Run<'_>, verdicts: &mut Verdicts) {
    let allowed = allowed_tools(run);
    let deadline = Instant::now() + TIME_BUDGET;
    let called = stream::iter(allowed.iter().take(MOST_TOOLS).enumerate())
        .take_while(|_| std::future::ready(Instant::now() < deadline))
        .map(|(index, (name, definition))| exercise(run, name, definition, index < SAMPLE))
        .buffered(TOOLS_AT_ONCE);
    let called: Vec<_> = called.collect().await;
    let mut notes = Vec::new();
    let mut left_out = |names: Vec<&str>, why: &str| {
        if !names.is_empty() {
            notes.push(format!("Left out {} {why}: {}.", counted(names.len(), "tool"), excerpt(names.join(", "))));
        }
    };
    left_out(allowed[called.len()..].iter().map(|(name, _)| *name).collect(), "past the budget for calls");
    left_out(
        allowed.iter().zip(&called).filter(|(_, made)| made.is_none()).map(|((name, _), _)| *name).collect(),
        "for which no harmless valid call was found",
    );
    let mut exercises = Vec::new();
    let mut is_busy = false;
    for (exercise, further) in called.into_iter().flatten() {
        let output =
            exercise.definition.get("outputSchema").and_then(|schema| Schema::compile_in(schema, run.revision).ok());
        for exchange in [&exercise.first].into_iter().chain(&further) {
            is_busy |= exchange.is_late();
            judge_answer(run, &exercise, output.as_ref(), exchange, verdicts);
        }
        exercises.push(exercise);
    }
    left_out(
        exercises.iter().filter(|made| made.first.is_late()).map(|made| made.name.as_str()).collect(),
        "that did not answer in time, and got a cancellation",
    );
    if is_busy {
        run.line.settle(run.server.options.timeout).await;
    }
    let mut coverage = run.coverage.borrow_mut();
    coverage.tools_exercised = exercises.iter().filter(|exercise| exercise.first.reply.is_ok()).count();
    coverage.notes.extend(notes);
    run.exercises.get_or_init(|| exercises);
}

fn allowed_tools<'a>(run: &'a Run) -> Vec<(&'a str, &'a Value)> {
    let is_allowed = |(name, definition): &(&str, &Value)| {
        let hints = &definition["annotations"];
        (hints["readOnlyHint"] == true && hints["openWorldHint"] != true)
            || run.server.policy.allow_call.iter().any(|glob| glob.matches(name))
    };
    // If two tools share a name, a call may reach either, so both have to be safe.
    let (safe, unsafe_tools): (Vec<_>, Vec<_>) = run.catalog().named(Section::Tools).partition(is_allowed);
    let mut taken: std::collections::HashSet<_> = unsafe_tools.iter().map(|(name, _)| *name).collect();
    let mut coverage = run.coverage.borrow_mut();
    coverage.tools_not_allowed = unsafe_tools.len();
    let (as_task, plain): (Vec<_>, Vec<_>) = safe
        .into_iter()
        .filter(|(name, _)| taken.insert(name))
        .partition(|(_, tool)| tool["execution"]["taskSupport"] == "required");
    if !as_task.is_empty() {
        coverage.notes.push(format!("Left out {} that can only run as a task.", counted(as_task.len(), "tool")));
    }
    plain
}

/// Makes the minimal call and the full one. A `thorough` exercise also varies what surrounds the arguments.
async fn exercise(run: &Run<'_>, name: &str, definition: &Value, thorough: bool) -> Option<(Exercise, Vec<Exchange>)> {
    let schema = Schema::compile_in(&definition["inputSchema"], run.revision).ok()?;
    let minimal = schema.minimal()?;
    let request = good_call(run, name, definition, &minimal);
    // Tokens may be integers or strings, and have to come back as they went.
    let token = request.message["id"].clone();
    let first = run.line.ask(&request.with_meta(meta::PROGRESS_TOKEN, token)).await;
    let mut exercise =
        Exercise { name: name.into(), definition: definition.clone(), schema, first, asks_for_input: false };
    let mut requests = Vec::new();
    let is_thorough = thorough && exercise.is_read_only();
    if let Some(full) = exercise.schema.full().filter(|full| *full != minimal || is_thorough) {
        let request = exercise.call(run, &full).with_progress();
        // Some tools ask for input only from a client that says it can give some.
        requests.push(if run.revision.is_modern() {
            request.with_meta(meta::CAPABILITIES, json!({"elicitation": {}}))
        } else {
            request
        });
    }
    if is_thorough && minimal == json!({}) {
        let mut bare = exercise.call(run, &minimal);
        bare.message["params"].as_object_mut().map(|params| params.shift_remove("arguments"));
        requests.push(bare);
    }
    let mut further = Vec::new();
    for request in requests.iter().filter(|_| exercise.first.reply.is_ok()) {
        further.push(run.line.ask(request).await);
    }
    exercise.asks_for_input = further.iter().chain([&exercise.first]).any(Exchange::needs_input);
    Some((exercise, further))
}

fn judge_answer(run: &Run, exercise: &Exercise, output: Option<&Schema>, exchange: &Exchange, verdicts: &mut Verdicts) {
    let name = &exercise.name;
    if exchange.reply.is_err()
        || inconclusive(exchange).is_some()
        || exchange.code().is_some_and(|code| NEEDS_CLIENT.contains(&code))
    {
        return;
    }
    let mut judge = |check, message: Option<String>| {
        verdicts.judge(check, message.map(|message| Finding::of(exchange, message).about(name)));
    };
    let is_unknown = is_unknown_tool(exchange, name);
    judge(
        "tools/listed-callable",
        is_unknown.then(|| format!("The tool is listed, but calling it got {}.", describe(exchange))),
    );
    if is_unknown {
        return;
    }
    let words = words_of(exchange.response());
    let is_refused_as_invalid = exchange.is_refusal() && blames_schema(&words) && !blames_access(&words);
    judge(
        "tools/valid-call-accepted",
        is_refused_as_invalid
            .then(|| format!("A call that fits the schema was refused as invalid: {}", excerpt(&words))),
    );
    if exchange.is_refusal() && !is_refused_as_invalid {
        judge(
            "tools/failure-in-result",
            exchange.error().map(|_| format!("A call that fits the schema failed with {}.", describe(exchange))),
        );
    }
    if let Some(result) = exchange.result().filter(|result| {
        !exchange.is_tool_error() && result["resultType"].as_str().is_none_or(|kind| kind == "complete")
    }) {
        judge_success(run, name, output, exchange, result, verdicts);
    }
}

fn judge_success(
    run: &Run,
    name: &str,
    output: Option<&Schema>,
    exchange: &Exchange,
    result: &Value,
    verdicts: &mut Verdicts,
) {
    let finding = |message: String, pointer: &str| {
        Finding::after(&exchange.sent, message).about(name).showing(Evidence::part(exchange.response(), pointer))
    };
    let outlined = |message: &str| Finding::of(exchange, message).about(name);
    let structured = result.get("structuredContent");
    if let Some(schema) = output {
        let broken = structured.map_or_else(
            || Some(outlined("The tool has an outputSchema, but its result has no structuredContent.")),
            |value| {
                schema.problem(value).map(|problem| {
                    let message = format!(
                        "structuredContent{} breaks the outputSchema: {}",
                        excerpt(&problem.pointer),
                        problem.message
                    );
                    finding(message, &format!("/result/structuredContent{}", problem.pointer))
                })
            },
        );
        verdicts.judge("tools/output-schema-honoured", broken);
    }
    let Some(blocks) = result["content"].as_array() else { return };
    if let Some(structured) = structured {
        let texts: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        let copy = texts.first().filter(|_| texts.len() == 1).and_then(|text| serde_json::from_str::<Value>(text).ok());
        let lapse = if texts.is_empty() {
            Some("The result has structuredContent, but no text for clients that do not read it.")
        } else {
            copy.filter(|copy| contradicts(copy, structured))
                .map(|_| "The JSON in the text differs from structuredContent.")
        };
        verdicts.judge("tools/structured-text-copy", lapse.map(outlined));
    }
    if blocks.iter().any(|block| block["type"] == "resource") {
        let lapse = (!run.declares("resources"))
            .then(|| outlined("The result embeds a resource, but the server does not declare `resources`."));
        verdicts.judge("tools/embedded-needs-resources", lapse);
    }
}

/// Whether two objects give different plain values for the same member.
fn contradicts(copy: &Value, original: &Value) -> bool {
    match (copy, original) {
        (Value::Object(copy), Value::Object(original)) => {
            copy.iter().any(|(name, value)| original.get(name).is_some_and(|other| contradicts(value, other)))
        }
        (Value::Number(copy), Value::Number(original)) => copy.as_f64() != original.as_f64(),
        (Value::Bool(copy), Value::Bool(original)) => copy != original,
        _ => false,
    }
}
