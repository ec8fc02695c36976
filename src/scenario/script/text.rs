//! The contents of a TOML string, with the way back from its offsets to the file's.

use crate::scenario::{Sources, Span};
use std::ops::Range;

pub struct Text<'a> {
    pub contents: &'a str,
    source: u32,
    /// The offset in the source of the first character.
    start: usize,
    /// For each escape, the offsets in the contents and in the source of what follows it.
    escapes: Vec<(usize, usize)>,
}

impl<'a> Text<'a> {
    /// `span` is where `contents` was written, with any quotes.
    pub fn new(contents: &'a str, span: Span, sources: &Sources) -> Self {
        let written = sources.text(span);
        let is_multiline = written.starts_with("\"\"\"") || written.starts_with("'''");
        let body = match written {
            _ if written.len() == contents.len() => written,
            _ if is_multiline => (written[3..].strip_prefix("\r\n"))
                .or(written[3..].strip_prefix('\n'))
                .unwrap_or(&written[3..]),
            _ => written.get(1..).unwrap_or_default(),
        };
        let start = span.end as usize - body.len();
        let has_escapes = written.starts_with('"') && written.len() != contents.len();
        Self {
            contents,
            source: span.source,
            start,
            escapes: if has_escapes { escapes(contents, body, start) } else { Vec::new() },
        }
    }

    /// A text whose faults nobody will see.
    pub fn unplaced(contents: &'a str) -> Self {
        Self { contents, source: 0, start: 0, escapes: Vec::new() }
    }

    /// The same places, for another copy of the contents.
    pub fn with<'b>(&self, contents: &'b str) -> Text<'b> {
        Text { contents, source: self.source, start: self.start, escapes: self.escapes.clone() }
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span::new(self.source, self.offset(bytes.start)..self.offset(bytes.end))
    }

    /// The reverse of [`span`](Self::span).
    pub fn bytes(&self, span: Span) -> Range<usize> {
        let index = |at: u32| {
            let passed = &self.escapes[..self.escapes.partition_point(|it| it.1 <= at as usize)];
            let &(in_contents, in_source) = passed.last().unwrap_or(&(0, self.start));
            in_contents + at as usize - in_source
        };
        index(span.start)..index(span.end)
    }

    fn offset(&self, at: usize) -> usize {
        let passed = &self.escapes[..self.escapes.partition_point(|&(after, _)| after <= at)];
        let &(in_contents, in_source) = passed.last().unwrap_or(&(0, self.start));
        in_source + at - in_contents
    }
}

/// Walks a basic string's `body`, which the TOML parser has accepted, beside what it means.
fn escapes(contents: &str, body: &str, start: usize) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    let (mut decoded, mut rest) = (0, body);
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded += plain.len();
        rest = escape.trim_start_matches([' ', '\t', '\r', '\n']);
        let joins_lines = rest.len() < escape.len();
        if !joins_lines {
            let length = match escape.bytes().next() {
                Some(b'x') => 3,
                Some(b'u') => 5,
                Some(b'U') => 9,
                _ => 1,
            };
            rest = escape.get(length..).unwrap_or_default();
            decoded = contents.ceil_char_boundary(decoded + 1);
        }
        found.push((decoded, start + body.len() - rest.len()));
    }
    found
}
