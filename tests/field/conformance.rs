//! The official suite's client scenarios.
