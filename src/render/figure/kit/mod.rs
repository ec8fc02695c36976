//! What every chart is drawn with: colours, fonts, axes, labels and a canvas.

mod axis;
mod canvas;
mod geometry;
mod grid;
mod key;
mod labels;
#[cfg(feature = "png")]
pub(super) mod png;
mod svg;
mod text;
mod theme;
mod unit;

pub use theme::Theme;
pub(crate) use {
    axis::*, canvas::*, geometry::*, grid::*, key::*, labels::*, svg::Drawing, text::*, theme::*,
    unit::*,
};
