//! Keeps the validator within the stack, and its explanations within reasonable time.

use serde_json::Value;

use super::{Document, Node};

/// Nested subschemas that any thread's stack holds.
const ORDINARY: usize = 64;
/// Enough for the longest chain of references at each level of the deepest value. Only what is used is committed.
const LARGE_STACK: usize = 128 << 20;

/// The subschemas of a metaschema that apply to each level of a schema.
pub const COMPILING: usize = 4;

/// Runs `work` on a stack that holds `per_level` subschemas for each level of `value`.
pub fn with_room<T: Send>(value: &Value, per_level: usize, work: impl FnOnce() -> T + Send) -> T {
    if !is_deeper(value, ORDINARY / per_level) {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(LARGE_STACK).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(members) => levels == 0 || members.values().any(|member| is_deeper(member, levels - 1)),
        _ => false,
    }
}

impl Document {
    /// About how many steps it takes to list the errors in `value`, if that is no more than `most`.
    ///
    /// Deciding is quick, since the validator remembers what a reference gave. Listing errors takes every way
    /// through the unions and references again, and those can multiply with each level.
    pub(super) fn cost_of_explaining(&self, nodes: &[Node], value: &Value, most: usize) -> Option<usize> {
        if self.longest_chain == 0 {
            return Some(0);
        }
        let mut pending: Vec<_> = nodes.iter().map(|node| (node.clone(), value)).collect();
        let mut steps = 0;
        while let Some((node, value)) = pending.pop() {
            let before = pending.len();
            pending.extend(self.in_place(&node).map(|next| (next, value)));
            for (name, member) in value.as_object().into_iter().flatten() {
                let own = node.get("properties").and_then(|all| all.get(name));
                let own =
                    own.or_else(|| node.get("additionalProperties")).or_else(|| node.get("unevaluatedProperties"));
                let applied = own.into_iter().chain(node.under("patternProperties"));
                pending.extend(applied.take(most.saturating_sub(pending.len())).map(|next| (next, member)));
            }
            for (index, item) in value.as_array().into_iter().flatten().enumerate() {
                pending.extend(node.item(index).or_else(|| node.get("unevaluatedItems")).map(|next| (next, item)));
            }
            steps += 1 + pending.len() - before;
            if steps > most {
                return None;
            }
        }
        Some(steps)
    }
}
