//! A feature's result or error, as the page takes it.

use flakesim::{
    lab,
    render::{
        self, Output,
        figure::{Figure, Style, Theme},
    },
    scenario,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fmt::Display;

/// Taking in more than this would hold up the page.
const MOST_JSON_BYTES: usize = 16_000_000;

/// Some fields, and a figure that is yet to be drawn.
pub struct Answer {
    fields: Value,
    figure: Option<Figure>,
}

/// How the page has room for a figure.
#[derive(Clone, Copy, Deserialize)]
pub struct Drawing {
    width: u32,
    dark: bool,
}

impl Answer {
    pub fn new(fields: Value) -> Self {
        Self { fields, figure: None }
    }

    /// All that `flakesim WORDS` prints, as text and as JSON.
    pub fn of(result: &impl Output, words: &[String]) -> Self {
        let words = ["flakesim"].into_iter().chain(words.iter().map(String::as_str));
        let json = result.json();
        Self::new(json!({
            "text": result.styled(),
            "notes": result.notes(),
            "holds": result.holds(),
            "json": if json.len() <= MOST_JSON_BYTES { &json } else { "" },
            "command": render::command(words),
        }))
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields[name] = json!(value);
        self
    }

    pub fn with_figure(self, figure: Figure) -> Self {
        Self { figure: Some(figure), ..self }
    }

    pub fn into_fields(self) -> Value {
        self.fields
    }

    pub fn drawn(&self, Drawing { width, dark }: Drawing) -> Value {
        let mut fields = self.fields.clone();
        if let Some(figure) = &self.figure {
            let theme = if dark { Theme::Dark } else { Theme::Light };
            fields["figure"] = json!({
                "title": figure.title,
                "description": figure.description(),
                "svg": figure.to_svg(&Style { theme, size: Some((width, None)) }),
                "csv": String::from_utf8_lossy(&figure.to_csv()),
            });
        }
        fields
    }
}

/// Why a question has no answer.
#[derive(Serialize)]
pub struct Refusal {
    message: String,
    marks: Vec<Mark>,
}

/// A fault in the scenario's text. Its ends count UTF-16 units, as JavaScript does.
#[derive(Serialize)]
struct Mark {
    from: usize,
    to: usize,
    message: String,
}

impl Refusal {
    pub fn from_display(error: impl Display) -> Self {
        Self { message: error.to_string(), marks: Vec::new() }
    }

    /// `error`, with its places in `text`.
    pub fn new(error: &lab::Error, text: &str) -> Self {
        let placed: scenario::Error = match error {
            lab::Error::Scenario(error) => error.clone(),
            lab::Error::Run(error) => error.clone().into(),
            lab::Error::RunUnder(error, _) => (**error).clone().into(),
            _ => return Self::from_display(error),
        };
        let units = |byte| text[..text.floor_char_boundary(byte)].encode_utf16().count();
        let marks = placed.marks().map(|scenario::Mark { bytes, message }| Mark {
            from: units(bytes.start),
            to: units(bytes.end),
            message,
        });
        Self { marks: marks.collect(), ..Self::from_display(error) }
    }
}
