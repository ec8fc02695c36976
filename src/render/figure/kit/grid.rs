//! Two axes as plotters draws them, and its coordinates from values to pixels.

use super::{
    axis::{FittedAxis, Tick},
    canvas::Canvas,
    geometry::{Area, Spot},
    svg::{pixel, unit},
    text::Font,
    theme::Ink,
};
use plotters::{
    chart::{ChartBuilder, LabelAreaPosition},
    coord::{CoordTranslate, cartesian::Cartesian2d, ranged1d::Ranged},
    drawing::IntoDrawingArea,
    style::{Color, TRANSPARENT},
};

/// A pair of axes that is drawn.
pub(crate) struct Grid {
    pub area: Area,
    coordinates: Cartesian2d<FittedAxis, FittedAxis>,
}

/// What an axis has besides its labels.
#[derive(Clone, Copy, PartialEq)]
enum Lines {
    None,
    /// One across the area at each tick.
    Across,
    /// One along the axis, with a short one at each tick.
    Along,
}

impl Grid {
    /// Level lines, and an axis below with room for markers at its ends.
    pub fn for_curves(canvas: &mut Canvas, area: Area, mut x: FittedAxis, y: FittedAxis) -> Self {
        x.inset = unit(12.0);
        Self::draw(canvas, area, (x, Lines::Along), (y, Lines::Across))
    }

    /// Upright lines.
    pub fn for_bars(canvas: &mut Canvas, area: Area, x: &FittedAxis) -> Self {
        Self::draw(canvas, area, (x.clone(), Lines::Across), (FittedAxis::named(&[]), Lines::None))
    }

    /// Only the labels.
    pub fn for_cells(canvas: &mut Canvas, area: Area, x: FittedAxis, y: FittedAxis) -> Self {
        Self::draw(canvas, area, (x, Lines::None), (y, Lines::None))
    }

    pub fn at(&self, x: f64, y: f64) -> Spot {
        let (x, y) = self.coordinates.translate(&(x, y));
        (pixel(x), pixel(y))
    }

    pub fn x(&self, x: f64) -> f64 {
        self.at(x, 0.0).0
    }

    pub fn y(&self, y: f64) -> f64 {
        self.at(0.0, y).1
    }

    fn draw(
        canvas: &mut Canvas,
        area: Area,
        (mut x, x_lines): (FittedAxis, Lines),
        (mut y, y_lines): (FittedAxis, Lines),
    ) -> Self {
        const INFALLIBLE: &str = "a canvas takes any drawing";
        const BELOW: i32 = 100;
        thin_row(&mut x, area);
        thin_column(&mut y, area);
        let pen = |ink| canvas.theme.colour(ink).stroke_width(unit(1.0) as u32);
        let (faint, strong) = (pen(Ink::Grid), pen(Ink::Muted));
        let [left, top, right, bottom] = [area.left, area.top, area.right, area.bottom].map(unit);
        let surface = canvas.into_drawing_area();
        let surface = surface.shrink((0, top), (right + 1, bottom - top + 1 + BELOW));
        let mut chart = ChartBuilder::on(&surface)
            .y_label_area_size(left)
            .x_label_area_size(BELOW)
            .build_cartesian_2d(x, y)
            .expect(INFALLIBLE);
        // A mesh has one style for both axes, so each gets its own.
        for (side, lines) in
            [(LabelAreaPosition::Left, y_lines), (LabelAreaPosition::Bottom, x_lines)]
        {
            let mut mesh = chart.configure_mesh();
            match side {
                LabelAreaPosition::Left => mesh.disable_x_axis().disable_x_mesh(),
                _ => mesh.disable_y_axis().disable_y_mesh(),
            };
            mesh.bold_line_style(if lines == Lines::Across { faint } else { TRANSPARENT.into() })
                .axis_style(if lines == Lines::Along { strong } else { TRANSPARENT.into() })
                .set_tick_mark_size(side, unit(if lines == Lines::Along { 5.0 } else { 3.5 }))
                .draw()
                .expect(INFALLIBLE);
        }
        Self { area, coordinates: chart.as_coord_spec().clone() }
    }
}

/// Shortens the labels below `area`, and keeps only every few if they would touch.
fn thin_row(axis: &mut FittedAxis, area: Area) {
    let place = |tick: &Tick| pixel(axis.map(&tick.0, (0, unit(area.width()))));
    let places: Vec<f64> = axis.ticks.iter().map(place).collect();
    let is_named = axis.is_named;
    let room = (area.width() / places.len() as f64 - 8.0).max(90.0);
    for ((_, label), x) in axis.ticks.iter_mut().zip(&places) {
        // A label may reach into the margins. Part of a number would mislead, so that is left out.
        let to_edge = (area.left + x - 2.0).min(area.width() - x + 19.0);
        let short = Font::NOTE.elide(label, room.min(2.0 * to_edge));
        *label = if is_named || short == *label { short } else { String::new() };
    }
    let halves: Vec<f64> = axis.ticks.iter().map(|tick| Font::NOTE.width(&tick.1) / 2.0).collect();
    let are_apart = |&stride: &usize| {
        let mut pairs = (stride..places.len()).step_by(stride).map(|right| (right - stride, right));
        pairs
            .all(|(left, right)| places[left] + halves[left] + 8.0 <= places[right] - halves[right])
    };
    let stride = (1..).find(are_apart).unwrap_or(1);
    for (index, (_, label)) in axis.ticks.iter_mut().enumerate() {
        if index % stride != 0 {
            label.clear();
        }
    }
}

/// Keeps only every few of the labels left of `area` if they would touch.
fn thin_column(axis: &mut FittedAxis, area: Area) {
    let gaps = axis.ticks.windows(2).map(|pair| axis.share(pair[1].0) - axis.share(pair[0].0));
    let gap = gaps.map(f64::abs).fold(1.0, f64::min) * area.height();
    let stride = ((Font::NOTE.size + 0.5) / gap).ceil().max(1.0) as usize;
    axis.ticks = axis.ticks.iter().step_by(stride).cloned().collect();
}
