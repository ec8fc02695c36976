//! The built-in scenarios, compiled in from `scenarios/`.

use super::{Document, Error, suggest::did_you_mean};

/// A built-in scenario.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Lesson {
    /// What commands call it: its file's stem.
    pub name: &'static str,
    /// What it teaches.
    pub theme: Theme,
    /// Its file.
    pub text: &'static str,
}

/// A family of lessons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// State that one test leaves for another.
    Order,
    /// Clocks, chance and waiting.
    Timing,
    /// Tests and tasks that overlap.
    Parallel,
    /// What teams do about flakes.
    Practice,
}

macro_rules! lessons {
    ($($theme:ident: [$($name:literal),* $(,)?]),* $(,)?) => {
        &[$($(Lesson { name: $name, theme: Theme::$theme, text: include_str!(concat!("../../scenarios/", $name, ".toml")) },)*)*]
    };
}

/// Every lesson, theme by theme, in teaching order.
pub const LESSONS: &[Lesson] = lessons! {
    Order: [
        "shared-registry",
        "fake-clock",
        "working-directory",
        "consumed-table",
        "shared-generator",
        "duplicate-registration",
        "leftover-mock-answer",
        "polluter-and-cleaner",
        "two-polluters",
        "lonely-test",
        "chained-tests",
        "before-all",
        "second-pass",
        "sharding",
        "process-per-package",
    ],
    Timing: [
        "sleep-vs-poll",
        "unawaited-promise",
        "late-listener",
        "click-before-hydration",
        "debounce",
        "advance-too-early",
        "tight-timeout",
        "one-core",
        "second-rollover",
        "around-midnight",
        "equal-timestamps",
        "map-order",
        "random-ids",
        "slow-service",
        "hidden-backoff",
        "service-not-ready",
    ],
    Parallel: [
        "env-race",
        "fixed-port",
        "defer-vs-cleanup",
        "loop-variable",
        "mutable-fixture",
        "data-race",
        "shared-database",
        "pool-exhaustion",
        "deadlock",
        "read-lock-twice",
        "select-two-ready",
        "messages-out-of-order",
        "leaked-task",
        "scheduled-job",
    ],
    Practice: [
        "retries-mask-a-bug",
        "quarantine",
        "count-and-shuffle",
        "proving-a-fix",
    ],
};

impl Lesson {
    /// The lesson called `name`.
    pub fn find(name: &str) -> Option<&'static Self> {
        LESSONS.iter().find(|lesson| lesson.name == name)
    }

    /// The same, with an error that suggests a near name.
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        Self::find(name).ok_or_else(|| Self::unknown(name, "built-in scenario"))
    }

    /// Says that there is no `kind` of thing called `name`, and which lesson may be meant.
    pub(crate) fn unknown(name: &str, kind: &str) -> Error {
        let near = did_you_mean(name, LESSONS.iter().map(|lesson| lesson.name));
        let advice = near.unwrap_or("`flakesim list` shows the built-in ones".into());
        Error::new(format!("there is no {kind} called `{}`; {advice}", name.escape_debug()))
    }

    /// Its text, parsed.
    pub fn document(&self) -> Result<Document, Error> {
        Document::parse(self.name, self.text)
    }
}
