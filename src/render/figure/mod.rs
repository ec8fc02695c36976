//! Figures: a finding as the title, its conditions, and a chart of plain values.
//!
//! ```
//! use flakesim::{lab::replay::Replay, render::figure::Style, sim::Seed};
//!
//! let replay = Replay::of("tests.sleeps = 'sleep 1ms'".parse()?, Seed(0), &[])?;
//! let svg = replay.figure().to_svg(&Style::default());
//! assert!(svg.contains("<title>No test fails in this run</title>"));
//! # Ok::<(), flakesim::lab::Error>(())
//! ```

mod chart;
mod kit;
mod stamp;
#[cfg(test)]
mod tests;

pub(crate) use chart::*;
pub use kit::Theme;
#[cfg(feature = "png")]
pub use kit::png::PngError;
pub(crate) use kit::{Axis, Ink, Measure, Scale, Unit, one_in};
pub use stamp::is_data_of;

use crate::estimate::Rate;
use kit::{Area, Canvas, Drawing, Font, Frame, largest};

const MARGIN: f64 = 20.0;
const USUAL_WIDTH: f64 = 760.0;
/// A slide is 960 points wide, so at this width the smallest font, of 12 pixels, has 18 points.
const SLIDE_WIDTH: f64 = 640.0;
/// The narrowest layout, which suits a phone.
pub(crate) const LEAST_WIDTH: u32 = 360;

impl From<&Rate> for Measure {
    fn from(rate: &Rate) -> Self {
        /// An exact rate can be too small for a float.
        const LEAST: f64 = 1e-300;
        if rate.value() < LEAST && !rate.is_zero() {
            return Self { value: 0.0, low: 0.0, high: LEAST };
        }
        Self { value: rate.value(), low: rate.low(), high: rate.high() }
    }
}

/// How a figure looks, whatever it shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Light or dark.
    pub theme: Theme,
    /// The width in pixels, and the height unless the chart is to choose it.
    pub size: Option<(u32, Option<u32>)>,
}

/// How rates are spread along their axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum RateScale {
    /// Evenly, from zero.
    Linear,
    /// By powers of ten.
    Log,
}

/// The error of choosing a [`RateScale`] for a timeline or a graph.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("this figure has no axis of rates, so it takes no scale")]
pub struct NoRateAxis;

/// A chart with its title, ready to be SVG, PNG or CSV.
#[derive(Debug)]
pub struct Figure {
    /// What the figure shows, as a statement.
    pub title: String,
    /// The conditions under which that holds.
    pub subtitle: String,
    chart: Box<dyn Draw>,
}

impl Figure {
    /// A figure of any of this module's charts.
    pub(crate) fn new(
        title: impl Into<String>,
        subtitle: impl Into<String>,
        chart: impl Draw + 'static,
    ) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), chart: Box::new(chart) }
    }

    /// The figure with the `changes` that were made to its scenario added to the subtitle.
    pub(crate) fn with_changes(mut self, changes: &[String]) -> Self {
        if !changes.is_empty() {
            self.subtitle += &format!(" With {}.", changes.join(", "));
        }
        self
    }

    /// Overrules the figure's own choice: a log scale if a small rate would look like zero.
    pub fn set_scale(&mut self, scale: RateScale) -> Result<(), NoRateAxis> {
        self.chart.rate_axis().ok_or(NoRateAxis)?.scale = match scale {
            RateScale::Linear => Scale::Linear,
            RateScale::Log => Scale::Log,
        };
        Ok(())
    }

    /// The figure in words, for readers who cannot see it.
    pub fn description(&self) -> String {
        format!("{} {}", self.chart.describe(), self.subtitle)
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self, style: &Style) -> String {
        let stamp = stamp::stamp(&self.to_csv());
        self.lay_out(style).to_svg(&self.title, &self.description(), &stamp)
    }

    /// The figure as a PNG: of the chosen size, else twice the usual one for sharp screens.
    /// `fallback` is a font file for the characters that the bundled font lacks.
    #[cfg(feature = "png")]
    pub fn to_png(&self, style: &Style, fallback: Option<&[u8]>) -> Result<Vec<u8>, PngError> {
        let drawing = self.lay_out(style);
        let zoom = if style.size.is_some() { 1 } else { 2 };
        let png = kit::png::rasterise(&drawing, &drawing.to_svg("", "", ""), zoom, fallback)?;
        Ok(stamp::stamp_png(png, &stamp::stamp(&self.to_csv())))
    }

    /// The chart's data as CSV, with whatever it had no room to draw.
    pub fn to_csv(&self) -> Vec<u8> {
        self.chart.table().to_csv()
    }

    /// Lays out at a width that suits the text, and scales that to the chosen size, so that a
    /// figure for a slide has large text and nothing is ever cut off.
    fn lay_out(&self, style: &Style) -> Drawing {
        let draw = |width, height| self.draw(style.theme, width, height);
        let Some((wide, high)) = style.size else {
            return draw(USUAL_WIDTH, None);
        };
        let mut width = f64::from(wide.max(LEAST_WIDTH));
        let Some(high) = high else {
            let drawing = draw(width.min(USUAL_WIDTH), None);
            let high = f64::from(wide) * drawing.view.height() / drawing.view.width();
            return Drawing { pixels: (wide, high.round() as u32), ..drawing };
        };
        let shape = f64::from(high) / f64::from(wide);
        let needed = |view: Area| view.width().max(view.height() / shape);
        width = width.min(SLIDE_WIDTH);
        let mut drawing = draw(width, Some(width * shape));
        // A wider layout has smaller text, but may need less height, so it widens by steps.
        for _ in 0..4 {
            let lack = needed(drawing.view) - width;
            if lack > 0.0 {
                width += lack.min(lack * 0.67 + 16.0).ceil();
                drawing = draw(width, Some(width * shape));
            }
        }
        let width = needed(drawing.view).max(width);
        Drawing {
            view: Area::new((0.0, width), (0.0, width * shape)),
            pixels: (wide, high),
            ..drawing
        }
    }

    fn draw(&self, theme: Theme, width: f64, height: Option<f64>) -> Drawing {
        let mut canvas = Canvas { theme, ..Canvas::default() };
        let mut frame = Frame {
            left: MARGIN,
            right: width - MARGIN,
            top: MARGIN - 4.0,
            bottom: height.map(|height| height.floor() - (MARGIN - 4.0)),
        };
        let (title, subtitle, gap) = if height.is_some() || frame.is_narrow() {
            (Font::TITLE.sized(17.0), Font::NOTE, 10.0)
        } else {
            (Font::TITLE, Font::LABEL.inked(Ink::Muted), 18.0)
        };
        canvas.paragraph(&self.title, &mut frame, title);
        frame.top += 3.0;
        canvas.paragraph(&self.subtitle, &mut frame, subtitle);
        frame.top += gap;
        let (right, bottom) = self.chart.draw(&mut canvas, frame);
        let (width, height) =
            (largest([width, right + MARGIN]).round(), (bottom + MARGIN - 4.0).round());
        Drawing {
            canvas,
            view: Area::new((0.0, width), (0.0, height)),
            pixels: (width as u32, height as u32),
        }
    }
}
