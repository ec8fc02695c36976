//! A lesson taken apart for a course, which shows each part only when it is due.

use crate::{
    lab::Result,
    scenario::{Document, Exercise, Lesson},
};
use serde::Serialize;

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
        let text = document.without_exercise()?;
        document.apply_variant(ANSWER)?;
        let Some(fixed) = document.rewritten(&[]) else {
            return Ok(None);
        };
        let answer = Document::parse(lesson.name, &fixed)?.without_exercise()?;
        let mut explanation: Vec<_> =
            scenario.about.into_iter().chain(document.check()?.about).collect();
        explanation.dedup();
        Ok(Some(Self { exercise, text, answer, explanation }))
    }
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
