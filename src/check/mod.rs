//! The conformance suites: their records, the functions that judge, and the runner.

pub mod definitions;
pub mod prose;
pub mod shape;
pub mod verdict;
