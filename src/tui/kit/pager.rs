//! Scrolls through lines that are already laid out.

use ratatui::{Frame, layout::Rect, text::Line};

use super::{Input, Motion};

#[derive(Default)]
pub struct Pager {
    top: usize,
    last_top: usize,
    area: Rect,
}

impl Pager {
    /// Takes the keys of `Motion::KEYS`, and the wheel.
    pub fn handle(&mut self, input: &Input) -> bool {
        input.motion(self.area).map(|motion| self.go(motion)).is_some()
    }

    pub fn go(&mut self, motion: Motion) {
        self.top = motion.from(self.top, self.last_top, self.area.height);
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, lines: &[Line]) {
        (self.area, self.last_top) = (area, lines.len().saturating_sub(area.height.into()));
        self.top = self.top.min(self.last_top);
        for (line, place) in lines[self.top..].iter().zip(area.rows()) {
            frame.render_widget(line, place);
        }
    }

    /// How much is out of view, for `layout::footnote`.
    pub fn position(&self) -> String {
        match (self.top, self.last_top - self.top) {
            (0, 0) => String::new(),
            (above, 0) => format!("↑ {above} more"),
            (_, below) => format!("↓ {below} more"),
        }
    }
}
