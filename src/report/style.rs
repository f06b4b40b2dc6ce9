//! The colours of terminal output. Printing through `anstream` drops them for pipes and `NO_COLOR`.

use anstyle::{AnsiColor, Style};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const NAME: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
