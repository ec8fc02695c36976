//! Workers: claiming tests, filling threads, and going through `count` passes.

use super::{
    END_OF_PASS, JobId, Move, Position, job::Turn, lane::LaneId, process::Process,
    session::SessionId, sole,
};
use crate::{
    program::StageId,
    scenario::{Distribute, Isolate, Scope},
    sim::{Choices, Observer, Run, error::Result, kernel::TaskId, memory::Address},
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
    pub(super) lane: LaneId,
    /// The released lanes that can move.
    pub(super) ready: VecDeque<LaneId>,
    pub(super) sessions: IndexMap<StageId, SessionId, FxBuildHasher>,
    /// Groups whose teardown can take its next step.
    pub(super) winding: VecDeque<SessionId>,
    /// A retry that needs a fresh process.
    pub(super) redo: Option<Turn>,
    /// The pass of `count`, from 0.
    pub(super) pass: u32,
    /// Tests that it has taken from the run's order but not yet given to a process.
    claim: Range<Position>,
    /// The tests of the present process, for later passes.
    list: Vec<Range<Position>>,
    /// Whether it is in the queue for attention.
    listed: bool,
    /// Whether it has claimed tests since it came to the front of that queue.
    claimed: bool,
}

impl<C: Choices, O: Observer, const BARE: bool> Run<'_, C, O, BARE> {
    /// Sets the workers going on the run's order.
    #[inline(always)]
    pub(in crate::sim) fn start_workers(&mut self) {
        let (program, state) = (self.program, &mut self.state);
        let dispatch = &mut state.dispatch;
        dispatch.working = program.scenario.runner.processes.min(dispatch.order.len() as u32);
        (dispatch.unclaimed, dispatch.stopped, dispatch.processes, dispatch.jobs) =
            (0, false, 0, 0);
        dispatch.lost.clear();
        if !BARE && !program.stages.is_empty() {
            dispatch.last.resize(program.stages.len(), 0);
            for (position, test) in (0..).zip(&dispatch.order) {
                for stage in std::iter::successors(program.tests[test.index()].stage, |&stage| {
                    program.stages[stage as usize].parent
                }) {
                    dispatch.last[stage as usize] =
                        if program.stages[stage as usize].lasting { END_OF_PASS } else { position };
                }
            }
        }
        while state.workers.len() < dispatch.working as usize {
            std::hint::cold_path();
            let cells = state.memory.grow(program.layout.image(Scope::Process).words.len());
            state.workers.push(Worker { cells, lane: state.lanes.take(), ..Worker::default() });
        }
        if !BARE {
            for worker in 0..dispatch.working {
                self.state.workers[worker as usize].claim = 0..0;
                self.attend(worker);
            }
        } else if dispatch.working > 0 {
            // There is nobody to share the order with.
            state.lanes[0].push(0..dispatch.order.len() as Position);
            self.attend(0);
        }
    }

    /// Notes that `worker` may have something to start.
    #[inline(always)]
    pub(super) fn attend(&mut self, worker: WorkerId) {
        if !std::mem::replace(&mut self.state.workers[worker as usize].listed, true) {
            self.state.dispatch.attention.push(worker);
        }
    }

    /// Takes the worker at the front out of the queue for attention.
    #[inline(always)]
    pub(super) fn rest(&mut self, worker: WorkerId) {
        self.state.dispatch.attention.pop();
        let worker = &mut self.state.workers[worker as usize];
        (worker.listed, worker.claimed) = (false, false);
    }

    /// Lets the worker at the front of the queue move until it has started a job, or cannot.
    #[inline(always)]
    pub(in crate::sim) fn advance(&mut self, id: WorkerId) -> Result<Option<TaskId>> {
        let id = sole::<BARE>(id);
        loop {
            let worker = &mut self.state.workers[id as usize];
            let own = sole::<BARE>(worker.lane);
            let next = if worker.busy >= self.state.threads {
                Move::Rest
            } else if !BARE && let Some(session) = worker.winding.pop_front() {
                self.wind_down(id, session)
            } else {
                match if self.state.lanes[own].waiting == 0 {
                    Some(own)
                } else {
                    worker.ready.front().copied().filter(|_| !BARE)
                } {
                    None => Move::Rest,
                    Some(lane) => match self.state.lanes[lane].peek() {
                        Some(position) => self.offer(id, lane, position)?,
                        None if BARE || lane == own => self.refill(id),
                        None => self.end_lane(id, lane),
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

    /// The worker's own lane is empty: finds it more tests, another pass or a fresh process.
    #[inline(always)]
    fn refill(&mut self, id: WorkerId) -> Move {
        if !BARE && !self.state.workers[id as usize].sessions.is_empty() && self.sweep_all(id) {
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
        } else if another_pass && !worker.list.is_empty() && worker.redo.is_none() {
            worker.pass += 1;
            worker.list.iter().for_each(|span| state.lanes[worker.lane].push(span.clone()));
        } else if !BARE && !worker.sessions.is_empty() {
            worker.process.closing = true;
        } else if !BARE && let Some(redo) = worker.redo {
            state.lanes[worker.lane].push(redo.position..redo.position + 1);
            self.exit_process(id);
        } else {
            worker.list.clear();
            worker.pass = 0;
            self.exit_process(id);
            if self.next_for_process(id).is_none() {
                self.state.dispatch.working -= 1;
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
            _ if worker.pass > 0 || worker.process.closing || worker.redo.is_some() => false,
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
            // Workers that are free at the same instant take turns, even if their tests take no time.
            if std::mem::replace(&mut worker.claimed, true) && dispatch.attention.len() > 1 {
                self.rest(id);
                self.attend(id);
                return Move::Yield;
            }
            let rest = dispatch.unclaimed..order.len() as Position;
            dispatch.unclaimed = match scenario.runner.distribute {
                _ if scenario.runner.processes == 1 && self.program.short_cuts => rest.end,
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
        state.lanes[worker.lane].push(span);
        Move::Again
    }
}
