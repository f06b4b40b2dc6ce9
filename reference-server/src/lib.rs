//! A small product catalog served over MCP, written to be copied.
//!
//! `products`, `catalog`, `tools`, `prompts` and `resources` are the shop: replace them with your own. `server`,
//! `confirm` and `transport` are the protocol, including what rmcp leaves to its users: keep them.

mod catalog;
mod confirm;
mod next;
mod products;
mod prompts;
mod resources;
mod server;
mod tools;
mod transport;

pub use products::{CsvError, Products};
pub use transport::{Token, serve_http, serve_stdio};

/// Which catalog to serve.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    Current,
    /// The same server one careless release later, to demonstrate drift.
    Next,
}
