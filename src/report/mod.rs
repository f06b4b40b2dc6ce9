//! Results, findings and changes as text and JSON.

pub mod answer;
pub mod catalog;
pub mod changes;
pub mod check;
pub mod explain;
pub mod fleet;
pub mod style;
