//! Curves with bands, and scatter plots, labelled directly.

use super::{Draw, interval_cells, sentence};
use crate::render::{
    csv::{Cell, Table},
    figure::kit::*,
};

/// A series with more points than this has markers only on those that are labelled.
const MOST_MARKERS: usize = 24;
const HEADER: f64 = 28.0;
const FOOTER: f64 = 42.0;

/// Series of points on two axes. A series of one point is a dot in a scatter plot.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn.
    pub series: Vec<Series>,
    /// Where the series' names go.
    pub naming: Naming,
    /// A level of `y` to mark with a dashed line, and its label.
    pub level: Option<(f64, String)>,
}

/// Where a [`Plot`] names its series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// In the right margin, level with each curve's end.
    Margin,
    /// Next to each series' last point.
    Nearby,
    /// Nowhere: the points' labels or the title do it.
    Unnamed,
}

/// Points that are joined in order, with a band for their intervals.
#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    pub points: Vec<Point>,
}

/// A point of a [`Series`].
#[derive(Clone, Debug)]
pub struct Point {
    pub x: f64,
    pub y: Measure,
    /// Written beside the point if there is room.
    pub label: Option<String>,
}

impl Point {
    /// A point without a label.
    pub fn new(x: f64, y: impl Into<Measure>) -> Self {
        Self { x, y: y.into(), label: None }
    }

    fn on(&self, grid: &Grid) -> Spot {
        grid.at(self.x, self.y.value)
    }
}

impl Series {
    pub fn new(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self { name: name.into(), points }
    }
}

impl Plot {
    /// A plot that names curves in the margin if they all end at one `x`, else nearby.
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        let end = |series: &Series| series.points.get(1..)?.last().map(|point| point.x);
        let aligned = series.iter().all(|each| end(each).is_some() && end(each) == end(&series[0]));
        let naming = if aligned { Naming::Margin } else { Naming::Nearby };
        Self { x, y, series, naming, level: None }
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// Draws the grid and both axes, leaving `margin` free on the right.
    fn draw_axes(&self, canvas: &mut Canvas, frame: Frame, height: f64, margin: f64) -> Grid {
        let (top, bottom) = (frame.top + HEADER, frame.top + HEADER + height);
        let is_flat = self.y.unit == Unit::Share && self.points().all(|point| point.y.value == 0.0);
        let ys = self.points().flat_map(|point| [point.y.low, point.y.high]);
        let ys = ys.chain(self.level.as_ref().map(|level| level.0)).chain(is_flat.then_some(1.0));
        let y = self.y.fit(ys, (height / 50.0).clamp(2.0, 6.0));
        let left = frame.left + Font::NOTE.widest(y.ticks.iter().map(|tick| &tick.1)) + 8.0;
        let area = Area::new((left, frame.right - margin), (top, bottom));
        let x = self.x.fit(self.points().map(|point| point.x), (area.width() / 64.0).min(10.0));

        let caption = |axis: &Axis| Font::AXIS.elide(&axis.caption(), area.width());
        canvas.text(&caption(&self.y), (frame.left, frame.top + 6.0), Align::Left, Font::AXIS);
        canvas.text(
            &caption(&self.x),
            (area.centre().0, bottom + FOOTER - 5.0),
            Align::Centre,
            Font::AXIS,
        );
        Grid::for_curves(canvas, area, x, y)
    }

    fn draw_series(
        &self,
        canvas: &mut Canvas,
        grid: &Grid,
        index: usize,
        placer: &mut LabelPlacer,
    ) {
        let points = &self.series[index].points;
        let (marker, ink) = look(index);
        let edge = |point: &Point, value| grid.at(point.x, value);
        let is_curve = points.len() > 1 && !matches!(self.x.scale, Scale::Named(_));
        if !is_curve {
            for point in points {
                let whisker = [edge(point, point.y.low), edge(point, point.y.high)];
                canvas.line(whisker, Pen::new(ink.faded(0.6), 1.5));
                placer.avoid_line(&whisker);
            }
        } else if points.iter().any(|point| point.y.low < point.y.high) {
            let upper = points.iter().map(|point| edge(point, point.y.high));
            let lower = points.iter().rev().map(|point| edge(point, point.y.low));
            canvas.polygon(upper.chain(lower).collect::<Vec<_>>(), ink.faded(0.2));
        }
        if points.len() > 1 {
            let path: Vec<Spot> = points.iter().map(|point| point.on(grid)).collect();
            placer.avoid_line(&path);
            canvas.line(path, Pen::new(ink, if is_curve { 2.25 } else { 1.0 }).dashed(!is_curve));
        }
        let radius = if is_curve && points.len() > 8 { 3.25 } else { 4.5 };
        for point in points {
            if points.len() <= MOST_MARKERS || point.label.is_some() {
                canvas.marker(marker, point.on(grid), radius, ink);
                placer.avoid(Area::around(point.on(grid), 9.0, 9.0));
            }
        }
    }

    fn name_in_margin(&self, canvas: &mut Canvas, grid: &Grid, names: &[Vec<String>]) {
        let end = |series: &Series| {
            series.points.last().map_or((grid.area.right, grid.area.bottom), |last| last.on(grid))
        };
        let wanted: Vec<_> = self
            .series
            .iter()
            .zip(names)
            .map(|(series, name)| (end(series).1, name_height(name)))
            .collect();
        let centres = stack(&wanted, grid.area.top - 10.0, grid.area.bottom + 9.0);
        for (index, (name, y)) in names.iter().zip(centres).enumerate() {
            let (marker, ink) = look(index);
            let (from, x) = (end(&self.series[index]), grid.area.right + 14.0);
            canvas.line([from, (grid.area.right, from.1), (x, y)], Pen::new(ink.faded(0.5), 1.0));
            canvas.marker(marker, (x, y), 3.5, ink);
            canvas.lines(name, (x + 9.0, y), Align::Left, Font::LABEL);
        }
    }

    fn label_points(&self, canvas: &mut Canvas, grid: &Grid, placer: &mut LabelPlacer) {
        let room = grid.area.width() * 0.36;
        let mut label = |text: &str, at, style: Font, reach| {
            placer.place(canvas, &style.wrap_name(text, room, 3), at, style, reach)
                || placer.place(canvas, &style.wrap(text, room / 2.0, 1), at, style, reach)
        };
        if self.naming == Naming::Nearby {
            // A lone dot has only its name to identify it, so it chooses first.
            let mut series: Vec<&Series> = self.series.iter().collect();
            series.sort_by_key(|series| series.points.len() > 1);
            for series in series {
                let style = if series.points.len() > 1 { Font::LABEL.bold() } else { Font::LABEL };
                series.points.last().map(|last| label(&series.name, last.on(grid), style, 200.0));
            }
        }
        let (style, reach) = match self.naming {
            Naming::Unnamed => (Font::LABEL, 200.0),
            _ => (Font::NOTE, 14.0),
        };
        for point in self.points() {
            point.label.as_ref().map(|text| label(text, point.on(grid), style, reach));
        }
    }
}

/// The marker and the ink of a series.
fn look(index: usize) -> (Marker, Ink) {
    (Marker::series(index), Ink::series(index))
}

fn name_height(name: &[String]) -> f64 {
    name.len() as f64 * Font::LABEL.leading() + 2.0
}

impl Draw for Plot {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let in_margin = self.series.iter().filter(|_| self.naming == Naming::Margin);
        let names: Vec<_> = in_margin
            .map(|series| Font::LABEL.wrap_name(&series.name, frame.width() * 0.26, 3))
            .collect();
        let margin = largest(names.iter().map(|name| Font::LABEL.widest(name) + 24.0));
        let least = names.iter().map(|name| name_height(name)).sum::<f64>().max(120.0);
        let height = frame.height(HEADER + FOOTER, least, 280.0);
        let grid = self.draw_axes(canvas, frame, height, margin);

        let bounds = Area { top: grid.area.top - 22.0, ..grid.area };
        let mut placer = LabelPlacer::new(canvas, bounds);
        if let Some((level, text)) = &self.level {
            let line = [grid.area.left, grid.area.right].map(|x| (x, grid.y(*level)));
            canvas.line(line, Pen::new(Ink::Muted, 1.0).dashed(true));
            placer.avoid_line(&line);
            canvas.text(text, (line[1].0, line[1].1 + 10.0), Align::Right, Font::NOTE);
            canvas.labels.last().inspect(|label| placer.avoid(label.area()));
        }
        for index in (0..self.series.len()).rev() {
            self.draw_series(canvas, &grid, index, &mut placer);
        }
        self.name_in_margin(canvas, &grid, &names);
        self.label_points(canvas, &grid, &mut placer);
        (frame.right, grid.area.bottom + FOOTER)
    }

    fn describe(&self) -> String {
        let point = |point: &Point| {
            format!("{} at {}", self.y.unit.write_measure(point.y), self.x.write(point.x))
        };
        let series = self.series.iter().map(|series| match series.points.as_slice() {
            [] => format!("{}: no data", series.name),
            [only] => format!("{}: {}", series.name, point(only)),
            [first, .., last] => {
                format!("{}: from {} to {}", series.name, point(first), point(last))
            }
        });
        format!("{} against {}. {}", self.y.title, self.x.title, sentence(series))
    }

    fn table(&self) -> Table {
        let rows = self.series.iter().flat_map(|series| {
            series.points.iter().map(|point| {
                let x = match self.x.scale {
                    Scale::Named(_) => Cell::Text(self.x.write(point.x)),
                    _ => point.x.into(),
                };
                let cells = [series.name.as_str().into(), x]
                    .into_iter()
                    .chain(interval_cells(Some(point.y)));
                cells.chain([point.label.as_deref().into()]).collect()
            })
        });
        let columns =
            ["series".into(), self.x.column()].into_iter().chain(self.y.interval_columns());
        Table { columns: columns.chain(["label".into()]).collect(), rows: rows.collect() }
    }
}
