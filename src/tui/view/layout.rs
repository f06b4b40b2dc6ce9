//! A document at one size and with some folds shut: which rows there are, worked out only where they are needed.

use std::{collections::HashSet, ops::Range, sync::Arc};

use ratatui::layout::Size;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Document, picture::Picture};

/// A row on the screen: a line of the document, and which of its wrapped rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub line: usize,
    pub row: usize,
}

#[derive(Default)]
pub struct Layout {
    pub document: Arc<Document>,
    pub size: Size,
    /// Whether folds inside other folds are shut unless they were toggled.
    are_inner_shut: bool,
    toggled: HashSet<usize>,
}

/// Breaks after a space where there is one in the row's second half.
fn wrap(text: &str, [mut width, later_width]: [usize; 2]) -> Vec<Range<usize>> {
    let (mut rows, mut start, mut used) = (Vec::new(), 0, 0);
    // The place after the last space, and the width up to there.
    let mut gap = None;
    let mut take = |at: usize, cells: usize, is_space: bool| {
        if used + cells > width && at > start {
            let (end, before) = gap.take().filter(|(_, before)| *before > width / 2).unwrap_or((at, used));
            rows.push(start..end);
            (start, used, width) = (end, used - before, later_width);
        }
        used += cells;
        if is_space {
            gap = Some((at + 1, used));
        }
    };
    if text.is_ascii() {
        text.bytes().enumerate().for_each(|(at, byte)| take(at, 1, byte == b' '));
    } else {
        text.grapheme_indices(true).for_each(|(at, grapheme)| take(at, grapheme.width(), grapheme == " "));
    }
    rows.push(start..text.len());
    rows
}

impl Layout {
    pub fn of(document: Document, size: Size) -> Self {
        Self { document: Arc::new(document), size, ..Self::default() }
    }

    /// However deep a line is, it keeps half the width.
    pub fn indent(&self, Place { line, row }: Place) -> u16 {
        let hang = if row > 0 { self.document.hang_of(line) } else { 0 };
        (self.document.indent_of(line) + hang).min(self.size.width / 2)
    }

    fn width(&self, line: usize, row: usize) -> u16 {
        (self.size.width - self.indent(Place { line, row })).max(1)
    }

    pub fn picture(&self, line: usize) -> Option<(&Picture, Size)> {
        let picture = self.document.pictures.get(&line)?;
        // Its caption and a banner stay in view.
        let room = Size::new(self.width(line, 0), self.size.height.saturating_sub(3));
        Some((picture, picture.size(room)))
    }

    /// Where each row of `line` stands in the whole text. A picture's rows are empty.
    pub fn rows(&self, line: usize) -> Vec<Range<usize>> {
        let span = self.document.span(line);
        if let Some((_, size)) = self.picture(line) {
            return vec![span; size.height.into()];
        }
        let rows = wrap(&self.document.whole()[span.clone()], [0, 1].map(|row| self.width(line, row).into()));
        rows.into_iter().map(|row| span.start + row.start..span.start + row.end).collect()
    }

    pub fn is_shut(&self, line: usize) -> bool {
        let by_default = self.are_inner_shut && self.document.ancestors(line).next().is_some();
        self.document.fold(line).is_some() && by_default != self.toggled.contains(&line)
    }

    pub fn set_shut(&mut self, line: usize, is_shut: bool) {
        if self.document.fold(line).is_some() && self.is_shut(line) != is_shut && !self.toggled.remove(&line) {
            self.toggled.insert(line);
        }
    }

    /// Shuts every fold but the outermost, or opens all if that was done last.
    pub fn toggle_all(&mut self) {
        self.are_inner_shut = !self.are_inner_shut;
        self.toggled.clear();
    }

    /// Opens the folds around `offset`, and gives its place.
    pub fn reveal(&mut self, offset: usize) -> Place {
        let (line, document) = (self.document.line_at(offset), self.document.clone());
        document.ancestors(line).for_each(|fold| self.set_shut(fold, false));
        Place { line, row: self.rows(line).partition_point(|row| row.start <= offset).saturating_sub(1) }
    }

    /// `line`, or the shut fold that hides it.
    fn shown_for(&self, line: usize) -> usize {
        self.document.ancestors(line).filter(|fold| self.is_shut(*fold)).last().unwrap_or(line)
    }

    /// The nearest place that exists after a fold or a change of size.
    pub fn settled(&self, place: Place) -> Place {
        let line = self.shown_for(place.line.min(self.document.len() - 1));
        Place { line, row: if line == place.line { place.row.min(self.rows(line).len() - 1) } else { 0 } }
    }

    pub fn last(&self) -> Place {
        let line = self.shown_for(self.document.len() - 1);
        Place { line, row: self.rows(line).len() - 1 }
    }

    /// `from` and the rows below it, each with its text.
    pub fn downward(&self, from: Place) -> impl Iterator<Item = (Place, Range<usize>)> {
        let next = |line: &usize| {
            let past_fold = self.document.fold(*line).filter(|_| self.is_shut(*line));
            Some(past_fold.map_or(line + 1, |(end, _)| end)).filter(|next| *next < self.document.len())
        };
        let rows = |line| self.rows(line).into_iter().enumerate().map(move |(row, span)| (Place { line, row }, span));
        std::iter::successors(Some(from.line), next).flat_map(rows).skip(from.row)
    }

    pub fn below(&self, from: Place, count: usize) -> Place {
        self.downward(from).take(count + 1).last().map_or(from, |(place, _)| place)
    }

    pub fn above(&self, mut from: Place, mut count: usize) -> Place {
        while count > from.row && from.line > 0 {
            count -= from.row + 1;
            let line = self.shown_for(from.line - 1);
            from = Place { line, row: self.rows(line).len() - 1 };
        }
        Place { row: from.row.saturating_sub(count), ..from }
    }
}
