//! The steps that a group runs around its tests.

use super::Script;

/// One of a group's four hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Hook {
    BeforeAll,
    BeforeEach,
    AfterEach,
    AfterAll,
}

impl Hook {
    pub(crate) const ALL: [Self; 4] =
        [Self::BeforeAll, Self::BeforeEach, Self::AfterEach, Self::AfterAll];
}

/// Steps around a group's tests. An absent hook has no steps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hooks {
    pub before_all: Script,
    pub after_all: Script,
    pub before_each: Script,
    pub after_each: Script,
}

impl Hooks {
    pub fn get(&self, hook: Hook) -> &Script {
        match hook {
            Hook::BeforeAll => &self.before_all,
            Hook::BeforeEach => &self.before_each,
            Hook::AfterEach => &self.after_each,
            Hook::AfterAll => &self.after_all,
        }
    }

    pub fn get_mut(&mut self, hook: Hook) -> &mut Script {
        match hook {
            Hook::BeforeAll => &mut self.before_all,
            Hook::BeforeEach => &mut self.before_each,
            Hook::AfterEach => &mut self.after_each,
            Hook::AfterAll => &mut self.after_all,
        }
    }

    /// All four.
    pub fn scripts(&self) -> [&Script; 4] {
        [&self.before_all, &self.after_all, &self.before_each, &self.after_each]
    }

    /// Whether there is a `before_all` or an `after_all`.
    pub fn has_all_hooks(&self) -> bool {
        !(self.before_all.steps.is_empty() && self.after_all.steps.is_empty())
    }

    pub(crate) fn scripts_mut(&mut self) -> [&mut Script; 4] {
        [&mut self.before_all, &mut self.after_all, &mut self.before_each, &mut self.after_each]
    }
}
