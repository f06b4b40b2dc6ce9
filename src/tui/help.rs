//! The keys that work at this moment, from the keymaps of the panes in use.

use indexmap::IndexMap;
use ratatui::{
    Frame,
    layout::{Margin, Rect},
    text::{Line, Span},
};

use super::kit::{Context, Help, Input, Keymap, Motion, Pager, Pane, hint, layout, safe, theme};

const KEYS: Keymap<()> = Keymap::new("Help", &[hint("esc q ? f1 enter", (), "close")]);
const KEYS_WIDTH: usize = 22;
const WIDTH: usize = 72;

pub struct HelpDialog {
    lines: Vec<Line<'static>>,
    pager: Pager,
    is_closed: bool,
}

impl HelpDialog {
    pub fn new(help: Help) -> Self {
        let mut groups: IndexMap<_, Vec<Line>> = IndexMap::new();
        for entry in help.entries() {
            let keys = Span::styled(format!("  {} ", safe::cell(&entry.keys.join(" "), KEYS_WIDTH)), theme::HEADING);
            groups.entry(entry.title).or_default().push(Line::from(vec![keys, entry.label.into()]));
        }
        let group = |(title, lines)| [vec![Line::styled(title, theme::NAME)], lines].concat();
        Self { lines: groups.into_iter().flat_map(group).collect(), pager: Pager::default(), is_closed: false }
    }
}

impl Pane for HelpDialog {
    fn handle(&mut self, input: &Input, _: &mut Context) -> bool {
        self.is_closed = KEYS.action(input).is_some();
        self.is_closed || self.pager.handle(input)
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &Context) {
        let inside = layout::popup(frame, area, "Keys", WIDTH as u16, self.lines.len() as u16);
        self.pager.draw(frame, inside, &self.lines);
        layout::footnote(frame, inside.outer(Margin::new(2, 1)), self.pager.position());
    }

    fn keys(&self, help: &mut Help) {
        help.add(&KEYS);
        help.add(&Motion::KEYS);
    }

    fn is_finished(&self) -> bool {
        self.is_closed
    }
}
