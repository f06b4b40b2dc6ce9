//! Styles by meaning. They use only the terminal's own palette and background, so they suit light and dark alike.
//!
//! Under `NO_COLOR` the app strips the colours from each frame, so a colour must never be the only sign of anything.

use ratatui::style::{Color, Modifier, Style};

pub const PLAIN: Style = Style::new();
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const NAME: Style = Style::new().add_modifier(Modifier::BOLD);
/// Focus, keys and links.
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const CAUTION: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
/// The cursor's row, in the pane that has the focus. It replaces the row's own colours.
pub const SELECTED: Style =
    Style::new().fg(Color::Cyan).add_modifier(Modifier::REVERSED.union(Modifier::BOLD)).remove_modifier(Modifier::DIM);
/// The cursor's row in any other pane.
pub const MARKED: Style = HEADING;
/// What a search found.
pub const FOUND: Style = CAUTION.add_modifier(Modifier::REVERSED);

pub const JSON_KEY: Style = ACCENT;
pub const JSON_STRING: Style = GOOD;
pub const JSON_NUMBER: Style = Style::new().fg(Color::Magenta);
/// `true`, `false` and `null`.
pub const JSON_WORD: Style = JSON_NUMBER;
