//! The patch, and why any test is left.

use super::Fix;
use crate::{
    lab::{
        diagnose::text::{no_cure, paragraph, patch},
        graph::text::more_tests,
    },
    render::{
        format::{self, inert, list},
        text::{BAD, BOLD, GOOD, MOST_ROWS, heading, say},
    },
    scenario::TestId,
};

/// The tests that are explained if too many are left to explain all.
const FIRST_OF_MANY: usize = 10;

pub fn fix(fix: &Fix) -> String {
    let (input, findings) = (&fix.diagnosis.input, &fix.diagnosis.findings);
    let names = |tests: &[TestId]| {
        inert(&list(tests.iter().map(|&it| input[it].name.clone()), "and")).into_owned()
    };
    let lead = match fix.cured.len() + fix.left.len() {
        0 => "no test was found to fail".to_owned(),
        all => format!(
            "{} of {} cured",
            format::count(fix.cured.len() as u64),
            format::plural(all as u64, "failing test")
        ),
    };
    let mut out = heading(input, &lead);
    if let Some(cure) = &fix.cure {
        say!(out, "{GOOD}Cured{GOOD:#}: {BOLD}{}{BOLD:#}", names(&fix.cured));
        say!(out, "{}", patch(cure, "  "));
    }
    let most = if fix.left.len() > MOST_ROWS { FIRST_OF_MANY } else { MOST_ROWS };
    for &test in fix.left.iter().take(most) {
        say!(out, "{BAD}Not cured{BAD:#}: {BOLD}{}{BOLD:#}", names(&[test]));
        let why = match findings.iter().find(|finding| finding.test == test) {
            Some(finding) if finding.cure.is_some() => {
                "It has a cure of its own, which does not go with the patch above.".into()
            }
            Some(finding) => format!("{} {}", finding.causes[0].explanation, no_cure(finding)),
            None => "It fails among other tests, and the cause is unknown.".into(),
        };
        say!(out, "{}", paragraph(&why, "  "));
    }
    if fix.left.len() > most {
        say!(out, "{}\n", more_tests(fix.left.len() - most));
    }
    if fix.run_still_fails {
        say!(
            out,
            "{BAD}Not cured{BAD:#}: some runs still fail as a whole. `flakesim run` gives a seed to replay.\n"
        );
    }
    let latent = Vec::from_iter(findings.iter().filter(|it| it.is_latent()).map(|it| it.test));
    let is_cured =
        |test: &TestId| fix.cure.as_ref().is_some_and(|it| it.cured.binary_search(test).is_ok());
    let (also_cured, latent): (Vec<_>, Vec<_>) = latent.into_iter().partition(is_cured);
    if !also_cured.is_empty() {
        let note = format!(
            "The patch also cures {}, seen to fail only under settings that this scenario does not have.",
            names(&also_cured)
        );
        say!(out, "{}", paragraph(&note, ""));
    }
    if !latent.is_empty() {
        let note = format!(
            "Left alone: {} can fail only under settings that this scenario does not have. `flakesim diagnose` says which.",
            names(&latent)
        );
        say!(out, "{}", paragraph(&note, ""));
    }
    match &fix.written {
        Some(path) => {
            let with = match (&fix.cure, fix.has_new_claims) {
                (Some(_), true) => "the patch, and its claims brought up to date",
                (Some(_), false) => "the patch",
                (None, true) => "no patch, but its claims brought up to date",
                (None, false) => "no patch",
            };
            say!(out, "Wrote {}, with {with}.", inert(path));
        }
        None if fix.cure.is_some() => say!(out, "Add --out FILE to write the patched scenario."),
        None => out.truncate(out.trim_end().len() + 1),
    }
    out
}
