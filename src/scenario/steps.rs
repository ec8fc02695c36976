//! Steps and expressions after checking: every name is an id and every operator knows its types.

use super::{Binary, ResourceId, Scope, Span, TaskName, Type, Unary, Word};
use std::sync::Arc;

/// One string of steps: a test's body or a hook.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The steps, in order.
    pub steps: Vec<Step>,
    /// Every local of the script, by [`LocalId`], in order of first appearance. Each is set before
    /// it is used. Each `call` adds locals of its own, so a name may come twice.
    pub locals: Vec<Local>,
}

/// A value kept by `read` or `receive`, or an argument of a `call`.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// Its name in the script.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// An index into [`Script::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

/// A step and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// Its place in the user's text; for a step with a block, the part before the `{`.
    pub span: Span,
    /// That part as the user meant it, with TOML's escapes undone.
    pub text: Arc<str>,
}

/// The word that begins each kind of step.
pub const STEPS: &[&str] = <Action as strum::VariantNames>::VARIANTS;

/// What a step does; `docs/scenarios.md` describes each. A variant is named after its first word.
#[derive(Clone, Debug, PartialEq, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// `value` has the resource's type, except that `+=` and `-=` on an integer resource may have
    /// a number, and the result is then rounded down.
    Write {
        place: Place,
        change: Change,
        value: Expr,
    },
    /// Without a key, a keyed resource is reset whole.
    Reset(Place),
    Read {
        local: LocalId,
        value: Expr,
    },
    Expect {
        condition: Expr,
        message: Option<Arc<str>>,
    },
    Work(Expr),
    Sleep(Expr),
    Wait {
        until: Until,
        timeout: Option<Timeout>,
    },
    Notify(Place),
    /// A case of a `select` has a `body` and no `timeout`. So has a `receive`.
    Send {
        queue: Place,
        value: Expr,
        /// Whether the queue has a capacity, so that the step can block.
        bounded: bool,
        timeout: Option<Timeout>,
        body: Vec<Step>,
    },
    Receive {
        queue: Place,
        local: Option<LocalId>,
        timeout: Option<Timeout>,
        body: Vec<Step>,
    },
    /// Each case is a `send` or a `receive`. `otherwise` is the block of `after`.
    Select {
        cases: Vec<Step>,
        after: Option<Expr>,
        otherwise: Vec<Step>,
    },
    Advance(Expr),
    /// The entries of `[background]` are such steps too, with the scope of a process or of the
    /// machine. They stand at the head of the root's `before_all`.
    Spawn {
        name: Option<TaskName>,
        scope: Scope,
        body: Vec<Step>,
    },
    Join(Option<TaskName>),
    Cancel(Option<TaskName>),
    /// `body` is the code written out for this call, after a `read` for each of its `arguments`.
    Call {
        name: Arc<str>,
        arguments: usize,
        body: Vec<Step>,
    },
    Break,
    Return,
    /// Without a key, a keyed resource has one more mutex of its own.
    Lock {
        place: Place,
        shared: bool,
        body: Vec<Step>,
    },
    Defer(Vec<Step>),
    Cleanup(Vec<Step>),
    If {
        condition: Expr,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    Repeat {
        times: Expr,
        body: Vec<Step>,
    },
    While {
        condition: Expr,
        body: Vec<Step>,
    },
    Crash {
        message: Option<Arc<str>>,
    },
}

impl Action {
    /// Whether it stands for an entry of `[background]`.
    pub fn starts_actor(&self) -> bool {
        matches!(self, Self::Spawn { scope, .. } if *scope != Scope::Test)
    }
}

/// What a `wait` waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Until {
    /// A condition, which it polls if it has an interval.
    Holds { condition: Expr, every: Option<Expr> },
    /// The next `notify` of this place.
    Notified(Place),
}

/// When a step gives up and fails its test.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeout {
    pub after: Expr,
    pub message: Option<Arc<str>>,
}

/// How a `write` combines its value with the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Change {
    #[strum(to_string = "=")]
    Set,
    #[strum(to_string = "+=")]
    Add,
    #[strum(to_string = "-=")]
    Subtract,
}

/// A resource, or one cell of a keyed one.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The resource.
    pub resource: ResourceId,
    /// The integer between the brackets.
    pub key: Option<Box<Expr>>,
}

/// A typed expression. Params are inlined, and constant parts are folded.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// How to compute it.
    pub kind: ExprKind,
    /// The type of the result.
    pub ty: Type,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Const(Word),
    Local(LocalId),
    Resource(Place),
    /// How many keys of a keyed resource differ from its start value.
    Count(ResourceId),
    /// How many items a queue holds.
    Len(ResourceId),
    /// Whether two lists have equal items. Each is `Items` or a `List`.
    SameItems {
        lists: Box<[Expr; 2]>,
        any_order: bool,
    },
    /// What a queue holds. Like a `List`, it has the type of its items, and occurs only in
    /// `SameItems`.
    Items(ResourceId),
    List(Vec<Expr>),
    Builtin(Builtin),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    /// The second operand is computed only if the first is true.
    And(Box<[Expr; 2]>),
    /// The second operand is computed only if the first is false.
    Or(Box<[Expr; 2]>),
    /// A draw with the arguments that its [`Distribution`] names.
    Draw(Distribution, Vec<Expr>),
}

/// A name that the simulator provides.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Builtin {
    /// The wall clock, a duration.
    Now,
    /// The process slot, from 0.
    Worker,
    /// Which of a test's `copies` this is, from 1.
    Copy,
    /// The attempt, from 1.
    Attempt,
    /// Whether the test has failed so far.
    Failed,
    /// Whether the test may overlap others.
    Parallel,
}

/// A kind of draw. The continuous ones give a number or a duration, which is also the type of each
/// argument that is not said to be a number.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Distribution {
    /// Low and high: inclusive for integers, else continuous.
    Uniform,
    /// One or more values of any one type; only the chosen one is computed.
    Pick,
    /// A probability, as a number; gives a bool.
    Chance,
    /// Mean and standard deviation; negative draws become 0.
    Normal,
    /// Median, and sigma as a number.
    Lognormal,
    /// Mean.
    Exponential,
    /// Minimum, and alpha as a number.
    Pareto,
}

impl Expr {
    pub(crate) fn known(ty: Type, word: Word) -> Self {
        let kind = ExprKind::Const(word);
        Self { kind, ty }
    }

    /// The value, if it is known before any run.
    pub fn constant(&self) -> Option<Word> {
        match self.kind {
            ExprKind::Const(word) => Some(word),
            _ => None,
        }
    }

    /// Calls `visit` on this expression and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }
}

/// Calls `visit` on each of `steps` and on every step inside them, in the order written.
pub fn walk<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
    for step in steps {
        visit(step);
        step.action.blocks().into_iter().for_each(|block| walk(block, visit));
    }
}
