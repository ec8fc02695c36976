//! Changing a checked scenario, for an experiment or a replay: its runner keys, and its steps.

mod apply;
mod number;
mod parse;
mod site;
mod spell;

pub(crate) use number::{Draw, DrawPlace};
pub(crate) use site::{Site, retain};
pub use spell::EditFlag;

use super::{
    Member, Nanos, Owner, ResourceId, RunnerKey, RunnerValue, Scenario, Type, Word, from_number,
    load,
};
use std::{collections::BTreeSet, sync::Arc};

/// A change that no runner key can make. `replay` has a flag for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Each of these steps that is a `work` or a `sleep` goes at another pace.
    Stretch(Steps, Pace),
    /// The draw with this index, from 0, in each of these steps gives this value. It is still made,
    /// so that a seed's other draws stay as they were.
    Pin(Steps, usize, Value),
    /// The same, but in only this share of the times that the draw is made, as chance picks them.
    PinSome(Steps, usize, Value, Share),
    /// A resource has this start value.
    Start(ResourceId, Value),
    /// Each of these steps that can have this fault has it.
    Plant(Steps, Fault),
    /// No test, process or step has a timeout, no `expect` bounds the time that has passed, and a
    /// test's polling loops pause so long that they do not run out of turns.
    NoLimits,
    /// A test or a group gets this `parallel` key.
    Mark(Member, Option<bool>),
}

/// The steps that an [`Edit`] applies to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Steps {
    /// Just these.
    Listed(BTreeSet<StepId>),
    /// Each one that has this text.
    Written(Arc<str>),
    /// Each `work` and `sleep`, but for the pauses of polling loops.
    Delays,
}

/// A step of the scenario as it was before any edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId {
    /// The test or hook that it is in.
    pub owner: Owner,
    /// How many steps, at any depth, are written before it there.
    pub index: u32,
}

/// How long a stretched step takes: a multiple of its own time, and some more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pace {
    /// Numbers, of which one is picked whenever the step runs.
    factors: Vec<Word>,
    /// The ends of a uniform draw.
    extra: (Nanos, Nanos),
}

/// So many times in so many: 30 in 31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Share {
    times: usize,
    of: usize,
}

/// A bug to put in a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The step is left out, with its blocks.
    Drop,
    /// It runs twice.
    Double,
    /// It is a `lock`, and its block runs without the lock.
    Unlock,
    /// Its value is the opposite, another label, or greater by 1 or by 1 ms.
    Change,
    /// Its value is less by 1 or by 1 ms.
    Lower,
    /// Its value is this.
    ChangeTo(Value),
    /// It begins later, by a time that is drawn from the first to the second.
    Late(Nanos, Nanos),
    /// A stray write comes just before it.
    FirstWrite {
        /// What is written.
        resource: ResourceId,
        /// The key, if the resource is keyed.
        key: Option<Word>,
        /// The value.
        value: Value,
    },
}

/// A constant that means the same in any scenario.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Of any type but a label.
    Word(Type, Word),
    /// A label, which the scenario need not have.
    Label(Arc<str>),
}

impl From<StepId> for Steps {
    fn from(step: StepId) -> Self {
        Self::Listed([step].into())
    }
}

impl FromIterator<StepId> for Steps {
    fn from_iter<I: IntoIterator<Item = StepId>>(steps: I) -> Self {
        Self::Listed(steps.into_iter().collect())
    }
}

impl Pace {
    /// This many times as long.
    pub fn times(factor: f64) -> Self {
        Self::any_of(&[factor])
    }

    /// One of these factors, picked whenever the step runs. There is at least one.
    pub fn any_of(factors: &[f64]) -> Self {
        Self { factors: factors.iter().map(|&it| from_number(it)).collect(), extra: (0, 0) }
    }

    /// This long, whatever the step says.
    pub fn exactly(time: Nanos) -> Self {
        Self::times(0.0).plus(time, time)
    }

    /// The same, and then a time that is drawn from `low` to `high`.
    pub fn plus(self, low: Nanos, high: Nanos) -> Self {
        Self { extra: (low, high), ..self }
    }
}

impl Share {
    /// The most times that a share can be out of.
    pub const MOST: usize = 1_000;

    /// None unless it is more than none and less than all.
    pub fn new(times: usize, of: usize) -> Option<Self> {
        (0 < times && times < of && of <= Self::MOST).then_some(Self { times, of })
    }
}

impl Value {
    /// What `word` stands for in `scenario`.
    pub fn of(scenario: &Scenario, ty: Type, word: Word) -> Self {
        if ty == Type::Label {
            Self::Label(scenario.labels[word as usize].as_str().into())
        } else {
            Self::Word(ty, word)
        }
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Word(ty, _) => *ty,
            Self::Label(_) => Type::Label,
        }
    }
}

impl Scenario {
    /// Sets a runner key, and what follows from it for each test.
    pub(crate) fn set(&mut self, value: RunnerValue) {
        let (key, old_timeout) = (value.key(), self.runner.timeout);
        self.runner.set(value);
        if key == RunnerKey::Timeout {
            let inheriting = self.tests.iter_mut().filter(|test| test.timeout == old_timeout);
            inheriting.for_each(|test| test.timeout = self.runner.timeout);
        } else if matches!(key, RunnerKey::Only | RunnerKey::Shard) {
            load::reselect(self);
        }
    }
}
