//! A row for each probe of a search, shaded where it ran the tests.

use super::{Draw, sentence};
use crate::render::{csv::Table, figure::kit::*};
use std::ops::Range;

const FOOTER: f64 = 40.0;
/// The room for the results, right of the strips.
const RESULTS: f64 = 74.0;
/// The least height of a row that has text.
const LINE: f64 = 13.0;

/// Probes from top to bottom, over tests from left to right.
#[derive(Clone, Debug)]
pub struct Strips {
    /// How many tests there are.
    pub tests: usize,
    /// The tests to point out: each one's place, its label, and the colour of its line.
    pub marked: Vec<(usize, String, Ink)>,
    /// The probes.
    pub rows: Vec<Strip>,
}

/// One row of [`Strips`].
#[derive(Clone, Debug)]
pub struct Strip {
    /// The places of the tests that it ran, ascending.
    pub ran: Vec<Range<usize>>,
    /// Whether the victim failed; none if it did not run.
    pub failed: Option<bool>,
}

impl Strip {
    fn paint(&self) -> Paint {
        self.look().2.faded(if self.failed == Some(true) { 1.0 } else { 0.45 })
    }

    fn look(&self) -> (&'static str, Marker, Ink) {
        match self.failed {
            Some(true) => ("failed", Marker::Cross, Ink::Red),
            Some(false) => ("passed", Marker::Dot, Ink::Blue),
            None => ("not run", Marker::Ring, Ink::Muted),
        }
    }
}

impl Strips {
    /// Draws the rows, and their results to the right.
    fn draw_rows(&self, canvas: &mut Canvas, grid: &Grid) {
        let area = grid.area;
        let high = area.height() / self.rows.len().max(1) as f64;
        let x = |place: usize| grid.x(place as f64 + 0.5);
        for (number, row) in (1..).zip(&self.rows) {
            let y = grid.y(f64::from(number));
            let half = high * if high >= 5.0 { 0.36 } else { 0.5 };
            let (result, marker, ink) = row.look();
            let mut spans: Vec<(f64, f64)> = Vec::new();
            for tests in &row.ran {
                let (left, right) = (x(tests.start), x(tests.end).max(x(tests.start) + 2.0));
                match spans.last_mut() {
                    Some(last) if left <= last.1 => last.1 = right,
                    _ => spans.push((left, right)),
                }
            }
            for span in spans {
                canvas.fill(Area::new(span, (y - half, y + half)), row.paint());
            }
            if high >= LINE {
                canvas.marker(marker, (area.right + 15.0, y), 3.25, ink);
                canvas.text(result, (area.right + 27.0, y), Align::Left, Font::NOTE.inked(ink));
            } else if let Some(failed) = row.failed {
                let left = area.right + if failed { 46.0 } else { 14.0 };
                canvas.fill(Area::new((left, left + 16.0), (y - half, y + half)), row.paint());
            }
        }
        if high < LINE {
            for (text, x, ink) in [("pass", 22.0, Ink::Blue), ("fail", 54.0, Ink::Red)] {
                canvas.text(
                    text,
                    (area.right + x, area.bottom + 13.0),
                    Align::Centre,
                    Font::NOTE.inked(ink),
                );
            }
        }
    }
}

impl Draw for Strips {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let header = 18.0 + 15.0 * self.marked.len() as f64;
        let mut key = Key::default();
        for failed in [Some(true), Some(false), None] {
            if let Some(row) = self.rows.iter().find(|row| row.failed == failed) {
                key.add_colour(format!("tests in a probe; victim {}", row.look().0), row.paint());
            }
        }
        let height = key.leaves(frame).height(
            header + FOOTER,
            40.0,
            (self.rows.len() as f64 * 20.0).min(440.0),
        );
        let area = Area::new(
            (frame.left + 40.0, frame.right - RESULTS),
            (frame.top + header, frame.top + header + height),
        );
        canvas.fill(area, Ink::Panel);
        canvas.text("Probe", (frame.left, area.top - 11.0), Align::Left, Font::AXIS);
        canvas.text("Victim", (area.right + 10.0, area.top - 11.0), Align::Left, Font::AXIS);
        let counting = |count: usize, steps| {
            let axis = Axis::new("", Unit::Count).scaled(Scale::Tight);
            axis.fit([0.5, count as f64 + 0.5], steps)
        };
        let rows = self.rows.len().max(1);
        let steps = if height >= LINE * rows as f64 { rows as f64 } else { height / LINE / 2.0 };
        let (x, y) = (counting(self.tests, area.width() / 64.0), counting(rows, steps).reversed());
        let grid = Grid::for_cells(canvas, area, x, y);
        self.draw_rows(canvas, &grid);

        // Labels on the left half run right and the others left, each above the lines it would cross.
        let mut marked: Vec<_> = self.marked.iter().collect();
        marked.sort_by_key(|(place, ..)| *place.min(&(self.tests - 1 - place)));
        for (level, (place, label, ink)) in marked.into_iter().enumerate() {
            let (x, y) = (grid.x(*place as f64 + 1.0), frame.top + 6.0 + 15.0 * level as f64);
            canvas.line([(x, y - 6.0), (x, area.bottom)], Pen::new(*ink, 1.0).dashed(true));
            let (align, gap) =
                if 2 * place < self.tests { (Align::Left, 5.0) } else { (Align::Right, -5.0) };
            canvas.text(
                &Font::NOTE.elide(label, area.width() / 2.0),
                (x + gap, y),
                align,
                Font::NOTE.inked(*ink),
            );
        }
        let caption = "Tests in the order of the failing run";
        canvas.text(
            &Font::AXIS.elide(caption, area.width()),
            (area.centre().0, area.bottom + FOOTER - 7.0),
            Align::Centre,
            Font::AXIS,
        );
        (frame.right, key.draw(canvas, frame, area.bottom + FOOTER))
    }

    fn describe(&self) -> String {
        let rows = self.rows.iter().map(|row| {
            format!(
                "with {} tests, {}",
                row.ran.iter().map(Range::len).sum::<usize>(),
                row.look().0
            )
        });
        format!(
            "{} probes of {} tests. The victim: {}",
            self.rows.len(),
            self.tests,
            sentence(rows)
        )
    }

    fn table(&self) -> Table {
        let rows = (1..).zip(&self.rows).map(|(number, row)| {
            let places: Vec<_> =
                row.ran.iter().map(|tests| format!("{}..{}", tests.start + 1, tests.end)).collect();
            vec![f64::from(number).into(), places.join(" ").as_str().into(), row.look().0.into()]
        });
        Table {
            columns: ["probe", "tests", "victim"].map(String::from).into(),
            rows: rows.collect(),
        }
    }
}
