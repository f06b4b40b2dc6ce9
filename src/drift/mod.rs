//! Snapshots, their comparison, and watching.

mod approval;
mod change;
mod compare;
mod ignore;
mod live;
mod members;
mod renames;
mod schemas;
mod snapshot;
#[cfg(test)]
mod tests;
mod tidy;
pub mod watch;
mod wording;

pub use approval::{approved, ignored, replaceable};
pub use change::{Change, Severity, tally};
pub use compare::compare;
pub use ignore::check_pattern;
pub use live::compare_aside;
pub use snapshot::{FORMAT, Recorded, Snapshot, Unreadable};
pub use tidy::is_same_item;
pub use wording::{Run, Wording};
