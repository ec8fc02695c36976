//! `list` and `show`: the built-in scenarios.

mod worksheet;

pub use worksheet::Worksheet;

use super::Result;
use crate::{
    render::{
        Output,
        text::{Align::Left, BOLD, Cell, Table},
    },
    scenario::{LESSONS, Lesson, Theme},
};
use serde::Serialize;

/// What each lesson is about, theme by theme.
#[derive(Clone, Debug, Serialize)]
pub struct Lessons {
    scenarios: Vec<Summary>,
}

#[derive(Clone, Debug, Serialize)]
struct Summary {
    name: &'static str,
    theme: Theme,
    title: Option<String>,
    about: Option<String>,
    variants: Vec<String>,
}

impl Lessons {
    /// All of them.
    pub fn all() -> Result<Self> {
        let summary = |lesson: &Lesson| {
            let document = lesson.document()?;
            let (scenario, variants) = (document.check()?, document.variants().map(String::from));
            let Lesson { name, theme, .. } = *lesson;
            Ok(Summary {
                name,
                theme,
                title: scenario.title,
                about: scenario.about,
                variants: variants.collect(),
            })
        };
        Ok(Self { scenarios: LESSONS.iter().map(summary).collect::<Result<_>>()? })
    }
}

impl Output for Lessons {
    fn styled(&self) -> String {
        let mut table = Table::new([("", Left), ("", Left)]);
        for theme in self.scenarios.chunk_by(|a, b| a.theme == b.theme) {
            table.row([Cell::styled(theme[0].theme.to_string(), BOLD)]);
            for Summary { name, title, .. } in theme {
                table
                    .row([format!("  {name}").into(), title.as_deref().unwrap_or_default().into()]);
            }
            table.row([]);
        }
        format!("{table}Run one with `flakesim run NAME`, or print it with `flakesim show NAME`.\n")
    }
}

/// One lesson's file.
#[derive(Clone, Debug, Serialize)]
pub struct LessonText {
    name: &'static str,
    theme: Theme,
    text: String,
}

impl LessonText {
    /// The lesson called `name`; `as_exercise` leaves out what gives its answer away.
    pub fn new(name: &str, as_exercise: bool) -> Result<Self> {
        let lesson = Lesson::named(name)?;
        let text =
            if as_exercise { lesson.document()?.without_answers()? } else { lesson.text.into() };
        Ok(Self { name: lesson.name, theme: lesson.theme, text })
    }
}

impl Output for LessonText {
    fn styled(&self) -> String {
        self.text.clone()
    }
}
