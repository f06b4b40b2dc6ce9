//! The integration tests, which run the real binary.

mod client;
mod drift;
mod lawful;
mod support;
