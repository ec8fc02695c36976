//! Curves with bands, and scatter plots, labelled directly.

mod names;

use super::{Draw, interval_cells, remark, sentence};
use crate::render::{
    csv::{Cell, Table},
    figure::kit::*,
};

/// A series with more points than this has markers only on those that are labelled.
const MOST_MARKERS: usize = 24;
const HEADER: f64 = 26.0;
const FOOTER: f64 = 40.0;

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

/// Where a [`Plot`] names its series. If the names do not fit there, they go in its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// In the right margin, level with each curve's end.
    Margin,
    /// Next to each series' last point.
    Nearby,
    /// By the label of one of its points.
    ByLabel,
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
        grid.at(self.x, self.y.place())
    }

    /// The centre of its mark. That of a bound lies on the side of the value, within the grid.
    fn mark(&self, grid: &Grid) -> Spot {
        let (x, y) = self.on(grid);
        match self.y.bound() {
            None => (x, y),
            Some(Bound::Under) => (x, y.min(grid.area.bottom - POINTER) + POINTER / 2.0),
            Some(Bound::AtLeast) => (x, y - POINTER / 2.0),
        }
    }
}

impl Series {
    pub fn new(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self { name: name.into(), points }
    }

    fn is_unseen(&self) -> bool {
        self.points.iter().all(|point| point.y.bound() == Some(Bound::Under))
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

    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn has_place(&self, point: &Point) -> bool {
        self.y.scale != Scale::Log || point.y.high > 0.0
    }

    fn is_curve(&self, series: &Series) -> bool {
        series.points.len() > 1 && !matches!(self.x.scale, Scale::Named(_))
    }

    /// Draws the grid and both axes, leaving `margin` free on the right.
    fn draw_axes(&self, canvas: &mut Canvas, frame: Frame, margin: f64) -> Grid {
        let height =
            frame.height(HEADER + FOOTER, 90.0, if frame.is_narrow() { 200.0 } else { 280.0 });
        let (top, bottom) = (frame.top + HEADER, frame.top + HEADER + height);
        let level = self.level.iter().map(|level| level.0.into());
        let ys = self.points().map(|point| point.y).chain(level);
        let y = self.y.fit_measures(ys, (height / 30.0).clamp(2.0, 5.0));
        let left = frame.left + Font::NOTE.widest(y.ticks.iter().map(|tick| &tick.1)) + 8.0;
        let area = Area::new((left, (frame.right - margin).max(left + 60.0)), (top, bottom));
        let x = self.x.fit(self.points().map(|point| point.x), (area.width() / 64.0).min(10.0));

        let caption = |axis: &Axis, room| Font::AXIS.elide(&axis.caption(), room);
        canvas.text(
            &caption(&self.y, frame.width()),
            (frame.left, frame.top + 6.0),
            Align::Left,
            Font::AXIS,
        );
        let below = (area.centre().0, bottom + FOOTER - 7.0);
        canvas.text(&caption(&self.x, area.width()), below, Align::Centre, Font::AXIS);
        Grid::for_curves(canvas, area, x, y)
    }

    fn draw_series(
        &self,
        canvas: &mut Canvas,
        grid: &Grid,
        index: usize,
        placer: &mut LabelPlacer,
    ) {
        let (series, (marker, ink)) = (&self.series[index], look(index));
        let points: Vec<&Point> = series.points.iter().filter(|it| self.has_place(it)).collect();
        let is_curve = self.is_curve(series);
        if !is_curve {
            for point in &points {
                let whisker = [point.y.low, point.y.high].map(|y| grid.at(point.x, y));
                canvas
                    .line(whisker, Pen::new(ink.faded(0.6), 1.5).dashed(point.y.bound().is_some()));
                placer.avoid_line(&whisker);
            }
        } else if points.iter().any(|point| point.y.low < point.y.high) {
            let upper = points.iter().map(|point| grid.at(point.x, point.y.high));
            let lower = points.iter().rev().map(|point| grid.at(point.x, point.y.low));
            canvas.polygon(upper.chain(lower).collect::<Vec<_>>(), ink.faded(0.2));
        }
        // A solid line says that the values between two points are known, more or less.
        let is_solid = |pair: &[&Point]| is_curve && pair.iter().all(|it| it.y.bound().is_none());
        let pairs: Vec<&[&Point]> = points.windows(2).collect();
        for run in pairs.chunk_by(|a, b| is_solid(a) == is_solid(b)) {
            let path = [run[0][0]].into_iter().chain(run.iter().map(|pair| pair[1]));
            let (path, is_solid): (Vec<Spot>, _) =
                (path.map(|it| it.on(grid)).collect(), is_solid(run[0]));
            placer.avoid_line(&path);
            canvas.line(path, Pen::new(ink, if is_solid { 2.25 } else { 1.0 }).dashed(!is_solid));
        }
        let radius =
            if is_curve && points.len() > 8 && self.naming != Naming::ByLabel { 3.25 } else { 4.5 };
        let marks_all = points.len() <= MOST_MARKERS && self.naming != Naming::ByLabel;
        let stride = points.len().div_ceil(MOST_MARKERS);
        for (place, point) in points.iter().enumerate() {
            match point.y.bound() {
                Some(_) if place % stride != 0 => continue,
                None if !marks_all && point.label.is_none() => continue,
                None => canvas.marker(marker, point.mark(grid), radius, ink),
                Some(bound) => draw_bound(canvas, point.mark(grid), bound, ink),
            }
            placer.avoid_point(point.mark(grid));
        }
    }

    /// Draws it all, and returns its bottom. None if the names are not `in_key` and do not fit.
    fn try_draw(&self, canvas: &mut Canvas, frame: Frame, in_key: bool) -> Option<f64> {
        let key = self.key(frame, in_key);
        let grid =
            self.draw_axes(canvas, key.leaves(frame), if in_key { 0.0 } else { self.margin() });
        let mut placer = LabelPlacer::new(canvas, Area { top: grid.area.top - 22.0, ..grid.area });
        placer.is_strict = true;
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
        if !in_key && !self.name_directly(canvas, &grid, &mut placer) {
            return None;
        }
        self.label_points(canvas, &grid, &mut placer);
        Some(key.draw(canvas, frame, grid.area.bottom + FOOTER))
    }
}

fn draw_bound(canvas: &mut Canvas, (x, y): Spot, bound: Bound, ink: Ink) {
    let down = if bound == Bound::Under { 1.0 } else { -1.0 };
    canvas.pointer((x, y - down * POINTER / 2.0), (0.0, down), ink);
}

/// The marker and the ink of a series.
fn look(index: usize) -> (Marker, Ink) {
    (Marker::series(index), Ink::series(index))
}

impl Draw for Plot {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let in_key = self.try_draw(&mut Canvas::default(), frame, false).is_none();
        (frame.right, self.try_draw(canvas, frame, in_key).expect("a key holds any names"))
    }

    fn rate_axis(&mut self) -> Option<&mut Axis> {
        Some(&mut self.y)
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
                cells.chain([remark(Some(point.y), point.label.as_deref().unwrap_or(""))]).collect()
            })
        });
        let columns =
            ["series".into(), self.x.column()].into_iter().chain(self.y.interval_columns());
        Table { columns: columns.chain(["label".into()]).collect(), rows: rows.collect() }
    }
}
