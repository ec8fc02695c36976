//! What every chart is drawn with: inks, type, axes, labels and a canvas.

pub(super) mod axis;
pub(super) mod canvas;
pub(super) mod geometry;
pub(super) mod labels;
#[cfg(feature = "png")]
pub(super) mod png;
pub(super) mod svg;
pub(super) mod text;
pub(super) mod theme;
pub(super) mod unit;
