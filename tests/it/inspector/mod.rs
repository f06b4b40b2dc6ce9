//! The inspector: whole journeys in a pseudo-terminal, and single panes on a stage.

mod form_properties;
mod forms;
mod kit;
mod questions;
mod snapshots;
mod stage;
mod terminal;

use std::time::Duration;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
