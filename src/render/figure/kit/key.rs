//! The key under a chart: a sample of each mark, and what it means.

use super::{Align, Area, Canvas, Font, Frame, Ink, Paint, Spot};

/// The room for a sample, and between entries.
const SAMPLE: f64 = 23.0;
const GAP: f64 = 14.0;

/// Draws a mark around a spot, at most 18 pixels wide.
type Sample = Box<dyn Fn(&mut Canvas, Spot)>;

/// Entries that flow like words.
#[derive(Default)]
pub(crate) struct Key {
    pub entries: Vec<(String, Option<Sample>)>,
    /// How many of the first are names, which stand out from the remarks after them.
    pub names: usize,
}

impl Key {
    pub fn add(&mut self, text: impl Into<String>, sample: impl Fn(&mut Canvas, Spot) + 'static) {
        self.entries.push((text.into(), Some(Box::new(sample))));
    }

    pub fn add_colour(&mut self, text: impl Into<String>, paint: impl Into<Paint>) {
        let paint = paint.into();
        self.add(text, move |canvas, at| canvas.fill(Area::around(at, 16.0, 11.0), paint));
    }

    /// Adds a remark, such as what is not drawn.
    pub fn add_text(&mut self, text: impl Into<String>) {
        self.entries.push((text.into(), None));
    }

    /// What the key leaves of `frame`.
    pub fn leaves(&self, frame: Frame) -> Frame {
        let height = self.draw(&mut Canvas::default(), frame, 0.0);
        Frame { bottom: frame.bottom.map(|bottom| bottom - height), ..frame }
    }

    /// Draws the key under a chart that ends at `top`, and returns where the key ends.
    pub fn draw(&self, canvas: &mut Canvas, frame: Frame, top: f64) -> f64 {
        let leading = Font::NOTE.leading();
        let (mut x, mut row, mut bottom) = (frame.left, top + 8.0, top);
        for (index, (text, sample)) in self.entries.iter().enumerate() {
            let font = Font::NOTE.inked(if index < self.names { Ink::Text } else { Ink::Muted });
            let indent = if sample.is_some() { SAMPLE } else { 0.0 };
            let lines = font.wrap(text, frame.width() - indent, 3);
            let (width, height) = (indent + font.widest(&lines), lines.len() as f64 * leading);
            let ends_names = index == self.names && frame.bottom.is_none();
            if x > frame.left && (ends_names || x + width > frame.right) {
                (x, row) = (frame.left, bottom + 2.0);
            }
            if let Some(sample) = sample {
                sample(canvas, (x + 9.0, row + leading / 2.0));
            }
            canvas.lines(&lines, (x + indent, row + height / 2.0), Align::Left, font);
            (x, bottom) = (x + width + GAP, bottom.max(row + height));
        }
        bottom
    }
}
