//! A grid of shaded cells: a heat map, or a table if the numbers fit.

use super::{Draw, interval_cells, sentence};
use crate::render::{csv::Table, figure::kit::*};

const HEADER: f64 = 38.0;
const FOOTER: f64 = 40.0;
/// What a second line of column names adds to it.
const LINE: f64 = 15.0;

/// A value for each row and column.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// What the columns are.
    pub column_title: String,
    /// Their names, from the left.
    pub columns: Vec<String>,
    /// What the rows are.
    pub row_title: String,
    /// Their names, from the top.
    pub rows: Vec<String>,
    /// What the cells measure.
    pub value: Axis,
    /// The cells, row by row; none shows as a dash.
    pub cells: Vec<Option<Measure>>,
}

impl HeatMap {
    /// Each cell with its row and column.
    fn indexed(&self) -> impl Iterator<Item = (usize, usize, Option<Measure>)> {
        let count = self.columns.len();
        self.cells
            .iter()
            .enumerate()
            .map(move |(index, &cell)| (index / count, index % count, cell))
    }

    fn written(&self, cell: Option<Measure>) -> String {
        match cell {
            None => "–".into(),
            Some(Measure { value, .. })
                if self.value.unit == Unit::Share && (0.095..0.99).contains(&value) =>
            {
                format!("{:.0}%", value * 100.0)
            }
            Some(measure) => self.value.unit.write(measure.value),
        }
    }

    /// Draws the colour scale at the top right of `frame`.
    fn draw_ramp(&self, canvas: &mut Canvas, frame: Frame, shade: &FittedAxis) {
        const STEPS: u32 = 20;
        let (left, right) = (frame.right - (frame.width() * 0.35).min(220.0), frame.right - 14.0);
        let x = |step| left + (right - left) * f64::from(step) / f64::from(STEPS);
        for step in 0..STEPS {
            let area = Area::new((x(step), right), (frame.top, frame.top + 10.0));
            canvas.fill(area, Ink::Heat(f64::from(step) / f64::from(STEPS - 1)));
        }
        let caption = Font::AXIS.elide(&self.value.caption(), left - frame.left - 12.0);
        canvas.text(&caption, (left - 12.0, frame.top + 5.0), Align::Right, Font::AXIS);
        let ramp = Area::new((left, right), (frame.top, frame.top + 10.0));
        Grid::for_cells(canvas, ramp, shade.clone(), FittedAxis::named(&[]));
    }
}

impl Draw for HeatMap {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let measures = || self.cells.iter().flatten().copied();
        let shade = self.value.fit(measures().map(|cell| cell.value), 2.0);
        self.draw_ramp(canvas, frame, &shade);
        let mut key = Key::default();
        if let Some(text) = none_seen(measures()) {
            key.add_colour(format!("0% ({text})"), Ink::Panel);
        }
        if self.cells.contains(&None) {
            key.add_colour("did not run", Ink::Grid);
        }

        let (columns, rows) = (self.columns.len().max(1) as f64, self.rows.len().max(1) as f64);
        let names: Vec<_> =
            self.rows.iter().map(|name| Font::NOTE.elide(name, frame.width() * 0.3)).collect();
        let left = frame.left + Font::NOTE.widest(&names) + 10.0;
        let wide = (frame.right - left) / columns;
        let numbers_fit =
            Font::NOTE.widest(self.cells.iter().map(|&cell| self.written(cell))) + 2.0 <= wide;
        // An axis leaves out names that crowd, but a table needs them all.
        let is_staggered = numbers_fit && Font::NOTE.widest(&self.columns) + 12.0 > wide;
        let footer = if is_staggered { FOOTER + LINE } else { FOOTER };
        let least = (rows * 14.0).min(170.0);
        let height = key.leaves(frame).height(HEADER + footer, least, (rows * 34.0).min(440.0));
        let (top, high) = (frame.top + HEADER, height / rows);
        let area = Area::new((left, frame.right), (top, top + height));
        let unnamed = vec![String::new(); self.columns.len()];
        let x = FittedAxis::named(if is_staggered { &unnamed } else { &self.columns });
        let grid = Grid::for_cells(canvas, area, x, FittedAxis::named(&names).reversed());
        let centre = |row: usize, column: usize| grid.at(column as f64, row as f64);
        for (column, name) in self.columns.iter().enumerate().filter(|_| is_staggered) {
            let (x, drop) = (centre(0, column).0, LINE * (column % 2) as f64);
            let room = (2.0 * wide - 4.0).min(2.0 * (frame.right - x) + 24.0);
            let at = (x, area.bottom + 14.0 + drop);
            canvas.text(&Font::NOTE.elide(name, room), at, Align::Centre, Font::NOTE);
        }

        let title = |text| Font::AXIS.elide(text, frame.width() * 0.55);
        canvas.text(&title(&self.row_title), (frame.left, top - 13.0), Align::Left, Font::AXIS);
        let below = (area.centre().0, area.bottom + footer - 5.0);
        canvas.text(&title(&self.column_title), below, Align::Centre, Font::AXIS);

        let has_numbers = numbers_fit && high >= 13.0;
        // Small cells overlap a little, so that no seams show between them.
        let gap = if wide.min(high) >= 12.0 { 1.0 } else { -0.5 };
        for (row, column, cell) in self.indexed() {
            // Zero is off the ramp, so that no small rate shares its colour.
            let place = cell.filter(|cell| cell.value > 0.0).map(|cell| shade.share(cell.value));
            let blank = if cell.is_some() { Ink::Panel } else { Ink::Grid };
            let area = Area::around(centre(row, column), wide - gap, high - gap);
            canvas.fill(area, place.map_or(blank, Ink::Heat));
            if has_numbers {
                let style = Font::NOTE.inked(place.map_or(Ink::Muted, Theme::ink_on_heat));
                canvas.text(&self.written(cell), centre(row, column), Align::Centre, style);
            }
        }
        (frame.right, key.draw(canvas, frame, area.bottom + footer))
    }

    fn rate_axis(&mut self) -> Option<&mut Axis> {
        Some(&mut self.value)
    }

    fn describe(&self) -> String {
        let rows = self.rows.iter().zip(self.cells.chunks(self.columns.len().max(1))).map(
            |(name, cells)| {
                let at = |column: usize| {
                    let cell = cells[column].map(|cell| self.value.unit.write_measure(cell));
                    format!("{} at {}", cell.as_deref().unwrap_or("–"), self.columns[column])
                };
                format!("{name}: from {} to {}", at(0), at(cells.len() - 1))
            },
        );
        format!(
            "Heat map. {} by {} and {}. {}",
            self.value.title,
            self.row_title,
            self.column_title,
            sentence(rows)
        )
    }

    fn table(&self) -> Table {
        let rows = self.indexed().map(|(row, column, cell)| {
            let place = [&self.rows[row], &self.columns[column]].map(|name| name.as_str().into());
            place.into_iter().chain(interval_cells(cell)).collect()
        });
        let place = [&self.row_title, &self.column_title].map(|title| column_name(title));
        Table {
            columns: place.into_iter().chain(self.value.interval_columns()).collect(),
            rows: rows.collect(),
        }
    }
}
