//! The mark by which flakesim knows a figure that it drew, and the data file that went with it.

use crate::render::checksum;

/// How every SVG's root element ends.
const SVG_SIGNATURE: &str = r#"role="img" font-family="Arimo,"#;
const PREFIX: &str = "flakesim figure ";

/// The mark for a figure whose data is `csv`.
pub(super) fn stamp(csv: &[u8]) -> String {
    format!("{PREFIX}{}", checksum(csv))
}

/// `png` with the stamp in a text chunk after its header.
#[cfg(feature = "png")]
pub(super) fn stamp_png(mut png: Vec<u8>, stamp: &str) -> Vec<u8> {
    /// The signature and the `IHDR` chunk, which must come first.
    const HEADER: usize = 33;
    let chunk = format!("tEXtSoftware\0{stamp}").into_bytes();
    let (length, sum) = (chunk.len() as u32 - 4, crc32fast::hash(&chunk));
    png.splice(HEADER..HEADER, [&length.to_be_bytes(), &chunk[..], &sum.to_be_bytes()].concat());
    png
}

/// Whether flakesim drew `image` with `csv` as its data, which nobody has edited since. Figures from
/// earlier releases have no mark, or one for the header alone, and vouch only for the columns.
pub fn is_data_of(image: &[u8], csv: &[u8], new_csv: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&image[..image.len().min(1024)]);
    if start.contains(PREFIX) {
        return [csv, header(csv)].into_iter().any(|data| start.contains(&stamp(data)));
    }
    start.contains(SVG_SIGNATURE) && header(csv) == header(new_csv)
}

fn header(csv: &[u8]) -> &[u8] {
    csv.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default()
}
