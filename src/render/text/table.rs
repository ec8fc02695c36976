//! Aligned columns.

use super::DIM;
use crate::render::format::inert;
use anstyle::Style;
use std::fmt;
use unicode_width::UnicodeWidthStr;

/// A wider cell pushes its own row along instead of widening every row.
const WIDEST_COLUMN: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Text that cannot move the cursor, and its style.
#[derive(Default)]
pub(crate) struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: inert(text.as_ref()).into_owned(), style }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(text, Style::new())
    }
}

/// A table. Columns with nothing in them are left out, and so is a header with no titles.
pub(crate) struct Table {
    aligns: Vec<Align>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let (header, aligns) =
            columns.into_iter().map(|(title, align)| (Cell::styled(title, DIM), align)).unzip();
        Self { aligns, rows: vec![header] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let widest = |column: usize, rows: &[Vec<Cell>]| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.text.width())
                .max()
                .unwrap_or(0)
        };
        let used = (0..self.aligns.len()).filter(|&column| widest(column, &self.rows[1..]) > 0);
        let columns: Vec<_> =
            used.map(|column| (column, widest(column, &self.rows).min(WIDEST_COLUMN))).collect();
        let titled = self.rows[0].iter().any(|cell| !cell.text.is_empty());
        for row in &self.rows[usize::from(!titled)..] {
            // Padding waits for the next text, so that no line ends in spaces.
            let mut owed = 0;
            for (Cell { text, style }, &(column, width)) in
                columns.iter().filter_map(|column| Some((row.get(column.0)?, column)))
            {
                let padding = width.saturating_sub(text.width());
                let before = if self.aligns[column] == Align::Right { padding } else { 0 };
                owed += before;
                if !text.is_empty() {
                    write!(f, "{:1$}{style}{text}{style:#}", "", std::mem::take(&mut owed))?;
                }
                owed += padding - before + 2;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
