//! What happens in a run, in full detail.

use crate::{
    program::Origin,
    scenario::{Builtin, GroupId, Nanos, Outcome, ResourceId, TaskName, TestId, Type, Word},
};
use std::sync::Arc;

/// Something that happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// When, since the start of the run.
    pub time: Nanos,
    /// The process slot, from 0.
    pub worker: u32,
    /// The process, numbered from 0 in order of starting.
    pub process: u32,
    /// Who did it; none for the process itself.
    pub actor: Option<Actor>,
    /// The step that did it, if one did.
    pub step: Option<Origin>,
    /// What it was.
    pub kind: EventKind,
    /// The values that the step used.
    pub seen: Vec<Seen>,
}

/// A task, and what it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    /// The test, or the group whose `before_all` or `after_all` it is.
    pub subject: Subject,
    /// Numbers the attempts and the groups' hooks in a run, from 1.
    pub job: u32,
    /// 0 for the body; spawned tasks are numbered from 1 within their job.
    pub task: u32,
    /// The name that `spawn` or `[background]` gave it.
    pub name: Option<TaskName>,
}

/// What a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Subject {
    Test(TestId),
    Group(GroupId),
}

/// One instance of a resource, or one key of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The resource.
    pub resource: ResourceId,
    /// The key; none for a plain resource, or for a keyed one as a whole.
    pub key: Option<Word>,
    /// Tells instances apart: the job or the process that it belongs to, by its scope.
    pub owner: u32,
}

/// A value that a step used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seen {
    /// Where it came from.
    pub input: Input,
    /// Its type.
    pub ty: Type,
    /// The value.
    pub value: Word,
}

/// Something that an expression reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A cell, or an item of a queue with its position as the key.
    Resource(Location),
    /// `count` of a keyed resource, or `len` of a queue.
    Count(Location),
    /// The signal that a `wait for` listens to. It has no value.
    Signal(Location),
    /// A local, as numbered by [`EventKind::Read`].
    Local(u32),
    /// `now`, `attempt` and the like.
    Builtin(Builtin),
    /// A draw.
    Draw(crate::scenario::Distribution),
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum EventKind {
    ProcessStart,
    ProcessExit,
    /// The process died, and every task in it.
    ProcessDied,
    /// A parallel test is held back until the rest of its group is done. It has no job yet.
    Held(TestId),
    /// An attempt begins; both numbers count from 1.
    Start {
        attempt: u32,
        pass: u32,
    },
    /// An attempt ends.
    Finish {
        outcome: Outcome,
        retrying: bool,
    },
    /// A group's `before_all`, or its teardown, takes a thread.
    HookStart {
        teardown: bool,
    },
    HookEnd,
    /// A test fails through a hook of this group, outside any attempt of its own.
    HookFailed {
        test: TestId,
        outcome: Outcome,
    },
    Write {
        location: Location,
        value: Word,
    },
    Reset {
        location: Location,
    },
    Read {
        local: u32,
        name: Arc<str>,
        ty: Type,
        value: Word,
    },
    /// An `if` or a `while` computed its condition.
    Branch {
        holds: bool,
    },
    /// An `expect` held.
    Expect,
    Work {
        duration: Nanos,
    },
    Sleep {
        duration: Nanos,
    },
    /// A `wait` found its condition false, or the task blocks on a signal or on queues.
    Wait,
    /// A `wait` found its condition true.
    WaitOver,
    /// A signal was given, and woke so many tasks.
    Notify {
        location: Location,
        woken: u32,
    },
    /// A `wait for` heard its signal.
    Notified,
    /// An item went into a queue. In a rendezvous, it leaves again in the next event.
    Send {
        location: Location,
        value: Word,
    },
    /// The first item left a queue, perhaps for a local with this number and name.
    Receive {
        location: Location,
        value: Word,
        local: Option<(u32, Arc<str>)>,
    },
    /// A `select` found so many cases ready, and takes one.
    Select {
        ready: u32,
    },
    /// A `select` took its `after`.
    After,
    /// A fake clock moved to this time since its attempt began: to fire a timer, or to stay.
    Advance {
        elapsed: Nanos,
        fires: bool,
    },
    /// A `call` begins.
    Call,
    /// A `break` or a `return`.
    Leave,
    /// An actor of `[background]` starts, as task 1 of a job of its own.
    Background,
    /// The task blocks until its test's tasks have ended.
    Join,
    /// The task blocks on a mutex.
    LockWait {
        location: Location,
        holder: Actor,
        /// The waiting writer that keeps this reader from joining the holder.
        behind: Option<Actor>,
    },
    Lock {
        location: Location,
    },
    Unlock {
        location: Location,
    },
    /// The task could run, but no core is free.
    Queued,
    /// The task runs, for the first time or again.
    Resume,
    Spawn {
        task: u32,
    },
    /// A body that timed out runs on as this task.
    Abandoned {
        task: u32,
    },
    TaskEnd,
    Cancelled,
    /// A `defer` block begins.
    Defer,
    /// A `cleanup` block begins.
    Cleanup,
    Fail(Cause),
    /// The task has just failed, and its test had ended.
    Stray(Stray),
}

/// What came of a task's failure after its test had ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stray {
    /// Its process dies.
    Crashes,
    /// The run fails, but no test does.
    FailsRun,
    /// This test, which had ended, fails after all.
    FailsEnded(TestId),
    /// This running [job](Actor::job) fails.
    FailsJob(u32),
    /// Nothing.
    Ignored,
}

/// Why something failed.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// An `expect` was false; with its message.
    Expect(Option<Arc<str>>),
    /// A `wait`, a `send` or a `receive` reached its timeout; with its message.
    WaitTimeout(Option<Arc<str>>),
    /// The attempt reached its time limit.
    Timeout,
    /// Nothing could ever happen again.
    Deadlock,
    /// A `crash` step; with its message.
    Crash(Option<Arc<str>>),
    /// The process reached its time limit.
    ProcessTimeout,
    /// An access conflicted with an earlier one, and nothing ordered the two.
    Race {
        /// What both touched.
        location: Location,
        /// The earlier access.
        other: Access,
        /// The [job](Actor::job) that fails for it: the actor's own or, once that has ended, a
        /// running one.
        blamed: Option<u32>,
    },
    /// The test ended with this many live tasks.
    Leak(u32),
}

/// A read or a write, as the race detector remembers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Who made it.
    pub actor: Actor,
    /// When.
    pub time: Nanos,
    /// Whether it wrote.
    pub write: bool,
}
