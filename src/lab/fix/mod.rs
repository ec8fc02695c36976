//! `fix`: one patch for all the flaky tests of a scenario.

mod claims;
mod json;
mod text;

use super::{
    Options,
    diagnose::{Cure, Detail, Diagnosis, Finding, Proposal, SuiteTrials, Trials},
};
use crate::{
    experiment::Excerpt,
    render::Output,
    scenario::{Input, TestId, analysis::sorted_set},
};
use rustc_hash::FxHashSet;

/// The cures of a diagnosis, made together and judged together.
#[derive(Clone, Debug)]
pub struct Fix {
    /// Why each test fails. It has no rates for cores, load, clock or detectors.
    pub diagnosis: Diagnosis,
    /// The patch; none if no test has a cure.
    pub cure: Option<Cure>,
    /// The patched file, with the input's overrides written in and its claims made true.
    pub text: String,
    /// Whether any claim had to be rewritten for that.
    pub has_new_claims: bool,
    /// The tests that it cures.
    pub cured: Vec<TestId>,
    /// Those that can still fail under the scenario's own settings.
    pub left: Vec<TestId>,
    /// Whether a run of the patched scenario was seen to fail though no test did.
    pub run_still_fails: bool,
    /// The file that the text was written to.
    pub written: Option<String>,
}

impl Fix {
    /// Patches `input`, for its shown tests.
    ///
    /// ```
    /// use flakesim::{lab::{Options, fix::Fix}, scenario::Input};
    ///
    /// let fix = Fix::of(Input::lesson("sleep-vs-poll")?, &Options::default())?;
    ///
    /// assert!(fix.left.is_empty());
    /// assert!(fix.text.contains("wait done timeout 30s"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of(input: Input, options: &Options) -> super::Result<Self> {
        let document = input.document()?;
        let diagnosis = Diagnosis::in_detail(input, options, Detail::Masks)?;
        let flaky: Vec<_> = diagnosis.findings.iter().filter(|it| !it.is_latent()).collect();
        let whole = &Excerpt::whole(&diagnosis.input.scenario, document);
        let document = &whole.document;
        options.progress.begin(1, "patch for all tests");
        let (cure, cured) = if whole.is_large {
            let mut trials = SuiteTrials::new(whole, options.sampling);
            combine(&flaky, &mut |cures, wanted| {
                try_in_suite(&mut trials, &diagnosis, cures, wanted)
            })
        } else {
            let mut trials = Trials::new(whole, options.sampling, u64::MAX);
            combine(&flaky, &mut |cures, wanted| {
                let reviewed = trials.review(&joined(cures))?;
                let holds =
                    |&test: &TestId| reviewed.objection(&whole.scenario[test].name).is_none();
                wanted.iter().all(holds).then(|| reviewed.cure.clone())
            })
        };

        let mut left: Vec<_> =
            flaky.iter().map(|it| it.test).chain(diagnosis.unexplained()).collect();
        left.retain(|test| cured.binary_search(test).is_err());
        left.sort_unstable();
        let unpatched = document.rewritten(&[]).unwrap_or_else(|| document.text().to_owned());
        let patched = cure.as_ref().map_or(&unpatched, |cure| &cure.text);
        let restated = claims::made_true(patched, document.text(), options.sampling)?;
        options.progress.advance(1);
        let run_still_fails = left.is_empty() && options.show.is_empty() && restated.run_fails;
        Ok(Self {
            has_new_claims: restated.text != *patched,
            text: restated.text,
            diagnosis,
            cure,
            cured,
            left,
            run_still_fails,
            written: None,
        })
    }

    /// Writes the patched file at `path`.
    #[cfg(feature = "real")]
    pub fn save(&mut self, path: &std::path::Path) -> Result<(), crate::os::files::Error> {
        use crate::os::update::{Proof, Update};
        let file = (path.into(), self.text.clone().into_bytes(), Proof::Named);
        Update::new([file], "choose another --out").apply()?;
        self.written = Some(path.display().to_string());
        Ok(())
    }
}

impl Output for Fix {
    fn styled(&self) -> String {
        text::fix(self)
    }

    fn holds(&self) -> bool {
        self.left.is_empty() && !self.run_still_fails
    }
}

/// Gives some cures as one, if that still cures these tests.
type Join<'a> = &'a mut dyn FnMut(&[&Cure], &[TestId]) -> Option<Cure>;

fn joined(cures: &[&Cure]) -> Proposal {
    Proposal::all(cures.iter().map(|cure| &cure.patch))
}

/// Joins `cures` of a large suite, each of which has passed the judge and the whole suite by itself.
fn try_in_suite(
    trials: &mut SuiteTrials,
    diagnosis: &Diagnosis,
    cures: &[&Cure],
    wanted: &[TestId],
) -> Option<Cure> {
    if let [only] = cures {
        return Some((*only).clone());
    }
    let tests: FxHashSet<_> = cures.iter().flat_map(|cure| &cure.cured).collect();
    let findings = Vec::from_iter(diagnosis.findings.iter().filter(|it| tests.contains(&it.test)));
    let cure = trials.check(&joined(cures), &findings)?.ok()?;
    let notes = indexmap::IndexSet::<_>::from_iter(cures.iter().flat_map(|it| it.notes.clone()));
    let holds = wanted.iter().all(|test| cure.cured.binary_search(test).is_ok());
    holds.then(|| Cure { notes: notes.into_iter().collect(), ..cure })
}

/// The cures of `flaky` as one, and the tests that it cures. A cure is left out if an earlier one
/// already does its job, or if the two do not go together.
fn combine(flaky: &[&Finding], join: Join) -> (Option<Cure>, Vec<TestId>) {
    let mut cures: Vec<_> =
        flaky.iter().filter_map(|it| Some((it.test, it.cure.as_deref()?))).collect();
    cures.sort_by_key(|(_, cure)| std::cmp::Reverse(cure.cured.len()));
    let (mut needed, mut covered) = (Vec::<&Cure>::new(), FxHashSet::<TestId>::default());
    for (test, cure) in cures {
        if !covered.contains(&test) {
            covered.extend(&cure.cured);
            needed.push(cure);
        }
    }
    let among_flaky = |cures: &[&Cure]| {
        let mut tests = sorted_set(cures.iter().flat_map(|it| it.cured.iter().copied()));
        tests.retain(|test| flaky.binary_search_by_key(test, |it| it.test).is_ok());
        tests
    };
    let mut attempt = |cures: &[&Cure]| {
        let cure = join(cures, &among_flaky(cures))?;
        let cured = among_flaky(&[cures, &[&cure]].concat());
        Some((cure, cured))
    };
    let mut best = if needed.is_empty() { None } else { attempt(&needed) };
    if best.is_none() {
        let mut kept = Vec::new();
        for cure in needed {
            if let Some(more) = attempt(&[&kept[..], &[cure]].concat()) {
                kept.push(cure);
                best = Some(more);
            }
        }
    }
    best.map_or((None, Vec::new()), |(cure, cured)| (Some(cure), cured))
}
