//! Starting tests one after another.

use super::{
    END_OF_PASS, END_OF_PROCESS, Move, Position, WorkerId,
    job::Turn,
    open_group::{Admission, OpenId},
};
use crate::{
    program::{Op, Pc, Program, Sharing, UNWIND, ZeroTimeTest},
    scenario::{Outcome, TestId, Word},
    sim::{
        Choices, Observer, Run,
        error::Result,
        interpreter::run_quick,
        memory::{Address, Bases},
    },
};
use prefetch_index::prefetch_index;
use std::{collections::VecDeque, ops::Range};

pub(super) type QueueId = u32;

/// Tests that start one after another. A worker has one queue, and one more for each test or group
/// that was held back and has been released.
#[derive(Default)]
pub(in crate::sim) struct TestQueue {
    /// The tests still to start: `span`, which is empty only at the end, then `later`.
    span: Range<Position>,
    later: VecDeque<Range<Position>>,
    /// The group that released it; none for a worker's own queue.
    pub(super) parent: Option<OpenId>,
    /// How many jobs and groups must end before its next test may start.
    pub(super) waiting: u32,
    /// Whether it has opened a group.
    pub(super) has_opened: bool,
}

impl TestQueue {
    #[inline]
    pub(super) fn peek(&self) -> Option<Position> {
        (!self.span.is_empty()).then_some(self.span.start)
    }

    #[inline]
    pub(super) fn skip(&mut self, tests: u32) {
        debug_assert!(tests as usize <= self.span.len());
        self.span.start += tests;
        if self.span.is_empty()
            && let Some(next) = self.later.pop_front()
        {
            self.span = next;
        }
    }

    #[inline]
    pub(super) fn push(&mut self, span: Range<Position>) {
        if self.span.is_empty() { self.span = span } else { self.later.push_back(span) }
    }

    /// Removes the tests still to start.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Range<Position>> {
        let first = std::mem::take(&mut self.span);
        std::iter::once(first).chain(self.later.drain(..)).filter(|span| !span.is_empty())
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Starts the test at the head of `queue`, or what has to come before it.
    #[inline(always)]
    pub(super) fn start_next(
        &mut self,
        worker: WorkerId,
        queue: QueueId,
        position: Position,
    ) -> Result<Move> {
        let dispatch = &self.state.dispatch;
        let mut test = dispatch.order[position as usize];
        let owner = &mut self.state.workers[worker as usize];
        if !BARE && owner.restarting {
            owner.postponed.extend(self.state.queues[queue].drain());
            return Ok(Move::Again);
        }
        let retry = owner.retries.iter().find(|retry| !BARE && retry.position == position).copied();
        let undisturbed = !dispatch.stopped && dispatch.lost.is_empty();
        if !undisturbed
            && retry.is_none()
            && (dispatch.stopped && !self.program.scenario.runner.fail_fast_finishes_units()
                || dispatch.lost.contains(&self.program.scenario[test].unit))
        {
            self.state.queues[queue].skip(1);
            return Ok(Move::Again);
        }
        if !self.state.workers[worker as usize].process.alive {
            self.start_process(worker, test)?;
        }

        let (mut position, mut entry) = (position, None);
        // Not if other workers are ready: they would take turns with this one, test by test.
        if self.program.zero_time[test.index()].applies()
            && self.state.dispatch.ready.len() == 1
            && undisturbed
            && (BARE || self.state.workers[worker as usize].retries.is_empty())
            && (BARE || !self.state.cores.are_all_busy())
        {
            let Some(stuck) = self.run_zero_time_tests(worker, queue) else {
                return Ok(Move::Again);
            };
            (position, entry) = (self.state.queues[queue].span.start, Some(stuck));
            test = self.state.dispatch.order[position as usize];
        }

        let code = &self.program.tests[test.index()];
        let (attempt, since) =
            retry.map_or((1, self.state.timers.now), |retry| (retry.attempt, retry.since));
        let mut turn = Turn { test, attempt, position, queue, group: None, since };
        // With no retry and no teardown to come, a failed check needs no job either.
        if let Some(stuck) = entry
            && self.program.scenario.runner.retries == 0
            && (BARE || !self.program.scenario.runner.restart_on_failure)
            && matches!(self.program.code[stuck as usize], Op::Check(_))
        {
            self.take_turn(worker, turn);
            self.report(turn, Outcome::Failed);
            return Ok(Move::Again);
        }
        if !BARE && let Some(tracked) = code.tracked {
            match self.enter(worker, turn, tracked) {
                Admission::Ready(group) => turn.group = Some(group),
                Admission::Not(next) => return Ok(next),
            }
        }
        if code.sharing == Sharing::Alone && self.state.workers[worker as usize].busy > 0 {
            return Ok(Move::Rest);
        }
        Ok(self.start_test(worker, turn, entry.unwrap_or(code.entry)))
    }

    /// Runs the tests at the head of `queue` for as long as they pass without needing a job. If one
    /// turns out to need it, it stays at the head, and this returns how far it got.
    #[inline]
    fn run_zero_time_tests(&mut self, worker: WorkerId, queue: QueueId) -> Option<Pc> {
        let (program, state) = (self.program, &mut self.state);
        let queue = &mut state.queues[queue];
        let tests = &state.dispatch.order[queue.span.start as usize..queue.span.end as usize];
        let cells = state.workers[worker as usize].cells;
        let pass = match program.has_long_zero_time_tests {
            true => pass_zero_time_tests::<true>,
            false => pass_zero_time_tests::<false>,
        };
        let (passed, stuck) = pass(program, tests, &mut state.memory.words, cells);
        self.observer.passed_at_once(&tests[..passed]);
        queue.skip(passed as u32);
        stuck
    }

    /// Has the processor fetch what the tests after `position` need. A large suite outgrows its caches,
    /// and it cannot guess a shuffled order.
    #[inline(always)]
    pub(super) fn read_ahead(&self, position: Position) {
        const LARGE: usize = 2000;
        const AHEAD: usize = 8;
        let (order, Program { tests, code, .. }) = (&self.state.dispatch.order, self.program);
        if order.len() > LARGE
            && let Some([near, .., far]) =
                order.get(position as usize + AHEAD..position as usize + 2 * AHEAD)
        {
            // An entry can straddle two cache lines.
            (far.index()..far.index() + 2).for_each(|index| prefetch_index(tests, index));
            self.observer.upcoming(*near);
            let entry = tests[near.index()].entry as usize;
            (entry..entry + 4).for_each(|pc| prefetch_index(code, pc));
        }
    }

    /// Where the next test of `queue` stands, which tells the groups that it has left behind.
    pub(super) fn upcoming(&self, worker: WorkerId, queue: QueueId) -> Position {
        let owner = &self.state.workers[worker as usize];
        match self.state.queues[queue].peek() {
            Some(position) => position,
            None if queue != owner.queue => END_OF_PASS,
            None if owner.process.closing => END_OF_PROCESS,
            None => self.next_for_process(worker).unwrap_or(END_OF_PASS),
        }
    }

    /// Stops `queue` until a matching [`Self::unblock`]. A released queue that can move is the
    /// first of its worker's.
    #[inline]
    pub(super) fn block_queue(&mut self, worker: WorkerId, id: QueueId) {
        let queue = &mut self.state.queues[id];
        queue.waiting += 1;
        if !BARE && queue.waiting == 1 && queue.parent.is_some() {
            let movable = &mut self.state.workers[worker as usize].released;
            let place = movable.iter().position(|&it| it == id);
            movable.remove(place.expect("a queue that can move is listed"));
        }
    }

    #[inline]
    pub(super) fn unblock(&mut self, worker: WorkerId, id: QueueId) {
        let queue = &mut self.state.queues[id];
        queue.waiting -= 1;
        if !BARE && queue.waiting == 0 && queue.parent.is_some() {
            self.state.workers[worker as usize].released.push_front(id);
        }
    }
}

/// How many of `tests` pass at once, and how far the next got if it began to. Without `LONG`, none
/// [is long](ZeroTimeTest::is_long).
#[inline(never)]
fn pass_zero_time_tests<const LONG: bool>(
    program: &Program,
    tests: &[TestId],
    words: &mut [Word],
    cells: Address,
) -> (usize, Option<Pc>) {
    let (zero_time, bases) = (&program.zero_time[..], &Bases([0, cells, 0]));
    let mut left = tests;
    let stuck = 'tests: loop {
        let [test, later @ ..] = left else { break None };
        let ZeroTimeTest { checked, range, stored, values, rest } = &zero_time[test.index()];
        let own = &mut words[cells as usize..];
        let Some(&word) = own.get(*checked as usize) else { break None };
        if !range.admits(word) {
            break Some(program.tests[test.index()].entry);
        }
        (0..1 + usize::from(LONG)).for_each(|store| own[stored[store] as usize] = values[store]);
        let mut pc = *rest;
        while LONG
            && pc != UNWIND
            && let op = &program.code[pc as usize]
            && !matches!(op, Op::End)
        {
            if !run_quick(op, words, bases) {
                break 'tests Some(pc);
            }
            pc += 1;
        }
        left = later;
    };
    (tests.len() - left.len(), stuck)
}
