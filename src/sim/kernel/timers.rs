//! The clock, and who is due when.

use super::{TaskId, timer_queue::TimerQueue};
use crate::{
    program::NEVER,
    scenario::{Nanos, Ties, limits},
    sim::{Choices, Stream, small_queue::SmallQueue, state::State},
};

/// The right to wake a task once. Tickets are never withdrawn from a queue; they are voided, and
/// skipped when their turn comes. They sort in order of issue.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::sim) struct Ticket(u64);

impl Ticket {
    /// What a task holds when nothing can wake it.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn task(self) -> TaskId {
        self.0 as TaskId
    }
}

#[derive(Default)]
pub(in crate::sim) struct Timers {
    pub now: Nanos,
    /// Due at this instant, in order of issue unless ties are random.
    pub due: SmallQueue<Ticket>,
    /// Ends of sleeps and of work, and polls.
    pub wakeups: TimerQueue,
    /// The deadlines of `wait` steps, which fire after all else at their instant.
    pub expiries: TimerQueue,
    /// No test's or process's deadline comes before this. Few ever fire, so none is queued.
    pub first_deadline: Nanos,
    /// No deadline of any kind comes before this. Setting it to 0 forces a look at idle polls.
    pub clear_until: Nanos,
    /// Polls that have failed since idle ones were last skipped.
    pub polls: usize,
    /// While this ticket is valid, there is no deadlock to look for.
    pub sure_to_come: Option<Ticket>,
    /// Settles ties, and the order in which tests that were held back resume.
    pub stream: Stream,
    issued: u64,
}

impl Timers {
    /// Drops the void tickets that the last run left for later times.
    #[inline(always)]
    pub fn restart(&mut self, stream: Stream) {
        debug_assert!(self.due.is_empty());
        self.wakeups.clear();
        self.expiries.clear();
        (self.now, self.first_deadline, self.clear_until) = (0, NEVER, limits::TIME);
        (self.polls, self.issued, self.stream) = (0, 0, stream);
    }

    #[inline(always)]
    pub fn issue(&mut self, task: TaskId) -> Ticket {
        self.issued += 1 << 32;
        Ticket(self.issued | u64::from(task))
    }

    /// The instant `duration` from now.
    #[inline(always)]
    pub fn after(&self, duration: Nanos) -> Nanos {
        debug_assert!(self.now >= 0 && duration >= 0);
        self.now.checked_add(duration).unwrap_or_else(|| {
            std::hint::cold_path();
            NEVER
        })
    }

    /// A ticket that wakes `task` at `time`.
    #[inline(always)]
    pub fn arm(&mut self, task: TaskId, time: Nanos) -> Ticket {
        debug_assert!(time >= self.now);
        let ticket = self.issue(task);
        if time == self.now {
            self.due.push(ticket)
        } else {
            self.wakeups.push(time, ticket)
        }
        ticket
    }

    /// Has `ticket` expire at `deadline`.
    pub fn expire(&mut self, ticket: Ticket, deadline: Nanos) {
        self.expiries.push(deadline, ticket);
        self.clear_until = self.clear_until.min(deadline);
    }

    /// A test's or a process's deadline, `limit` from now.
    #[inline(always)]
    pub fn deadline_in(&mut self, limit: Nanos) -> Nanos {
        let deadline = self.now.saturating_add(limit);
        if deadline < self.first_deadline {
            self.first_deadline = deadline;
            self.clear_until = self.clear_until.min(deadline);
        }
        deadline
    }

    /// The first deadline of any kind, or the end of time.
    pub fn first_limit(&self) -> Nanos {
        self.first_deadline.min(self.expiries.earliest()).min(limits::TIME)
    }

    /// Whether the clock can go to `time` with no timer or deadline firing.
    #[inline(always)]
    pub fn is_quiet_until(&self, time: Nanos) -> bool {
        self.wakeups.is_clear_at(time) && time <= self.clear_until
    }

    /// The last such time.
    #[inline(always)]
    pub fn quiet_until(&self) -> Nanos {
        self.clear_until.min(self.wakeups.earliest() - 1)
    }
}

impl State {
    /// Makes `first` due, and every other ticket for this instant, then takes one of them.
    #[inline(always)]
    pub(in crate::sim) fn pick_woken(
        &mut self,
        first: Ticket,
        choices: &mut impl Choices,
    ) -> Ticket {
        let Timers { due, wakeups, stream, now, .. } = &mut self.timers;
        let Some((_, second)) = wakeups.pop_until(*now) else { return first };
        // Times in whole milliseconds often tie, and mostly in pairs.
        if !(wakeups.is_clear_at(*now) && self.ties == Ties::Random && !self.ranks_ties) {
            return self.pick_among_many([first, second], choices);
        }
        if choices.up_to(stream, 1) == 1 {
            due.push(first);
            return second;
        }
        // With a jump here, the processor learns who won before it runs the wrong task.
        std::hint::cold_path();
        due.push(second);
        first
    }

    #[inline(never)]
    fn pick_among_many(&mut self, woken: [Ticket; 2], choices: &mut impl Choices) -> Ticket {
        let Timers { due, wakeups, now, .. } = &mut self.timers;
        let later = std::iter::from_fn(|| Some(wakeups.pop_until(*now)?.1));
        woken.into_iter().chain(later).for_each(|ticket| due.push(ticket));
        self.settle_tie(choices).expect("some are due")
    }

    /// Takes one of the tickets that are due.
    #[inline(always)]
    pub(in crate::sim) fn pick_due(&mut self, choices: &mut impl Choices) -> Option<Ticket> {
        if self.timers.due.is_empty() {
            None
        } else if self.timers.due.len() == 1 {
            self.timers.due.pop()
        } else {
            self.settle_tie(choices)
        }
    }

    #[inline(never)]
    fn settle_tie(&mut self, choices: &mut impl Choices) -> Option<Ticket> {
        let Timers { due, stream, now, .. } = &mut self.timers;
        let last = due.len() - 1;
        match self.ties {
            Ties::First => due.pop(),
            Ties::Last => due.swap_remove(last),
            Ties::Random if self.ranks_ties => {
                let rank = |it: Ticket| {
                    Stream::new({ self.tasks[it.task()].stream }.word(), 0, *now as u64).word()
                };
                let (first, _) = due.iter().enumerate().min_by_key(|&(_, it)| rank(it))?;
                due.swap_remove(first)
            }
            Ties::Random => due.swap_remove(choices.up_to(stream, last as u64) as usize),
        }
    }
}
