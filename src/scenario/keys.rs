//! Every key of the format. The loader accepts these and no others, and the schema is made of them.

pub(super) use super::runner::KEYS as RUNNER;

use super::{Scope, Timers, Type, limits};
use Shape::*;
use std::ops::RangeInclusive;
use strum::VariantNames;

/// A key of a table.
pub(super) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
}

/// The values that a key takes.
pub(super) enum Shape {
    Text,
    Flag,
    Count(RangeInclusive<u32>),
    Choice(&'static [&'static str]),
    /// A number, or a string that holds an expression.
    Amount,
    /// A string that matches a regular expression.
    Pattern(&'static str),
    Order,
    Claim,
    List(&'static Shape),
    Either(&'static Shape, &'static Shape),
    Table(&'static [Key]),
    /// A table whose keys are the user's names.
    Named(&'static Shape),
}

pub(super) const ITEMS: RangeInclusive<u32> = 1..=limits::ITEMS;
pub(super) const CAPACITY: RangeInclusive<u32> = 0..=limits::ITEMS;

const SCALAR: Shape = Either(&Amount, &Flag);
const START: Shape = Either(&SCALAR, &List(&SCALAR));

macro_rules! keys {
    ($($name:ident: $shape:expr, $about:literal;)*) => {
        &[$(Key { name: stringify!($name), shape: $shape, about: $about }),*]
    };
}

/// The keys of a variant, after any others.
macro_rules! overridable {
    ($($others:tt)*) => {
        keys! {
            $($others)*
            title: Text, "A heading, in free text.";
            about: Text, "A description, in free text.";
            params: Named(&SCALAR), "Named values; a string is an expression, drawn anew at each use.";
            runner: Table(RUNNER), "How the tests are scheduled.";
            resources: Named(&Either(&START, &Table(RESOURCE))), "What tests read and write.";
            code: Named(&Either(&Text, &Table(CODE))), "The code under test: named steps, for `call`.";
            background: Named(&Either(&Text, &Table(ACTOR))), "Actors that belong to no test.";
            hooks: Table(HOOKS), "Steps around all tests of a process.";
            groups: Named(&Table(GROUP)), "Hooks and settings of groups, by full name.";
            tests: Named(&Either(&Text, &Table(TEST))), "The tests, in order; `::` makes groups.";
            claims: Named(&Claim), "The failure rates that `flakesim check` verifies.";
        }
    };
}

/// The four hooks, before any other keys.
macro_rules! hooks {
    ($($others:tt)*) => {
        keys! {
            before_all: Text, "Steps before the first test, in each process.";
            after_all: Text, "Steps after the last test, in each process.";
            before_each: Text, "Steps before each attempt at a test.";
            after_each: Text, "Steps after each attempt at a test.";
            $($others)*
        }
    };
}

pub(super) const FILE: &[Key] = overridable! {
    format: Count(1..=1), "The version of the file format.";
    variants: Named(&Table(VARIANT)), "Named sets of changes to this file.";
    exercise: Table(EXERCISE), "A task for a student.";
};

pub(super) const EXERCISE: &[Key] = keys! {
    task: Text, "What the student is to achieve.";
    hints: List(&Text), "Help to be shown one at a time, the gentlest first.";
    may_change: List(&Text), "The entries of `[code]` that a fix may change, as \"code.NAME\".";
};

pub(super) const VARIANT: &[Key] = overridable!();

pub(super) const HOOKS: &[Key] = hooks!();

pub(super) const GROUP: &[Key] = hooks! {
    parallel: Flag, "Whether the group may overlap others.";
    timeout: Text, "The limit for one attempt at each of its tests, or \"none\".";
    timers: Choice(Timers::VARIANTS), "Whether its tests have clocks that only `advance` moves.";
};

pub(super) const RESOURCE: &[Key] = keys! {
    initial: START, "The start value, which fixes the type; a list makes a queue.";
    scope: Choice(Scope::VARIANTS), "Who shares it.";
    keyed: Flag, "Whether it has one cell for each integer key.";
    atomic: Flag, "Whether access is synchronised, for the race detector.";
    capacity: Either(&Count(CAPACITY), &Choice(&["unlimited"])), "A queue's room; 0 is a rendezvous.";
    of: Choice(Type::VARIANTS), "The type of a queue's items, where no `send` shows it.";
};

pub(super) const CODE: &[Key] = keys! {
    steps: Text, "What a call does, one step a line or separated by `;`.";
    takes: List(&Text), "The names of its arguments.";
};

pub(super) const ACTOR: &[Key] = keys! {
    steps: Text, "What the actor does, one step a line or separated by `;`.";
    scope: Choice(&["process", "machine"]), "Whether each process has one, or the whole run.";
};

pub(super) const TEST: &[Key] = keys! {
    steps: Text, "What the test does, one step a line or separated by `;`.";
    parallel: Flag, "Whether the test may overlap others.";
    timeout: Text, "The limit for one attempt, or \"none\".";
    timers: Choice(Timers::VARIANTS), "Whether it has a clock that only `advance` moves.";
    skip: Flag, "Whether the test is left out.";
    copies: Count(ITEMS), "Makes the tests NAME_1 to NAME_N.";
};

pub(super) fn names(keys: &'static [Key]) -> impl Iterator<Item = &'static str> + Clone {
    keys.iter().map(|key| key.name)
}

/// The key that a bare value stands for in the entries of `section`.
pub(super) fn short_form(section: &str) -> Option<&'static str> {
    match section {
        "resources" => Some("initial"),
        "tests" | "code" | "background" => Some("steps"),
        _ => None,
    }
}
