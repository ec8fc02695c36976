//! Every result that the victim has had, and the probes that add to them.

use super::{Role, noise::Tally};
use crate::detect::{FindTask, Known, Oracle, Stop, Test, Verdict, finders::MAX_NOT_RUN};
use rustc_hash::FxHashSet;

/// Prior: the share of blame that goes by nearness to the victim.
const NEARNESS: f64 = 0.35;
/// Prior: the share of blame that goes to the victim's own group.
const OWN_GROUP: f64 = 0.35;
/// Prior: the share of blame that goes to the last test of each group. No test of its group undoes
/// what it does, and it brings whatever its group's set-up leaves behind.
const CLOSERS: f64 = 0.2;
/// How much less likely a culprit is for each given run that goes against it. Cleaners, noise and
/// other culprits keep this from being 0.
const AGAINST: f64 = 0.25;
/// The share of blame that takes no notice of the given runs.
const SCEPTICISM: f64 = 0.1;

/// One result of the victim.
pub(super) struct Run {
    /// The tests that ran before it.
    pub before: Vec<Test>,
    pub failed: bool,
}

pub(super) struct Evidence<'a> {
    oracle: &'a mut dyn Oracle,
    pub victim: Test,
    /// The tests that may be to blame, in the order of the task.
    pub others: Vec<Test>,
    /// The task's own run, the others that were given, and then the probes.
    pub runs: Vec<Run>,
    /// How many of those are not probes.
    pub given: usize,
}

impl<'a> Evidence<'a> {
    pub fn new(task: &FindTask, oracle: &'a mut dyn Oracle) -> Self {
        let mut evidence = Self::without_failure(task.victim, task.others(), oracle);
        let own = evidence.runs.iter().position(|run| run.failed && run.before == task.order);
        let own = own.map(|place| evidence.runs.remove(place));
        evidence.runs.insert(0, own.unwrap_or(Run { before: task.order.clone(), failed: true }));
        evidence.given = evidence.runs.len();
        evidence
    }

    /// Takes only the oracle's runs, as far as they hold no tests but `others` before the victim.
    pub fn without_failure(victim: Test, others: Vec<Test>, oracle: &'a mut dyn Oracle) -> Self {
        let allowed: FxHashSet<_> = others.iter().collect();
        let runs = oracle.known().runs.iter().filter_map(|(order, outcome)| {
            let before = &order[..order.iter().position(|&test| test == victim)?];
            let verdict = outcome.verdict(victim);
            (verdict != Verdict::NotRun && before.iter().all(|test| allowed.contains(test)))
                .then(|| Run { before: before.to_vec(), failed: verdict == Verdict::Failed })
        });
        let runs: Vec<_> = runs.collect();
        Self { oracle, victim, others, given: runs.len(), runs }
    }

    /// Goes on without `tests` and the runs that held them. The other runs now count as given.
    pub fn set_aside(&mut self, tests: &[Test]) {
        self.others.retain(|test| !tests.contains(test));
        self.runs.retain(|run| !tests.iter().any(|test| run.before.contains(test)));
        self.given = self.runs.len();
    }

    pub fn known(&self) -> &Known {
        self.oracle.known()
    }

    /// What a probe costs besides the tests that it puts before the victim.
    pub fn overhead(&self) -> f64 {
        self.known().cost(&[self.victim])
    }

    pub fn probes(&self) -> usize {
        self.runs.len() - self.given
    }

    /// The results of the runs whose earlier tests are `chosen`.
    pub fn tally(&self, chosen: impl Fn(&[Test]) -> bool) -> Tally {
        self.runs.iter().filter(|run| chosen(&run.before)).map(|run| run.failed).collect()
    }

    pub fn alone(&self) -> Tally {
        self.tally(<[Test]>::is_empty)
    }

    /// Whether tests of this role had their effect in one probe, and not in another that held them all.
    pub fn shows_chance(&self, role: Role) -> bool {
        let probes = &self.runs[self.given..];
        probes.iter().filter(|run| !role.shows_in(run.failed)).any(|larger| {
            let held: FxHashSet<_> = larger.before.iter().collect();
            let mut shown = probes.iter().filter(|run| role.shows_in(run.failed));
            shown.any(|smaller| smaller.before.iter().all(|test| held.contains(test)))
        })
    }

    /// The cheapest order that ended as tests of this role would make it end.
    pub fn cheapest(&self, role: Role) -> Option<Vec<Test>> {
        let runs = self.runs.iter().filter(|run| role.shows_in(run.failed));
        let orders = runs.map(|run| &run.before).filter(|before| !before.is_empty());
        orders.min_by(|a, b| self.known().cost(a).total_cmp(&self.known().cost(b))).cloned()
    }

    /// The order nearest to `before` that the runner can put before the victim.
    pub fn runnable(&self, mut before: Vec<Test>) -> Vec<Test> {
        before.push(self.victim);
        self.known().regroup(&mut before);
        before.pop();
        before
    }

    /// Whether the victim fails after `before`. If it has no result, the last test that failed has
    /// probably crashed the process, and the probe is run again without it.
    pub fn probe(&mut self, before: Vec<Test>) -> Result<bool, Stop> {
        let mut order = [&before[..], &[self.victim]].concat();
        for _ in 0..MAX_NOT_RUN {
            let outcome = self.oracle.run(&order)?;
            let verdict = outcome.verdict(self.victim);
            if verdict != Verdict::NotRun {
                self.runs.push(Run { before, failed: verdict == Verdict::Failed });
                return Ok(verdict == Verdict::Failed);
            }
            if let Some(crashed) = order.iter().rposition(|test| outcome.failed.contains(test)) {
                order.remove(crashed);
            }
        }
        Err(Stop)
    }

    /// The prior share of blame for each of `tests`, by its group.
    pub fn shares_by_group(&self, tests: &[Test]) -> Vec<f64> {
        let known = self.known();
        let is_mate = |&test: &Test| known.group(test) == known.group(self.victim);
        let (all, mates) = (tests.len() as f64, tests.iter().filter(|it| is_mate(it)).count());
        let share = |test| match mates {
            0 => 1.0 / all,
            _ if is_mate(test) => (1.0 - OWN_GROUP) / all + OWN_GROUP / mates as f64,
            _ => (1.0 - OWN_GROUP) / all,
        };
        tests.iter().map(share).collect()
    }

    /// The same for the tests of one `order`, also by their places and by the given runs.
    pub fn shares_in(&self, order: &[Test], role: Role) -> Vec<f64> {
        let nearness = scaled((1..=order.len()).rev().map(|distance| 1.0 / distance as f64));
        let group = |place: usize| order.get(place).map(|&test| self.known().group(test));
        let closes = (0..order.len()).map(|place| f64::from(group(place) != group(place + 1)));
        let (by_group, closing) = (self.shares_by_group(order), scaled(closes));
        // In a suite of one group, this would only blame the nearest test again.
        let closers = if closing[order.len() - 1] < 1.0 { CLOSERS } else { 0.0 };
        let plain: Vec<_> = (0..order.len())
            .map(|at| {
                (1.0 - NEARNESS - closers) * by_group[at]
                    + NEARNESS * nearness[at]
                    + closers * closing[at]
            })
            .collect();

        let mut against = vec![0; order.len()];
        for run in &self.runs[..self.given] {
            let present: FxHashSet<_> = run.before.iter().collect();
            for (count, test) in against.iter_mut().zip(order) {
                *count += i32::from(present.contains(test) != role.shows_in(run.failed));
            }
        }
        let least = against.iter().copied().min().unwrap_or(0);
        let weigh = |(share, count)| share * libm::pow(AGAINST, f64::from(count - least));
        let informed = scaled(plain.iter().zip(against).map(weigh));
        let mix = |(plain, informed)| SCEPTICISM * plain + (1.0 - SCEPTICISM) * informed;
        plain.into_iter().zip(informed).map(mix).collect()
    }
}

/// `weights`, scaled so that they sum to 1.
fn scaled(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights: Vec<_> = weights.collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}
