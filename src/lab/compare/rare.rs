//! The rare failures that a scenario and its variants still have.

use super::{Candidate, Comparison, Effect, text::name};
use crate::{
    estimate::{Sampling, TestRates},
    experiment::Setup,
    lab::{Options, judge::Verdict, rare},
};

impl Candidate {
    /// Measures the flake that is left in a variant which passes every run and is no fix.
    pub(super) fn find_rare_failure(&mut self, sampling: Sampling) {
        let is_refused = matches!(self.effect, Effect::Hides | Effect::Unproven);
        let Some(review) = self.review().filter(|_| is_refused) else { return };
        let unfixed =
            review.tests.iter().filter(|it| matches!(it.1, Verdict::Hides | Verdict::Unknown));
        let tests = unfixed.filter_map(|(name, _)| self.scenario.find_test(name).ok());
        let setup = Setup::as_written(&self.scenario.runner);
        self.rare_failure =
            rare::refute(&self.scenario, &setup, tests, sampling).into_iter().next();
    }

    /// The test that [`Comparison::with_rare_failures`] found to fail most, among `shown` or all.
    pub(super) fn likeliest_rare<'a>(
        &'a self,
        shown: Option<&'a [String]>,
    ) -> Option<&'a TestRates> {
        let found = self.tests(shown).filter_map(|(_, test)| Some((test, test.rare_failure()?)));
        found.max_by(|a, b| a.1.at_least.total_cmp(&b.1.at_least)).map(|it| it.0)
    }

    /// A lower bound on how often the suite fails, if no run did and a search found one.
    pub(super) fn at_least(&self) -> Option<f64> {
        let searched =
            self.likeliest_rare(None).and_then(|test| Some(test.rare_failure()?.at_least));
        let bound = searched.or(self.rare_failure.as_ref().map(|failure| failure.at_least));
        bound.filter(|&bound| bound > 0.0 && !self.fails())
    }

    /// The arguments that lead from the comparison's scenario to this variant.
    pub(super) fn variant_words(&self) -> Vec<String> {
        self.variant.iter().map(|name| format!("--variant={name}")).collect()
    }
}

impl Comparison {
    /// Also searches the shown tests of the original and of each variant for [rare failures](rare).
    pub fn with_rare_failures(mut self, options: &Options) -> Self {
        for candidate in [&mut self.original].into_iter().chain(&mut self.variants) {
            let (form, shown) = (&candidate.scenario, self.shown.as_ref());
            let is_shown = |name| shown.is_none_or(|shown| shown.binary_search(name).is_ok());
            let tests: Vec<_> = form.test_ids().filter(|&it| is_shown(&form[it].name)).collect();
            rare::measure(form, &candidate.variant_words(), &mut candidate.rates, &tests, options);
        }
        self
    }

    /// Those failures as text; empty if there was no search.
    pub(super) fn rare_failures(&self) -> String {
        let tests = self.candidates().flat_map(|candidate| {
            let tests = candidate.tests(None);
            tests.filter_map(|(test, rates)| {
                Some((vec![name(candidate), test], rates.rare.as_deref()?))
            })
        });
        rare::text::section(&["variant", "test"], tests, &self.original.scenario.words())
    }
}
