//! What to check, and what the checks may do.

use indexmap::IndexMap;
use serde_json::Value;
use wildmatch::WildMatch;

use super::{Approved, selection::Selection, suite::Level};

pub struct Policy {
    pub selection: Selection,
    pub fail_on: Level,
    /// Tools that may be called although they are not marked read-only.
    pub allow_call: Vec<WildMatch>,
    /// Every revision that the server speaks, rather than the newest of each era.
    pub every_revision: bool,
    pub approved: Option<Approved>,
    /// The only tools that the server may offer.
    pub allow_tools: Option<Vec<WildMatch>>,
    /// Levels in place of the records' own, by check id. Of several that match, the last one counts.
    pub levels: Vec<(WildMatch, Level)>,
    /// Arguments for good calls, by tool. They are sent even if the tool may not be called otherwise.
    pub examples: IndexMap<String, Vec<Value>>,
}
