//! The rare failures that a scenario and its variants still have.

use super::{Comparison, text::name};
use crate::lab::{Options, rare};

impl Comparison {
    /// Also searches the shown tests of the original and of each variant for [rare failures](rare).
    pub fn with_rare_failures(mut self, options: &Options) -> Self {
        for candidate in [&mut self.original].into_iter().chain(&mut self.variants) {
            let (form, shown) = (&candidate.scenario, self.shown.as_ref());
            let is_shown = |name| shown.is_none_or(|shown| shown.binary_search(name).is_ok());
            let tests: Vec<_> = form.test_ids().filter(|&it| is_shown(&form[it].name)).collect();
            let variant = candidate.variant.iter().map(|name| format!("--variant={name}"));
            rare::measure(form, &Vec::from_iter(variant), &mut candidate.rates, &tests, options);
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
