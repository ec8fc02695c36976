//! Rows of bars with intervals, in one panel or several side by side. On a log axis a bar has no
//! start, so there each is a dot.

mod marks;

use super::{Draw, interval_cells, remark, sentence};
use crate::render::{csv::Table, figure::kit::*};

const MOST_ROWS: usize = 24;
const GUTTER: f64 = 16.0;
const FOOTER: f64 = 20.0;
/// The height of a bar with its value, where names stand above the bars.
const BAR_LINE: f64 = 20.0;

/// A bar for each row in each panel.
#[derive(Clone, Debug)]
pub struct Bars {
    /// What the rows are, such as "Test".
    pub subject: String,
    /// What each panel measures. The first has rates, and is the only one in colour.
    pub panels: Vec<Axis>,
    /// The rows from the top. Of many, only the first two dozen are drawn, and no tail of zeros.
    pub rows: Vec<Bar>,
    /// A last row, for all the others together.
    pub total: Option<Bar>,
    /// Whether to leave out the lowest rows, where they would make the text shrink.
    pub may_omit: bool,
}

/// One row of [`Bars`].
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its name.
    pub label: String,
    /// A remark under the name, or nothing.
    pub note: String,
    /// The colour of its first bar, and what that means.
    pub ink: (Ink, &'static str),
    /// Its value in each panel; none shows as a dash.
    pub values: Vec<Option<Measure>>,
}

impl Bar {
    /// How much it deserves room; zero if it has nothing to show.
    fn interest(&self) -> f64 {
        let values = self.values.iter().flatten().map(|measure| measure.value);
        largest(values.chain((self.ink.0 == Ink::Amber).then_some(f64::MIN_POSITIVE)))
    }
}

/// A row with its name and its note wrapped.
struct Row<'a> {
    bar: &'a Bar,
    text: TextBlock,
}

impl Bars {
    /// The rows to draw, their key, and the height that they need: as many rows, with as many lines
    /// each, as fit in `frame`.
    fn fit(&self, frame: Frame) -> (Vec<Row<'_>>, Key, f64) {
        let mut count = self.rows.len();
        if count > MOST_ROWS / 2 {
            let notable = self.rows.iter().rposition(|row| row.interest() > 0.0);
            count = notable.map_or(1, |last| last + 2).min(MOST_ROWS).min(count);
        }
        let (mut shown, mut lines) = (Vec::from_iter(0..count), 3);
        let share = if self.panels.len() > 1 { 0.32 } else { 0.42 };
        let room = frame.width() * if frame.is_narrow() { 1.0 } else { share };
        loop {
            let named = shown.iter().map(|&index| (&self.rows[index], Font::LABEL));
            let rows = named.chain(self.total.iter().map(|bar| (bar, Font::LABEL.bold())));
            let rows: Vec<Row> = Vec::from_iter(rows.map(|(bar, font)| {
                let parts = [(&*bar.label, font), (&bar.note, Font::NOTE)];
                Row { bar, text: TextBlock::new(parts, room, lines) }
            }));
            let key = self.key(&rows, &shown);
            let extra = if frame.is_narrow() { BAR_LINE + 3.0 } else { 3.0 };
            let least: f64 = rows.iter().map(|row| row.text.height() + extra).sum();
            let fits = key.leaves(frame).height(20.0 + FOOTER, 0.0, least) >= least;
            if !fits && lines > 1 {
                lines -= 1;
            } else if !fits && self.may_omit && shown.len() > 3 {
                let interest = |&place: &usize| self.rows[shown[place]].interest().to_bits();
                shown.remove((0..shown.len()).rev().min_by_key(interest).unwrap_or(0));
            } else {
                return (rows, key, least);
            }
        }
    }
}

impl Draw for Bars {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let ((rows, key, least), is_narrow) = (self.fit(frame), frame.is_narrow());
        let names = largest(rows.iter().map(|row| row.text.width()));
        let left = frame.left + if is_narrow { 4.0 } else { names + GUTTER };
        let share = (frame.right - left + GUTTER) / (self.panels.len() as f64 + 0.7);
        let edge = |panel: usize| left + share * (panel as f64 + if panel > 0 { 0.7 } else { 0.0 });
        let across = |panel: usize| (edge(panel), edge(panel + 1) - GUTTER);
        let caption = |(panel, axis): (usize, &Axis)| {
            Font::AXIS.wrap(&axis.caption(), across(panel).1 - across(panel).0, 2)
        };
        let captions: Vec<_> = self.panels.iter().enumerate().map(caption).collect();
        let tall = |lines: &Vec<String>| lines.len() as f64 * Font::AXIS.leading();
        let top = frame.top + largest(captions.iter().map(tall)) + 4.0;

        let count = rows.len().max(1) as f64;
        let usual = least + count * if is_narrow { 5.0 } else { 13.0 };
        let height = key.leaves(frame).height(top - frame.top + FOOTER, least, usual);
        let bar_line = if is_narrow { BAR_LINE } else { 0.0 };
        let padding = 3.0 + (height - least) / count;
        let (mut bottom, mut tops, mut centres) = (top, Vec::new(), Vec::new());
        for Row { bar, text } in &rows {
            let start = bottom + padding / 2.0;
            let drop = if is_narrow { text.height() + bar_line / 2.0 } else { text.height() / 2.0 };
            tops.push(start);
            centres.push((*bar, start + drop));
            bottom += text.height() + bar_line + padding;
        }
        let half = if is_narrow { 7.0 } else { (height / count * 0.26).clamp(7.0, 16.0) };
        for (panel, caption) in captions.iter().enumerate() {
            canvas.lines(
                caption,
                (edge(panel), top - 4.0 - tall(caption) / 2.0),
                Align::Left,
                Font::AXIS,
            );
            // Names above the bars would cut the line at zero to pieces.
            if self.panels[panel].scale != Scale::Log && !is_narrow {
                canvas.line([top, bottom].map(|y| (edge(panel), y)), Pen::new(Ink::Muted, 1.0));
            }
            self.draw_panel(canvas, panel, Area::new(across(panel), (top, bottom)), &centres, half);
        }
        for (row, &top) in rows.iter().zip(&tops) {
            let text = Area::new(
                (frame.left, frame.left + row.text.width() + 4.0),
                (top, top + row.text.height()),
            );
            if is_narrow {
                canvas.fill(text, Ink::Paper);
            }
            row.text.write(canvas, (frame.left, text.centre().1), Align::Left);
        }
        if let (Some(_), Some(top)) = (&self.total, tops.last()) {
            canvas.line(
                [frame.left, frame.right].map(|x| (x, top - padding / 2.0)),
                Pen::new(Ink::Grid, 1.0),
            );
        }
        (frame.right, key.draw(canvas, frame, bottom + FOOTER))
    }

    fn rate_axis(&mut self) -> Option<&mut Axis> {
        self.panels.first_mut()
    }

    fn describe(&self) -> String {
        let rows = self.total.iter().chain(&self.rows).map(|row| {
            let values = self.panels.iter().enumerate();
            let values = values.map(|(panel, axis)| {
                format!("{} {}", axis.title.to_lowercase(), self.written(row, panel))
            });
            format!("{}: {}", row.label, values.collect::<Vec<_>>().join(", "))
        });
        format!("Bar chart. {}", sentence(rows))
    }

    fn table(&self) -> Table {
        let mut columns = vec![column_name(&self.subject)];
        columns.extend(self.panels.iter().flat_map(Axis::interval_columns).chain(["note".into()]));
        let rows = self.rows.iter().chain(&self.total).map(|row| {
            let mut cells = vec![row.label.as_str().into()];
            cells.extend(row.values.iter().copied().flat_map(interval_cells));
            cells.push(remark(row.values.first().copied().flatten(), &row.note));
            cells
        });
        Table { columns, rows: rows.collect() }
    }
}
