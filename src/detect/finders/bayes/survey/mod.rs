//! Looking for any cause among all tests, when no one order shows a clear effect.
//!
//! This is the search for what noise or cleaners hide, and the only one that can clear all tests.

mod causes;
mod choice;
mod posterior;

use super::{
    Candidate, LAST_WORD, Role, SHORT,
    evidence::{Evidence, Run},
    noise::Tally,
};
use crate::detect::{Effect, Rng, Stop, Suspect, Test};
use causes::{CAUSES, Cause, FAMILIES, NOBODY, Shape};
use posterior::{Likelihoods, Posterior};
use rustc_hash::FxHashMap;

/// The probability at which one test is worth confirming, or one order worth narrowing.
const LIKELY: f64 = 0.8;
/// The same for one of several polluters, which share the blame between them.
const LIKELY_AMONG_MANY: f64 = 0.25;
/// A family of causes is ruled out once it fits this much worse than "nobody" does, which bounds
/// the chance of missing one of its causes.
const MISS: f64 = 0.004;
const MISS_HIDDEN: f64 = 0.0005;
/// Causes of several tests are rare, and only the costliest probes bear on them.
const MISS_JOINT: f64 = 0.02;
/// When the probes run out, a family may be this many times further from that.
const NEARLY_CLEAR: f64 = 10.0;
/// After so many probes, hidden causes may stay open.
const LONG_SEARCH: usize = 600;
/// The least probability at which it says that nobody is to blame, with every family ruled out.
const NOBODY_AT_LEAST: f64 = 0.68;
/// How many probes look for a test that stands out, where the rate grows with the length of the run.
const SINGLING_OUT: usize = 150;
/// Until the victim has failed alone, at least one probe in so many runs it alone.
const ALONE_EVERY: usize = 8;
/// How many probes pass before a refuted test is put forward again, so that other leads get a turn.
const PAUSE: usize = 32;

pub(super) enum Lead {
    Test(Candidate),
    /// Several tests of this order seem to have an effect together.
    Order(Vec<Test>, Role),
    /// The rate grows with the length of the run, and no one test adds half of that, with this
    /// probability.
    Growth(f64),
    /// No other test is to blame, with this probability.
    Nobody(f64, Effect),
}

pub(super) struct Survey {
    likelihoods: Likelihoods,
    /// The index of each of the other tests.
    index_of: FxHashMap<Test, usize>,
    /// How many of the evidence's runs it has taken in.
    seen: usize,
    /// The probes that the whole search may make.
    budget: u64,
    /// The tests that it has put forward.
    proposed: Vec<Test>,
    rng: Rng,
}

impl Survey {
    pub fn new(evidence: &Evidence, budget: u64) -> Self {
        let (others, has_failing_order) = (&evidence.others, !evidence.runs[0].before.is_empty());
        Self {
            likelihoods: Likelihoods::new(evidence.shares_by_group(others), has_failing_order),
            index_of: others.iter().enumerate().map(|(index, &test)| (test, index)).collect(),
            seen: 0,
            budget: budget.max(1),
            proposed: Vec::new(),
            rng: Rng::new(0),
        }
    }

    /// Makes at least `least` probes, and goes on until it has a lead.
    pub fn run(&mut self, evidence: &mut Evidence, least: usize) -> Result<Lead, Stop> {
        let start = evidence.probes();
        loop {
            let (posterior, probes) = (self.posterior(evidence), evidence.probes() - start);
            let is_clear = self.open_families(&posterior).iter().all(|&open| open <= 1.0);
            if probes >= least {
                if let Some(lead) = self.lead(&posterior, evidence, probes) {
                    return Ok(lead);
                }
                if is_clear && let Some((confidence, effect)) = self.nobody(&posterior, evidence) {
                    return Ok(Lead::Nobody(confidence, effect));
                }
            }
            // Whether the victim ever fails alone bears on every cause, and is cheap to find out.
            let (alone, is_only_doubt) =
                (evidence.alone(), is_clear && posterior.nobody.probability > 0.3);
            if alone.failed == 0
                && (is_only_doubt || ALONE_EVERY * (alone.total() as usize) < evidence.probes())
            {
                let mut left = 1 + evidence.probes() / 32;
                while left > 0 && !evidence.probe(Vec::new())? {
                    left -= 1;
                }
            } else {
                for before in self.plan(&posterior, evidence) {
                    evidence.probe(before)?;
                }
            }
        }
    }

    /// The answer "nobody", if that is likely although the probes ran out before all was cleared.
    pub fn last_word(&mut self, evidence: &Evidence) -> Option<(f64, Effect)> {
        let posterior = self.posterior(evidence);
        // The probes must have spoken against every cause, and not just the prior. A large suite has
        // too many tests to try each for a hidden one, and its confidence says so.
        let is_large = evidence.probes() >= LONG_SEARCH;
        let mut families = FAMILIES.iter().zip(self.open_families(&posterior));
        let is_tested =
            families.all(|(it, open)| (is_large && it.shape.is_hidden()) || open <= NEARLY_CLEAR);
        self.nobody(&posterior, evidence).filter(|it| is_tested && it.0 >= LAST_WORD)
    }

    /// Every test with the probability that it is a culprit by itself.
    pub fn suspects(&mut self, evidence: &Evidence) -> Vec<Suspect> {
        let blame = self.posterior(evidence).blame_by(|_| 1.0).into_iter().zip(&evidence.others);
        blame.map(|(blame, &test)| Suspect { test, blame: Some(blame) }).collect()
    }

    fn posterior(&mut self, evidence: &Evidence) -> Posterior {
        for run in &evidence.runs[self.seen..] {
            let before: Vec<_> = run.before.iter().map(|test| self.index_of[test]).collect();
            let is_failing_order = !before.is_empty() && run.before == evidence.runs[0].before;
            self.likelihoods.observe(&before, is_failing_order, run.failed);
        }
        self.seen = evidence.runs.len();
        self.likelihoods.posterior()
    }

    /// For each family, how far it is from being ruled out: it is at 1 or less.
    fn open_families(&self, posterior: &Posterior) -> [f64; FAMILIES.len()] {
        let mut open = [0.0; FAMILIES.len()];
        for (cause, background) in CAUSES.iter().zip(&posterior.causes) {
            open[cause.family] += background.probability * self.urgency(posterior, cause);
        }
        open
    }

    /// What turns the probability of a cause into its part in keeping its family open.
    fn urgency(&self, posterior: &Posterior, cause: &Cause) -> f64 {
        let prior = self.likelihoods.prior(cause) * FAMILIES[cause.family].prior / cause.prior;
        if prior == 0.0 || !cause.is_looked_for(posterior.nobody.alone) {
            return 0.0;
        }
        let miss = match cause.shape {
            Shape::Single(..1.0) => MISS_HIDDEN,
            Shape::Single(_) => MISS,
            Shape::AmongMany | Shape::Joint(_) | Shape::FailingOrder => MISS_JOINT,
        };
        NOBODY / posterior.nobody.probability.max(1e-100) / prior / miss
    }

    /// Anything but "nobody" that is likely enough to be followed up, after so many `probes`.
    fn lead(&mut self, posterior: &Posterior, evidence: &Evidence, probes: usize) -> Option<Lead> {
        for role in [Role::Polluter, Role::Setter] {
            if posterior.sum(|cause| cause.role == role) < LIKELY / 2.0 {
                continue;
            }
            let blame = posterior.blame_by(|index| f64::from(CAUSES[index].role == role));
            let is_one_of_many =
                posterior.sum(|cause| cause.role == role && cause.shape == Shape::AmongMany) > 0.5;
            let likeliest = blame.iter().zip(&evidence.others).max_by(|a, b| a.0.total_cmp(b.0));
            if let Some((&probability, &test)) = likeliest
                && probability > if is_one_of_many { LIKELY_AMONG_MANY } else { LIKELY }
                && probes >= PAUSE * self.proposed.iter().filter(|&&it| it == test).count()
            {
                self.proposed.push(test);
                let (tests, no_effect) = (vec![test], posterior.nobody.probability);
                return Some(Lead::Test(Candidate {
                    tests,
                    role,
                    probability,
                    no_effect,
                    is_one_of_many,
                }));
            }
            // Tests that are needed together each look like a weak cause, and none ever leads.
            let latest = evidence.runs.iter().rev().find(|run| role.shows_in(run.failed));
            if let Some(Run { before, .. }) = latest
                && (2..=SHORT).contains(&before.len())
                && probes >= PAUSE / 2
                && before.iter().map(|test| blame[self.index_of[test]]).sum::<f64>() > LIKELY
            {
                return Some(Lead::Order(before.clone(), role));
            }
            if let Some(order) = joint_order(posterior, evidence, role) {
                return Some(Lead::Order(order, role));
            }
        }
        let rise = 1.0 - libm::exp(-posterior.growth.hazard);
        let is_small =
            |cause: &Cause| cause.shape == Shape::AmongMany && cause.takes <= 0.45 * rise;
        let evenly = posterior.growth.probability + posterior.sum(is_small);
        // Against no background, even a weak polluter can be shown.
        let singling_out =
            if evidence.alone().failed == 0 { 3 * SINGLING_OUT } else { SINGLING_OUT };
        (evenly > LAST_WORD && probes >= SINGLING_OUT && evidence.probes() >= singling_out)
            .then_some(Lead::Growth(evenly))
    }

    fn nobody(&self, posterior: &Posterior, evidence: &Evidence) -> Option<(f64, Effect)> {
        // Until the victim has failed alone, some weak cause is the better explanation.
        if posterior.nobody.probability < NOBODY_AT_LEAST || evidence.alone().failed == 0 {
            return None;
        }
        let bound = |chosen: fn(Shape) -> bool| {
            let families = (0..FAMILIES.len()).filter(|&family| chosen(FAMILIES[family].shape));
            families.map(|family| self.least_ruled_out(posterior, family)).fold(0.0, f64::max)
        };
        let effect = Effect {
            failure_rate: evidence.runs[1..].iter().map(|run| run.failed).collect::<Tally>().rate(),
            at_most: bound(|shape| matches!(shape, Shape::Single(_))),
            at_most_lasting: bound(|shape| shape == Shape::Single(1.0)),
        };
        Some((posterior.nobody.probability, effect))
    }

    /// The least change of rate in a family that fits 20 times worse than none, as all larger ones
    /// do. If there is no such change, it is the largest that there could be.
    fn least_ruled_out(&self, posterior: &Posterior, family: usize) -> f64 {
        let (nobody, alone) = (posterior.nobody.probability / NOBODY, posterior.nobody.alone);
        let mut least = if FAMILIES[family].role == Role::Polluter { 1.0 - alone } else { alone };
        for (cause, it) in CAUSES.iter().zip(&posterior.causes).filter(|it| it.0.family == family) {
            if it.probability > 0.05 * nobody * self.likelihoods.prior(cause) {
                break;
            }
            least = (cause.fails(alone, 1.0) - alone).abs();
        }
        if self.index_of.is_empty() { 0.0 } else { least }
    }
}

/// An order that shows a cause of several tests, if such a cause is likely.
fn joint_order(posterior: &Posterior, evidence: &Evidence, role: Role) -> Option<Vec<Test>> {
    let own = posterior.sum(|cause| cause.role == role && cause.shape == Shape::FailingOrder);
    let joint = posterior.sum(|cause| cause.role == role && matches!(cause.shape, Shape::Joint(_)));
    if own + joint <= LIKELY {
        return None;
    }
    let shows =
        |run: &&Run| role.shows_in(run.failed) && 2 * run.before.len() > evidence.others.len();
    let order = match evidence.runs.iter().rev().find(shows).filter(|_| joint > own) {
        Some(long) => long.before.clone(),
        None if role == Role::Polluter => evidence.runs[0].before.clone(),
        None => evidence.cheapest(role)?,
    };
    Some(order).filter(|order| !order.is_empty())
}
