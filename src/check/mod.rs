//! The conformance suites: their records, the functions that judge, and the runner.

mod auth;
pub mod baseline;
pub mod definitions;
mod evidence;
mod exchanges;
mod expected;
mod judges;
mod line;
pub mod outcome;
pub mod own;
mod plan;
mod policy;
mod probes;
pub mod prose;
mod published;
mod reproduce;
mod run;
pub mod selection;
pub mod shape;
mod step;
pub mod suite;
pub mod traffic;
pub mod verdict;

pub use plan::{Event, check_server};
pub use policy::{Choices, Grading, Policy};
pub use probes::{calls::is_safe_to_call, drift::Approved};
