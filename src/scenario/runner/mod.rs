//! The `[runner]` table, checked, with the profile's defaults filled in.

mod syntax;
mod table;

pub(crate) use syntax::spell_names;
pub(super) use table::KEYS;
pub use table::{Runner, RunnerKey, RunnerValue};

use super::{Distribution, Expr, ExprKind, Nanos, SECOND, Scope, Span, TestId, Type, Word};
use crate::runners::seed::Seed;
use std::hash::{Hash, Hasher};
use strum::{Display, EnumString, VariantNames};

/// The time limit of a test under the generic profile, and of a process under Go's.
pub(crate) const DEFAULT_TIMEOUT: Nanos = 600 * SECOND;

/// How long a task may keep a core that another is waiting for, unless `time_slice` says.
pub(crate) const DEFAULT_SLICE: Nanos = SECOND / 100;

impl RunnerKey {
    /// The argument of `--set` that gives this key `value`.
    pub fn assign(self, value: impl std::fmt::Display) -> String {
        format!("runner.{self}={value}")
    }
}

impl Runner {
    /// The values that make a file with the runner `base` run under this one.
    pub fn changes_from(&self, base: &Self) -> Vec<RunnerValue> {
        // Defaults follow the profile, and that for ties the cores. No key may move with them.
        let [defaults, old_defaults] = [self, base]
            .map(|it| Self { ties: it.profile.ties(it.cores), ..it.profile.defaults() });
        let differs = |&&key: &&_| {
            self.get(key) != base.get(key) || defaults.get(key) != old_defaults.get(key)
        };
        RunnerKey::ALL.iter().filter(differs).map(|&key| self.get(key)).collect()
    }

    /// Whether one test can see what another does to a resource in `scope`.
    pub(crate) fn shares(&self, scope: Scope) -> bool {
        match scope {
            Scope::Test => false,
            Scope::Process => self.isolate != Isolate::Test,
            Scope::Machine => true,
        }
    }
}

/// A runner key that may be drawn. It uses no resource, local or builtin.
#[derive(Clone, Debug)]
pub struct Setting {
    /// How to compute it.
    pub(crate) value: Expr,
    /// Where it was written.
    pub span: Span,
    /// What was written.
    pub text: String,
}

impl Setting {
    /// A constant that no file spells out, to be shown as `text`.
    pub(crate) fn fixed(ty: Type, value: Word, text: String) -> Self {
        Self { value: Expr::known(ty, value), span: Span::default(), text }
    }

    /// A clock that starts anywhere in a day.
    pub(crate) fn any_time_of_day() -> Self {
        let ends = [0, 24 * 3600 * SECOND].map(|end| Expr::known(Type::Duration, end));
        let value =
            Expr { kind: ExprKind::Draw(Distribution::Uniform, ends.into()), ty: Type::Duration };
        Self { value, span: Span::default(), text: "uniform(0s, 24h)".into() }
    }

    /// Whether it differs from run to run.
    pub(crate) fn is_drawn(&self) -> bool {
        self.value.constant().is_none()
    }
}

/// Settings that are written alike are equal, wherever that is.
impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Setting {}

impl Hash for Setting {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// The order in which tests are handed out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    /// As in the file.
    Declared,
    /// The declared order, backwards.
    Reverse,
    /// The profile's shuffle.
    Shuffle,
    /// A uniform shuffle of all tests that ignores groups.
    Flat,
    /// Exactly these tests, each at most once.
    #[strum(to_string = "listed")]
    List(Vec<TestId>),
}

impl Order {
    /// Whether it differs from seed to seed.
    pub(crate) fn is_shuffled(&self) -> bool {
        matches!(self, Self::Shuffle | Self::Flat)
    }
}

/// An order in which the real tool is known to run the suite that a scenario stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum RealOrder {
    /// The file's, which the tool takes when it does not shuffle.
    Declared,
    /// Any, from a command that lists the tests one by one.
    Listed,
    /// That of the tool's shuffle under this seed.
    #[strum(to_string = "{0}")]
    Seed(Seed),
}

/// What gets a fresh process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Isolate {
    None,
    Unit,
    Test,
}

/// What a free worker takes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Distribute {
    Test,
    Unit,
}

/// Which tests may overlap in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Parallelism {
    /// All but those with `parallel = false`.
    All,
    /// Only those with `parallel = true`, after the rest of their group.
    Marked,
}

/// What the failure of a task does once its test has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum StrayFailure {
    /// The process dies.
    Crashes,
    /// No test fails, but the run does.
    FailsRun,
    /// The test that spawned it fails after all.
    FailsOwnTest,
    /// The test that is running in its process fails.
    FailsRunningTest,
    /// Nothing.
    Ignored,
}

impl StrayFailure {
    /// What follows the words "a stray failure".
    pub(crate) fn effect(self) -> &'static str {
        match self {
            Self::Crashes => "brings down the process",
            Self::FailsRun => "fails the run",
            Self::FailsOwnTest => "fails the test that started its task",
            Self::FailsRunningTest => "fails the test that is running",
            Self::Ignored => "is ignored",
        }
    }
}

/// Which of several tasks that are due at one instant runs first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Ties {
    /// Any, with equal chances.
    #[default]
    Random,
    /// The one that has waited longest.
    First,
    /// The one that began to wait last.
    Last,
}
