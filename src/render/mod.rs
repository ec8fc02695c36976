//! Tables, wording, charts and pages from plain values. It knows no feature.

pub(crate) mod csv;
pub(crate) mod describe;
pub mod figure;
pub(crate) mod format;
pub(crate) mod json;
pub(crate) mod page;
pub(crate) mod text;

pub use format::command;

use serde::Serialize;

/// The result of a feature, as the command line, a report page and a library user all show it.
pub trait Output: Serialize {
    /// The text, with ANSI styles for a terminal.
    fn styled(&self) -> String;

    /// What the reader should know besides, such as what the conditions hide.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// False if something that was to be verified does not hold.
    fn holds(&self) -> bool {
        true
    }

    /// The text, without styles.
    fn text(&self) -> String {
        text::plain(&self.styled())
    }

    /// The JSON of `--json`.
    fn json(&self) -> String {
        json::to_text(&self)
    }
}

/// What tells whether a file that flakesim wrote has been edited. Git on Windows changes the ends of
/// lines, which is no edit.
pub(crate) fn checksum(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text).replace("\r\n", "\n");
    format!("{:08x}", crc32fast::hash(text.as_bytes()))
}
