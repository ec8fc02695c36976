//! The JSON Lines in which the lab talks to an algorithm in another language.
//!
//! Test *i* is called `t<i+1>`, so that a name tells no more than a place in the order does.

use crate::{
    detect::{DetectTask, FindTask, Known, Outcome, Test, Verdict},
    scenario::shorten,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

/// What a program can say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// Run these tests.
    Run(Vec<Test>),
    /// The task is done; none for "could not tell".
    Answer(Option<Vec<Test>>),
    /// A finder's task is done, and these tests add up.
    AddUp(Vec<Test>),
}

/// What is wrong with a program's line.
#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    /// It is not one of the messages.
    #[error(r#"expected {{"run": [names]}}, {{"answer": [names] or null}} or {{"add_up": [names]}} on one line ({})"#, shortened(&.0.to_string()))]
    Malformed(#[from] serde_json::Error),
    /// It names a test that is not in the task.
    #[error("the task has no test called `{}`", shortened(.0))]
    Unknown(String),
    /// It names a test twice.
    #[error("`{0}` is named twice")]
    Repeated(String),
}

/// The start of a program's text, which may be of any length.
pub(crate) fn shortened(text: &str) -> String {
    shorten(text, 160)
}

impl Message {
    /// Reads a line from a program whose task has `tests` tests.
    pub fn parse(line: &[u8], tests: usize) -> Result<Self, ProtocolError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Line {
            Run(Vec<String>),
            Answer(Option<Vec<String>>),
            AddUp(Vec<String>),
        }
        Ok(match serde_json::from_slice(line)? {
            Line::Run(names) => Self::Run(resolve(names, tests)?),
            Line::AddUp(names) => Self::AddUp(resolve(names, tests)?),
            Line::Answer(names) => {
                Self::Answer(names.map(|names| resolve(names, tests)).transpose()?)
            }
        })
    }
}

fn resolve(names: Vec<String>, tests: usize) -> Result<Vec<Test>, ProtocolError> {
    let mut named = vec![false; tests];
    let resolve = |name: String| {
        let digits = name.strip_prefix('t').filter(|digits| !digits.starts_with(['0', '+']));
        match digits
            .and_then(|digits| digits.parse::<usize>().ok())
            .filter(|&number| number <= tests)
        {
            None => Err(ProtocolError::Unknown(name)),
            Some(number) if std::mem::replace(&mut named[number - 1], true) => {
                Err(ProtocolError::Repeated(name))
            }
            Some(number) => Ok(Test(number as u32 - 1)),
        }
    };
    names.into_iter().map(resolve).collect()
}

/// A test's name in the protocol.
pub(crate) fn name(test: Test) -> String {
    format!("t{}", test.0 + 1)
}

fn names(tests: &[Test]) -> Vec<String> {
    tests.iter().copied().map(name).collect()
}

/// What each of the first `tests` tests took, by name.
fn seconds(known: &Known, tests: usize) -> Map<String, Value> {
    Test::all(tests).map(|test| (name(test), known.cost_of(test).into())).collect()
}

/// The line that sets a finder its task.
pub(crate) fn find_task(task: &FindTask, known: &Known) -> String {
    let FindTask { order, victim, after, budget } = task;
    let (tests, mut classes) = (order.len() + 1 + after.len(), BTreeMap::<_, Vec<_>>::new());
    Test::all(tests)
        .for_each(|test| classes.entry(known.group(test)).or_default().push(name(test)));
    let passing = known.runs.iter().find_map(|(order, outcome)| {
        let place = order.iter().position(|test| test == victim)?;
        (outcome.verdict(*victim) == Verdict::Passed).then(|| names(&order[..place]))
    });
    let line = json!({
        "task": "find", "order": names(order), "victim": name(*victim), "after": names(after),
        "budget": budget, "passing": passing, "classes": Vec::from_iter(classes.into_values()),
        "launch": known.launch, "seconds": seconds(known, tests),
    });
    line.to_string()
}

/// The line that sets a detector its task.
pub(crate) fn detect_task(task: &DetectTask, known: &Known) -> String {
    let classes: Vec<_> = task.classes.iter().map(|class| names(class)).collect();
    let line = json!({
        "task": "detect", "order": names(&task.order), "classes": classes, "budget": task.budget,
        "seed": task.seed.to_string(), "budget_seconds": known.budget, "keeps_classes": known.keeps_groups,
        "launch": known.launch, "seconds": seconds(known, task.order.len()),
    });
    line.to_string()
}

/// The line that reports a run.
pub(crate) fn reply(outcome: &Outcome) -> String {
    json!({"failed": names(&outcome.failed), "not_run": names(&outcome.not_run)}).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};

    const TESTS: usize = 12;

    fn parse(line: &str) -> Result<Message, ProtocolError> {
        Message::parse(line.as_bytes(), TESTS)
    }

    #[test]
    fn the_two_kinds_of_empty_answer_differ() {
        assert_eq!(parse(r#"{"answer": []}"#).unwrap(), Message::Answer(Some(vec![])));
        assert_eq!(parse("{\"answer\": null}\r\n").unwrap(), Message::Answer(None));
    }

    #[test]
    fn near_misses_are_refused() {
        for name in ["t0", "t01", "t+1", "t13", "T1", "t", "t1 ", "t99999999999999999999999"] {
            assert!(
                matches!(
                    parse(&json!({"run": [name]}).to_string()),
                    Err(ProtocolError::Unknown(_))
                ),
                "{name}"
            );
        }
        assert!(matches!(parse(r#"{"run": ["t1", "t1"]}"#), Err(ProtocolError::Repeated(_))));
        for line in [
            "",
            "{}",
            r#""answer""#,
            r#"{"run": null}"#,
            r#"{"run": [1]}"#,
            r#"{"run": [], "answer": []}"#,
            r#"{"run": []} x"#,
        ] {
            assert!(matches!(parse(line), Err(ProtocolError::Malformed(_))), "{line}");
        }
    }

    fn orders() -> impl Strategy<Value = Vec<Test>> {
        subsequence((0..TESTS as u32).map(Test).collect::<Vec<_>>(), 0..=TESTS).prop_shuffle()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_order_survives_the_trip(order in orders()) {
            prop_assert_eq!(parse(&json!({"run": names(&order)}).to_string())?, Message::Run(order));
        }

        #[test]
        fn a_damaged_line_is_refused_or_names_real_tests_once(order in orders(), place: prop::sample::Index, byte in prop_oneof![b'0'..=b'9', any::<u8>()]) {
            let mut line = json!({"run": names(&order)}).to_string().into_bytes();
            *place.get_mut(&mut line) = byte;
            if let Ok(Message::Run(mut tests)) = Message::parse(&line, TESTS) {
                tests.sort_unstable();
                prop_assert!(tests.is_sorted_by(|a, b| a < b) && tests.iter().all(|test| test.index() < TESTS));
            }
        }
    }
}
