//! The integration tests, which run the real binary.

mod cases;
mod check;
mod client;
mod drift;
mod firing;
mod lawful;
mod support;
