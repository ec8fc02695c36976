//! What the page builds its menus, sliders and completions from.

use crate::{answer::Answer, question::Result};
use flakesim::{
    estimate::Sampling,
    lab::{lessons::Worksheet, sweep::Dimension},
    scenario::{self, Input, LESSONS, Lesson, Overrides, RunnerKey, Vocabulary},
};
use serde::Serialize;
use serde_json::{Value, json};

/// No list in the page is longer.
const MOST_TESTS: usize = 1000;

/// The lessons and the language.
pub fn catalogue() -> Result<Answer> {
    let lesson = |lesson: &Lesson| {
        let scenario = lesson.document()?.check()?;
        let Lesson { name, theme, text } = lesson;
        Ok(
            json!({ "name": name, "theme": theme.to_string(), "title": scenario.title, "text": text, "worksheet": Worksheet::of(lesson)? }),
        )
    };
    Ok(Answer::new(json!({
        "runs": Sampling::default().runs,
        "lessons": LESSONS.iter().map(lesson).collect::<Result<Vec<_>>>()?,
        "vocabulary": Vocabulary::all(),
        "schema": scenario::schema(),
    })))
}

/// A param or a runner key that the page lets its user set.
#[derive(Serialize)]
struct Control {
    key: String,
    about: String,
    value: String,
    #[serde(flatten)]
    widget: Widget,
}

#[derive(Serialize)]
#[serde(tag = "widget", content = "values", rename_all = "lowercase")]
enum Widget {
    Slider(Vec<String>),
    Menu(Vec<String>),
    Text,
}

/// The names and settings of a scenario.
pub fn of(input: Input) -> Result<Answer> {
    // Sliders take their range from the file, or it would move as they are dragged.
    let unset = Overrides { set: Vec::new(), ..input.overrides.clone() };
    let file = unset.apply(input.file.clone())?;
    let written = file.check()?;
    // A faulty setting is reported by the result; its control has to stay, to mend it.
    let loaded = input.load();
    let scenario = loaded.as_deref().unwrap_or(&written);

    let params = file.params().map(|(name, value)| Control {
        key: format!("params.{name}"),
        about: String::new(),
        value: value.into(),
        widget: widget(value, &Value::Null),
    });
    let schema = scenario::schema();
    let runner = RunnerKey::ALL.iter().map(|&key| {
        let schema = &schema["properties"]["runner"]["properties"][key.to_string()];
        Control {
            key: format!("runner.{key}"),
            about: schema["description"].as_str().unwrap_or_default().into(),
            value: scenario.runner.spell(key),
            widget: widget(&written.runner.spell(key), schema),
        }
    });
    let tests = scenario.tests.iter().take(MOST_TESTS).map(|test| &test.name);
    Ok(Answer::new(json!({
        "title": scenario.title,
        "about": scenario.about,
        "tests": tests.collect::<Vec<_>>(),
        "variants": file.variants().collect::<Vec<_>>(),
        "params": params.collect::<Vec<_>>(),
        "runner": runner.collect::<Vec<_>>(),
    })))
}

/// The widget for a key with this `value` in the file, and this JSON Schema.
fn widget(value: &str, schema: &Value) -> Widget {
    if let Some(names) = schema["enum"].as_array().or(schema["anyOf"][0]["enum"].as_array()) {
        return Widget::Menu(names.iter().filter_map(Value::as_str).map(String::from).collect());
    }
    if value.parse::<bool>().is_ok() {
        return Widget::Menu(vec!["false".into(), "true".into()]);
    }
    let Some(Dimension { mut values, .. }) = Dimension::around("", value) else {
        return Widget::Text;
    };
    // Zero threads, no load and no time at all make no sense for a runner; no retries do.
    if !schema.is_null() && schema["minimum"] != 0 && values[0] != value {
        values.remove(0);
    }
    Widget::Slider(values)
}
