//! The integration tests, which run the real binary.

mod check;
mod client;
mod drift;
mod lawful;
mod support;
