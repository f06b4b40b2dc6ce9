//! The terminal inspector. It holds no protocol logic.

pub mod form;
pub mod kit;
pub mod view;
