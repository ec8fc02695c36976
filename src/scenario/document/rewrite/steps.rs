//! Changing a string of steps. A new step gets a line of its own if its neighbour has one.

use super::{Splice, TextEdit, line_at, line_ending};
use crate::scenario::{
    Span,
    script::{Text, tokens},
};
use std::ops::Range;

/// What `edit` does to the contents of `script`, which holds its step.
pub fn splices(script: &Text, edit: &TextEdit) -> Option<Vec<Splice>> {
    let (text, step) = (script.contents, edit.step()?);
    let Range { start, end } = extent(script, step);
    let new_line = format!("{}{}", line_ending(text), indent(text, start));
    Some(match edit {
        TextEdit::Before(_, new) if starts_line(text, start) => {
            vec![(start..start, format!("{new}{new_line}"))]
        }
        TextEdit::Before(_, new) => vec![(start..start, format!("{new}; "))],
        TextEdit::After(_, new) if ends_line(text, end) && !is_in_open_brace(text, start) => {
            let end = line_at(text, end).end;
            vec![(end..end, format!("{new_line}{new}"))]
        }
        TextEdit::After(_, new) => vec![(end..end, format!("; {new}"))],
        TextEdit::Replace(_, new) => vec![(script.bytes(step), new.clone())],
        TextEdit::Whole(_, new) => vec![(start..end, new.clone())],
        TextEdit::Remove(_) => vec![(with_separator(text, start..end), String::new())],
        TextEdit::Wrap { last, head, .. } => {
            let end = extent(script, *last).end;
            if !(text[start..end].contains('\n') && starts_line(text, start)) {
                return Some(vec![(start..start, format!("{head} {{ ")), (end..end, " }".into())]);
            }
            let lines = text[start..end].match_indices('\n').map(|(at, _)| start + at + 1);
            let end = if ends_line(text, end) { line_at(text, end).end } else { end };
            let mut splices = vec![(start..start, format!("{head} {{{new_line}  "))];
            splices.extend(lines.map(|at| (at..at, "  ".into())));
            splices.push((end..end, format!("{new_line}}}")));
            splices
        }
        TextEdit::Rename { from, to, .. } => {
            let uses = tokens(&text[..end], start).filter(|(_, token)| token == from);
            uses.map(|(at, token)| (at..at + token.len(), to.clone())).collect()
        }
        TextEdit::Set(..) | TextEdit::Append(..) | TextEdit::MoveHook { .. } => return None,
    })
}

/// Adds `new` after the last step of `text`. It `follows` another addition, or is the first.
pub fn append(text: &str, new: &str, follows: bool) -> Splice {
    let last = tokens(text, 0).filter(|(_, token)| !matches!(*token, "\n" | ";")).last();
    match last.map(|(at, token)| at + token.len()) {
        Some(end) if text.contains('\n') => {
            let end = line_at(text, end).end;
            (end..end, format!("{}{new}", line_ending(text)))
        }
        Some(end) => (end..end, format!("; {new}")),
        None if follows => (0..0, format!("; {new}")),
        None => (0..0, new.to_owned()),
    }
}

/// The bytes of `step` with its blocks.
pub fn extent(script: &Text, step: Span) -> Range<usize> {
    let Range { start, mut end } = script.bytes(step);
    let (mut depth, mut after_else) = (0, false);
    for (at, token) in tokens(script.contents, end) {
        match token {
            "{" => (depth, after_else) = (depth + 1, false),
            "}" if depth > 0 => (depth, end) = (depth - 1, at + 1),
            "else" if depth == 0 && end > script.bytes(step).end => after_else = true,
            _ if depth > 0 || after_else || token == "\n" => {}
            _ => break,
        }
    }
    start..end
}

/// `steps` without comments, and with `;` for the ends of lines.
pub fn on_one_line(steps: &str) -> String {
    let (mut line, mut done, mut has_ended) = (String::new(), 0, false);
    for (at, token) in tokens(steps, 0) {
        if token == "\n" {
            has_ended = true;
            continue;
        }
        let is_open = line.ends_with(['{', ';']) || matches!(token, "{" | "}" | "else");
        line += match (has_ended, is_open) {
            (true, true) => " ",
            (true, false) => "; ",
            (false, _) => &steps[done..at],
        };
        line += token;
        (done, has_ended) = (at + token.len(), false);
    }
    line
}

fn indent(text: &str, at: usize) -> &str {
    let line = &text[line_at(text, at)];
    &line[..line.len() - line.trim_start().len()]
}

fn starts_line(text: &str, at: usize) -> bool {
    text.contains('\n') && text[line_at(text, at).start..at].trim().is_empty()
}

fn ends_line(text: &str, at: usize) -> bool {
    text.contains('\n') && tokens(text, at).next().is_none_or(|(_, token)| token == "\n")
}

/// Whether a block opens earlier on the line of byte `at`, and is still open there.
fn is_in_open_brace(text: &str, at: usize) -> bool {
    let earlier = || tokens(&text[..at], line_at(text, at).start);
    earlier().filter(|it| it.1 == "{").count() > earlier().filter(|it| it.1 == "}").count()
}

/// `step` with the `;` or the line that it would leave empty. A comment stays.
fn with_separator(text: &str, step: Range<usize>) -> Range<usize> {
    let (before, after) = (text[..step.start].trim_end_matches(' '), &text[step.end..]);
    let skip_spaces = |rest: &str| text.len() - rest.trim_start_matches(' ').len();
    let rest_of_line = after.split_inclusive('\n').next().unwrap_or_default();
    if let Some(rest) = after.trim_start_matches(' ').strip_prefix(';') {
        step.start..skip_spaces(rest)
    } else if let Some(earlier) = before.strip_suffix(';') {
        earlier.len()..step.end
    } else if starts_line(text, step.start) && rest_of_line.trim().is_empty() {
        line_at(text, step.start).start..step.end + rest_of_line.len()
    } else {
        step.start..skip_spaces(after)
    }
}
