//! Holding a candidate to the definition of a cause.
//!
//! A search can only be as right as its model. So its candidate is run by itself, with each test
//! left out, and against the victim alone, and these fresh results settle how far it is trusted.

use super::{
    Candidate, Role,
    evidence::Evidence,
    noise::{GRID, Noise, POINTS, Tally, least_effect, log_sum},
};
use crate::detect::{Stop, Test};

/// The probability at which a candidate is the answer.
const SURE: f64 = 0.998;
/// The same where the victim also fails without it. Chance then offers one candidate after another.
const SURE_IN_NOISE: f64 = 0.9995;
/// The probability at which it is given up.
const HOPELESS: f64 = 0.05;
/// Whatever the search believes, each way of being wrong starts with at least this probability.
const LEAST_DOUBT: f64 = 0.02;
/// A lucky streak can pass for a cause, so the chance that no test matters counts this many times.
const CAUTION: f64 = 3.0;
/// Prior: the odds that no test has an effect, against some having one.
const NO_EFFECT: f64 = 0.4;
/// Prior: longer runs do not have the rate of the deciding ones, as when there are other causes.
const UNTIED: f64 = 0.05;

pub(super) enum Verdict {
    /// It is a cause, with this probability.
    Confirmed(f64),
    /// These fewer tests seem to have an effect too.
    NotMinimal(Vec<Test>),
    Refuted,
}

/// The results of the runs that decide, by what ran before the victim: nothing, the candidate,
/// and then the candidate without each of its tests if it has several.
type Arms = Vec<Tally>;

pub(super) fn confirm(candidate: &Candidate, evidence: &mut Evidence) -> Result<Verdict, Stop> {
    let tests = &candidate.tests;
    let mut orders = vec![Vec::new(), tests.clone()];
    if tests.len() > 1 {
        orders.extend((0..tests.len()).map(|out| [&tests[..out], &tests[out + 1..]].concat()));
    }
    let mut model = Model::new(candidate, evidence);
    let mut arms = vec![Tally::default(); orders.len()];
    let was_tried: Vec<_> =
        orders.iter().map(|order| evidence.tally(|it| it == order).total() > 0).collect();
    loop {
        let odds = model.odds_against(&arms);
        let confidence = 1.0 / (1.0 + odds.iter().sum::<f64>());
        let is_tried = |arm: usize| arms[arm].total() > 0 || (arm != 1 && was_tried[arm]);
        let untried = (0..arms.len()).find(|&arm| !is_tried(arm));
        let is_noisy = candidate.role.count_in(model.alone + model.without + arms[0]) > 1;
        if confidence >= if is_noisy { SURE_IN_NOISE } else { SURE } && untried.is_none() {
            return Ok(Verdict::Confirmed(confidence));
        }
        if confidence < HOPELESS {
            if odds[2..].iter().sum::<f64>() <= odds[0] + odds[1] {
                return Ok(Verdict::Refuted);
            }
            let shown = |arm: &usize| (candidate.role.count_in(arms[*arm]), *arm);
            let fewer = (2..arms.len()).max_by_key(shown).expect("a smaller set is a rival");
            return Ok(Verdict::NotMinimal(orders.swap_remove(fewer)));
        }
        // One result seldom moves a low rate, so the most useful arm alone would starve the others.
        let all: u32 = arms.iter().map(|arm| arm.total()).sum();
        let starved =
            (0..arms.len()).find(|&arm| (arms[arm].total() + 1) * 2 * (arms.len() as u32) < all);
        let arm = untried.or(starved).unwrap_or_else(|| model.most_useful(&arms, &odds));
        arms[arm].count(evidence.probe(orders[arm].clone())?);
    }
}

/// The candidate and its rivals, each of which forecasts the fresh results from the earlier ones.
struct Model {
    role: Role,
    /// The earlier results: alone, after other tests that lacked a culprit, and after all culprits.
    alone: Tally,
    without: Tally,
    with: Tally,
    /// Of those that lacked a culprit, the ones that lacked only each in turn.
    but_one: Vec<Tally>,
    /// The prior that the earlier results do not share the rates of the deciding ones.
    untied: f64,
    /// The odds at the start of each rival against the candidate, in the order of `odds_against`.
    start: Vec<f64>,
    noise: Noise,
}

impl Model {
    fn new(candidate: &Candidate, evidence: &Evidence) -> Self {
        let Candidate { tests, role, probability, no_effect, is_one_of_many } = candidate;
        let with = evidence.tally(|before| tests.iter().all(|test| before.contains(test)));
        let alone = evidence.alone();
        let without = evidence.tally(|_| true) - with - alone;
        let lacks_only = |out: &Test| {
            evidence.tally(|before| tests.iter().all(|test| before.contains(test) != (test == out)))
        };
        let but_one = tests.iter().filter(|_| tests.len() > 1).map(lacks_only).collect();
        let untied = if *is_one_of_many { 0.8 } else { UNTIED };
        let others = 1.0 - probability - no_effect;
        let mut priors =
            vec![CAUTION * no_effect.max(LEAST_DOUBT / CAUTION), others.max(2.0 * LEAST_DOUBT)];
        if tests.len() > 1 {
            // Tests that each fail the victim at times are unlikely to do so always together.
            let misses = with.total() - role.count_in(with);
            priors
                .push(LEAST_DOUBT / 2.0 + 0.3 * f64::from(misses) / f64::from(with.total().max(1)));
            priors.extend(tests.iter().map(|_| others.max(LEAST_DOUBT / 2.0) / tests.len() as f64));
        }
        let mut model = Self {
            role: *role,
            alone,
            without,
            with,
            but_one,
            untied,
            start: Vec::new(),
            noise: Noise::default(),
        };
        let arms = vec![Tally::default(); if tests.len() > 1 { 2 + tests.len() } else { 2 }];
        let logs = model.log_likelihoods(&arms);
        let start = priors.iter().zip(&logs[1..]);
        model.start =
            start.map(|(prior, log)| libm::log(prior / probability) - (log - logs[0])).collect();
        if role.count_in(alone + without) == 0 {
            return model;
        }
        // A search may have seen only some of the noise. All runs must support the candidate,
        // out of all the sets that could have been picked.
        let shares = evidence.shares_by_group(&evidence.others);
        let picked = evidence.others.iter().zip(shares).filter(|(test, _)| tests.contains(test));
        let prior: f64 = picked.map(|(_, share)| libm::log(share)).sum();
        let ceiling = if tests.len() > 2 { logs[0] - logs[1] } else { f64::MAX };
        model.start[0] = model.start[0].max((libm::log(NO_EFFECT) - prior).min(ceiling));
        model
    }

    /// The odds that nothing has an effect; that other tests do; that each of the candidate's
    /// tests does a part of the harm; and that each in turn is not needed.
    fn odds_against(&mut self, arms: &Arms) -> Vec<f64> {
        let logs = self.log_likelihoods(arms);
        let rivals = self.start.iter().zip(&logs[1..]);
        rivals.map(|(start, log)| libm::exp((start + log - logs[0]).min(100.0))).collect()
    }

    /// How well the candidate and then each rival fit all results.
    fn log_likelihoods(&mut self, arms: &Arms) -> Vec<f64> {
        let (alone, direct) = (self.alone + arms[0], arms[1]);
        let fewer = arms[2..].iter().fold(Tally::default(), |sum, &arm| sum + arm);
        let all = alone + self.without + self.with + direct + fewer;
        let mut logs = vec![
            self.fit([direct, self.with], [alone + fewer, self.without]),
            self.noise.one_rate(all).log_likelihood,
            self.fit([Tally::default(); 2], [alone + direct + fewer, self.without]),
        ];
        if arms.len() > 2 {
            logs.push(self.partial_fit(self.with + direct, fewer, alone));
            for (&arm, earlier) in arms[2..].iter().zip(self.but_one.clone()) {
                let with = [direct + arm, self.with + earlier];
                logs.push(self.fit(with, [alone + fewer - arm, self.without - earlier]));
            }
        }
        logs
    }

    /// The fit of one rate to the results `with` a cause, and of another to those `without` it. Each
    /// holds those of the deciding runs, and then the earlier ones, which probably share their rate.
    fn fit(&mut self, with: [Tally; 2], without: [Tally; 2]) -> f64 {
        let [with, without] = [with, without].map(|[deciding, earlier]| {
            let apart = self.noise.one_rate(earlier).log_likelihood + libm::log(self.untied);
            [(deciding + earlier, libm::log(1.0 - self.untied)), (deciding, apart)]
        });
        log_sum([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(a, b)| {
            self.noise.effect(self.role, with[a].0, without[b].0).log_likelihood
                + with[a].1
                + without[b].1
        }))
    }

    /// The fit of three rates, of which that of `fewer` lies between the other two.
    fn partial_fit(&mut self, with: Tally, fewer: Tally, alone: Tally) -> f64 {
        let ([with, fewer, alone], grid) = (self.noise.curves([with, fewer, alone]), &*GRID);
        let (low, high) = if self.role == Role::Polluter { (alone, with) } else { (with, alone) };
        let mut sum = f64::MIN_POSITIVE;
        for bottom in 0..POINTS {
            for top in least_effect(bottom)..POINTS {
                let prior = grid.low_prior[bottom] / (POINTS - 1) as f64;
                let between = [0.6, 0.7, 0.85].map(|part| {
                    fewer.height[bottom + ((top - bottom) as f64 * part).round() as usize]
                });
                sum += prior * low.height[bottom] * high.height[top] * between.iter().sum::<f64>();
            }
        }
        with.log_peak + fewer.log_peak + alone.log_peak + libm::log(sum / 3.0)
    }

    /// The arm whose next result is expected to settle most, if the candidate is right.
    fn most_useful(&mut self, arms: &Arms, odds: &[f64]) -> usize {
        let rates =
            self.noise.effect(self.role, self.with + arms[1], self.alone + arms[0] + self.without);
        // Of the arms that leave a test out, that of the test most likely to be needless.
        let needless = (2..arms.len()).max_by(|&a, &b| odds[a + 1].total_cmp(&odds[b + 1]));
        let mut doubt_after = |arm: usize| {
            let fails = if arm == 1 { rates.with } else { rates.without };
            let doubt = [(true, fails), (false, 1.0 - fails)].map(|(failed, chance)| {
                let mut arms = arms.clone();
                arms[arm].count(failed);
                chance * self.odds_against(&arms).iter().map(|odds| odds.sqrt()).sum::<f64>()
            });
            (arm, doubt[0] + doubt[1])
        };
        let choices = [1, 0].into_iter().chain(needless).map(&mut doubt_after);
        choices.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(arm, _)| arm)
    }
}
