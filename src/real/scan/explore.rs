//! The runs that make tests fail.

use super::{
    Scanner,
    model::{Subject, Symptom},
};
use crate::{
    detect::{self, DetectTask, Known, Oracle, Outcome, Stop, Test},
    real::hunt::{
        HuntError,
        failure::{order_to_try, suite_order},
        session::Session,
    },
    render::format::{self, plural},
};
use indexmap::{IndexMap, IndexSet};
use std::time::Instant;

/// What `scout` may spend: so many runs of the suite, and this share of the time that is left.
const SCOUT_RUNS: u64 = 20;
const SCOUT_SHARE: f64 = 0.4;
/// So many pairs of runs in which a test differs show that forking changes its result.
const COMPARISONS: usize = 4;
/// A test that has ended so many runs early, for no known cause, is expected to do so again.
const STOPS: usize = 2;
/// One shuffle in so many keeps the tests that are expected to end it, which may prove that wrong.
const KEEP_STOPPERS_EVERY: u64 = 7;

impl Scanner<'_> {
    /// Runs the suite as declared, and in the orders that are said to fail.
    pub(super) fn open(&mut self) -> Result<(), HuntError> {
        let tests = self.session.tests();
        (self.progress)(&format!("Running {}.", plural(tests.len() as u64, "test")));
        let mut orders = self.session.logged_failures(None);
        orders.extend(self.session.suite.failing_order());

        let last = (!self.session.suite.reports_every_test()).then(|| tests[tests.len() - 1]);
        let first = self.session.trial(&tests, last)?;
        if first.outcome.not_run.len() == first.order.len() && first.seconds.is_empty() {
            return Err(HuntError::Unusable(format!("no test had a result: {}", first.ending)));
        }
        if self.do_forks_differ(first.outcome)? && self.start_afresh()? {
            return Ok(());
        }
        for order in orders.iter().filter(|_| last.is_none()) {
            self.session.trial(order, None)?;
        }
        Ok(())
    }

    /// Whether some test always has one result in a fork, and another in a fresh process.
    fn do_forks_differ(&mut self, mut forked: Outcome) -> Result<bool, HuntError> {
        let tests = self.session.tests();
        let first = forked.clone();
        let mut differing = tests.clone();
        for _ in 0..COMPARISONS {
            if !self.session.suite.set_forking(false) {
                return Ok(false);
            }
            let fresh = self.session.trial(&tests, None);
            self.session.suite.set_forking(true);
            let fresh = fresh?.outcome;
            differing.retain(|&test| {
                let was = first.verdict(test);
                forked.verdict(test) == was && fresh.verdict(test) != was
            });
            if differing.is_empty() {
                return Ok(false);
            }
            forked = self.session.trial(&tests, None)?.outcome;
        }
        Ok(true)
    }

    pub(super) fn scout(&mut self) -> Result<(), HuntError> {
        if !self.session.suite.reports_every_test() {
            return Ok(());
        }
        (self.progress)("Looking for tests that depend on the order.");
        let (order, known) = (self.session.tests(), &self.session.known);
        let mut classes = IndexMap::<u32, Vec<Test>>::new();
        order.iter().for_each(|&test| classes.entry(known.group(test)).or_default().push(test));
        let (now, deadline) = (Instant::now(), self.session.deadline);
        let left = deadline.map(|it| it.saturating_duration_since(now).mul_f64(SCOUT_SHARE));
        let budget = (SCOUT_RUNS as f64 * known.cost(&order))
            .min(left.map_or(f64::MAX, |left| left.as_secs_f64()));
        let known = Known { budget: Some(budget), ..known.clone() };
        let task = DetectTask {
            order,
            classes: classes.into_values().collect(),
            budget: SCOUT_RUNS,
            seed: 0,
        };

        let until = left.map(|left| now + left);
        let mut oracle = Exploring { session: &mut self.session, known, until, error: None };
        self.scouted = detect::scout(&task, &mut oracle).dependent;
        oracle.error.map_or(Ok(()), Err)
    }

    /// Runs a new order or, if a run tells only of its last test, one for each test.
    pub(super) fn shuffle(&mut self, round: u64) -> Result<(), HuntError> {
        let tests = self.session.tests();
        if self.quiet_shuffles.is_multiple_of(10) {
            let left = plural(self.scan.shuffles - self.quiet_shuffles, "more order");
            (self.progress)(&format!("Trying {left}."));
        }
        if !self.session.suite.reports_every_test() {
            for &test in &tests {
                // After the fixed orders, every fourth attempt is a shuffle.
                let attempt = if round < 4 { round } else { 4 * round };
                self.session.trial(&order_to_try(tests.len(), test, attempt), Some(test))?;
            }
            return Ok(());
        }
        let mut order = suite_order(tests.len(), round + 2);
        // Every other run keeps groups together, as most runners' own shuffles do.
        if round % 2 == 1 {
            let known = &self.session.known;
            let groups: IndexSet<_> = order.iter().map(|&test| known.group(test)).collect();
            order.sort_by_key(|&test| groups.get_index_of(&known.group(test)));
        }
        if !(round + 1).is_multiple_of(KEEP_STOPPERS_EVERY) {
            order = without_stoppers(&order, &self.session, &self.subjects);
        }
        if !order.is_empty() {
            self.session.trial(&order, None)?;
        }
        Ok(())
    }

    /// Runs the other tests after a new set of polluters, forwards and backwards. That shows its
    /// victims at once, and those of each victim that leaks in turn. False if there is no new set.
    pub(super) fn follow_a_cause(&mut self) -> Result<bool, HuntError> {
        let victims = || self.subjects.values().filter(|it| it.harms() == Some(true));
        let causes = victims().flat_map(|subject| &subject.causes).map(|cause| &cause.tests);
        let new = causes.filter(|it| !self.followed.contains(*it)).min_by_key(|it| it.len());
        let Some(cause) = new.filter(|_| self.session.suite.reports_every_test()).cloned() else {
            return Ok(false);
        };
        // Its cleaners would hide its effect, and its victims' other causes would take the blame.
        let related = victims().filter(|it| it.causes.iter().any(|own| own.tests == cause));
        let apart: IndexSet<_> = (related.flat_map(|subject| &subject.causes))
            .flat_map(|it| it.tests.iter().copied().chain(it.cleaners.iter().map(|it| it.0)))
            .collect();
        let mut others = self.session.tests();
        others.retain(|test| !apart.contains(test));
        let names = self.session.names(&cause).join(", then ");
        (self.progress)(&format!("Running the other tests after {}.", format::inert(&names)));
        for _ in 0..2 {
            loop {
                let order = [&cause[..], &others].concat();
                let order = without_stoppers(&order, &self.session, &self.subjects);
                if !order.starts_with(&cause) {
                    break;
                }
                let stopper = self.session.trial(&order, None)?.stopper();
                match others.iter().position(|&test| Some(test) == stopper) {
                    Some(place) => others.remove(place),
                    None => break,
                };
            }
            others.reverse();
        }
        self.followed.insert(cause);
        Ok(true)
    }
}

/// `order` without the tests that are expected to hang or crash there, and so to hide the rest.
fn without_stoppers(
    order: &[Test],
    session: &Session,
    subjects: &IndexMap<Symptom, Subject>,
) -> Vec<Test> {
    let mut kept = Vec::new();
    for &test in order {
        let would_stop = |is_hang| {
            let symptom = Symptom { test, is_hang };
            let stops = symptom.stops(session).len();
            let predicted = || subjects.get(&symptom)?.predicts(&kept);
            stops > 0 && predicted().unwrap_or(stops >= STOPS)
        };
        if !would_stop(true) && !would_stop(false) {
            kept.push(test);
        }
    }
    kept
}

/// The session as `scout`'s oracle.
struct Exploring<'a, 'b> {
    session: &'a mut Session<'b>,
    known: Known,
    until: Option<Instant>,
    error: Option<HuntError>,
}

impl Oracle for Exploring<'_, '_> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        if self.until.is_some_and(|until| Instant::now() >= until) {
            return Err(Stop);
        }
        let kept = without_stoppers(order, self.session, &IndexMap::new());
        let mut outcome = Outcome::default();
        if !kept.is_empty() {
            let trial = self.session.trial(&kept, None);
            outcome = trial.map_err(|error| self.error = Some(error)).map_err(|()| Stop)?.outcome;
        }
        if kept.len() < order.len() {
            outcome.not_run.extend(order.iter().filter(|test| !kept.contains(test)));
        }
        Ok(outcome)
    }

    fn known(&self) -> &Known {
        &self.known
    }
}
