//! A canvas as SVG that shows in an `<img>`: no scripts, styles or foreign objects.

use super::{
    canvas::{Align, Canvas, Label, Shape},
    geometry::{Area, Spot},
    text::FAMILY,
    theme::{Ink, Paint, Theme},
};
use crate::render::format::inert;
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

/// plotters draws on whole units, so a pixel is several of them.
const UNITS_PER_PIXEL: f64 = 4.0;

/// plotters divides font sizes by this.
const FONT_FACTOR: f64 = 1.24;

/// What plotters repeats on each element and SVG implies. A user's text cannot match, because its
/// quotes are escaped.
const IMPLIED: [&str; 4] = [
    r#" opacity="1""#,
    r#" stroke="none""#,
    r#" text-anchor="start""#,
    r#" font-family="sans-serif""#,
];

/// A finished drawing.
#[derive(Debug)]
pub(crate) struct Sheet {
    pub canvas: Canvas,
    /// The part of the canvas that shows.
    pub view: Area,
    /// The width and height that it shows at.
    pub pixels: (u32, u32),
}

type Surface<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Sheet {
    pub fn to_svg(&self, theme: Theme, title: &str, description: &str, stamp: &str) -> String {
        let (width, height) = self.pixels;
        let (right, bottom) = units((self.view.right, self.view.bottom));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {right} {bottom}\" role=\"img\" font-family=\"{FAMILY}\" \
             stroke-linejoin=\"round\" data-by=\"{stamp}\">\n<title>{}</title>\n<desc>{}</desc>\n",
            maud::html! { (inert(title)) }.0,
            maud::html! { (inert(description)) }.0,
        );
        let paper = Shape::Box(self.view, Ink::Paper.into());
        svg += &elements(&[paper], |surface, shape| draw_shape(surface, shape, theme));
        let is_dashed = |shape: &Shape| matches!(shape, Shape::Line(_, pen) if pen.dashed);
        for shapes in self.canvas.shapes.chunk_by(|a, b| is_dashed(a) == is_dashed(b)) {
            let drawn = elements(shapes, |surface, shape| draw_shape(surface, shape, theme));
            svg += &match is_dashed(&shapes[0]) {
                true => format!("<g stroke-dasharray=\"16 12\">\n{drawn}</g>\n"),
                false => drawn,
            };
        }
        svg += &elements(&self.canvas.labels, |surface, label| draw_label(surface, label, theme));
        svg + "</svg>\n"
    }
}

/// The elements that plotters writes for `items`, without its root element.
fn elements<T>(items: &[T], draw: impl Fn(&Surface, &T) -> Drawn) -> String {
    let mut document = String::new();
    let unbounded = (i32::MAX as u32, i32::MAX as u32);
    let surface = SVGBackend::with_string(&mut document, unbounded).into_drawing_area();
    for item in items {
        draw(&surface, item).expect("a string takes any write");
    }
    drop(surface);
    let inner = document.split_once('\n').map_or("", |(_, inner)| inner);
    let inner = inner.trim_end_matches("</svg>\n").to_owned();
    IMPLIED.iter().fold(inner, |svg, implied| svg.replace(implied, ""))
}

fn draw_shape(surface: &Surface, shape: &Shape, theme: Theme) -> Drawn {
    let colour = |paint: &Paint| theme.colour(paint.ink).mix(paint.opacity);
    let path = |spots: &[Spot]| spots.iter().copied().map(units).collect::<Vec<_>>();
    match shape {
        Shape::Box(area, paint) => {
            let corners = [(area.left, area.top), (area.right, area.bottom)].map(units);
            surface.draw(&Rectangle::new(corners, colour(paint).filled()))
        }
        Shape::Disc(at, radius, paint) => {
            surface.draw(&Circle::new(units(*at), unit(*radius), colour(paint).filled()))
        }
        Shape::Polygon(corners, paint) => surface.draw(&Polygon::new(path(corners), colour(paint))),
        Shape::Line(spots, pen) => {
            let style = colour(&pen.paint).stroke_width(unit(pen.width) as u32);
            surface.draw(&PathElement::new(path(spots), style))
        }
    }
}

fn draw_label(surface: &Surface, label: &Label, theme: Theme) -> Drawn {
    let Label { text, at, align, style } = label;
    let across = match align {
        Align::Left => HPos::Left,
        Align::Centre => HPos::Center,
        Align::Right => HPos::Right,
    };
    let weight = if style.bold { FontStyle::Bold } else { FontStyle::Normal };
    let size = style.size * UNITS_PER_PIXEL * FONT_FACTOR;
    let font = FontDesc::new(FontFamily::SansSerif, size, weight)
        .color(&theme.colour(style.ink))
        .pos(Pos::new(across, VPos::Center));
    // plotters centres the small letters; digits and capitals look centred a little lower.
    surface.draw_text(text, &font, units((at.0, at.1 + style.size * 0.08)))
}

fn unit(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL).round() as i32
}

fn units((x, y): Spot) -> (i32, i32) {
    (unit(x), unit(y))
}
