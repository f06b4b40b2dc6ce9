//! The terminal inspector. It holds no protocol logic.

mod app;
mod changes;
pub mod checks;
mod chrome;
pub mod drift;
pub mod form;
mod help;
pub mod kit;
mod link;
mod login;
mod picker;
mod questions;
mod reader;
mod run;
mod screen;
mod trouble;
pub mod view;
pub mod wire;
mod work;

pub use app::{App, Setup};
pub use picker::pick;
pub use screen::{Screen, restore_terminal};
