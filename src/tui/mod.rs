//! The terminal inspector. It holds no protocol logic.

pub mod checks;
pub mod drift;
pub mod form;
pub mod kit;
pub mod view;
pub mod wire;
