//! A dialog that asks for one line, such as a file's name.

use ratatui::{Frame, layout::Rect};

use super::{Context, Help, Input, Keymap, LineInput, Pane, Post, hint, layout};

const KEYS: Keymap<bool> = Keymap::new("Question", &[hint("enter", true, "accept"), hint("esc", false, "cancel")]);

pub struct Prompt {
    pub title: String,
    pub field: LineInput,
    pub answer: Option<Post<String>>,
}

impl Pane for Prompt {
    fn handle(&mut self, input: &Input, _: &mut Context) -> bool {
        let Some(is_accepted) = KEYS.action(input) else { return self.field.handle(input) };
        if let Some(answer) = self.answer.take().filter(|_| is_accepted) {
            answer.send(self.field.text().into());
        }
        true
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &Context) {
        let inside = layout::popup(frame, area, &self.title, 64, 1);
        self.field.draw(frame, inside, true);
    }

    fn keys(&self, help: &mut Help) {
        help.add(&KEYS);
        self.field.keys(help);
    }

    fn is_finished(&self) -> bool {
        self.answer.is_none()
    }
}
