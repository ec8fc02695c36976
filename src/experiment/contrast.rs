//! Deciding whether a change to a run changes how a test ends.
//!
//! Draws are keyed by a test's name, so two runs with one seed differ only through the change. A
//! seed at which they end differently is a witness. It proves the point if the control is certain.
//! Otherwise it may be luck, and fresh seeds go to a sequential sign test.

use super::{Plan, Prober, Result};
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
    /// The work ran out, or the difference is too rare to confirm.
    Unsure,
}

/// How one side ended at one seed.
#[derive(Clone, Copy)]
struct Side {
    /// Whether the test ended as claimed; none if it did not run.
    as_claimed: Option<bool>,
    certain: bool,
}

impl Contrast<'_> {
    /// Judges the claim, looking for a witness among `runs` seeds.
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
        budget.sampled(runs);
        for index in 0..runs {
            if self.differs(seeds.get(index))? {
                return self.confirm(seeds.get(index));
            } else if budget.is_spent() && index >= runs / 5 {
                budget.sampled(index + 1);
                break;
            }
        }
        Ok(Verdict::Fails)
    }

    /// Judges the claim, given a seed that may be a witness.
    pub fn confirm(&self, seed: Seed) -> Result<Verdict> {
        if !self.differs(seed)? {
            return Ok(Verdict::Fails);
        } else if self.controls(seed)?.certain {
            return self.proof_at(seed).map(Verdict::Holds);
        }
        let Prober { seeds, budget, .. } = self.with.0;
        budget.comparisons.update(|count| count + 1);
        let usual = seeds.runs.max(1000);
        let mut pairs = Pairs::default();
        for done in 1..=PATIENCE * usual {
            let fresh = seeds.get(seeds.runs + done);
            if let (Some(with), Some(without)) =
                (self.side(self.with, fresh)?.as_claimed, self.controls(fresh)?.as_claimed)
                && pairs.add(with, without)
            {
                match pairs.compare(FALSE_ALARM) {
                    Ordering::Greater => return self.proof_at(seed).map(Verdict::Holds),
                    Ordering::Less => return Ok(Verdict::Fails),
                    Ordering::Equal => {}
                }
            }
            if done % usual == 0 {
                // The two sides often differ, but about as often in either direction.
                let (more, fewer) = (pairs.only_first as f64, pairs.only_second as f64);
                if fewer >= 5.0 && more <= fewer + 2.0 * libm::sqrt(more + fewer) {
                    return Ok(Verdict::Fails);
                } else if budget.is_spent() {
                    break;
                }
            }
        }
        Ok(Verdict::Unsure)
    }

    /// A witness for a claim that is known to hold, because it does for tests just like these.
    pub fn witness(&self) -> Result<Option<Proof>> {
        let Prober { seeds, budget, .. } = self.with.0;
        for seed in seeds.take(PATIENCE * seeds.runs.max(1000)) {
            if self.differs(seed)? {
                return self.proof_at(seed).map(Some);
            } else if budget.is_spent() || self.is_certain(seed)? {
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
        // More passes are more chances for a test that is flaky anyway, so only the last counts.
        let repeats = prober.setup().runner.count > self.without[0].0.setup().runner.count;
        let outcome = if repeats && !certain { ending.last } else { ending.outcome };
        let as_claimed = (outcome != Outcome::NotRun).then(|| outcome.is_failure() == self.harms);
        Ok(Side { as_claimed, certain })
    }

    fn proof_at(&self, seed: Seed) -> Result<Proof> {
        if self.is_certain(seed)? {
            self.proof(self.with.0.seeds.get(0), Basis::Exact)
        } else {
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
