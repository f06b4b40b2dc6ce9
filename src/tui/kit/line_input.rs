//! A one-line text field, with the shell's editing keys.

use ratatui::{Frame, layout::Rect, text::Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Help, Input, Keymap, bind, safe};

#[derive(Clone, Copy)]
enum Place {
    Back,
    Forward,
    WordBack,
    WordForward,
    Start,
    End,
}

#[derive(Clone, Copy)]
enum Edit {
    Move(Place),
    Delete(Place),
}

const KEYS: Keymap<Edit> = Keymap::new(
    "Typing",
    &[
        bind("left", Edit::Move(Place::Back), "back"),
        bind("right", Edit::Move(Place::Forward), "forward"),
        bind("ctrl+left alt+b", Edit::Move(Place::WordBack), "a word back"),
        bind("ctrl+right alt+f", Edit::Move(Place::WordForward), "a word forward"),
        bind("home ctrl+a", Edit::Move(Place::Start), "to the start"),
        bind("end ctrl+e", Edit::Move(Place::End), "to the end"),
        bind("backspace ctrl+h", Edit::Delete(Place::Back), "delete back"),
        bind("delete", Edit::Delete(Place::Forward), "delete forward"),
        bind("ctrl+w alt+backspace", Edit::Delete(Place::WordBack), "delete a word"),
        bind("ctrl+u", Edit::Delete(Place::Start), "delete to the start"),
        bind("ctrl+k", Edit::Delete(Place::End), "delete to the end"),
    ],
);

/// It holds any text. A line end inside a paste is kept, and shown as `\n`.
#[derive(Clone, Debug, Default)]
pub struct LineInput {
    text: String,
    /// In bytes.
    cursor: usize,
}

impl LineInput {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cursor: text.len(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Takes characters, pastes and editing keys. Enter, Esc, Tab, up and down are left to the caller.
    pub fn handle(&mut self, input: &Input) -> bool {
        match (input, input.character(), KEYS.action(input)) {
            (Input::Paste(text), ..) => self.insert(text.trim_end_matches('\n')),
            (_, Some(character), _) => self.insert(character.encode_utf8(&mut [0; 4])),
            (.., Some(Edit::Move(place))) => self.cursor = self.find(place),
            (.., Some(Edit::Delete(place))) => {
                let other = self.find(place);
                self.text.replace_range(self.cursor.min(other)..self.cursor.max(other), "");
                self.cursor = self.cursor.min(other);
            }
            _ => return false,
        }
        true
    }

    fn insert(&mut self, text: &str) {
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    fn find(&self, place: Place) -> usize {
        let (before, after) = self.text.split_at(self.cursor);
        let (letter, other) = (char::is_alphanumeric, |c: char| !c.is_alphanumeric());
        match place {
            Place::Back => self.cursor - before.graphemes(true).next_back().map_or(0, str::len),
            Place::Forward => self.cursor + after.graphemes(true).next().map_or(0, str::len),
            Place::WordBack => before.trim_end_matches(other).trim_end_matches(letter).len(),
            Place::WordForward => self.text.len() - after.trim_start_matches(other).trim_start_matches(letter).len(),
            Place::Start => 0,
            Place::End => self.text.len(),
        }
    }

    /// With the focus, it scrolls to the cursor and puts the terminal's cursor there.
    pub fn draw(&self, frame: &mut Frame, area: Rect, is_focused: bool) {
        let width = usize::from(area.width);
        if !is_focused || area.is_empty() {
            return frame.render_widget(Span::raw(safe::line(&self.text, width)), area);
        }
        let (mut start, mut column) = (self.cursor, 0);
        for (offset, grapheme) in self.text[..self.cursor].grapheme_indices(true).rev().take(width) {
            let cells = safe::line(grapheme, width).width();
            if column + cells + 2 > width {
                break;
            }
            (start, column) = (offset, column + cells);
        }
        frame.render_widget(Span::raw(safe::line(&self.text[start..], width)), area);
        frame.set_cursor_position((area.x + column as u16, area.y));
    }

    pub fn keys(&self, help: &mut Help) {
        help.typing();
        help.add(&KEYS);
    }
}
