//! Workers: claiming tests, filling threads, and going through `count` passes.

use super::{
    END_OF_PASS, JobId, Move, Position, job::Turn, open_group::OpenId, process::Process,
    test_queue::QueueId, zero_if,
};
use crate::{
    program::{Program, TrackedId, ZeroTimeTest},
    scenario::{Distribute, Isolate, Scope},
    sim::{Choices, Observer, Run, error::Result, kernel::TaskId, memory::Address, state::State},
};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::{collections::VecDeque, ops::Range};

pub(in crate::sim) type WorkerId = u32;

/// A slot for one process at a time.
#[derive(Default)]
pub(in crate::sim) struct Worker {
    pub process: Process,
    /// Where its process's cells are.
    pub(super) cells: Address,
    /// Its job slots, and those of them that are free.
    pub(super) jobs: Vec<JobId>,
    pub(super) spare_jobs: Vec<JobId>,
    /// The threads in use.
    pub(super) busy: u32,
    pub(super) queue: QueueId,
    /// The released queues that can move.
    pub(super) released: VecDeque<QueueId>,
    pub(super) groups: IndexMap<TrackedId, OpenId, FxBuildHasher>,
    /// Groups whose teardown can take its next step.
    pub(super) tearing_down: VecDeque<OpenId>,
    /// Whether its process is to start no more tests, and give way to a fresh one.
    pub(super) restarting: bool,
    /// The tests that wait for that process, and the retries among them.
    pub(super) postponed: Vec<Range<Position>>,
    pub(super) retries: Vec<Turn>,
    /// The pass of `count`, from 0.
    pub(super) pass: u32,
    /// Tests that it has taken from the run's order but not yet given to a process.
    claim: Range<Position>,
    /// The tests of the present process, for later passes.
    list: Vec<Range<Position>>,
    /// Whether it is among the dispatch's ready workers.
    listed: bool,
    /// Whether it has claimed tests since it became the first of those.
    claimed: bool,
}

impl Worker {
    /// Leaves the attempt after `turn` to a fresh process.
    pub(super) fn retry_afresh(&mut self, turn: Turn) {
        self.restarting = true;
        self.retries.push(turn.retry());
        self.postponed.push(turn.position..turn.position + 1);
    }

    #[inline(always)]
    pub(super) fn has_one_job(&self) -> bool {
        self.spare_jobs.len() + 1 == self.jobs.len()
    }

    pub(in crate::sim) fn is_idle(&self) -> bool {
        !self.process.alive && self.busy == 0 && self.spare_jobs.len() == self.jobs.len()
    }
}

impl State {
    /// Makes sure that there are `count` workers.
    #[inline(always)]
    pub(super) fn add_workers(&mut self, program: &Program, count: u32) {
        while self.workers.len() < count as usize {
            std::hint::cold_path();
            let own = program.layout.start_of(Scope::Process).words.len();
            let cells = self.memory.grow(own + ZeroTimeTest::SPARE_CELLS);
            // An earlier run, with fewer workers, may have left this queue as one that a group released.
            let queue = self.queues.take();
            self.queues[queue] = Default::default();
            self.workers.push(Worker { cells, queue, ..Worker::default() });
        }
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Sets the workers going on the run's order. Returns the task of a test that has started.
    #[inline(always)]
    pub(in crate::sim) fn start_workers(&mut self) -> Result<Option<TaskId>> {
        let (program, state) = (self.program, &mut self.state);
        let dispatch = &mut state.dispatch;
        let processes = if BARE { 1 } else { program.scenario.runner.processes };
        dispatch.working = processes.min(dispatch.order.len() as u32);
        (dispatch.unclaimed, dispatch.stopped, dispatch.processes, dispatch.jobs) =
            (0, false, 0, 0);
        dispatch.lost.clear();
        if !BARE && !program.tracked_groups.is_empty() {
            dispatch.last.resize(program.tracked_groups.len(), 0);
            for (position, test) in (0..).zip(&dispatch.order) {
                for tracked in program.tracked_from(program.tests[test.index()].tracked) {
                    let lasting = program.tracked_groups[tracked as usize].lasting;
                    dispatch.last[tracked as usize] = if lasting { END_OF_PASS } else { position };
                }
            }
        }
        let working = dispatch.working;
        state.add_workers(program, working);
        if !BARE {
            for worker in 0..working {
                self.state.workers[worker as usize].claim = 0..0;
                self.wake_worker(worker);
            }
        } else if working > 0 {
            // There is nobody to share the order with.
            state.queues[0].push(0..state.dispatch.order.len() as Position);
            let started = self.take_over_last_job()?;
            if started.is_none() || self.state.threads > 1 {
                self.wake_worker(0);
            }
            return Ok(started);
        }
        Ok(None)
    }

    /// Notes that `worker` may have something to start.
    #[inline(always)]
    pub(super) fn wake_worker(&mut self, worker: WorkerId) {
        if !std::mem::replace(&mut self.state.workers[worker as usize].listed, true) {
            self.state.dispatch.ready.push(worker);
        }
    }

    /// Takes the first of the ready workers off that list.
    #[inline(always)]
    pub(super) fn rest(&mut self, worker: WorkerId) {
        let front = self.state.dispatch.ready.pop();
        debug_assert_eq!(front, Some(worker));
        let worker = &mut self.state.workers[worker as usize];
        (worker.listed, worker.claimed) = (false, false);
    }

    /// Lets the first of the ready workers move until it has started a job, or cannot.
    #[inline(always)]
    pub(in crate::sim) fn advance(&mut self, id: WorkerId) -> Result<Option<TaskId>> {
        let id = zero_if::<BARE>(id);
        loop {
            let worker = &mut self.state.workers[id as usize];
            let own = zero_if::<BARE>(worker.queue);
            let next = if worker.busy >= self.state.threads {
                Move::Rest
            } else if !BARE && let Some(group) = worker.tearing_down.pop_front() {
                self.continue_teardown(id, group)
            } else {
                let released = || worker.released.front().copied().filter(|_| !BARE);
                let queue =
                    if self.state.queues[own].waiting == 0 { Some(own) } else { released() };
                match queue {
                    None => Move::Rest,
                    Some(queue) => match self.state.queues[queue].peek() {
                        Some(position) => self.start_next(id, queue, position)?,
                        None if BARE || queue == own => self.refill(id),
                        None => self.end_queue(id, queue),
                    },
                }
            };
            match next {
                Move::Again => {}
                Move::Run(task) => return Ok(Some(task)),
                Move::Yield => return Ok(None),
                Move::Rest => {
                    self.rest(id);
                    return Ok(None);
                }
            }
        }
    }

    /// The worker's own queue is empty: finds it more tests, another pass or a fresh process.
    #[inline(always)]
    fn refill(&mut self, id: WorkerId) -> Move {
        if !BARE && !self.state.workers[id as usize].groups.is_empty() && self.check_all_done(id) {
            return Move::Again;
        }
        if self.next_for_process(id).is_some() {
            return self.take_tests(id);
        }
        let state = &mut self.state;
        let worker = &mut state.workers[id as usize];
        let another_pass = !BARE
            && worker.pass + 1 < self.program.scenario.runner.count
            && !state.dispatch.stopped;
        if worker.busy > 0 {
            return Move::Rest;
        } else if another_pass && !worker.list.is_empty() && !worker.restarting {
            worker.pass += 1;
            worker.list.iter().for_each(|span| state.queues[worker.queue].push(span.clone()));
        } else if !BARE && !worker.groups.is_empty() {
            worker.process.closing = true;
        } else if !BARE && worker.restarting {
            worker.restarting = false;
            worker.postponed.sort_unstable_by_key(|span| span.start);
            worker.postponed.drain(..).for_each(|span| state.queues[worker.queue].push(span));
            self.exit_process(id);
        } else {
            worker.list.clear();
            worker.pass = 0;
            self.exit_process(id);
            if self.next_for_process(id).is_none() {
                self.state.dispatch.working -= 1;
                if !BARE && self.state.dispatch.working == 0 {
                    self.stop_machine_actors();
                }
                return Move::Rest;
            }
        }
        Move::Again
    }

    /// The next test that the worker can get, if it may share the present process.
    #[inline(always)]
    pub(super) fn next_for_process(&self, worker: WorkerId) -> Option<Position> {
        if BARE {
            return None;
        }
        let (worker, dispatch, scenario) =
            (&self.state.workers[worker as usize], &self.state.dispatch, &self.program.scenario);
        let next = if worker.claim.is_empty() { dispatch.unclaimed } else { worker.claim.start };
        let test = *dispatch.order.get(next as usize).filter(|_| !dispatch.stopped)?;
        let fits = worker.list.first().is_none_or(|first| match scenario.runner.isolate {
            _ if worker.pass > 0 || worker.process.closing || worker.restarting => false,
            Isolate::None => true,
            Isolate::Unit => {
                scenario[test].unit == scenario[dispatch.order[first.start as usize]].unit
            }
            Isolate::Test => false,
        });
        fits.then_some(next)
    }

    #[inline(always)]
    fn take_tests(&mut self, id: WorkerId) -> Move {
        let (scenario, state) = (&*self.program.scenario, &mut self.state);
        let (worker, dispatch) = (&mut state.workers[id as usize], &mut state.dispatch);
        let order = &dispatch.order;
        let end_of_unit = |span: Range<Position>| {
            let unit = scenario[order[span.start as usize]].unit;
            span.clone()
                .find(|&position| scenario[order[position as usize]].unit != unit)
                .unwrap_or(span.end)
        };
        if worker.claim.is_empty() {
            // Workers that are free at the same instant take turns, even if their tests take no
            // time.
            if std::mem::replace(&mut worker.claimed, true) && dispatch.ready.len() > 1 {
                self.rest(id);
                self.wake_worker(id);
                return Move::Yield;
            }
            let rest = dispatch.unclaimed..order.len() as Position;
            dispatch.unclaimed = match scenario.runner.distribute {
                // A rule, and no short cut: a group whose last test never starts is closed only
                // when its worker runs out of claimed tests.
                _ if scenario.runner.processes == 1 => rest.end,
                Distribute::Test => rest.start + 1,
                Distribute::Unit => end_of_unit(rest.clone()),
            };
            worker.claim = rest.start..dispatch.unclaimed;
        }
        let end = match scenario.runner.isolate {
            Isolate::None => worker.claim.end,
            Isolate::Unit => end_of_unit(worker.claim.clone()),
            Isolate::Test => worker.claim.start + 1,
        };
        let span = std::mem::replace(&mut worker.claim.start, end)..end;
        worker.list.push(span.clone());
        state.queues[worker.queue].push(span);
        Move::Again
    }
}
