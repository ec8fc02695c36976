//! The texts that a scenario came from, and places in them.

use std::{ops::Range, sync::Arc};

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(super) source: u32,
    pub(super) start: u32,
    pub(super) end: u32,
}

/// The scenario's file, then the text of each `--set`.
#[derive(Clone, Debug, Default)]
pub struct Sources(pub(super) Vec<Source>);

#[derive(Clone, Debug)]
pub(super) struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Span {
    pub(super) fn new(source: u32, bytes: Range<usize>) -> Self {
        Self { source, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// Its bytes, if it is in the file and not in a `--set`.
    pub(super) fn in_file(self) -> Option<Range<usize>> {
        (self.source == 0).then_some(self.start as usize..self.end as usize)
    }
}

impl Sources {
    /// Where `span` starts, as `file.toml:12:3`.
    pub fn locate(&self, span: Span) -> String {
        self.position(span)
            .map_or_else(String::new, |at| format!("{}:{}:{}", at.name, at.line, at.column))
    }

    /// The line on which `span` starts, from 1, if it is in the file and not in a `--set`.
    pub fn line_in_file(&self, span: Span) -> Option<usize> {
        span.in_file().and_then(|_| Some(self.position(span)?.line))
    }

    /// Adds a text and returns its index.
    pub(super) fn add(&mut self, name: &str, text: &str) -> u32 {
        self.0.push(Source { name: name.into(), text: text.into() });
        self.0.len() as u32 - 1
    }

    /// The text at `span`, as it was typed.
    pub(super) fn text(&self, span: Span) -> &str {
        let source = self.0.get(span.source as usize);
        source
            .and_then(|source| source.text.get(span.start as usize..span.end as usize))
            .unwrap_or_default()
    }

    pub(super) fn position(&self, span: Span) -> Option<Position<'_>> {
        let Source { name, text } = self.0.get(span.source as usize)?;
        let (earlier, later) = text.split_at(text.floor_char_boundary(span.start as usize));
        let before = earlier.rsplit('\n').next()?;
        let rest = later.lines().next().unwrap_or_default();
        let length = span.end.saturating_sub(span.start) as usize;
        let (marked, after) = rest.split_at(rest.floor_char_boundary(length));
        Some(Position {
            name,
            line: earlier.matches('\n').count() + 1,
            column: before.chars().count() + 1,
            before,
            marked,
            after,
        })
    }
}

/// The start of a span, and its first line cut in three.
pub(super) struct Position<'a> {
    pub name: &'a str,
    pub line: usize,
    pub column: usize,
    pub before: &'a str,
    pub marked: &'a str,
    pub after: &'a str,
}
