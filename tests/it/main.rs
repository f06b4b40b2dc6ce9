//! The integration tests, which run the real binary.

mod client;
mod check;
mod drift;
mod lawful;
mod support;
