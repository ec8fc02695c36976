//! Spawning, joining, cancelling and ending tasks.

use super::{Control, Cursor};
use crate::{
    program::{UNWIND, name_key},
    scenario::{Scope, TaskName, limits},
    sim::{
        Choices, EventKind, Fault, Kept, Observer, Run, Stream,
        error::Result,
        kernel::{Task, TaskId, Ticket},
        pool::Pool,
        runner::{JobId, JobState},
    },
};

#[cold]
fn copy_locals(tasks: &mut Pool<Task>, from: TaskId, to: TaskId) {
    let mut locals = std::mem::take(&mut tasks[to].locals);
    locals.clone_from(&tasks[from].locals);
    tasks[to].locals = locals;
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    #[inline(always)]
    pub(super) fn spawn(
        &mut self,
        parent: Cursor,
        head_start: bool,
        name: Option<TaskName>,
    ) -> Result<()> {
        if self.state.live_tasks >= self.program.size.most_tasks {
            let is_small = self.program.size.most_tasks == limits::ITEMS;
            return Err(if is_small { Fault::Tasks } else { Fault::Memory(Kept::Tasks) }.into());
        }
        let child = Cursor { task: self.state.tasks.take(), pc: parent.pc + 1 };
        let (stream, number) = self.fork(parent.task, child, child.task, name);
        self.emit(parent.task, || EventKind::Spawn { task: number });
        // A head start may have to undo a draw, which is possible only when draws are sampled.
        if !(head_start && C::CONTINUOUS && self.start_asleep(child, stream)) {
            self.make_due(child.task);
        }
        Ok(())
    }

    /// Starts an actor of `[background]`, as the one task of a job that is already over. So it is no
    /// test's leak, and nothing waits for it.
    #[cold]
    pub(super) fn start_actor(&mut self, hook: Cursor, scope: Scope, name: TaskName) {
        let Some(job) = self.job_for_actor(self.state.tasks[hook.task].job, scope) else { return };
        let actor = Cursor { task: self.state.tasks.take(), pc: hook.pc + 1 };
        self.fork(self.state.jobs[job].main, actor, actor.task, Some(name));
        let key = name_key(&self.program.scenario.task_names[name.index()]).rotate_left(2);
        let process = self.state.workers[self.state.jobs[job].worker as usize].process.serial;
        self.state.tasks[actor.task].stream = Stream::new(self.state.key, key, process.into());
        self.retire(job);
        self.emit_for_job(actor.task, || EventKind::Background);
        self.make_due(actor.task);
    }

    /// Leaves a body that has timed out to run on as a spawned task, and gives its job a new task
    /// for the teardown. Returns the body's number.
    pub(in crate::sim) fn abandon(&mut self, job: JobId) -> u32 {
        let main = self.state.tasks.take();
        let body = std::mem::replace(&mut self.state.jobs[job].main, main);
        let (_, number) = self.fork(body, Cursor { task: main, pc: UNWIND }, body, None);
        (self.state.tasks[main].number, self.state.tasks[main].live) = (0, false);
        let body = &mut self.state.tasks[body];
        (body.number, body.live, body.abandoned) = (number, true, true);
        number
    }

    /// Sets `child` up as a spawned task with a copy of the locals of `parent`, and counts `live`
    /// among the tasks of their job. Returns the child's stream and number.
    #[inline(always)]
    fn fork(
        &mut self,
        parent: TaskId,
        child: Cursor,
        live: TaskId,
        name: Option<TaskName>,
    ) -> (Stream, u32) {
        let state = &mut self.state;
        let source = &mut state.tasks[parent];
        let (id, bases, stream) = (source.job, source.bases, source.stream.fork());
        if !source.locals.is_empty() {
            copy_locals(&mut state.tasks, parent, child.task);
        }
        let job = &mut state.jobs[id];
        job.spawned.push(live);
        let number = job.spawns + 1;
        (job.spawns, job.live, state.live_tasks) = (number, job.live + 1, state.live_tasks + 1);
        let task = &mut state.tasks[child.task];
        (task.job, task.pc, task.bases, task.stream) = (id, child.pc, bases, stream);
        (task.number, task.live, task.abandoned) = (number, true, false);
        if let Some(name) = name {
            task.name = Some(name);
            state.named.entry((id, name)).or_default().live += 1;
        }
        if !BARE && let Some(race) = &mut state.race {
            race.spawn(parent, child.task);
        }
        (stream, number)
    }

    pub(super) fn join(&mut self, task: TaskId) -> Control {
        let id = self.state.tasks[task].job;
        let job = &self.state.jobs[id];
        // A spawned task does not wait for itself, nor for others that are joining too.
        let done = if job.main == task { job.live == 0 } else { self.only_joiners_are_left(id, 1) };
        if done {
            if let Some(race) = &mut self.state.race {
                race.join(task, job.serial, None);
            }
            return Control::Next;
        }
        self.emit(task, || EventKind::Join);
        let ticket = self.issue(task);
        self.state.jobs[id].joiners.push(ticket);
        self.block(task)
    }

    pub(super) fn join_named(&mut self, task: TaskId, name: TaskName) -> Control {
        let (job, own) = (self.state.tasks[task].job, self.state.tasks[task].name == Some(name));
        if self.state.named.get(&(job, name)).is_none_or(|named| named.live == u32::from(own)) {
            if let Some(race) = &mut self.state.race {
                race.join(task, self.state.jobs[job].serial, Some(name));
            }
            return Control::Next;
        }
        self.emit(task, || EventKind::Join);
        let ticket = self.issue(task);
        self.state.named.entry((job, name)).or_default().joiners.push(ticket);
        self.block(task)
    }

    /// A task with this `name` has ended. Wakes those that have no other to wait for.
    #[cold]
    fn end_named(&mut self, task: TaskId, name: TaskName) {
        let job = self.state.tasks[task].job;
        self.state.tasks[task].name = None;
        if let Some(race) = &mut self.state.race {
            race.end_named(task, self.state.jobs[job].serial, name);
        }
        let mut named = self.state.named.remove(&(job, name)).expect("a live task is counted");
        named.live -= 1;
        if named.live == 0 {
            return self.wake_all(&mut named.joiners);
        }
        if named.live == 1 {
            let is_last = |it: &mut Ticket| self.state.tasks[it.task()].name == Some(name);
            let mut last = named.joiners.extract_if(.., is_last).collect();
            self.wake_all(&mut last);
        }
        self.state.named.insert((job, name), named);
    }

    /// Whether all but `others` of the job's live tasks are blocked in `join`.
    fn only_joiners_are_left(&self, job: JobId, others: usize) -> bool {
        let job = &self.state.jobs[job];
        let is_joining = |it: &&Ticket| self.is_valid(**it) && it.task() != job.main;
        job.live as usize <= job.joiners.len() + others
            && job.live as usize <= job.joiners.iter().filter(is_joining).count() + others
    }

    /// Stops the other tasks of its job, or those of them that have this `name`.
    pub(super) fn cancel(&mut self, task: TaskId, name: Option<TaskName>) {
        let is_spared = |id, other: &Task| id == task || name.is_some() && other.name != name;
        self.stop_tasks(self.state.tasks[task].job, is_spared, |run, stopped| {
            run.emit(stopped, || EventKind::Cancelled)
        });
    }

    /// Ends the spawned tasks of `job` where they stand.
    pub(in crate::sim) fn stop_tasks(
        &mut self,
        job: JobId,
        is_spared: impl Fn(TaskId, &Task) -> bool,
        report: impl Fn(&mut Self, TaskId),
    ) {
        let mut spawned = std::mem::take(&mut self.state.jobs[job].spawned);
        // The list is not kept tidy as tasks end, so a slot in it may have been reused.
        spawned.retain(|&task| self.state.tasks[task].live && self.state.tasks[task].job == job);
        spawned.sort_unstable_by_key(|&task| self.state.tasks[task].number);
        spawned.dedup();
        for &task in &spawned {
            if is_spared(task, &self.state.tasks[task]) {
                continue;
            }
            report(self, task);
            self.interrupt(task);
            self.state.tasks[task].defers.clear();
            self.end_task(task, job);
        }
        spawned.retain(|&task| self.state.tasks[task].live);
        self.state.jobs[job].spawned = spawned;
    }

    /// Frees a spawned task.
    #[inline(always)]
    pub(super) fn end_task(&mut self, task: TaskId, id: JobId) {
        if let Some(name) = self.state.tasks[task].name {
            self.end_named(task, name);
        }
        let state = &mut self.state;
        debug_assert!(state.tasks[task].live && state.tasks[task].holds_nothing());
        state.tasks[task].live = false;
        state.tasks.free(task);
        state.live_tasks -= 1;
        let job = &mut state.jobs[id];
        job.live -= 1;
        if !BARE && let Some(race) = &mut state.race {
            race.end_task(task, job.serial);
        }
        if job.live == 0 {
            job.spawned.clear();
            if job.state == JobState::Over {
                return self.free_job(id);
            }
        }
        if !job.joiners.is_empty() {
            self.wake_joiners(id);
        }
    }

    #[inline(never)]
    fn wake_joiners(&mut self, id: JobId) {
        if self.only_joiners_are_left(id, 0) {
            let mut joiners = std::mem::take(&mut self.state.jobs[id].joiners);
            self.wake_all(&mut joiners);
            self.state.jobs[id].joiners = joiners;
        }
    }
}
