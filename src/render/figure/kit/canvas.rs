//! What charts draw on: markers, arrows and text, in pixels.

use super::{
    geometry::{Area, Spot, distance, largest, rounded, towards},
    text::Font,
    theme::{Ink, Paint, Theme},
};
use crate::render::format::inert;

/// The length of a [`Canvas::pointer`].
pub(crate) const POINTER: f64 = 9.0;

/// Which point of a line of text stands at its `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pen {
    pub paint: Paint,
    pub width: f64,
    pub dashed: bool,
}

impl Pen {
    pub fn new(paint: impl Into<Paint>, width: f64) -> Self {
        Self { paint: paint.into(), width, dashed: false }
    }

    pub fn dashed(self, dashed: bool) -> Self {
        Self { dashed, ..self }
    }
}

/// The shape of a point, which tells series apart without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marker {
    Dot,
    Square,
    Diamond,
    Triangle,
    Ring,
    Cross,
}

impl Marker {
    /// The marker of a chart's series, counted from 0. Five of them against six inks keep thirty
    /// series distinct.
    pub fn series(index: usize) -> Self {
        [Self::Dot, Self::Square, Self::Diamond, Self::Triangle, Self::Ring][index % 5]
    }
}

/// One line of text, centred on its `y`.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub text: String,
    pub at: Spot,
    pub align: Align,
    pub style: Font,
}

impl Label {
    pub fn area(&self) -> Area {
        let width = self.style.width(&self.text);
        let shift = match self.align {
            Align::Left => width / 2.0,
            Align::Centre => 0.0,
            Align::Right => -width / 2.0,
        };
        Area::around((self.at.0 + shift, self.at.1), width, self.style.size)
    }
}

/// Shapes in the order drawn, and text, which lies over all of them.
#[derive(Debug, Default)]
pub(crate) struct Canvas {
    pub theme: Theme,
    /// SVG elements.
    pub shapes: String,
    pub labels: Vec<Label>,
}

impl Canvas {
    /// A box with round corners and an outline.
    pub fn card(&mut self, area: Area, radius: f64, fill: Paint, pen: Pen) {
        let start = (area.centre().0, area.top);
        let Area { left, top, right, bottom } = area;
        let corners = [start, (right, top), (right, bottom), (left, bottom), (left, top), start];
        let outline = rounded(&corners, radius);
        self.polygon(outline.clone(), fill);
        self.line(outline, pen);
    }

    /// A line with a head at its end.
    pub fn arrow(&mut self, path: &[Spot], pen: Pen) {
        const HEAD: f64 = 9.0;
        let Some(&tip) = path.last() else { return };
        let Some(last) = path.iter().rposition(|&spot| distance(spot, tip) >= HEAD) else {
            return self.line(path, pen);
        };
        let base = towards(tip, path[last], HEAD);
        let (dx, dy) = ((tip.1 - base.1) * 0.45, (base.0 - tip.0) * 0.45);
        self.line([&path[..=last], &[base]].concat(), pen);
        self.polygon([tip, (base.0 + dx, base.1 + dy), (base.0 - dx, base.1 - dy)], pen.paint);
    }

    /// A hollow triangle with its flat side at a bound, which points to where the value lies.
    pub fn pointer(&mut self, (x, y): Spot, (dx, dy): Spot, ink: Ink) {
        let side = |by: f64| (x + dy * by, y + dx * by);
        let outline = [(x, y), side(5.0), (x + dx * POINTER, y + dy * POINTER), side(-5.0), (x, y)];
        self.polygon(&outline[1..4], Ink::Paper);
        self.line(outline, Pen::new(ink, 1.75));
    }

    pub fn marker(&mut self, marker: Marker, at: Spot, radius: f64, ink: Ink) {
        let off = |dx: f64, dy: f64| (at.0 + dx * radius, at.1 + dy * radius);
        match marker {
            Marker::Dot => self.disc(at, radius, ink),
            Marker::Square => self.fill(Area::around(at, radius * 1.8, radius * 1.8), ink),
            Marker::Diamond => {
                self.polygon([off(0.0, -1.3), off(1.3, 0.0), off(0.0, 1.3), off(-1.3, 0.0)], ink);
            }
            Marker::Triangle => self.polygon([off(0.0, -1.3), off(1.2, 0.9), off(-1.2, 0.9)], ink),
            Marker::Ring => {
                self.marker(Marker::Dot, at, radius * 1.1, ink);
                self.marker(Marker::Dot, at, radius * 0.6, Ink::Paper);
            }
            Marker::Cross => {
                self.marker(Marker::Dot, at, radius * 1.7, ink);
                let pen = Pen::new(Ink::Paper, radius * 0.4);
                self.line([off(-0.65, -0.65), off(0.65, 0.65)], pen);
                self.line([off(-0.65, 0.65), off(0.65, -0.65)], pen);
            }
        }
    }

    pub fn text(&mut self, text: &str, at: Spot, align: Align, style: Font) {
        if !text.is_empty() {
            let text = inert(text).into_owned();
            self.labels.push(Label { text, at, align, style });
        }
    }

    /// Lines of text, centred as a block on `y`.
    pub fn lines(&mut self, lines: &[String], (x, y): Spot, align: Align, style: Font) {
        let first = y - (lines.len() as f64 - 1.0) * style.leading() / 2.0;
        for (index, line) in lines.iter().enumerate() {
            self.text(line, (x, first + index as f64 * style.leading()), align, style);
        }
    }

    /// Text wrapped from the top left of `frame`, which moves down past it.
    pub fn paragraph(&mut self, text: &str, frame: &mut Frame, style: Font) {
        let mut lines = style.wrap(text, frame.width(), if frame.is_narrow() { 8 } else { 4 });
        // Narrower lines, as long as there are no more of them, leave no word alone on the last.
        if lines.len() == 2 && style.width(&lines[1]) < frame.width() / 4.0 {
            lines = Some(style.wrap(text, frame.width() * 0.72, 4))
                .filter(|even| even.len() == 2)
                .unwrap_or(lines);
        }
        let height = lines.len() as f64 * style.leading();
        self.lines(&lines, (frame.left, frame.top + height / 2.0), Align::Left, style);
        frame.top += height;
    }
}

/// A name over a remark, each wrapped in its own font.
pub(crate) struct TextBlock([(Vec<String>, Font); 2]);

impl TextBlock {
    pub fn new(parts: [(&str, Font); 2], width: f64, most_lines: usize) -> Self {
        Self(parts.map(|(text, font)| (font.wrap_name(text, width, most_lines), font)))
    }

    fn heights(&self) -> [f64; 2] {
        self.0.each_ref().map(|(lines, font)| lines.len() as f64 * font.leading())
    }

    pub fn height(&self) -> f64 {
        self.heights().iter().sum()
    }

    pub fn width(&self) -> f64 {
        largest(self.0.iter().map(|(lines, font)| font.widest(lines)))
    }

    pub fn zoomed(self, zoom: f64) -> Self {
        Self(self.0.map(|(lines, font)| (lines, font.sized(font.size * zoom))))
    }

    /// Writes it centred on `y`.
    pub fn write(&self, canvas: &mut Canvas, (x, y): Spot, align: Align) {
        let [upper, lower] = self.heights();
        for ((lines, font), y) in self.0.iter().zip([y - lower / 2.0, y + upper / 2.0]) {
            canvas.lines(lines, (x, y), align, *font);
        }
    }
}

/// The room that a chart has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    /// Where the chart should end, if the user chose a height.
    pub bottom: Option<f64>,
}

impl Frame {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    /// Whether it has no room for names beside the data, as on a phone.
    pub fn is_narrow(self) -> bool {
        self.width() < 440.0
    }

    /// The height left after `reserved`: `usual` unless one was chosen, and never below `least`.
    pub fn height(self, reserved: f64, least: f64, usual: f64) -> f64 {
        let chosen = self.bottom.map(|bottom| bottom - self.top - reserved);
        chosen.unwrap_or(usual).max(least)
    }
}
