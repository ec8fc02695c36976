//! A checked scenario: resources, groups and tests.

use super::{
    Claim, Expr, Hook, Hooks, Nanos, Runner, Script, Sources, Type, Word, format_duration,
    to_number,
};
use std::{ops::Range, sync::Arc};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id as an index.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id! {
    /// An index into [`Scenario::tests`].
    TestId
}
id! {
    /// An index into [`Scenario::groups`].
    GroupId
}
id! {
    /// An index into [`Scenario::resources`].
    ResourceId
}

id! {
    /// An index into [`Scenario::task_names`].
    TaskName
}

impl GroupId {
    /// The group of all units, which holds `[hooks]`.
    pub const ROOT: Self = Self(0);
}

/// A scenario with its overrides applied and everything in it checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// A heading, in free text.
    pub title: Option<String>,
    /// A description, in free text: the last applied variant's if it has one, else the file's.
    pub about: Option<String>,
    /// What a student is asked to do with it.
    pub exercise: Option<Exercise>,
    /// The resources, in file order.
    pub resources: Vec<Resource>,
    /// The root, then every group, parents first.
    pub groups: Vec<Group>,
    /// The tests in declared order, in which each group's members stand together.
    pub tests: Vec<Test>,
    /// The text of every label.
    pub labels: Vec<String>,
    /// The entries of `[code]`, as they were written. Each `call` holds its own checked copy.
    pub code: Vec<Code>,
    /// The names of the actors in `[background]`, and then those that `spawn` gives.
    pub task_names: Vec<String>,
    /// How many actors `[background]` has.
    pub background_actors: u32,
    /// How the tests are scheduled.
    pub runner: Runner,
    /// The rates that the author states.
    pub claims: Vec<Claim>,
    /// The texts that spans point into.
    pub sources: Sources,
}

/// A task for a student, whose answer the judge rules on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Exercise {
    /// What to achieve.
    pub task: String,
    /// Help, the gentlest first.
    pub hints: Vec<String>,
    /// The names in `[code]` that a fix may change. It may change no others.
    pub may_change: Vec<String>,
}

/// Named steps of the code under test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// Its name after `call`.
    pub name: String,
    /// The names of its arguments.
    pub takes: Vec<String>,
    /// The text of its steps.
    pub steps: String,
}

/// Something that tests read and write.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its name in steps.
    pub name: String,
    /// Its start value, which fixes its type. It uses no resource, local or builtin. For a queue it
    /// is the number of items at the start.
    pub(crate) initial: Expr,
    /// Where the start value was written.
    pub span: super::Span,
    /// Who shares it.
    pub scope: Scope,
    /// Whether it has a cell for each integer key.
    pub keyed: bool,
    /// Whether access to it is synchronised.
    pub atomic: bool,
    /// Present if it holds a queue of values, and not just one.
    pub queue: Option<Queue>,
}

/// What a resource that is a queue holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queue {
    /// The type of its items.
    pub ty: Type,
    /// Its items at the start.
    pub items: Vec<Word>,
    /// How many it has room for, if that is limited.
    pub capacity: Option<u32>,
}

impl Resource {
    /// The type of its value or, for a queue, of its items.
    pub fn ty(&self) -> Type {
        self.queue.as_ref().map_or(self.initial.ty, |queue| queue.ty)
    }

    /// Whether its whole state is one value.
    pub(crate) fn is_one_value(&self) -> bool {
        !self.keyed && self.queue.is_none()
    }
}

/// Which clock a test's `now` and `sleep` follow.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Timers {
    /// That of the run.
    Real,
    /// One of its own, which only `advance` moves.
    Fake,
}

/// Who shares a resource.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    /// One attempt at a test, with its hooks and tasks.
    Test,
    /// All tests in a process.
    Process,
    /// All processes.
    Machine,
}

/// The root, a unit or a group inside a unit.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The full name; empty for the root and for the unit of the tests without `::`.
    pub name: String,
    /// The group around it; none for the root.
    pub parent: Option<GroupId>,
    /// Its direct members, in declared order. The root's are the units.
    pub members: Vec<Member>,
    /// The ids of all tests in it, at any depth.
    pub tests: Range<u32>,
    /// Its hooks.
    pub(crate) hooks: Hooks,
    /// Its own `parallel` key.
    pub parallel: Option<bool>,
}

impl Group {
    /// Its direct members that are groups.
    pub(crate) fn subgroups(&self) -> impl Iterator<Item = GroupId> {
        self.members.iter().filter_map(|member| match *member {
            Member::Group(group) => Some(group),
            Member::Test(_) => None,
        })
    }
}

/// A direct member of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Member {
    Test(TestId),
    Group(GroupId),
}

/// Where steps are written: in a test, or in a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    /// A test's own steps.
    Test(TestId),
    /// A hook of a group.
    Hook(GroupId, Hook),
}

impl Owner {
    /// A test's name, or a hook's key in the file, such as `groups.db.before_all`.
    pub fn name(self, scenario: &Scenario) -> String {
        match self {
            Self::Test(test) => scenario[test].name.clone(),
            Self::Hook(GroupId::ROOT, hook) => format!("hooks.{hook}"),
            Self::Hook(group, hook) => format!("groups.{}.{hook}", scenario[group].name),
        }
    }

    /// The test, unless it is a hook.
    pub fn test(self) -> Option<TestId> {
        match self {
            Self::Test(test) => Some(test),
            Self::Hook(..) => None,
        }
    }
}

/// One test; each of `copies` is a test of its own.
#[derive(Clone, Debug)]
pub struct Test {
    /// The full name.
    pub name: String,
    /// The innermost group, which is never the root.
    pub group: GroupId,
    /// The first-level group.
    pub unit: GroupId,
    /// The body, shared among copies.
    pub(crate) script: Arc<Script>,
    /// Which copy it is, from 1.
    pub copy: u32,
    /// Its own `parallel` key.
    pub parallel: Option<bool>,
    /// The limit for one attempt: its own, else its nearest group's, else the runner's.
    pub timeout: Option<Nanos>,
    /// Its own `timers` key, else its nearest group's.
    pub timers: Timers,
    /// Whether it has `skip = true`.
    pub skip: bool,
    /// Whether `only` and `shard` keep it.
    pub selected: bool,
}

impl Test {
    /// Whether the runner starts it, if the order has it.
    pub(crate) fn is_due(&self) -> bool {
        self.selected && !self.skip
    }
}

impl Scenario {
    /// The ids of all tests, in declared order.
    pub fn test_ids(&self) -> impl DoubleEndedIterator<Item = TestId> + ExactSizeIterator + use<> {
        (0..self.tests.len() as u32).map(TestId)
    }

    /// The ids of all groups, parents first.
    pub(crate) fn group_ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.groups.len() as u32).map(GroupId)
    }

    /// The full name of a test or a group.
    pub(crate) fn name_of(&self, member: Member) -> &str {
        match member {
            Member::Test(test) => &self[test].name,
            Member::Group(group) => &self[group].name,
        }
    }

    /// The `parallel` key of a test or a group.
    pub(crate) fn mark_of(&self, member: Member) -> Option<bool> {
        match member {
            Member::Test(test) => self[test].parallel,
            Member::Group(group) => self[group].parallel,
        }
    }

    /// The tests in `shown`, or all.
    pub(crate) fn shown_or_all(&self, shown: Option<&[TestId]>) -> Vec<TestId> {
        shown.map_or_else(|| self.test_ids().collect(), <[_]>::to_vec)
    }

    /// The tests in declared order, with the copies of each together. They share one body.
    pub(crate) fn copies(&self) -> impl Iterator<Item = &[Test]> {
        self.tests.chunk_by(|a, b| Arc::ptr_eq(&a.script, &b.script))
    }

    /// Every hook, and then every body. Copies count once.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &Script> {
        let hooks = self.groups.iter().flat_map(|group| group.hooks.scripts());
        hooks.chain(self.copies().map(|copies| &*copies[0].script))
    }

    /// The steps of a test or a hook.
    pub(crate) fn script(&self, owner: Owner) -> &Script {
        match owner {
            Owner::Test(test) => &self[test].script,
            Owner::Hook(group, hook) => self[group].hooks.get(hook),
        }
    }

    /// The hooks around `test`, from the innermost group out, and then its body.
    pub(crate) fn scripts_of(&self, test: TestId) -> impl Iterator<Item = &Script> {
        let hooks = self.lineage(self[test].group).flat_map(|group| self[group].hooks.scripts());
        hooks.chain([&*self[test].script])
    }

    /// `group` and the groups around it, ending with the root.
    pub fn lineage(&self, group: GroupId) -> impl Iterator<Item = GroupId> {
        std::iter::successors(Some(group), |&group| self[group].parent)
    }

    /// Whether the steps of `owner` can run with fake timers.
    pub(crate) fn fakes_timers(&self, owner: Owner) -> bool {
        match owner {
            Owner::Test(test) => self[test].timers == Timers::Fake,
            Owner::Hook(group, Hook::BeforeEach | Hook::AfterEach) => {
                self[group].tests.clone().any(|test| self.fakes_timers(Owner::Test(TestId(test))))
            }
            Owner::Hook(_, Hook::BeforeAll | Hook::AfterAll) => false,
        }
    }

    /// Whether `name` is that of an actor in `[background]`.
    pub fn is_background(&self, name: TaskName) -> bool {
        name.0 < self.background_actors
    }

    /// A value as it would be written in a step.
    pub fn show_value(&self, ty: Type, word: Word) -> String {
        match ty {
            Type::Integer => word.to_string(),
            Type::Number => format!("{:?}", to_number(word)),
            Type::Bool => (word != 0).to_string(),
            Type::Duration => format_duration(word),
            Type::Label => format!("{:?}", self.labels[word as usize]),
        }
    }
}

macro_rules! index {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl std::ops::Index<$id> for Scenario {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}

index!(TestId => tests: Test, GroupId => groups: Group, ResourceId => resources: Resource);
