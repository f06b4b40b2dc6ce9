//! The failures that a team knows of, and lets pass.

use serde::Serialize;

/// What the baseline says about a result.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    /// The baseline lists a failure that is gone.
    pub stale: bool,
    pub reason: Option<String>,
}
