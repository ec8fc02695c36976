//! What runs cost: their tests, and a launch each.

use super::SimulatedOracle;
use crate::{
    detect::{Known, Oracle, Rng, Test},
    program::Program,
    render::format,
    scenario::TestId,
};
use rustc_hash::FxHashMap;
use std::fmt;

/// What a run costs besides its tests, as when a real runner starts and collects them.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Launch {
    /// As much as so many typical tests of the suite: those with its median duration.
    Tests(f64),
    /// So many seconds.
    Seconds(f64),
}

impl Default for Launch {
    fn default() -> Self {
        Self::Tests(10.0)
    }
}

impl Launch {
    /// Its seconds in a suite whose typical test takes `typical`.
    pub(crate) fn seconds(self, typical: f64) -> f64 {
        match self {
            Self::Tests(tests) => tests * typical,
            Self::Seconds(seconds) => seconds,
        }
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Tests(1.0) => f.write_str("1 typical test"),
            Self::Tests(tests) => write!(f, "{tests} typical tests"),
            Self::Seconds(seconds) => f.write_str(&format::seconds(seconds)),
        }
    }
}

/// What a real tool would know after one run of `order`: the groups of `tests`, how long each took,
/// and that run. Groups are numbered as they first appear, so that a number gives nothing away.
pub(crate) fn measure(program: &Program, tests: &[TestId], order: Vec<Test>, seed: u64) -> Known {
    let mut numbers = FxHashMap::default();
    let groups = tests.iter().map(|&test| {
        let next = numbers.len() as u32;
        *numbers.entry(program.scenario()[test].group).or_insert(next)
    });
    let mut oracle = SimulatedOracle::new(program, tests, Rng::new(seed));
    // A fault in the scenario is left for the algorithm's own runs to meet.
    let runs = Vec::from_iter(oracle.run(&order).map(|outcome| (order, outcome)));
    Known { groups: groups.collect(), seconds: oracle.durations(), runs, ..Known::NOTHING.clone() }
}

/// The median of what `tests` cost in one run.
pub(crate) fn typical(program: &Program, tests: &[TestId]) -> f64 {
    let mut seconds = measure(program, tests, Test::all(tests.len()).collect(), 0).seconds;
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 2).copied().unwrap_or(Known::INSTANT)
}
