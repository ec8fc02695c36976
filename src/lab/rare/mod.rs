//! `--rare`: failures that plain runs are too few to show.
//!
//! For each test, `scout` pushes draws to extremes until it fails, and keeps the ways in which it does.
//! `mixture` then makes those ways common, and weights each failure by how unlikely it really is.
//! `witness` pins the draws of one such run. A way that the scout misses is not counted, so the result
//! is a lower bound: it can refute a fix, and never prove one.
//!
//! ```
//! use flakesim::lab::{Options, run::Run};
//!
//! let input = "tests.t = 'expect not (chance(0.1%) and chance(0.1%) and chance(0.1%))'".parse()?;
//! let options = Options::default();
//! let run = Run::sampled(input, &options)?.with_rare_failures(&options);
//!
//! let rare = run.rates.tests[0].rare.as_ref().unwrap();
//! assert!((rare.found_rate.unwrap() / 1e-9 - 1.0).abs() < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod mixture;
mod refute;
mod scout;
mod search;
mod targets;
pub(super) mod text;
mod tilt;
mod witness;

pub use refute::RareFailure;
pub(super) use refute::refute;

use super::Options;
use crate::{
    estimate::{Rare, Rate, Rates, Sampling},
    experiment::Setup,
    scenario::{Loaded, TestId},
    sim::Seed,
};
use rustc_hash::FxHashSet;
use search::Found;
use targets::{Effort, Reach, Targets, TooCostly};

/// So many failures in plain runs give the rate to within a tenth, and need no search.
const ENOUGH_HITS: u64 = 400;
/// All searches together execute up to twice as many tests as the plain runs, or else this many.
const LEAST_WORK: u64 = 50_000_000;
/// Each replay takes a pass over the whole suite, so only the likeliest failures get one.
const MOST_REPLAYS: usize = 100;

/// Gives each of `tests` that ran its [`Rare`], in `rates` that were sampled from `input`. Each replay
/// starts with the words of `prefix`, which lead from what the user gave to `input`.
pub(super) fn measure(
    input: &Loaded,
    prefix: &[String],
    rates: &mut Rates,
    tests: &[TestId],
    options: &Options,
) {
    let mut unsure = FxHashSet::default();
    for &test in tests {
        let own = &mut rates.tests[test.index()];
        let Some(plain) = own.rate() else { continue };
        let is_common = plain.hits() >= Some(ENOUGH_HITS);
        let replay = |seed: Seed| [prefix, &["--seed".into(), seed.to_string()]].concat();
        own.rare = Some(Box::new(Rare {
            found_rate: is_common.then(|| plain.value()),
            at_least: plain.low(),
            at_most: plain.high(),
            when: None,
            replay: own.first_seed.map(replay),
            searched: true,
        }));
        if !is_common {
            unsure.insert(test);
        }
    }

    let setup = Setup::as_written(&input.runner);
    let Some(targets) = Targets::new(input, &setup, &unsure, Reach::AllDraws) else { return };
    let Sampling { runs, seed } = options.sampling;
    let work = LEAST_WORK.max((2 * runs).saturating_mul(targets.suite_size));
    let effort = Effort { runs: runs.max(Sampling::default().runs), work, seed };
    let mut found = Vec::new();
    for (target, result) in targets.search(effort, options.progress) {
        match (result, &mut rates.tests[target.test.index()].rare) {
            (Ok(result), _) => found.extend(result.map(|result| (target, result))),
            (Err(TooCostly), rare) => rare.iter_mut().for_each(|rare| rare.searched = false),
        }
    }
    found.sort_by(|a, b| b.1.at_least.total_cmp(&a.1.at_least));
    for (rank, (target, found)) in found.into_iter().enumerate() {
        let own = &mut rates.tests[target.test.index()];
        let plain = own.failures();
        let Some(rare) = &mut own.rare else { continue };
        if !improve(rare, &plain, &found) {
            continue;
        }
        rare.when = Some(witness::conditions(input, &targets.draws, &found));
        if rare.replay.is_none() && rank < MOST_REPLAYS {
            let run = targets.failing_run(target, &found);
            rare.replay = run.map(|(setup, seed)| [prefix, &setup.arguments(input, seed)].concat());
        }
    }
}

/// Adds what was `found` to what the `plain` runs showed, unless those show that it is not the main cause.
fn improve(rare: &mut Rare, plain: &Rate, found: &Found) -> bool {
    // Plain runs fall short of their own interval now and then, so it takes a wide miss to count.
    if found.rate.unwrap_or(found.at_least) < plain.low() / 2.0 {
        return false;
    }
    rare.found_rate = found.rate;
    rare.at_least =
        if found.rate.is_some() { found.at_least } else { found.at_least.max(rare.at_least) };
    rare.at_most = rare.at_most.max(2.0 * found.rate.unwrap_or(rare.at_least) - rare.at_least);
    true
}
