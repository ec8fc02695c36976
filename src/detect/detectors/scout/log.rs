//! Every run of a search, by test, and what the budget has left.

use crate::detect::{Known, Oracle, Outcome, Stop, Test, Verdict};

/// One test's turn in one run.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub run: usize,
    /// How many tests ran before it.
    pub place: usize,
    /// How many of those had never failed until then.
    pub sound_before: usize,
    /// Whether one of those is of its own group.
    pub follows_mate: bool,
    pub verdict: Verdict,
}

/// One test's turns, in the order of their runs.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub turns: Vec<Turn>,
    pub passed: u32,
    pub failed: u32,
}

impl Record {
    pub fn is_flaky_alone(&self) -> bool {
        self.alone_has(Verdict::Passed) && self.alone_has(Verdict::Failed)
    }

    /// Whether it has had this result with no test before it.
    pub fn alone_has(&self, verdict: Verdict) -> bool {
        self.turns.iter().any(|turn| turn.place == 0 && turn.verdict == verdict)
    }

    pub fn turn_in(&self, run: usize) -> Option<&Turn> {
        self.turns.binary_search_by_key(&run, |turn| turn.run).ok().map(|at| &self.turns[at])
    }
}

pub(super) struct Log<'a> {
    oracle: &'a mut dyn Oracle,
    /// What the oracle knew at the start, and every run since.
    pub known: Known,
    /// By the index of the test.
    pub records: Vec<Record>,
    /// The tests that have failed, in the order in which they first did.
    pub failing: Vec<Test>,
    /// The seconds that the budget has left.
    pub left: f64,
    /// Whether the oracle has stopped the search.
    pub is_stopped: bool,
}

impl<'a> Log<'a> {
    pub fn new(oracle: &'a mut dyn Oracle, tests: usize, mut known: Known, left: f64) -> Self {
        let given = std::mem::take(&mut known.runs);
        let records = vec![Record::default(); tests];
        let mut log = Self { oracle, known, records, failing: Vec::new(), left, is_stopped: false };
        given.into_iter().for_each(|(order, outcome)| log.add(order, outcome));
        log
    }

    pub fn of(&self, test: Test) -> &Record {
        &self.records[test.index()]
    }

    /// Whether the budget allows a run of `order`, give or take rounding.
    pub fn affords(&self, order: &[Test]) -> bool {
        self.known.cost(order) <= self.left * (1.0 + 1e-9)
    }

    /// Runs `order`, or the nearest order that the runner can take.
    pub fn run(&mut self, mut order: Vec<Test>) -> Result<Outcome, Stop> {
        if !self.affords(&order) {
            return Err(Stop);
        }
        self.known.regroup(&mut order);
        let outcome = self.oracle.run(&order).inspect_err(|Stop| self.is_stopped = true)?;
        self.left -= self.known.cost(&order);
        self.add(order, outcome.clone());
        Ok(outcome)
    }

    /// Runs as many tests of `order` as the budget allows.
    pub fn run_what_fits(&mut self, mut order: Vec<Test>) -> Result<(), Stop> {
        let mut left = self.left * (1.0 + 1e-10) - self.known.launch;
        order.retain(|&test| {
            left -= self.known.cost_of(test);
            left >= 0.0
        });
        if order.is_empty() { Err(Stop) } else { self.run(order).map(drop) }
    }

    fn add(&mut self, order: Vec<Test>, outcome: Outcome) {
        let (run, mut sound_before) = (self.known.runs.len(), 0);
        let mut groups = rustc_hash::FxHashSet::default();
        for (place, &test) in order.iter().enumerate() {
            let follows_mate = !groups.insert(self.known.group(test));
            let Some(record) = self.records.get_mut(test.index()) else {
                continue;
            };
            let verdict = Verdict::Passed;
            record.turns.push(Turn { run, place, sound_before, follows_mate, verdict });
            record.passed += 1;
            sound_before += usize::from(record.failed == 0);
        }
        for (tests, verdict) in
            [(&outcome.failed, Verdict::Failed), (&outcome.not_run, Verdict::NotRun)]
        {
            for &test in tests {
                let Some(record) = self.records.get_mut(test.index()) else {
                    continue;
                };
                let is_new = |turn: &&mut Turn| turn.run == run && turn.verdict == Verdict::Passed;
                if let Some(turn) = record.turns.last_mut().filter(is_new) {
                    turn.verdict = verdict;
                    record.passed -= 1;
                    record.failed += u32::from(verdict == Verdict::Failed);
                    if verdict == Verdict::Failed && record.failed == 1 {
                        self.failing.push(test);
                    }
                }
            }
        }
        self.known.runs.push((order, outcome));
    }
}

/// The log as a finder's oracle. Some tests run after every probe, which gives them results cheaply.
pub(super) struct WithRiders<'a, 'b> {
    pub log: &'a mut Log<'b>,
    pub riders: &'a [Test],
}

impl Oracle for WithRiders<'_, '_> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        let known = &self.log.known;
        let is_in = |test: &Test| order.iter().any(|it| it == test);
        // A rider must not pull its group past the victim.
        let pulls = |&test: &Test| {
            let in_group = |&it: &Test| known.group(it) == known.group(test);
            known.keeps_groups && order.iter().any(in_group) && !order.last().is_some_and(in_group)
        };
        let riders = self.riders.iter().filter(|test| !is_in(test) && !pulls(test));
        self.log.run(order.iter().chain(riders).copied().collect())
    }

    fn known(&self) -> &Known {
        &self.log.known
    }
}
