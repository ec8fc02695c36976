//! Two axes as plotters draws them, and its coordinates from values to pixels.

use super::{
    axis::FittedAxis,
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

/// The least distance between ticks, on an axis of this `length`.
fn least_gap(axis: &FittedAxis, length: f64) -> f64 {
    let gaps = axis.ticks.windows(2).map(|pair| axis.share(pair[1].0) - axis.share(pair[0].0));
    gaps.map(f64::abs).fold(1.0, f64::min) * length
}

/// Shortens the labels below `area`, and keeps only every few if they would touch.
fn thin_row(axis: &mut FittedAxis, area: Area) {
    let gap = least_gap(axis, area.width() - 2.0 * pixel(axis.inset));
    let widest = Font::NOTE.widest(axis.ticks.iter().map(|(_, label)| label));
    let stride = ((widest.min(90.0) + 10.0) / gap).ceil().max(1.0);
    for index in 0..axis.ticks.len() {
        let (value, label) = &axis.ticks[index];
        let x = pixel(axis.map(value, (0, unit(area.width()))));
        // A label may reach this far into the margins.
        let to_edge = (x + 32.0).min(area.width() - x + 20.0);
        let label = Font::NOTE.elide(label, (stride * gap - 8.0).min(2.0 * to_edge));
        axis.ticks[index].1 = if index % stride as usize == 0 { label } else { String::new() };
    }
}

/// Keeps only every few of the labels left of `area` if they would touch.
fn thin_column(axis: &mut FittedAxis, area: Area) {
    let stride = (Font::NOTE.size / least_gap(axis, area.height())).ceil().max(1.0) as usize;
    axis.ticks = axis.ticks.iter().step_by(stride).cloned().collect();
}
