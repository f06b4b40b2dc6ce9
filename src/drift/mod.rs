//! Snapshots, their comparison, and watching.

mod change;
mod compare;
mod ignore;
mod members;
mod renames;
mod schemas;
mod snapshot;
#[cfg(test)]
mod tests;
mod tidy;
mod wording;

pub use change::{Change, Severity};
pub use compare::compare;
pub use ignore::check_pattern;
pub use snapshot::{FORMAT, Recorded, Snapshot, Unreadable};
pub use wording::{Run, Wording};
