//! A canvas as SVG that shows in an `<img>`: no scripts, styles or foreign objects. The canvas is
//! also the backend that plotters draws on.

use super::{
    canvas::{Align, Canvas, Label, Pen},
    geometry::{Area, Spot},
    text::{FAMILY, Font},
    theme::{Ink, Paint},
};
use crate::render::format::inert;
use plotters::style::Color;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    text_anchor::{HPos, VPos},
};
use std::convert::Infallible;

/// Every number in the SVG is whole, as plotters needs, so a pixel is several units.
const UNITS_PER_PIXEL: f64 = 4.0;

pub(super) fn unit(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL).round() as i32
}

pub(super) fn pixel(units: i32) -> f64 {
    f64::from(units) / UNITS_PER_PIXEL
}

/// A finished drawing.
#[derive(Debug)]
pub(crate) struct Drawing {
    pub canvas: Canvas,
    /// The part of the canvas that shows.
    pub view: Area,
    /// The width and height that it shows at.
    pub pixels: (u32, u32),
}

impl Drawing {
    pub fn to_svg(&self, title: &str, description: &str, stamp: &str) -> String {
        let (Self { canvas, view, .. }, (width, height)) = (self, self.pixels);
        let [right, bottom] = [view.right, view.bottom].map(unit);
        let [title, description] = [title, description].map(escape);
        let paper = canvas.paint("fill", Ink::Paper);
        let labels: String = canvas.labels.iter().map(|label| canvas.label(label)).collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {right} {bottom}\" role=\"img\" font-family=\"{FAMILY}\" \
             stroke-linejoin=\"round\" data-by=\"{stamp}\">\n\
             <title>{title}</title>\n<desc>{description}</desc>\n\
             <rect width=\"{right}\" height=\"{bottom}\" {paper}/>\n{}{labels}</svg>\n",
            canvas.shapes
        )
    }
}

impl Canvas {
    pub fn fill(&mut self, area: Area, paint: impl Into<Paint>) {
        let [x, y, right, bottom] = [area.left, area.top, area.right, area.bottom].map(unit);
        let (width, height, fill) = (right - x, bottom - y, self.paint("fill", paint));
        self.shapes +=
            &format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" {fill}/>\n");
    }

    pub fn disc(&mut self, (x, y): Spot, radius: f64, ink: Ink) {
        let ([x, y, radius], fill) = ([x, y, radius].map(unit), self.paint("fill", ink));
        self.shapes += &format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\" {fill}/>\n");
    }

    pub fn polygon(&mut self, corners: impl AsRef<[Spot]>, paint: impl Into<Paint>) {
        let (points, fill) = (points(corners.as_ref()), self.paint("fill", paint));
        self.shapes += &format!("<polygon points=\"{points}\" {fill}/>\n");
    }

    pub fn line(&mut self, path: impl AsRef<[Spot]>, pen: Pen) {
        let dashes = if pen.dashed { " stroke-dasharray=\"16 12\"" } else { "" };
        self.polyline(path.as_ref(), unit(pen.width), &(self.paint("stroke", pen.paint) + dashes));
    }

    fn polyline(&mut self, path: &[Spot], width: i32, stroke: &str) {
        self.shapes += &format!(
            "<polyline points=\"{}\" fill=\"none\" {stroke} stroke-width=\"{width}\"/>\n",
            points(path)
        );
    }

    fn label(&self, Label { text, at, align, style }: &Label) -> String {
        let anchor = match align {
            Align::Left => "",
            Align::Centre => " text-anchor=\"middle\"",
            Align::Right => " text-anchor=\"end\"",
        };
        let weight = if style.bold { " font-weight=\"bold\"" } else { "" };
        // With this baseline, digits and capitals look centred.
        let [x, y, size] = [at.0, at.1 + style.size * 0.34, style.size].map(unit);
        let (fill, text) = (self.paint("fill", style.ink), escape(text));
        format!(
            "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\"{weight}{anchor} {fill}>{text}</text>\n"
        )
    }

    fn paint(&self, attribute: &str, paint: impl Into<Paint>) -> String {
        let Paint { ink, opacity } = paint.into();
        colour(attribute, self.theme.colour(ink).mix(opacity).to_backend_color())
    }
}

fn colour(
    attribute: &str,
    BackendColor { rgb: (red, green, blue), alpha }: BackendColor,
) -> String {
    let opacity = if alpha < 1.0 { format!(" opacity=\"{alpha}\"") } else { String::new() };
    format!("{attribute}=\"#{red:02X}{green:02X}{blue:02X}\"{opacity}")
}

fn points(path: &[Spot]) -> String {
    let points = path.iter().map(|&(x, y)| format!("{},{}", unit(x), unit(y)));
    points.collect::<Vec<_>>().join(" ")
}

fn escape(text: &str) -> String {
    maud::html! { (inert(text)) }.0
}

type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

/// plotters draws grids and axes: their lines, and the labels of their ticks.
impl DrawingBackend for &mut Canvas {
    type ErrorType = Infallible;

    /// A canvas has no edge, until a [`Drawing`] gives it one.
    fn get_size(&self) -> (u32, u32) {
        (1 << 30, 1 << 30)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_line((x, y), (x + 1, y), &colour)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        if style.color().alpha > 0.0 {
            let path: Vec<Spot> = path.into_iter().map(|(x, y)| (pixel(x), pixel(y))).collect();
            self.polyline(&path, style.stroke_width() as i32, &colour("stroke", style.color()));
        }
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let align = match style.anchor().h_pos {
            HPos::Left => Align::Left,
            HPos::Center => Align::Centre,
            HPos::Right => Align::Right,
        };
        let drop = match style.anchor().v_pos {
            VPos::Top => Font::NOTE.size / 2.0,
            VPos::Center => 0.0,
            VPos::Bottom => -Font::NOTE.size / 2.0,
        };
        self.text(text, (pixel(x), pixel(y) + drop), align, Font::NOTE);
        Ok(())
    }

    /// On wasm, plotters' own estimate would ask the page, which a worker does not have.
    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, _: &S) -> Drawn<(u32, u32)> {
        Ok((unit(Font::NOTE.width(text)) as u32, unit(Font::NOTE.size) as u32))
    }
}
