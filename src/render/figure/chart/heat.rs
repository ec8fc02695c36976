//! A grid of shaded cells: a heat map, or a table if the numbers fit.

use super::{Draw, interval_cells, sentence};
use crate::render::{csv::Table, figure::kit::*};

const HEADER: f64 = 50.0;
const FOOTER: f64 = 40.0;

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
    fn draw_key(&self, canvas: &mut Canvas, frame: Frame, shade: &FittedAxis) {
        const STEPS: u32 = 20;
        let (left, right) = (frame.right - 180.0, frame.right - 14.0);
        let x = |step| left + (right - left) * f64::from(step) / f64::from(STEPS);
        for step in 0..STEPS {
            let area = Area::new((x(step), right), (frame.top, frame.top + 10.0));
            canvas.fill(area, Ink::Heat(f64::from(step) / f64::from(STEPS - 1)));
        }
        let caption = Font::AXIS.elide(&self.value.caption(), frame.width() - 200.0);
        canvas.text(&caption, (left - 12.0, frame.top + 5.0), Align::Right, Font::AXIS);
        let ramp = Area::new((left, right), (frame.top, frame.top + 10.0));
        Grid::for_cells(canvas, ramp, shade.clone(), FittedAxis::named(&[]));
    }
}

impl Draw for HeatMap {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let shade = self.value.fit(self.cells.iter().flatten().map(|cell| cell.value), 2.0);
        self.draw_key(canvas, frame, &shade);

        let (columns, rows) = (self.columns.len().max(1) as f64, self.rows.len().max(1) as f64);
        let names: Vec<_> =
            self.rows.iter().map(|name| Font::NOTE.elide(name, frame.width() * 0.3)).collect();
        let least = (rows * 16.0).min(320.0);
        let height = frame.height(HEADER + FOOTER, least, (rows * 34.0).min(440.0));
        let top = frame.top + HEADER;
        let area = Area::new(
            (frame.left + Font::NOTE.widest(&names) + 10.0, frame.right),
            (top, top + height),
        );
        let (wide, high) = (area.width() / columns, height / rows);
        let (x, y) = (FittedAxis::named(&self.columns), FittedAxis::named(&names).reversed());
        let grid = Grid::for_cells(canvas, area, x, y);
        let centre = |row: usize, column: usize| grid.at(column as f64, row as f64);

        let title = |text| Font::AXIS.elide(text, area.width());
        canvas.text(&title(&self.row_title), (frame.left, top - 13.0), Align::Left, Font::AXIS);
        let below = (area.centre().0, area.bottom + FOOTER - 5.0);
        canvas.text(&title(&self.column_title), below, Align::Centre, Font::AXIS);

        let has_numbers = high >= 16.0
            && Font::NOTE.widest(self.cells.iter().map(|&cell| self.written(cell))) + 2.0 <= wide;
        // Small cells overlap a little, so that no seams show between them.
        let gap = if wide.min(high) >= 12.0 { 1.0 } else { -0.5 };
        for (row, column, cell) in self.indexed() {
            let place = cell.map(|cell| shade.share(cell.value));
            canvas.fill(
                Area::around(centre(row, column), wide - gap, high - gap),
                place.map_or(Ink::Grid, Ink::Heat),
            );
            if has_numbers {
                let style = Font::NOTE.inked(place.map_or(Ink::Text, Theme::ink_on_heat));
                canvas.text(&self.written(cell), centre(row, column), Align::Centre, style);
            }
        }
        (frame.right, area.bottom + FOOTER)
    }

    fn describe(&self) -> String {
        let rows = self.rows.iter().zip(self.cells.chunks(self.columns.len().max(1))).map(
            |(name, cells)| {
                let at = |column: usize| {
                    format!("{} at {}", self.written(cells[column]), self.columns[column])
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
