//! What tells a plot's series and points apart: names beside them where that is clear, else a key.

use super::{Naming, Plot, Point, Series, draw_bound, look};
use crate::render::figure::kit::*;

/// Points that lie closer than this many pixels look like one.
const APART: f64 = 6.0;
const MOST_LABELS: usize = 40;
const NAME_HEIGHT: f64 = 17.0;

impl Plot {
    /// What names `series`, and the point at which that stands.
    fn name<'a>(&self, series: &'a Series) -> (&'a str, Option<&'a Point>) {
        let labelled =
            series.points.iter().find_map(|point| Some((point.label.as_deref()?, Some(point))));
        let drawn = series.points.iter().rfind(|point| self.has_place(point));
        labelled.filter(|_| self.naming == Naming::ByLabel).unwrap_or((&series.name, drawn))
    }

    /// The room that names need right of the grid.
    pub(super) fn margin(&self) -> f64 {
        let names = self.series.iter().filter(|_| self.naming == Naming::Margin);
        largest(names.map(|series| Font::LABEL.width(&series.name) + 24.0))
    }

    /// Names every series beside it. False if that leaves any doubt, or does not fit.
    pub(super) fn name_directly(
        &self,
        canvas: &mut Canvas,
        grid: &Grid,
        placer: &mut LabelPlacer,
    ) -> bool {
        if self.naming == Naming::Margin {
            return self.name_in_margin(canvas, grid);
        }
        // A lone dot has only its name to identify it, so it chooses first.
        let mut series: Vec<&Series> = self.series.iter().collect();
        series.sort_by_key(|series| series.points.len() > 1);
        // Curves that run side by side leave no room that is clearly one's own.
        let (is_alone, is_label) = (series.len() == 1, self.naming == Naming::ByLabel);
        (is_alone || !is_label)
            && series.into_iter().all(|series| {
                let (name, Some(point)) = self.name(series) else { return false };
                let font = if series.points.len() > 1 && !is_label {
                    Font::LABEL.bold()
                } else {
                    Font::LABEL
                };
                let lines = font.wrap(name, (grid.area.width() * 0.36).max(130.0), 3);
                lines.len() <= if is_alone { 2 } else { 1 }
                    && !self.is_shared(series, point.mark(grid), grid)
                    && placer.place(canvas, &lines, point.mark(grid), font, 56.0)
            })
    }

    fn name_in_margin(&self, canvas: &mut Canvas, grid: &Grid) -> bool {
        let Area { top, right, bottom, .. } = grid.area;
        let end = |series| self.name(series).1.map_or((right, bottom), |last| last.on(grid));
        let ends: Vec<Spot> = self.series.iter().map(end).collect();
        let wanted: Vec<f64> = ends.iter().map(|end| end.1).collect();
        for (index, y) in
            stack(&wanted, NAME_HEIGHT, top - 10.0, bottom + 9.0).into_iter().enumerate()
        {
            let (from, x) = (ends[index], right + 14.0);
            canvas.line(
                [(from.0 + 5.0, from.1), (right, from.1), (x, y)],
                Pen::new(look(index).1.faded(0.5), 1.0),
            );
            self.sample(index)(canvas, (x, y));
            canvas.text(&self.series[index].name, (x + 9.0, y), Align::Left, Font::LABEL);
        }
        self.margin() < grid.area.width() * 0.45
            && ends.len() as f64 * NAME_HEIGHT < bottom - top + 19.0
    }

    /// Whether a series other than `own` has a point at `spot` too.
    fn is_shared(&self, own: &Series, spot: Spot, grid: &Grid) -> bool {
        let others = self.series.iter().filter(|other| !std::ptr::eq(*other, own));
        others.flat_map(|other| &other.points).any(|point| distance(point.mark(grid), spot) < APART)
    }

    /// Writes the points' labels where each is clearly its point's. Points in a row that coincide
    /// share one, and a series of nothing but bounds has them only at its ends.
    pub(super) fn label_points(&self, canvas: &mut Canvas, grid: &Grid, placer: &mut LabelPlacer) {
        for series in self.series.iter().filter(|_| self.naming != Naming::ByLabel) {
            let mut groups: Vec<(Spot, &str, &str)> = Vec::new();
            for point in series.points.iter().filter(|point| self.has_place(point)) {
                match (groups.last_mut(), &point.label) {
                    (_, None) => {}
                    (Some(group), Some(label)) if distance(group.0, point.mark(grid)) < APART => {
                        group.2 = label
                    }
                    (_, Some(label)) => groups.push((point.mark(grid), label, label)),
                }
            }
            if groups.len() == 1 && series.points.len() > 1 {
                continue;
            }
            let stride = if series.is_unseen() {
                groups.len().saturating_sub(1)
            } else {
                groups.len().div_ceil(MOST_LABELS)
            };
            for (spot, first, last) in groups.into_iter().step_by(stride.max(1)) {
                let label = if first == last { first.into() } else { format!("{first} to {last}") };
                if !self.is_shared(series, spot, grid) {
                    let line = Font::NOTE.elide(&label, grid.area.width() * 0.36);
                    placer.place(canvas, &[line], spot, Font::NOTE, 14.0);
                }
            }
        }
    }

    /// Draws the mark by which the series at `index` is known.
    fn sample(&self, index: usize) -> impl Fn(&mut Canvas, Spot) + use<> {
        let ((marker, ink), is_unseen) = (look(index), self.series[index].is_unseen());
        move |canvas, at| {
            if is_unseen {
                draw_bound(canvas, at, Bound::Under, ink);
            } else {
                canvas.marker(marker, at, 4.0, ink);
            }
        }
    }

    pub(super) fn key(&self, frame: Frame, names_series: bool) -> Key {
        let mut key = Key::default();
        for (index, series) in self.series.iter().enumerate().filter(|_| names_series) {
            // Where the height is limited, two long names share a line.
            let is_tight = frame.bottom.is_some() && self.series.len() > 3;
            let room = frame.width() * if is_tight { 0.5 } else { 2.5 } - 31.0;
            key.add(Font::NOTE.elide(self.name(series).0, room), self.sample(index));
        }
        key.names = key.entries.len();
        let ink = if self.series.len() == 1 { look(0).1 } else { Ink::Muted };
        for is_curve in [true, false] {
            let mut series = self.series.iter().filter(|series| self.is_curve(series) == is_curve);
            if !series.any(|series| series.points.iter().any(|point| point.y.has_interval())) {
                continue;
            } else if is_curve {
                key.add_colour(INTERVAL, ink.faded(0.2));
            } else {
                key.add(INTERVAL, move |canvas, (x, y)| {
                    canvas.line([(x, y - 7.0), (x, y + 7.0)], Pen::new(ink.faded(0.6), 1.5));
                });
            }
        }
        if let Some(text) = none_seen(self.points().map(|point| point.y)) {
            key.add(text, move |canvas, at| draw_bound(canvas, at, Bound::Under, ink));
        }
        if self.points().any(|point| point.y.bound() == Some(Bound::AtLeast)) {
            key.add("at least this", move |canvas, at| draw_bound(canvas, at, Bound::AtLeast, ink));
        }
        if !self.points().all(|point| self.has_place(point)) {
            key.add_text("Exact zeros have no place on a log scale.");
        }
        key
    }
}
