//! Results, findings and changes as text and JSON.

pub mod style;
