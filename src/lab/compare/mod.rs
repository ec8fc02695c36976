//! `compare`: a scenario against its variants.

mod figure;
mod json;
mod rare;
mod text;

use super::{
    Options, Result,
    judge::{Judge, Review, Verdict},
    rare::RareFailure,
};
use crate::{
    estimate::{self, Rate, Rates, Sampling, Streak, TestRates},
    program::Program,
    render::{Output, figure::Figure},
    scenario::{Error, Input, Loaded},
};
use rayon::prelude::*;
use std::{cmp::Ordering, collections::BTreeSet};

/// A few milliseconds of work.
const EXACT_EFFORT: u64 = 300_000;
/// The chance that a variant which changes nothing is said to.
const FALSE_ALARM: f64 = 0.05;

/// A scenario and its variants, each sampled with the same seeds.
///
/// ```
/// use flakesim::{lab::{Options, compare::{Comparison, Effect}}, scenario::Input};
///
/// let mut input = Input::lesson("shared-registry")?;
/// input.overrides.variants.push("fixed".into());
///
/// let comparison = Comparison::of(input, &Options::default())?;
/// assert!(matches!(comparison.variants[0].effect, Effect::Fixes));
/// # Ok::<(), flakesim::lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The scenario as it is written.
    pub original: Candidate,
    /// The variants, in the order given.
    pub variants: Vec<Candidate>,
    /// The batch that each was run with.
    pub sampling: Sampling,
    /// The sorted names of the tests to show; none for all.
    shown: Option<Vec<String>>,
    /// The settings that all have, beyond their conditions.
    changes: Vec<String>,
}

/// One form of a scenario, and how it fared.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The variant's name; none for the original.
    pub variant: Option<String>,
    /// What was run.
    pub scenario: Loaded,
    /// What the runs showed.
    pub rates: Rates,
    /// The suite's rate as a fraction, if it fails and that is quick to compute.
    pub exact: Option<Rate>,
    /// How it differs from the original.
    pub effect: Effect,
    /// What the judge says of it, or why that broke off; none for the original, or if that has no flake.
    pub review: Option<std::result::Result<Review, Error>>,
    /// How it can still fail, if no run did, the judge does not accept it, and a search found a way.
    pub rare_failure: Option<RareFailure>,
}

/// What a variant does to the original's failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    /// This is the original.
    Original,
    /// No run fails, and the judge has no objection.
    Fixes,
    /// No run fails, but the judge objects.
    Hides,
    /// No run fails, but the judge cannot tell.
    Unproven,
    /// The suite fails less often, beyond chance.
    Lower,
    /// The runs show no difference.
    Same,
    /// The suite fails more often, beyond chance.
    Higher,
}

impl Comparison {
    /// Samples the file and each variant that `input` names, or all, and has the judge review
    /// them. Its other overrides apply to each.
    pub fn of(input: Input, options: &Options) -> Result<Self> {
        let (sampling, plain) = (options.sampling, input.with_variant(None));
        let mut names = input.overrides.variants.clone();
        if names.is_empty() {
            names.extend(input.file.variants().map(str::to_owned));
        }
        let progress = options.progress;
        progress.begin(names.len() as u64, "variants");
        let original = Candidate::sample(plain.clone(), sampling)?;
        let judge =
            Judge::given(original.scenario.scenario.clone(), sampling, Some(&original.rates))?;
        let judge = |name: String| {
            let mut variant = Candidate::sample(input.with_variant(Some(&name)), sampling)?;
            if judge.has_flake() {
                variant.review = Some(judge.review_given(&variant.scenario, Some(&variant.rates)));
            }
            variant.effect = effect(&original, &variant);
            variant.find_rare_failure(sampling);
            Ok(variant)
        };
        let judged: Vec<Result<Candidate>> =
            names.into_par_iter().map(judge).inspect(|_| progress.advance(1)).collect();
        let (variants, changes) =
            (judged.into_iter().collect::<Result<_>>()?, plain.overrides.summary());
        let mut comparison = Self { original, variants, sampling, shown: None, changes };
        if !options.show.is_empty() {
            comparison.shown = Some(comparison.select(&options.show)?);
        }
        Ok(comparison)
    }

    /// A row for each candidate, with what it costs.
    pub fn figure(&self) -> Figure {
        figure::variants(self, self.shown.as_deref()).with_changes(&self.changes)
    }

    /// The flake, a variant that fixes it and one that does not, in a sentence.
    pub(super) fn finding(&self) -> String {
        figure::finding(self)
    }

    /// Each variant's name, with what it changes and whether that works.
    pub(super) fn summaries(&self) -> impl Iterator<Item = (&str, String)> {
        self.variants.iter().map(|variant| {
            let about = variant.scenario.about.as_deref();
            let about = about.filter(|_| about != self.original.scenario.about.as_deref());
            let reason = text::reason(variant).unwrap_or_default();
            let verdict = format!("Verdict: {}. {reason}", text::verdict_and_rare_rate(variant));
            (text::name(variant), format!("{} {verdict}", about.unwrap_or_default()))
        })
    }

    /// The original, then the variants.
    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> + Clone {
        std::iter::once(&self.original).chain(&self.variants)
    }

    /// The green runs that rule out the flake of the original or, if that never fails, of the first
    /// variant that does. Where several tests flake they are for the rarest, and come with
    /// its name: a few green runs would pass a fix that cures only the others.
    pub fn green_runs(&self) -> Option<(Streak, Option<&str>)> {
        let candidate = self.candidates().find(|candidate| candidate.fails())?;
        let flaky: Vec<_> = candidate.tests(None).filter(|(_, test)| test.fails()).collect();
        match flaky.iter().min_by_key(|(_, test)| test.failures().hits()) {
            Some(&(name, rarest))
                if rarest.rate().as_ref() != candidate.rate() && flaky.len() > 1 =>
            {
                Some((Streak::of_rarest(&rarest.failures(), flaky.len())?, Some(name)))
            }
            _ => Some((Streak::of(candidate.best_rate()?)?, None)),
        }
    }

    /// The sorted names of the tests that match `patterns`, each in the original or in any variant.
    fn select(&self, patterns: &[String]) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        for pattern in patterns.chunks(1) {
            let matches = |Candidate { scenario, .. }: &Candidate| {
                scenario.select(pattern).map(|tests| {
                    tests.into_iter().map(|test| scenario[test].name.clone()).collect::<Vec<_>>()
                })
            };
            let found: Vec<String> = self.candidates().flat_map(matches).flatten().collect();
            names.extend(if found.is_empty() { matches(&self.original)? } else { found });
        }
        Ok(names.into_iter().collect())
    }
}

impl Candidate {
    fn sample(Input { file, overrides }: Input, sampling: Sampling) -> Result<Self> {
        let variant = overrides.variants.first().cloned();
        // The judge's commands must be able to undo a flag.
        let mut scenario = Input { file, overrides }.load()?;
        scenario.overrides = scenario.overrides.without_flags();
        let program = Program::compile(scenario.scenario.clone());
        scenario.runner.profile.check_seed(sampling.seed)?;
        let rates = sampling.estimate(&program)?;
        let is_wanted = rates.suite.first_seed.is_some() && !scenario.runner.uses_own_shuffle();
        let exact =
            is_wanted.then(|| Rates::exact_within(&program, EXACT_EFFORT)?.suite.rate).flatten();
        Ok(Self {
            variant,
            scenario,
            rates,
            exact,
            effect: Effect::Original,
            review: None,
            rare_failure: None,
        })
    }

    /// The judge's review. A variant that only makes the suite fail more is no attempt at a fix, and
    /// gets none.
    pub fn review(&self) -> Option<&Review> {
        let review = self.review.as_ref()?.as_ref().ok()?;
        (self.effect != Effect::Higher || review.verdict == Verdict::Breaks).then_some(review)
    }

    /// The judge's verdict, unless it is only that the suite still fails, which its rate says better.
    fn verdict(&self) -> Option<Verdict> {
        let verdict = self.review()?.verdict;
        (!self.fails() || verdict < Verdict::StillFails).then_some(verdict)
    }

    /// The share of runs with a failure; none if no test ran.
    pub fn rate(&self) -> Option<&Rate> {
        self.rates.suite.rate.as_ref()
    }

    /// The simulated time of a run.
    pub fn seconds(&self) -> f64 {
        self.rates.suite.mean_seconds.unwrap_or_default()
    }

    /// The same, but exact if that is known. Green runs are counted from this.
    pub fn best_rate(&self) -> Option<&Rate> {
        self.exact.as_ref().or(self.rate())
    }

    /// Each test's name and result: of those in `shown`, which is sorted, or of all.
    pub fn tests<'a>(
        &'a self,
        shown: Option<&'a [String]>,
    ) -> impl Iterator<Item = (&'a str, &'a TestRates)> {
        let tests = self.scenario.tests.iter().zip(&self.rates.tests);
        let tests = tests.filter(move |(test, _)| {
            shown.is_none_or(|shown| shown.binary_search(&test.name).is_ok())
        });
        tests.map(|(test, estimate)| (test.name.as_str(), estimate))
    }

    /// Whether any run failed.
    pub fn fails(&self) -> bool {
        self.rates.suite.first_seed.is_some()
    }

    /// The share of runs that passed only thanks to a retry.
    pub fn retried(&self) -> f64 {
        self.rates.suite.retried.as_ref().map_or(0.0, Rate::value)
    }
}

impl Output for Comparison {
    fn styled(&self) -> String {
        text::comparison(self, self.shown.as_deref()) + &self.rare_failures()
    }

    fn notes(&self) -> Vec<String> {
        let note = "this scenario has no variants; add a [variants.NAME] table to compare it with";
        if self.variants.is_empty() { vec![note.into()] } else { Vec::new() }
    }
}

fn effect(original: &Candidate, variant: &Candidate) -> Effect {
    match variant.review.as_ref().filter(|_| !variant.fails()) {
        Some(Ok(Review { verdict: Verdict::Fixes, .. })) => Effect::Fixes,
        Some(Ok(Review { verdict: Verdict::Unknown, .. }) | Err(_)) => Effect::Unproven,
        Some(Ok(_)) => Effect::Hides,
        None => {
            let [before, after] =
                [original, variant].map(|it| it.rate().cloned().unwrap_or(it.rates.basis.zero()));
            match estimate::compare(&after, &before, FALSE_ALARM) {
                Ordering::Less => Effect::Lower,
                Ordering::Equal => Effect::Same,
                Ordering::Greater => Effect::Higher,
            }
        }
    }
}
