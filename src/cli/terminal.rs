//! Results to stdout; progress, notes and errors to stderr.

use super::{Result, Status};
use crate::{
    estimate::Progress,
    render::{
        Output,
        format::inert_lines,
        text::{BAD, DOUBTFUL},
    },
};
use indicatif::{ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::{
    io::{self, ErrorKind, Write},
    sync::Once,
    time::Duration,
};

/// Writes a result and its notes.
pub fn show(result: &impl Output, as_json: bool) -> Result<Status> {
    if as_json { print_json(result) } else { print(&result.styled()) }?;
    result.notes().iter().for_each(|text| note(text));
    Ok(if result.holds() { Status::Done } else { Status::Refuted })
}

pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    written(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Writes a result as JSON, without holding all its text at once.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let body = serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from);
    written(body.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// A reader that has closed the pipe wanted no more, which is no error.
pub fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn note(text: &str) {
    // With stderr gone there is nobody left to tell.
    _ = writeln!(anstream::stderr(), "{DOUBTFUL}note{DOUBTFUL:#}: {}", inert_lines(text));
}

/// Tells of a step of a job whose length is not known beforehand.
pub fn progress(line: &str) {
    _ = writeln!(anstream::stderr(), "{line}");
}

pub fn error(error: &dyn std::error::Error) {
    let text = inert_lines(&error.to_string());
    _ = writeln!(
        anstream::stderr(),
        "{BAD}error{BAD:#}: {}",
        text.strip_prefix("error: ").unwrap_or(&text).trim_end()
    );
}

/// A bar that appears on a terminal once the work has taken a while, and clears when dropped.
pub struct ProgressBar {
    bar: indicatif::ProgressBar,
    shown: Once,
}

impl Default for ProgressBar {
    fn default() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
                .expect("the template is valid");
        let bar = indicatif::ProgressBar::hidden().with_style(style);
        Self { bar: bar.with_finish(ProgressFinish::AndClear), shown: Once::new() }
    }
}

impl Progress for ProgressBar {
    fn begin(&self, total: u64, unit: &'static str) {
        self.bar.set_position(0);
        self.bar.set_length(total);
        self.bar.set_message(unit);
    }

    fn advance(&self, done: u64) {
        if self.bar.elapsed() > Duration::from_millis(500) {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(done);
    }
}
