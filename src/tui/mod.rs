//! The terminal inspector. It holds no protocol logic.

pub mod form;
pub mod view;
