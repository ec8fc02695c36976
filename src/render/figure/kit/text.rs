//! Measuring, wrapping and eliding text.
//!
//! The bundled Arimo has the widths of Arial and Helvetica, which an SVG falls back to, so what is
//! measured here holds in a reader's browser too.

use super::theme::Ink;
use crate::render::format::inert;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The fonts that an SVG asks for.
pub(super) const FAMILY: &str = "Arimo,Arial,Helvetica,Liberation Sans,sans-serif";

/// For each character of the font, in order: its code, its regular width and its bold width, as
/// big-endian `u16`s. Only a PNG needs the font files, which are thirty times as large.
static WIDTHS: &[[u8; 6]] = include_bytes!("fonts/widths.bin").as_chunks().0;
const UNITS_PER_EM: f64 = 2048.0;

/// How a piece of text is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Font {
    pub size: f64,
    pub bold: bool,
    pub ink: Ink,
}

impl Font {
    pub const TITLE: Self = Self::new(20.0, Ink::Text).bold();
    pub const LABEL: Self = Self::new(14.0, Ink::Text);
    pub const NOTE: Self = Self::new(12.0, Ink::Muted);
    pub const AXIS: Self = Self::NOTE.bold();

    const fn new(size: f64, ink: Ink) -> Self {
        let bold = false;
        Self { size, bold, ink }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn inked(self, ink: Ink) -> Self {
        Self { ink, ..self }
    }

    pub const fn sized(self, size: f64) -> Self {
        Self { size, ..self }
    }

    /// The distance between lines.
    pub fn leading(self) -> f64 {
        (self.size * 1.3).round()
    }

    pub fn width(self, text: &str) -> f64 {
        let text = inert(text);
        text.graphemes(true).map(|each| self.advance(each)).sum()
    }

    /// The width of the widest of `lines`.
    pub fn widest(self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        super::geometry::largest(lines.into_iter().map(|line| self.width(line.as_ref())))
    }

    /// What the font lacks is set in a font of the reader's, so it gets a generous guess: CJK is
    /// one em wide in any font, emoji are wider, and other scripts are mostly narrower.
    fn advance(self, grapheme: &str) -> f64 {
        let known = |letter: char| {
            let number = |row: &[u8; 6], at: usize| u16::from_be_bytes([row[at], row[at + 1]]);
            let code = u16::try_from(letter).ok()?;
            let row = &WIDTHS[WIDTHS.binary_search_by_key(&code, |row| number(row, 0)).ok()?];
            Some(f64::from(number(row, if self.bold { 4 } else { 2 })) / UNITS_PER_EM)
        };
        let is_emoji =
            |letter| matches!(letter, '\u{2600}'..='\u{27BF}' | '\u{1F000}'..='\u{1FAFF}');
        let guess = || match grapheme.width() {
            _ if grapheme.contains(is_emoji) => 1.3,
            1 => 0.85,
            columns => columns as f64 * 0.52,
        };
        let ems: Option<f64> = grapheme.chars().map(known).sum();
        self.size * ems.unwrap_or_else(guess)
    }

    /// How many bytes of `graphemes` fit in `width`.
    fn fitting<'a>(self, graphemes: impl Iterator<Item = &'a str>, mut width: f64) -> usize {
        let fits = |grapheme: &&str| {
            width -= self.advance(grapheme);
            width > -1e-6
        };
        graphemes.take_while(fits).map(str::len).sum()
    }

    /// `text` on one line of at most `width`. The middle goes, since test names differ at the ends.
    pub fn elide(self, text: &str, width: f64) -> String {
        let text = inert(text);
        if self.fitting(text.graphemes(true), width) == text.len() {
            return text.into_owned();
        }
        let room = width - self.advance("…");
        let head = &text[..self.fitting(text.graphemes(true), room * 0.4)];
        let tail = self.fitting(text.graphemes(true).rev(), room - self.width(head));
        format!("{head}…{}", &text[text.len() - tail..])
    }

    /// Like [`wrap`](Self::wrap), but a long name's groups take one line or none, to spare its end.
    pub fn wrap_name(self, name: &str, width: f64, most: usize) -> Vec<String> {
        let Some(at) = name.rfind("::").filter(|_| self.width(name) > width) else {
            return self.wrap(name, width, most);
        };
        let (groups, leaf) = name.split_at(at + 2);
        if most == 1 {
            return self.wrap(leaf, width, 1);
        }
        [vec![self.elide(groups, width)], self.wrap(leaf, width, most - 1)].concat()
    }

    /// `text` on at most `most` lines of at most `width`, the last one elided if need be.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let text = inert(text);
        let mut rest = text.trim();
        let mut lines = Vec::new();
        while lines.len() + 1 < most {
            let fits = self.fitting(rest.graphemes(true), width);
            if fits == rest.len() || fits == 0 {
                break;
            }
            let (line, after) = rest.split_at(break_before(rest, fits));
            lines.push(line.trim_end().to_owned());
            rest = after.trim_start();
        }
        lines.extend((!rest.is_empty()).then(|| self.elide(rest, width)));
        lines
    }
}

/// The best place up to byte `limit` to end a line: a space, else a joint in a name.
fn break_before(text: &str, limit: usize) -> usize {
    if text[limit..].starts_with(' ') {
        return limit;
    }
    let line = &text[..limit];
    let after = |joint: &str| line.rfind(joint).map(|at| at + joint.len());
    let camel = line.rfind(|letter: char| letter.is_ascii_uppercase());
    let joints = [after(" "), after("::"), after("_"), after("/"), after("."), camel];
    let past = |least: usize| joints.into_iter().flatten().find(|&at| at > least);
    past(limit / 2).or_else(|| past(limit / 3)).unwrap_or(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a change of font, `WIDTHS=overwrite cargo test widths` writes the table again.
    #[test]
    #[cfg(feature = "png")]
    fn widths_are_those_of_the_font_files() {
        use skrifa::{FontRef, MetadataProvider, instance::Size};
        let fonts = super::super::png::FONTS.map(|bytes| FontRef::new(bytes).unwrap());
        let rows = fonts[0].charmap().mappings().flat_map(|(code, _)| {
            let [regular, bold] = fonts.each_ref().map(|font| {
                let metrics = font.glyph_metrics(Size::new(UNITS_PER_EM as f32), &[][..]);
                metrics.advance_width(font.charmap().map(code).unwrap()).unwrap() as u16
            });
            [code.try_into().unwrap(), regular, bold]
        });
        let table: Vec<u8> = rows.flat_map(u16::to_be_bytes).collect();
        if std::env::var("WIDTHS").is_ok_and(|mode| mode == "overwrite") {
            std::fs::write("src/render/figure/kit/fonts/widths.bin", &table).unwrap();
        }
        assert!(table == WIDTHS.as_flattened());
    }

    #[test]
    fn widths_are_those_of_helvetica() {
        // From Adobe's font metrics: H 722, e 556, l 222, o 556 thousandths of an em.
        assert!((Font::LABEL.width("Hello") - 2.278 * 14.0).abs() < 0.05);
        assert!(Font::LABEL.width("注册表") >= 3.0 * 14.0);
    }

    #[test]
    fn names_break_at_their_joints_and_lose_their_middle() {
        let name = "pkg::TestParser::rejects_empty_input";
        assert_eq!(Font::LABEL.wrap(name, 140.0, 2), ["pkg::TestParser::", "rejects_empty_input"]);
        let short = Font::LABEL.elide(name, 100.0);
        assert!(short.starts_with("pkg") && short.ends_with("input") && short.contains('…'));
    }

    #[test]
    fn no_line_is_wider_than_asked() {
        for text in ["W".repeat(80), "测试".repeat(40), "e\u{301}👩‍👩‍👧 a\nb".repeat(9)]
        {
            for width in (20..400).step_by(7).map(f64::from) {
                let lines = Font::LABEL.wrap(&text, width, 3);
                assert!(lines.len() <= 3 && Font::LABEL.widest(&lines) <= width + 0.01);
            }
        }
    }
}
