//! A lesson taken apart for a course, which shows each part only when it is due.

use crate::{
    lab::{Error, Result},
    scenario::{Exercise, Lesson, short_form},
};
use serde::Serialize;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// The variant that holds a lesson's answer.
const ANSWER: &str = "fixed";

/// A lesson's exercise, the text to work on, and the answer.
#[derive(Clone, Debug, Serialize)]
pub struct Worksheet {
    /// The task and its hints.
    #[serde(flatten)]
    pub exercise: Exercise,
    /// The lesson without its answers, its task and its hints.
    pub text: String,
    /// The same text with the variant `fixed` written into it.
    pub answer: String,
    /// What the lesson says of its flake, and then of its fix.
    pub explanation: Vec<String>,
}

impl Worksheet {
    /// The worksheet of `lesson`, unless it lacks an exercise or an answer.
    pub fn of(lesson: &Lesson) -> Result<Option<Self>> {
        let mut document = lesson.document()?;
        let scenario = document.check()?;
        let has_answer = document.variants().any(|name| name == ANSWER);
        let Some(exercise) = scenario.exercise.filter(|_| has_answer) else {
            return Ok(None);
        };
        let whole = parse(lesson.text)?;
        let mut file = parse(&document.without_answers()?)?;
        file.remove("exercise");
        let text = file.to_string();

        let changes =
            whole["variants"][ANSWER].as_table_like().into_iter().flat_map(|it| it.iter());
        for (section, change) in changes.filter(|(key, _)| !["about", "claims"].contains(key)) {
            let old = file.entry(section).or_insert(Item::Table(Table::new()));
            merge(old, change, short_form(section));
        }
        document.apply_variant(ANSWER)?;
        let mut explanation: Vec<_> =
            scenario.about.into_iter().chain(document.check()?.about).collect();
        explanation.dedup();
        Ok(Some(Self { exercise, text, answer: file.to_string(), explanation }))
    }
}

fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| Error::Request(error.to_string()))
}

/// Merges as a variant does. `short` is the key that a bare value stands for in the entries.
fn merge(old: &mut Item, change: &Item, short: Option<&str>) {
    let (Some(entries), Some(changes)) = (old.as_table_like_mut(), change.as_table_like()) else {
        *old = inline(change);
        return;
    };
    for (name, change) in changes.iter() {
        merge_entry(entries, name, inline(change), short);
    }
    if let Some(table) = old.as_inline_table_mut() {
        table.fmt();
    }
}

fn merge_entry(entries: &mut dyn TableLike, name: &str, mut change: Item, short: Option<&str>) {
    let Some(old) = entries.get_mut(name) else {
        entries.insert(name, change);
        return;
    };
    if let Some(key) = short.filter(|_| old.is_table_like() != change.is_table_like()) {
        for item in [&mut *old, &mut change] {
            if let Some(value) = item.as_value().filter(|value| !value.is_inline_table()) {
                *item = InlineTable::from_iter([(key, value.clone())]).into();
            }
        }
    }
    merge(old, &change, None);
}

/// `item` as a value that stands on one key, and not as dotted keys.
fn inline(item: &Item) -> Item {
    let mut item = item.clone().into_value().map_or(Item::None, Item::Value);
    if let Some(Value::InlineTable(table)) = item.as_value_mut() {
        table.set_dotted(false);
    }
    item
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        scenario::{LESSONS, Scenario},
        sim::{Seed, Trace},
    };

    #[test]
    fn the_answer_runs_as_the_variant_does_and_the_text_hides_it() {
        let story = |scenario: Scenario| {
            let trace = Trace::record(scenario, Seed(1)).unwrap();
            let events = trace.events.into_iter().map(|event| (event.time, event.kind));
            (serde_json::json!(trace.scenario.runner), events.collect::<Vec<_>>())
        };
        for lesson in LESSONS {
            let sheet = Worksheet::of(lesson).unwrap().expect(lesson.name);
            let mut fixed = lesson.document().unwrap();
            fixed.apply_variant(ANSWER).unwrap();
            assert_eq!(story(sheet.answer.parse().unwrap()), story(fixed.check().unwrap()));
            assert!(sheet.exercise.hints.iter().all(|hint| !sheet.text.contains(hint)));
            assert!(!sheet.text.contains("variants") && !sheet.text.contains("claims"));
        }
    }
}
