//! What is wrong with a scenario, and how that is shown.

use super::{Sources, Span, source::Position};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt;

/// The most problems that one error reports.
const MOST_PROBLEMS: usize = 10;
/// The most characters shown of the marked text, and of the line on each side of it.
const EXCERPT: usize = 60;
/// The most characters of a name that a message repeats.
const QUOTED: usize = 200;

/// One or more faults in a scenario. It displays as a compiler would show them, from `error: ` on.
#[derive(Clone, Debug)]
pub struct Error {
    problems: Vec<Problem>,
    sources: Sources,
}

/// One fault, for an editor to mark in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The bytes of [`Document::text`](super::Document::text) that are at fault.
    pub bytes: std::ops::Range<usize>,
    /// What is wrong, with any advice on a second line.
    pub message: String,
}

impl Error {
    /// An error with no place in any file.
    pub fn new(message: impl Into<String>) -> Self {
        Problem::unplaced(message).within(&Sources::default())
    }

    /// The same error, said of `subject`.
    pub(super) fn about(mut self, subject: &str) -> Self {
        self.problems[0].message.insert_str(0, &format!("{subject}: "));
        self
    }

    /// What the first fault is, in one line without its place.
    pub fn message(&self) -> &str {
        &self.problems[0].message
    }

    /// The faults that have a place in the file itself, and not in a `--set`.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.problems.iter().filter_map(|Problem { message, span, help }| {
            let message =
                help.as_ref().map_or(message.clone(), |help| format!("{message}\n{help}"));
            Some(Mark { bytes: (*span)?.in_file()?, message })
        })
    }
}

impl Sources {
    /// An error that points at `span`.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        Problem::new(span, message).within(self)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> =
            (self.problems.iter()).map(|problem| problem.render(&self.sources)).collect();
        out.write_str(&shown.join("\n\n"))?;
        if self.problems.len() == MOST_PROBLEMS {
            write!(out, "\n\nnote: stopped after {MOST_PROBLEMS} errors")?;
        }
        Ok(())
    }
}

/// A result whose fault is not yet tied to its sources.
pub(super) type Checked<T> = Result<T, Problem>;

/// One fault.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    message: String,
    span: Option<Span>,
    help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self::unplaced(message).at(span)
    }

    pub fn unplaced(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, help: None }
    }

    /// Stands for the use of something whose own fault has been reported.
    pub fn consequence() -> Self {
        Self::unplaced("")
    }

    pub fn at(mut self, span: Span) -> Self {
        self.span = Some(span);
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.or_help(Some(help.into()))
    }

    /// Adds advice, unless there is some already.
    pub fn or_help(mut self, help: Option<String>) -> Self {
        self.help = self.help.or(help);
        self
    }

    pub fn within(self, sources: &Sources) -> Error {
        Error { problems: vec![self], sources: sources.clone() }
    }

    fn render(&self, sources: &Sources) -> String {
        let title = Group::with_title(Level::ERROR.primary_title(&self.message));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let renderer = Renderer::plain().term_width(8 * EXCERPT);
        let Some(at) = self.span.and_then(|span| sources.position(span)) else {
            return renderer.render(&[title.elements(help)]);
        };
        let (line, marked) = excerpt(&at);
        let column_in_excerpt = line[..marked.start].chars().count() + 1;
        let snippet = Snippet::source(line).path(at.name).line_start(at.line);
        let snippet = snippet.annotation(AnnotationKind::Primary.span(marked));
        // The renderer knows only the excerpt, which may not start in the first column.
        let place = |column| format!(":{}:{column}\n", at.line);
        let rendered = renderer.render(&[title.element(snippet).elements(help)]);
        rendered.replacen(&place(column_in_excerpt), &place(at.column), 1)
    }
}

/// The part of a line around its marked text, and where the mark is in that part.
fn excerpt(at: &Position) -> (String, std::ops::Range<usize>) {
    let mut line = match at.before.char_indices().nth_back(EXCERPT) {
        Some((cut, _)) => format!("…{}", &at.before[cut..]),
        None => at.before.to_owned(),
    };
    let start = line.len();
    let marked = shorten(at.marked, EXCERPT);
    line += &marked;
    let end = line.len();
    if marked == at.marked {
        line += &shorten(at.after, EXCERPT);
    }
    (line, start..end)
}

/// The first `most` characters of `text`, and an ellipsis if it has more.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The user's text in backticks, of bounded length and harmless to a terminal.
pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('`');
    for character in shorten(text, QUOTED).chars() {
        if character.is_control() {
            quoted.extend(character.escape_default());
        } else {
            quoted.push(character);
        }
    }
    quoted + "`"
}

/// The faults found so far.
#[derive(Default)]
pub(super) struct Problems(Vec<Problem>);

impl Problems {
    /// Runs `check` and keeps its fault. Once there are enough to report it runs nothing more, which
    /// bounds the time spent on suggestions.
    pub fn attempt<T>(&mut self, check: impl FnOnce() -> Checked<T>) -> Option<T> {
        if self.0.len() == MOST_PROBLEMS {
            return None;
        }
        check()
            .map_err(|problem| self.0.extend((!problem.message.is_empty()).then_some(problem)))
            .ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `value` if nothing was wrong, else all faults in the order of their places.
    pub fn finish<T>(mut self, value: Option<T>, sources: &Sources) -> Result<T, Error> {
        self.0.sort_by_key(|problem| problem.span.map(|span| (span.source, span.start)));
        value
            .filter(|_| self.0.is_empty())
            .ok_or_else(|| Error { problems: self.0, sources: sources.clone() })
    }
}
