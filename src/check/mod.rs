//! The conformance suites: their records, the functions that judge, and the runner.

pub mod definitions;
mod evidence;
mod exchanges;
mod judges;
mod line;
pub mod outcome;
mod plan;
mod probes;
pub mod prose;
mod run;
pub mod selection;
pub mod shape;
mod step;
pub mod suite;
mod traffic;
pub mod verdict;

pub use plan::{Event, Policy, check_server};
pub use probes::drift::Approved;
