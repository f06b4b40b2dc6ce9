//! Inspect MCP servers, prove that they conform, and catch catalog drift.
//!
//! `docs/architecture.md` describes the layers.

pub mod catalog;
pub mod check;
pub mod cli;
pub mod client;
pub mod config;
pub mod drift;
pub mod export;
pub mod files;
pub mod located;
pub mod platform;
pub mod report;
pub mod revision;
pub mod schema;
pub mod secrets;
pub mod spelled;
pub mod text;
pub mod tui;
pub mod wire;
