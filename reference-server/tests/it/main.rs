//! Drives the real binary over stdio and HTTP with raw JSON.

mod client;
mod csv;
mod http;
mod protocol;
mod shop;
