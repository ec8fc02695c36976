//! SVG to PNG, with the bundled font and never the system's.

use super::svg::Drawing;
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{self, Font, FontData, FontKey, FontResolver},
};
use skrifa::{FontRef, MetadataProvider};
use std::collections::BTreeSet;

/// Why a figure cannot be a PNG.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PngError {
    /// Some characters would show as boxes; these are the first few.
    #[error("the figure's font has no glyphs for {0:?}")]
    MissingGlyphs(String),
    /// The fallback font cannot be read.
    #[error("the font is not a TrueType or OpenType file")]
    BadFont,
    /// The image would have more pixels than the limit.
    #[error("the image is past the limit of {MOST_PIXELS} pixels")]
    TooLarge,
}

const MOST_PIXELS: u64 = 100_000_000;

/// The regular and the bold face.
pub(super) static FONTS: [&[u8]; 2] =
    [include_bytes!("fonts/Arimo-Regular.ttf"), include_bytes!("fonts/Arimo-Bold.ttf")];

/// The regular face, the bold face and perhaps a fallback, keyed by position.
struct Faces(Vec<FontData>);

impl Faces {
    fn with_glyph(&self, letter: char) -> impl Iterator<Item = FontKey> {
        let has_glyph = move |face: &FontData| {
            let font = FontRef::from_index(face.as_bytes(), 0);
            font.is_ok_and(|font| font.charmap().map(letter).is_some())
        };
        (0..).zip(&self.0).filter_map(move |(key, face)| has_glyph(face).then_some(FontKey(key)))
    }
}

impl FontResolver for Faces {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(FontKey(u64::from(font.weight() > 500)))
    }

    fn select_fallback(&self, letter: char, _: &Font, used: &[FontKey]) -> Option<FontKey> {
        self.with_glyph(letter).find(|key| !used.contains(key))
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        self.0.get(key.0 as usize).cloned()
    }
}

/// Paints `svg`, which was made from `drawing`, at `zoom` times its size.
pub(crate) fn rasterise(
    drawing: &Drawing,
    svg: &str,
    zoom: u32,
    fallback: Option<&[u8]>,
) -> Result<Vec<u8>, PngError> {
    let mut faces = Faces(FONTS.map(|bytes| FontData::new(bytes, 0)).into());
    if let Some(bytes) = fallback {
        FontRef::from_index(bytes, 0).map_err(|_| PngError::BadFont)?;
        faces.0.push(FontData::new(bytes.to_vec(), 0));
    }
    let labels = drawing.canvas.labels.iter();
    let letters: BTreeSet<char> = labels.flat_map(|label| label.text.chars()).collect();
    let is_missing = |&letter: &char| faces.with_glyph(letter).next().is_none();
    let missing: String = letters.into_iter().filter(is_missing).take(8).collect();
    if !missing.is_empty() {
        return Err(PngError::MissingGlyphs(missing));
    }

    let (width, height) = (drawing.pixels.0 * zoom, drawing.pixels.1 * zoom);
    let mut pixmap = (u64::from(width) * u64::from(height) <= MOST_PIXELS)
        .then(|| Pixmap::new(width, height))
        .flatten()
        .ok_or(PngError::TooLarge)?;
    let resolvers = usvg::Resolvers { font: &faces, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .expect("figures are well-formed SVG");
    let scale = Transform::from_scale(zoom as f32, zoom as f32);
    resvg::render(&tree, scale, &mut pixmap.as_mut());
    Ok(pixmap.encode_png().expect("memory takes any write"))
}
