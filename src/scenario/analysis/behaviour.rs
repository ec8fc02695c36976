//! What each kind of step does, and what each kind of expression depends on.

use crate::scenario::{
    Action, Builtin, Change, Expr, ExprKind, LocalId, Place, ResourceId, Step, Timeout, Until,
};

/// All that one step does itself. The steps in its blocks have their own.
#[derive(Clone, Copy, Default)]
pub struct Behaviour<'a> {
    /// The expressions that it computes, keys included.
    computes: [Option<&'a Expr>; 3],
    /// What it looks at besides: a queue or a signal.
    pub observes: Option<&'a Place>,
    /// Whether it makes a random choice of its own.
    chooses: bool,
    pub writes: Option<(&'a Place, Store<'a>)>,
    pub sets: Option<LocalId>,
    pub pause: Option<Pause<'a>>,
    /// Whether it has a condition or a deadline of its own that can fail its test.
    pub checks: bool,
    pub crashes: bool,
    /// Whether it stops other tasks.
    pub cancels: bool,
    /// Whether others can hold its lock at the same time.
    pub shares_lock: bool,
    /// Whether it skips the rest of a block around it.
    pub leaves: bool,
    /// Whether its block is a piece of `[code]`.
    pub calls: bool,
    pub blocks: [&'a [Step]; 2],
    pub runs: Runs<'a>,
}

/// What a write leaves in its place.
#[derive(Clone, Copy, PartialEq)]
pub enum Store<'a> {
    Value(&'a Expr),
    StartValue,
    /// Something that builds on the old value, which it therefore reads. Using a queue or giving
    /// a signal counts as such.
    Update,
}

/// Why a step can stop its task, and so let other tasks run.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause<'a> {
    /// For this long, on a core and slowed by the load.
    Work(&'a Expr),
    Sleep(&'a Expr),
    /// Until a poll, at this interval, finds its condition true.
    Poll(&'a Expr),
    /// Until a write makes this condition true.
    Watch(&'a Expr),
    /// Until it has this mutex, which it holds for its block.
    Lock(&'a Place),
    /// Until other tasks have ended.
    Join,
    /// Until this place is notified.
    Signal(&'a Place),
    /// Until a queue has an item, or room for one.
    Queue,
    /// Until the fake timers that are due have fired, which takes no time.
    Advance,
}

/// When a step's blocks run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Runs<'a> {
    /// Once, before the next step. This also stands for a step with no block.
    #[default]
    Once,
    /// One of them, or in a `select` one step of the first.
    OneOfTwo,
    /// Again and again: so many times, if it says.
    InLoop(Option<&'a Expr>),
    InTask,
    /// When the body or the task ends.
    AsDefer,
    /// When the test ends, after the defers.
    AsCleanup,
}

/// Something other than a constant that a value comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Dependency<'a> {
    /// One key of a resource or, with none, the whole of it.
    Resource(ResourceId, Option<&'a Expr>),
    Local(LocalId),
    Builtin(Builtin),
    Draw,
}

impl Action {
    pub fn behaviour(&self) -> Behaviour<'_> {
        let nothing = Behaviour::default();
        let computing = |expr| Behaviour { computes: [expr, None, None], ..nothing };
        let running = |runs, body, expr| Behaviour { runs, blocks: [body, &[]], ..computing(expr) };
        let pausing = |pause, expr| Behaviour { pause: Some(pause), ..computing(expr) };
        match self {
            Self::Write { place, change, value } => {
                let store =
                    if *change == Change::Set { Store::Value(value) } else { Store::Update };
                let computes = [place.key.as_deref(), Some(value), None];
                Behaviour { computes, writes: Some((place, store)), ..nothing }
            }
            Self::Reset(place) => {
                let writes = Some((place, Store::StartValue));
                Behaviour { writes, ..computing(place.key.as_deref()) }
            }
            Self::Read { local, value } => {
                Behaviour { sets: Some(*local), ..computing(Some(value)) }
            }
            Self::Expect { condition, .. } => {
                Behaviour { checks: true, ..computing(Some(condition)) }
            }
            Self::Work(duration) => pausing(Pause::Work(duration), Some(duration)),
            Self::Sleep(duration) => pausing(Pause::Sleep(duration), Some(duration)),
            Self::Wait { until: Until::Holds { condition, every }, timeout } => Behaviour {
                computes: [Some(condition), every.as_ref(), limit(timeout)],
                pause: Some(every.as_ref().map_or(Pause::Watch(condition), Pause::Poll)),
                checks: timeout.is_some(),
                ..nothing
            },
            Self::Wait { until: Until::Notified(place), timeout } => Behaviour {
                computes: [place.key.as_deref(), limit(timeout), None],
                observes: Some(place),
                pause: Some(Pause::Signal(place)),
                checks: timeout.is_some(),
                ..nothing
            },
            Self::Notify(place) => Behaviour {
                writes: Some((place, Store::Update)),
                ..computing(place.key.as_deref())
            },
            Self::Send { queue, value, bounded, timeout, body } => Behaviour {
                computes: [Some(value), limit(timeout), None],
                observes: bounded.then_some(queue),
                writes: Some((queue, Store::Update)),
                pause: bounded.then_some(Pause::Queue),
                checks: *bounded && timeout.is_some(),
                blocks: [body, &[]],
                ..nothing
            },
            Self::Receive { queue, local, timeout, body } => Behaviour {
                observes: Some(queue),
                writes: Some((queue, Store::Update)),
                sets: *local,
                checks: timeout.is_some(),
                blocks: [body, &[]],
                ..pausing(Pause::Queue, limit(timeout))
            },
            Self::Select { cases, after, otherwise } => Behaviour {
                chooses: cases.len() > 1,
                runs: Runs::OneOfTwo,
                blocks: [cases, otherwise],
                ..pausing(Pause::Queue, after.as_ref())
            },
            Self::Advance(duration) => pausing(Pause::Advance, Some(duration)),
            Self::Spawn { body, .. } => running(Runs::InTask, body, None),
            Self::Join(_) => pausing(Pause::Join, None),
            Self::Cancel(_) => Behaviour { cancels: true, ..nothing },
            Self::Call { body, .. } => Behaviour { calls: true, blocks: [body, &[]], ..nothing },
            Self::Break | Self::Return => Behaviour { leaves: true, ..nothing },
            Self::Lock { place, shared, body } => Behaviour {
                shares_lock: *shared,
                blocks: [body, &[]],
                ..pausing(Pause::Lock(place), place.key.as_deref())
            },
            Self::Defer(body) => running(Runs::AsDefer, body, None),
            Self::Cleanup(body) => running(Runs::AsCleanup, body, None),
            Self::If { condition, then, otherwise } => {
                let (runs, blocks) = (Runs::OneOfTwo, [&then[..], otherwise]);
                Behaviour { runs, blocks, ..computing(Some(condition)) }
            }
            Self::Repeat { times, body } => running(Runs::InLoop(Some(times)), body, Some(times)),
            Self::While { condition, body } => running(Runs::InLoop(None), body, Some(condition)),
            Self::Crash { .. } => Behaviour { crashes: true, ..nothing },
        }
    }

    /// The blocks directly inside this step.
    pub fn blocks(&self) -> [&[Step]; 2] {
        self.behaviour().blocks
    }
}

fn limit(timeout: &Option<Timeout>) -> Option<&Expr> {
    timeout.as_ref().map(|timeout| &timeout.after)
}

impl<'a> Behaviour<'a> {
    pub fn expressions(&self) -> impl Iterator<Item = &'a Expr> + use<'a> {
        self.computes.into_iter().flatten()
    }

    /// Calls `visit` on all that it and its expressions depend on.
    pub fn each_dependency(&self, mut visit: impl FnMut(Dependency<'a>)) {
        self.expressions().for_each(|expr| expr.each_dependency(&mut visit));
        if let Some(place) = self.observes {
            visit(Dependency::Resource(place.resource, place.key.as_deref()));
        }
        if self.chooses {
            visit(Dependency::Draw);
        }
    }

    pub fn uses(&self, builtin: Builtin) -> bool {
        self.expressions().any(|expr| expr.depends_on(|it| it == Dependency::Builtin(builtin)))
    }

    /// Whether all that it does is let a given time pass.
    pub fn is_delay(&self) -> bool {
        matches!(self.pause, Some(Pause::Work(_) | Pause::Sleep(_)))
    }

    /// Whether it waits for a condition, a signal or a queue, and so perhaps for ever.
    pub fn waits(&self) -> bool {
        matches!(
            self.pause,
            Some(Pause::Poll(_) | Pause::Watch(_) | Pause::Signal(_) | Pause::Queue)
        )
    }

    pub fn locks(&self) -> Option<&'a Place> {
        if let Some(Pause::Lock(place)) = self.pause { Some(place) } else { None }
    }

    /// Whether it can fail, crash or hang with no help from another step.
    pub fn can_fail(&self) -> bool {
        self.checks || self.crashes || self.waits()
    }

    /// Whether the steps after it may be skipped, even if nothing fails.
    pub fn may_leave(&self) -> bool {
        self.leaves || self.contains(|inner| inner.leaves)
    }

    pub fn spawns(&self) -> bool {
        self.runs == Runs::InTask
    }

    pub fn defers(&self) -> bool {
        self.runs == Runs::AsDefer
    }

    /// Whether its block is teardown, of either kind.
    pub fn postpones(&self) -> bool {
        self.defers() || self.runs == Runs::AsCleanup
    }

    /// Whether `wanted` accepts any step in its blocks, at any depth.
    pub fn contains(&self, wanted: impl Fn(&Behaviour) -> bool) -> bool {
        self.blocks.iter().any(|block| super::any(block, &wanted))
    }
}

impl Expr {
    /// What it depends on itself, and the expressions directly inside it.
    fn parts(&self) -> (Option<Dependency<'_>>, &[Expr]) {
        match &self.kind {
            ExprKind::Const(_) => (None, &[]),
            ExprKind::Local(local) => (Some(Dependency::Local(*local)), &[]),
            ExprKind::Resource(Place { resource, key }) => {
                let key = key.as_deref();
                (Some(Dependency::Resource(*resource, key)), key.map_or(&[], std::slice::from_ref))
            }
            ExprKind::Count(resource) | ExprKind::Len(resource) | ExprKind::Items(resource) => {
                (Some(Dependency::Resource(*resource, None)), &[])
            }
            ExprKind::SameItems { lists, .. } => (None, &**lists),
            ExprKind::List(items) => (None, items),
            ExprKind::Builtin(builtin) => (Some(Dependency::Builtin(*builtin)), &[]),
            ExprKind::Unary(_, operand) => (None, std::slice::from_ref(operand)),
            ExprKind::Binary(_, pair) | ExprKind::And(pair) | ExprKind::Or(pair) => (None, &**pair),
            ExprKind::Draw(_, arguments) => (Some(Dependency::Draw), arguments),
        }
    }

    /// The expressions directly inside this one.
    pub fn operands(&self) -> &[Expr] {
        self.parts().1
    }

    /// Calls `visit` on all that it depends on, at any depth.
    pub fn each_dependency<'a>(&'a self, mut visit: impl FnMut(Dependency<'a>)) {
        self.walk(&mut |expr| expr.parts().0.into_iter().for_each(&mut visit));
    }

    pub fn depends_on(&self, wanted: impl Fn(Dependency) -> bool) -> bool {
        let mut found = false;
        self.each_dependency(|dependency| found |= wanted(dependency));
        found
    }

    /// The resources that it reads; one may come twice.
    pub fn resources(&self) -> Vec<ResourceId> {
        let mut resources = Vec::new();
        self.walk(&mut |expr| resources.extend(resource_read_by(expr)));
        resources
    }

    /// Whether it can change with no write: it draws or reads the clock.
    pub fn is_volatile(&self) -> bool {
        self.depends_on(|it| matches!(it, Dependency::Draw | Dependency::Builtin(Builtin::Now)))
    }
}

/// The resource that `expr` itself reads, not counting its operands.
pub fn resource_read_by(expr: &Expr) -> Option<ResourceId> {
    if let Some(Dependency::Resource(id, _)) = expr.parts().0 { Some(id) } else { None }
}
