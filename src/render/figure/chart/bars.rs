//! Rows of bars with intervals, in one panel or several side by side.

use super::{Draw, interval_cells, sentence};
use crate::render::{csv::Table, figure::kit::*, format::plural};

const MOST_ROWS: usize = 24;
const GUTTER: f64 = 16.0;
const HEADER: f64 = 24.0;
const FOOTER: f64 = 20.0;

/// A bar for each row in each panel.
#[derive(Clone, Debug)]
pub struct Bars {
    /// What the rows are, such as "Test".
    pub subject: String,
    /// What each panel measures. The first is the main one, and the only one in colour.
    pub panels: Vec<Axis>,
    /// The rows from the top. Of many, only the first two dozen are drawn, and no tail of zeros.
    pub rows: Vec<Bar>,
}

/// One row of [`Bars`].
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its name.
    pub label: String,
    /// A remark under the name, or nothing.
    pub note: String,
    /// The colour of its first bar.
    pub ink: Ink,
    /// Its value in each panel; none shows as a dash.
    pub values: Vec<Option<Measure>>,
}

impl Bar {
    /// Whether it is all zeros.
    fn is_plain(&self) -> bool {
        self.ink != Ink::Amber
            && self.values.iter().all(|value| value.is_none_or(|value| value.value == 0.0))
    }
}

impl Bars {
    fn shown(&self) -> &[Bar] {
        let count = self.rows.len();
        let notable = count - self.rows.iter().rev().take_while(|row| row.is_plain()).count();
        &self.rows
            [..if count > MOST_ROWS / 2 { (notable + 1).min(MOST_ROWS).min(count) } else { count }]
    }

    fn written(&self, row: &Bar, panel: usize) -> String {
        let write = |measure| self.panels[panel].unit.write_measure(measure);
        row.values[panel].map_or("–".into(), write)
    }

    /// Draws one panel over the rows whose centres are `centres`.
    fn draw_panel(&self, canvas: &mut Canvas, panel: usize, area: Area, centres: &[f64]) {
        let axis = &self.panels[panel];
        let style = if panel == 0 { Font::LABEL.bold() } else { Font::LABEL };
        let measures = || self.shown().iter().filter_map(|row| row.values[panel]);
        // An axis that ended at a sampled zero's bound would make it look large.
        let is_flat = measures().all(|measure| measure.value == 0.0);
        let whole = (is_flat && axis.unit == Unit::Share).then_some(1.0);
        let ends = measures().flat_map(|measure| [measure.value, measure.high]).chain(whole);
        let mut fitted = axis.fit(ends, (area.width() / 80.0).clamp(2.0, 5.0));
        if is_flat && whole.is_none() {
            fitted.ticks.truncate(1);
        }
        // The longest axis that leaves each value room after its bar.
        let lengths = self.shown().iter().filter_map(|row| {
            let room = area.width() - style.width(&self.written(row, panel)) - 8.0;
            Some(room.max(1.0) / fitted.share(row.values[panel]?.high))
        });
        let length = lengths.fold(area.width() - 18.0, f64::min);
        let grid = Grid::for_bars(canvas, Area { right: area.left + length, ..area }, &fitted);

        let caption = Font::AXIS.wrap(&axis.caption(), area.width(), 2);
        let rise = 4.0 + caption.len() as f64 * Font::AXIS.leading() / 2.0;
        canvas.lines(&caption, (area.left, area.top - rise), Align::Left, Font::AXIS);
        canvas.line([area.top, area.bottom].map(|y| (area.left, y)), Pen::new(Ink::Muted, 1.0));

        let half = (area.height() / centres.len() as f64 * 0.2).clamp(9.0, 24.0);
        for (row, &y) in self.shown().iter().zip(centres) {
            let mut end = area.left;
            if let Some(measure) = row.values[panel] {
                let [low, value, high] =
                    [measure.low, measure.value, measure.high].map(|v| grid.x(v));
                let paint = if panel == 0 { row.ink.into() } else { Ink::Muted.faded(0.45) };
                if measure.value == 0.0 && panel == 0 {
                    let marker = if row.ink == Ink::Amber { Marker::Triangle } else { Marker::Dot };
                    canvas.marker(marker, (value, y), 5.5, row.ink);
                    end += 5.0;
                } else if measure.value > 0.0 {
                    canvas.fill(
                        Area::new((area.left, value.max(area.left + 2.0)), (y - half, y + half)),
                        paint,
                    );
                }
                if high - low >= if measure.value == 0.0 { 7.0 } else { 2.0 } {
                    let pen = Pen::new(Ink::Text, 1.25);
                    canvas.line(
                        [
                            (low, y - 4.0),
                            (low, y + 4.0),
                            (low, y),
                            (high, y),
                            (high, y - 4.0),
                            (high, y + 4.0),
                        ],
                        pen,
                    );
                }
                end = end.max(high);
            }
            let text = style.elide(&self.written(row, panel), area.right - end - 7.0);
            let behind =
                Area::new((end + 4.0, end + 10.0 + style.width(&text)), (y - 9.0, y + 9.0));
            if fitted.ticks.iter().any(|tick| (behind.left..behind.right).contains(&grid.x(tick.0)))
            {
                canvas.fill(behind, Ink::Paper);
            }
            canvas.text(&text, (end + 7.0, y), Align::Left, style);
        }
    }
}

impl Draw for Bars {
    fn draw(&self, canvas: &mut Canvas, mut frame: Frame) -> Spot {
        let room = frame.width() * if self.panels.len() > 1 { 0.3 } else { 0.42 };
        let wrap = |row: &Bar| {
            (Font::LABEL.wrap_name(&row.label, room, 3), Font::NOTE.wrap(&row.note, room, 3))
        };
        let names: Vec<_> = self.shown().iter().map(wrap).collect();
        let widths = names
            .iter()
            .flat_map(|(label, note)| [Font::LABEL.widest(label), Font::NOTE.widest(note)]);
        let mut left = frame.left + largest(widths) + GUTTER;
        let shares = self.panels.len() as f64 + 0.5;
        let share = (frame.right - left + GUTTER) / shares;
        let width = |panel: usize| share * if panel == 0 { 1.5 } else { 1.0 } - GUTTER;
        let wraps =
            |(panel, axis): (usize, &Axis)| Font::AXIS.width(&axis.caption()) > width(panel);
        let header = HEADER + if self.panels.iter().enumerate().any(wraps) { 12.0 } else { 0.0 };

        let tall = |lines: &[String], style: Font| lines.len() as f64 * style.leading();
        let text_height =
            |(label, note): &(Vec<_>, Vec<_>)| tall(label, Font::LABEL) + tall(note, Font::NOTE);
        let least: f64 = names.iter().map(|name| text_height(name) + 8.0).sum();
        let rows = names.len().max(1) as f64;
        let hidden = self.rows.len() - names.len();
        let reserved = header + FOOTER + if hidden > 0 { 26.0 } else { 0.0 };
        let height = frame.height(reserved, least, least + rows * 8.0);
        let padding = 8.0 + (height - least) / rows;

        let top = frame.top + header;
        let mut edge = top;
        let mut centres = Vec::new();
        for name @ (label, note) in &names {
            let start = edge + padding / 2.0;
            let end = start + text_height(name);
            canvas.lines(
                label,
                (frame.left, start + tall(label, Font::LABEL) / 2.0),
                Align::Left,
                Font::LABEL,
            );
            canvas.lines(
                note,
                (frame.left, end - tall(note, Font::NOTE) / 2.0),
                Align::Left,
                Font::NOTE,
            );
            centres.push(start.midpoint(end));
            edge = end + padding / 2.0;
        }
        for panel in 0..self.panels.len() {
            self.draw_panel(
                canvas,
                panel,
                Area::new((left, left + width(panel)), (top, edge)),
                &centres,
            );
            left += width(panel) + GUTTER;
        }
        frame.top = edge + FOOTER;
        if hidden > 0 {
            frame.top += 10.0;
            canvas.paragraph(
                &format!(
                    "The data file has {}{}.",
                    plural(hidden as u64, "more row"),
                    if self.rows[names.len()..].iter().all(Bar::is_plain) {
                        ", none above zero"
                    } else {
                        ""
                    }
                ),
                &mut frame,
                Font::NOTE,
            );
        }
        (frame.right, frame.top)
    }

    fn describe(&self) -> String {
        let rows = self.rows.iter().map(|row| {
            let values = self.panels.iter().enumerate();
            let values = values.map(|(panel, axis)| {
                format!("{} {}", axis.title.to_lowercase(), self.written(row, panel))
            });
            format!("{}: {}", row.label, values.collect::<Vec<_>>().join(", "))
        });
        format!("Bar chart. {}", sentence(rows))
    }

    fn table(&self) -> Table {
        let measures = self.panels.iter().flat_map(Axis::interval_columns);
        let rows = self.rows.iter().map(|row| {
            let values = row.values.iter().copied().flat_map(interval_cells);
            [row.label.as_str().into()]
                .into_iter()
                .chain(values)
                .chain([row.note.as_str().into()])
                .collect()
        });
        Table {
            columns: [column_name(&self.subject)]
                .into_iter()
                .chain(measures)
                .chain(["note".into()])
                .collect(),
            rows: rows.collect(),
        }
    }
}
