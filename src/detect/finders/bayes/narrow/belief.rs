//! The posterior over which tests of an order are needed for its effect.
//!
//! Tests of neighbouring ranks that every probe has treated alike form a cell, and a hypothesis
//! names the cells that hold culprits. A probe adds about one cell, so the work does not grow with
//! the suite.

use crate::detect::finders::bayes::{
    Role,
    noise::{Forecast, Noise, Tally},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Prior: the order has no effect.
const NO_EFFECT: f64 = 0.3;
/// Prior: each test is a culprit independently, which makes about 73% of causes one test, 22% two
/// and 4% three.
const CULPRIT_DENSITY: f64 = 0.6;
/// How many hypotheses with several cells are kept. Those with one always are.
const MAX_JOINT: usize = 200;
/// A hypothesis with several cells is dropped below this probability.
const NEGLIGIBLE: f64 = 1e-7;

/// Tests that no probe has told apart.
#[derive(Clone)]
pub(super) struct Cell {
    pub ranks: Range<usize>,
    /// Their prior share of blame.
    pub share: f64,
    /// The prior odds that it holds a culprit.
    pub odds: f64,
    /// Whether it was in each probe.
    probed: Vec<bool>,
}

/// "Each of these cells holds a culprit, no other does, and all culprits are needed."
#[derive(Clone)]
pub(super) struct Hypothesis {
    /// In ascending order of index.
    pub cells: Vec<usize>,
    pub probability: f64,
    /// The result of a probe that lacks a culprit, and of one that has all.
    pub forecasts: [Forecast; 2],
    /// The results of the probes that held all of its cells.
    with: Tally,
}

pub(super) struct Belief {
    pub cells: Vec<Cell>,
    pub hypotheses: Vec<Hypothesis>,
    /// The probability that no test of the order matters, and the result of any probe if so.
    pub no_effect: f64,
    pub forecast_of_none: Forecast,
    role: Role,
    /// The prior share of blame of all ranks below each.
    share_below: Vec<f64>,
    /// Whether the victim failed, in each probe.
    results: Vec<bool>,
    noise: Noise,
}

impl Belief {
    pub fn new(share_below: Vec<f64>, role: Role) -> Self {
        let ranks = 0..share_below.len() - 1;
        let mut belief = Self {
            cells: Vec::new(),
            hypotheses: Vec::new(),
            no_effect: NO_EFFECT,
            forecast_of_none: Forecast::default(),
            role,
            share_below,
            results: Vec::new(),
            noise: Noise::default(),
        };
        belief.cells.push(belief.cell(ranks, Vec::new()));
        belief.hypotheses.push(belief.hypothesis(vec![0]));
        belief.weigh();
        belief
    }

    /// The prior share of blame of some ranks.
    pub fn share(&self, ranks: Range<usize>) -> f64 {
        self.share_below[ranks.end] - self.share_below[ranks.start]
    }

    /// The prior odds that some ranks hold a culprit.
    pub fn odds(&self, ranks: Range<usize>) -> f64 {
        libm::expm1(CULPRIT_DENSITY * self.share(ranks))
    }

    /// Takes in the victim's result after the tests with the ascending ranks `probe`.
    pub fn observe(&mut self, probe: &[usize], failed: bool) {
        for run in probe.chunk_by(|a, b| a + 1 == *b) {
            self.cut(run[0]);
            self.cut(run[0] + run.len());
            if self.hypotheses.len() > 4 * MAX_JOINT + self.cells.len() {
                self.weigh();
                self.prune();
            }
        }
        let probed: Vec<_> =
            self.cells.iter().map(|cell| probe.binary_search(&cell.ranks.start).is_ok()).collect();
        for (cell, &probed) in self.cells.iter_mut().zip(&probed) {
            cell.probed.push(probed);
        }
        for hypothesis in &mut self.hypotheses {
            if hypothesis.cells.iter().all(|&cell| probed[cell]) {
                hypothesis.with.count(failed);
            }
        }
        self.results.push(failed);
        self.weigh();
        self.prune();
    }

    /// The likeliest hypothesis that blames a test.
    pub fn leader(&self) -> &Hypothesis {
        let leader = self.hypotheses.iter().max_by(|a, b| a.probability.total_cmp(&b.probability));
        leader.expect("a hypothesis of one cell is never dropped")
    }

    /// Brings back the leader's rivals with one cell more or fewer, which pruning may have lost.
    pub fn challenge_leader(&mut self) {
        let leader = self.leader().cells.clone();
        for cell in 0..self.cells.len() {
            let mut rival = leader.clone();
            match rival.binary_search(&cell) {
                Ok(place) => drop(rival.remove(place)),
                Err(place) => rival.insert(place, cell),
            }
            if rival.len() > 1 {
                self.hypotheses.push(self.hypothesis(rival));
            }
        }
        self.hypotheses.sort_by(|a, b| a.cells.cmp(&b.cells));
        self.hypotheses.dedup_by(|a, b| a.cells == b.cells);
        self.weigh();
    }

    /// For each cell, the probability that it holds a culprit.
    pub fn blame(&self) -> Vec<f64> {
        let mut blame = vec![0.0; self.cells.len()];
        for hypothesis in &self.hypotheses {
            hypothesis.cells.iter().for_each(|&cell| blame[cell] += hypothesis.probability);
        }
        blame
    }

    fn cell(&self, ranks: Range<usize>, probed: Vec<bool>) -> Cell {
        let share = self.share(ranks.clone());
        Cell { odds: self.odds(ranks.clone()), ranks, share, probed }
    }

    fn hypothesis(&self, cells: Vec<usize>) -> Hypothesis {
        let held = |probe: &usize| cells.iter().all(|&cell| self.cells[cell].probed[*probe]);
        let with = (0..self.results.len()).filter(held).map(|probe| self.results[probe]).collect();
        Hypothesis { cells, with, probability: 0.0, forecasts: Default::default() }
    }

    /// Makes a cell start at `rank`. A culprit in the old cell is now in one part, or in both.
    fn cut(&mut self, rank: usize) {
        let straddles = |cell: &Cell| cell.ranks.start < rank && rank < cell.ranks.end;
        let Some(old) = self.cells.iter().position(straddles) else {
            return;
        };
        let (new, Cell { ranks, probed, .. }) = (self.cells.len(), self.cells[old].clone());
        self.cells[old] = self.cell(ranks.start..rank, probed.clone());
        self.cells.push(self.cell(rank..ranks.end, probed));
        for index in 0..self.hypotheses.len() {
            let hypothesis = &self.hypotheses[index];
            if let Ok(place) = hypothesis.cells.binary_search(&old) {
                let both = [&hypothesis.cells[..], &[new]].concat();
                let moved = [&both[..place], &both[place + 1..]].concat();
                let parts = [both, moved].map(|cells| Hypothesis { cells, ..*hypothesis });
                self.hypotheses.extend(parts);
            }
        }
    }

    /// Recomputes every probability and forecast from the tallies.
    fn weigh(&mut self) {
        let all: Tally = self.results.iter().copied().collect();
        let lone = self.noise.one_rate(all);

        // Hypotheses with equal tallies share a fit.
        let mut fits = Vec::new();
        let mut known = FxHashMap::with_capacity_and_hasher(64, Default::default());
        let fit_of: Vec<usize> = (self.hypotheses.iter())
            .map(|&Hypothesis { with, .. }| {
                *known.entry(with).or_insert_with(|| {
                    fits.push(self.noise.effect(self.role, with, all - with));
                    fits.len() - 1
                })
            })
            .collect();
        let best = fits.iter().map(|fit| fit.log_likelihood).fold(lone.log_likelihood, f64::max);
        let fits: Vec<_> = (fits.iter())
            .map(|fit| {
                (libm::exp(fit.log_likelihood - best), [fit.without, fit.with].map(Forecast::new))
            })
            .collect();

        let prior = (1.0 - NO_EFFECT) / libm::expm1(CULPRIT_DENSITY);
        let none = NO_EFFECT * libm::exp(lone.log_likelihood - best);
        let mut total = none;
        for (hypothesis, fit) in self.hypotheses.iter_mut().zip(fit_of) {
            let odds: f64 = hypothesis.cells.iter().map(|&cell| self.cells[cell].odds).product();
            (hypothesis.probability, hypothesis.forecasts) =
                (prior * odds * fits[fit].0, fits[fit].1);
            total += hypothesis.probability;
        }
        self.hypotheses.iter_mut().for_each(|hypothesis| hypothesis.probability /= total);
        (self.no_effect, self.forecast_of_none) = (none / total, Forecast::new(lone.with));
    }

    fn prune(&mut self) {
        let joint = self.hypotheses.iter().filter(|hypothesis| hypothesis.cells.len() > 1);
        let mut joint: Vec<_> = joint.map(|hypothesis| hypothesis.probability).collect();
        let mut floor = NEGLIGIBLE;
        if joint.len() > MAX_JOINT {
            floor = floor.max(*joint.select_nth_unstable_by(MAX_JOINT, |a, b| b.total_cmp(a)).1);
        }
        self.hypotheses.retain(|kept| kept.cells.len() == 1 || kept.probability > floor);
    }
}
