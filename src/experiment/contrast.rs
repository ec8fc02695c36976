//! Deciding whether a change to a run changes how a test ends.
//!
//! Draws are keyed by a test's name, so two runs with one seed differ only through the change. A
//! seed at which they end differently is a witness. It proves the point if the control cannot vary.
//! Otherwise it may be luck, and fresh seeds go to a sequential sign test.

use super::{Bench, Plan, Result};
use crate::{
    estimate::Pairs,
    scenario::{Outcome, TestId},
    sim::Seed,
};
use std::cmp::Ordering;

/// The chance that one comparison raises a false alarm, however long it goes on.
pub(crate) const LEVEL: f64 = 1e-12;

/// How many times the usual seeds a comparison may take once it has a witness.
const PATIENCE: u64 = 100;

/// Some tests in a lab.
#[derive(Clone, Copy)]
pub(crate) struct Arm<'a>(pub &'a Bench, pub &'a [TestId]);

/// The claim that `test` fails, or passes, more often in one arm than in its controls.
#[derive(Clone, Copy)]
pub(crate) struct Contrast<'a> {
    pub test: TestId,
    /// Whether the claim is that it fails.
    pub harms: bool,
    pub with: Arm<'a>,
    /// The test counts as failing, or passing, if it does in any of these.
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

/// Whether an arm ended as claimed (none if the test did not run), and whether it always does.
type Showing = (Option<bool>, bool);

impl Contrast<'_> {
    /// Judges the claim, looking for a witness among `runs` seeds.
    pub fn judge(&self, runs: u64) -> Result<Verdict> {
        let meter = &self.with.0.meter;
        let first = meter.seed(0);
        let (with, without) = (self.shown(first)?, self.shown_in_control(first)?);
        if with.1 && with.0 != Some(true) || without.1 && without.0 != Some(false) {
            return Ok(Verdict::Fails);
        } else if with.1 && without.1 {
            return self.proof(first, Basis::Exact).map(Verdict::Holds);
        }
        meter.sampled(runs);
        for index in 0..runs {
            if self.differs(meter.seed(index))? {
                return self.confirm(meter.seed(index));
            } else if meter.is_spent() && index >= runs / 5 {
                meter.sampled(index + 1);
                break;
            }
        }
        Ok(Verdict::Fails)
    }

    /// Judges the claim, given a seed that may be a witness.
    pub fn confirm(&self, seed: Seed) -> Result<Verdict> {
        if !self.differs(seed)? {
            return Ok(Verdict::Fails);
        }
        let meter = &self.with.0.meter;
        if self.shown_in_control(seed)?.1 {
            return self.proof_at(seed).map(Verdict::Holds);
        }
        meter.comparisons.set(meter.comparisons.get() + 1);
        let usual = meter.runs.max(1000);
        let mut pairs = Pairs::default();
        for done in 1..=PATIENCE * usual {
            let fresh = meter.seed(meter.runs + done);
            if let (Some(with), Some(without)) =
                (self.shown(fresh)?.0, self.shown_in_control(fresh)?.0)
                && pairs.add(with, without)
            {
                match pairs.compare(LEVEL) {
                    Ordering::Greater => return self.proof_at(seed).map(Verdict::Holds),
                    Ordering::Less => return Ok(Verdict::Fails),
                    Ordering::Equal => {}
                }
            }
            if done % usual == 0 {
                let (more, fewer) = (pairs.only_first as f64, pairs.only_second as f64);
                if fewer >= 5.0 && more <= fewer + 2.0 * libm::sqrt(more + fewer) {
                    return Ok(Verdict::Fails);
                } else if meter.is_spent() {
                    break;
                }
            }
        }
        Ok(Verdict::Unsure)
    }

    /// A witness for a claim that is known to hold, because it does for tests just like these.
    pub fn witness(&self) -> Result<Option<Proof>> {
        let meter = &self.with.0.meter;
        for seed in (0..PATIENCE * meter.runs.max(1000)).map(|index| meter.seed(index)) {
            if self.differs(seed)? {
                return self.proof_at(seed).map(Some);
            } else if meter.is_spent() || self.is_certain(seed)? {
                break;
            }
        }
        Ok(None)
    }

    fn differs(&self, seed: Seed) -> Result<bool> {
        Ok(self.shown(seed)?.0 == Some(true) && self.shown_in_control(seed)?.0 == Some(false))
    }

    fn is_certain(&self, seed: Seed) -> Result<bool> {
        Ok(self.shown(seed)?.1 && self.shown_in_control(seed)?.1)
    }

    fn shown(&self, seed: Seed) -> Result<Showing> {
        self.shown_in(self.with, seed)
    }

    fn shown_in_control(&self, seed: Seed) -> Result<Showing> {
        self.without.iter().try_fold((None, true), |all, &arm| {
            let (shown, certain) = self.shown_in(arm, seed)?;
            Ok((all.0.max(shown), all.1 && certain))
        })
    }

    fn shown_in(&self, Arm(bench, order): Arm, seed: Seed) -> Result<Showing> {
        let trial = bench.trial(order, self.test, seed)?;
        // More passes are more chances for a test that is flaky anyway, so only the last counts.
        let repeats = bench.lab.setup.count > self.without[0].0.lab.setup.count;
        let outcome = match repeats && !trial.certain {
            true => trial.last,
            false => trial.outcome,
        };
        let shown = (outcome != Outcome::NotRun).then(|| outcome.is_failure() == self.harms);
        Ok((shown, trial.certain))
    }

    fn proof_at(&self, seed: Seed) -> Result<Proof> {
        match self.is_certain(seed)? {
            true => self.proof(self.with.0.meter.seed(0), Basis::Exact),
            false => self.proof(seed, Basis::Sampled),
        }
    }

    fn proof(&self, seed: Seed, basis: Basis) -> Result<Proof> {
        let mut control = self.without[0];
        if self.without.len() > 1 && self.shown_in(control, seed)?.0.is_none() {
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
