//! The integration tests, which run the real binary.

mod drift;
mod lawful;
mod support;
