//! Deciding whether a change to a run changes how a test ends.
//!
//! Draws are keyed by a test's name, so two runs with one seed differ only through the change. A
//! seed at which they end differently is a witness. It proves the point if the control is certain, or
//! if the change cannot move the test's own draws. Otherwise it may be luck, and fresh seeds go to a
//! sequential sign test.

use super::{Ending, Plan, Prober, Result, budget::Tally};
use crate::{
    estimate::Pairs,
    scenario::{Outcome, TestId},
    sim::Seed,
};
use std::cmp::Ordering;

/// The chance that one comparison raises a false alarm, however long it goes on.
pub(crate) const FALSE_ALARM: f64 = 1e-12;

/// How many times the usual seeds a comparison may take once it has a witness.
const PATIENCE: u64 = 100;

/// The fresh seeds that a comparison with a witness gets even if the work has run out.
const LEAST_PAIRS: u64 = 200;

/// One side of a comparison: some tests, in this order, under a prober's setup.
#[derive(Clone, Copy)]
pub(crate) struct Arm<'a>(pub &'a Prober, pub &'a [TestId]);

/// The claim that `test` fails, or passes, more often in one arm than in its controls.
#[derive(Clone, Copy)]
pub(crate) struct Contrast<'a> {
    pub test: TestId,
    /// Whether the claim is that it fails.
    pub harms: bool,
    pub with: Arm<'a>,
    /// The controls. The test counts as ending as claimed if it does in any of them.
    pub without: &'a [Arm<'a>],
}

/// Two runs with one seed that end differently.
pub(crate) struct Proof {
    pub witness: Plan,
    pub control: Plan,
    pub basis: Basis,
}

pub(crate) enum Verdict {
    Holds(Proof),
    Fails,
    /// Too few seeds were tried to tell.
    Untried,
    /// There is a witness, but the difference is too rare to confirm.
    Unconfirmed,
}

/// How one side ended at one seed.
#[derive(Clone, Copy)]
struct Side {
    /// Whether the test ended as claimed; none if it did not run.
    as_claimed: Option<bool>,
    certain: bool,
}

impl Contrast<'_> {
    /// Judges the claim, looking for a witness among `runs` seeds. It is untried if there is none in
    /// fewer than [`Seeds::fewest`](super::Seeds::fewest).
    pub fn judge(&self, runs: u64) -> Result<Verdict> {
        let Prober { seeds, budget, .. } = self.with.0;
        let first = seeds.get(0);
        let (with, without) = (self.side(self.with, first)?, self.controls(first)?);
        if with.certain && with.as_claimed != Some(true)
            || without.certain && without.as_claimed != Some(false)
        {
            return Ok(Verdict::Fails);
        } else if with.certain && without.certain {
            return self.proof(first, Basis::Exact).map(Verdict::Holds);
        }
        let (Arm(prober, order), mut tried) = (self.with, 0);
        while tried < runs && !(tried > 0 && budget.is_spent()) {
            let mut candidate = None;
            prober.scan(
                order,
                self.test,
                (tried..runs).map(|index| seeds.get(index)),
                |seed, ending, _| {
                    tried += 1;
                    candidate = (self.as_claimed(prober, ending) == Some(true)).then_some(seed);
                    candidate.is_none() && !budget.is_spent()
                },
            )?;
            if let Some(seed) = candidate
                && self.controls(seed)?.as_claimed == Some(false)
            {
                return self.confirm(seed);
            }
        }
        if tried < seeds.fewest() {
            return Ok(Verdict::Untried);
        }
        budget.sampled(tried);
        Ok(Verdict::Fails)
    }

    /// The two runs at `seed`, if they end differently. It is for shrinking a claim that holds.
    pub fn at(&self, seed: Seed) -> Result<Option<Proof>> {
        if self.differs(seed)? { self.proof_at(seed).map(Some) } else { Ok(None) }
    }

    /// Judges the claim, given a seed that may be a witness.
    pub fn confirm(&self, seed: Seed) -> Result<Verdict> {
        if !self.differs(seed)? {
            return Ok(Verdict::Fails);
        } else if self.controls(seed)?.certain
            || self.with.0.has_own_draws(self.test) && !self.adds_passes(self.with.0)
        {
            return self.proof_at(seed).map(Verdict::Holds);
        }
        let Prober { seeds, budget, .. } = self.with.0;
        budget.add(Tally { least_runs: Some(seeds.runs), comparisons: 1, spent: 0 });
        let usual = seeds.runs.max(1000);
        let mut pairs = Pairs::default();
        for done in 1..=PATIENCE * usual {
            let fresh = seeds.get(seeds.runs + done);
            // A later pass counts only if the first passes, which at the same seed is the control.
            let for_control = if self.adds_passes(self.with.0) {
                seeds.get(seeds.runs + done + PATIENCE * usual)
            } else {
                fresh
            };
            if let (Some(with), Some(without)) =
                (self.side(self.with, fresh)?.as_claimed, self.controls(for_control)?.as_claimed)
                && pairs.add(with, without)
            {
                match pairs.compare(FALSE_ALARM) {
                    Ordering::Greater => return self.proof_at(seed).map(Verdict::Holds),
                    Ordering::Less => return Ok(Verdict::Fails),
                    Ordering::Equal => {}
                }
            }
            let is_spent = done >= LEAST_PAIRS && budget.is_spent();
            if done % usual == 0 || is_spent {
                // The two sides often differ, but about as often in either direction.
                let (more, fewer) = (pairs.only_first as f64, pairs.only_second as f64);
                if fewer >= 5.0 && more <= fewer + 2.0 * libm::sqrt(more + fewer) {
                    return Ok(Verdict::Fails);
                } else if is_spent {
                    break;
                }
            }
        }
        Ok(Verdict::Unconfirmed)
    }

    /// A witness for a claim that is known to hold, because it does for tests just like these.
    pub fn witness(&self) -> Result<Option<Proof>> {
        let Prober { seeds, budget, .. } = self.with.0;
        for seed in seeds.take(PATIENCE * seeds.runs.max(1000)) {
            if self.differs(seed)? {
                return self.proof_at(seed).map(Some);
            } else if budget.is_spent() || seed == seeds.get(0) && self.is_certain(seed)? {
                break;
            }
        }
        Ok(None)
    }

    fn differs(&self, seed: Seed) -> Result<bool> {
        Ok(self.side(self.with, seed)?.as_claimed == Some(true)
            && self.controls(seed)?.as_claimed == Some(false))
    }

    fn is_certain(&self, seed: Seed) -> Result<bool> {
        Ok(self.side(self.with, seed)?.certain && self.controls(seed)?.certain)
    }

    fn controls(&self, seed: Seed) -> Result<Side> {
        let mut all = Side { as_claimed: None, certain: true };
        for &arm in self.without {
            let side = self.side(arm, seed)?;
            all.as_claimed = all.as_claimed.max(side.as_claimed);
            all.certain &= side.certain;
        }
        Ok(all)
    }

    fn side(&self, Arm(prober, order): Arm, seed: Seed) -> Result<Side> {
        let (ending, certain) = prober.ending(order, self.test, seed)?;
        Ok(Side { as_claimed: self.as_claimed(prober, ending), certain })
    }

    fn as_claimed(&self, prober: &Prober, ending: Ending) -> Option<bool> {
        // More passes are more chances for a test that is flaky anyway, so only the last counts, and
        // only if none failed before it.
        let counts = ending.outcome != Outcome::NotRun
            && !(self.adds_passes(prober) && ending.clean_passes + 1 < prober.setup().runner.count);
        counts.then(|| ending.outcome.is_failure() == self.harms)
    }

    fn adds_passes(&self, prober: &Prober) -> bool {
        prober.setup().runner.count > self.without[0].0.setup().runner.count
    }

    fn proof_at(&self, seed: Seed) -> Result<Proof> {
        if self.is_certain(seed)? {
            self.proof(self.with.0.seeds.get(0), Basis::Exact)
        } else {
            self.with.0.budget.sampled(self.with.0.seeds.runs);
            self.proof(seed, Basis::Sampled)
        }
    }

    fn proof(&self, seed: Seed, basis: Basis) -> Result<Proof> {
        let mut control = self.without[0];
        if self.without.len() > 1 && self.side(control, seed)?.as_claimed.is_none() {
            control = self.without[1];
        }
        Ok(Proof {
            witness: self.with.0.plan(self.with.1, seed),
            control: control.0.plan(control.1, seed),
            basis,
        })
    }
}

/// How an edge is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    /// Its witness and its control end the same way for every seed.
    Exact,
    /// They were compared over many seeds.
    Sampled,
}
