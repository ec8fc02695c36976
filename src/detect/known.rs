//! What a real tool would know of a suite before it runs anything.

use super::{Oracle, Outcome, Stop, Test};
use rustc_hash::FxHashMap;

/// What an [`Oracle`] can tell without a run. Any of it may be missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Known {
    /// The seconds that a run takes besides its tests.
    pub launch: f64,
    /// The seconds that each test took, by its index. One that is not listed counts as a millisecond.
    pub seconds: Vec<f64>,
    /// The number of each test's innermost group, by its index.
    pub groups: Vec<u32>,
    /// Whether the runner can only run a group's tests next to each other.
    pub keeps_groups: bool,
    /// The seconds that all further runs may cost at those prices, if that is what limits them.
    pub budget: Option<f64>,
    /// The runs that were already made, each with its order.
    pub runs: Vec<(Vec<Test>, Outcome)>,
}

impl Known {
    /// What a test costs if it takes no measurable time, in seconds.
    pub const INSTANT: f64 = 0.001;

    /// No runs and no groups; all tests take equally long, and a launch as long as ten.
    pub const NOTHING: &Self = &Self {
        launch: 10.0 * Self::INSTANT,
        seconds: Vec::new(),
        groups: Vec::new(),
        keeps_groups: false,
        budget: None,
        runs: Vec::new(),
    };

    /// The seconds that `test` adds to a run; never 0.
    pub fn cost_of(&self, test: Test) -> f64 {
        self.seconds.get(test.index()).copied().filter(|&it| it > 0.0).unwrap_or(Self::INSTANT)
    }

    /// The seconds that a run of `order` is expected to take, with its launch.
    pub fn cost(&self, order: &[Test]) -> f64 {
        self.launch + order.iter().map(|&test| self.cost_of(test)).sum::<f64>()
    }

    /// The number of a test's group.
    pub fn group(&self, test: Test) -> u32 {
        self.groups.get(test.index()).copied().unwrap_or(0)
    }

    /// Whether the runner can take `order` as it is.
    pub fn can_run(&self, order: &[Test]) -> bool {
        let mut regrouped = order.to_vec();
        self.regroup(&mut regrouped);
        regrouped == order
    }

    /// Makes `order` one that the runner can take. If it keeps groups together, each stands where
    /// its last test does, so that the end of a probe stays its end.
    pub fn regroup(&self, order: &mut [Test]) {
        if self.keeps_groups {
            let places = order.iter().enumerate();
            let last: FxHashMap<_, _> = places.map(|(at, &test)| (self.group(test), at)).collect();
            order.sort_by_key(|&test| last[&self.group(test)]);
        }
    }
}

/// An oracle that remembers its runs, so that each search starts from those of the ones before.
#[derive(Debug)]
pub struct Remembering<O> {
    /// The oracle that does the running.
    pub inner: O,
    /// What was known at the start, and every run since.
    pub known: Known,
}

impl<O: Oracle> Oracle for Remembering<O> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        let outcome = self.inner.run(order)?;
        self.known.runs.push((order.to_vec(), outcome.clone()));
        Ok(outcome)
    }

    fn known(&self) -> &Known {
        &self.known
    }
}
