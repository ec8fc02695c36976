//! The verdicts on a file's claims.

use super::Verdict;
use crate::{
    estimate::{Rare, Rate},
    render::{
        describe,
        format::{self, inert},
        text::{BAD, GOOD, say},
    },
    scenario::Loaded,
};

/// One line for `input`, and one more for each claim that does not hold.
pub fn verdicts(input: &Loaded, verdicts: &[Verdict]) -> String {
    let variant = super::variant(input).map(|name| format!(" [{name}]")).unwrap_or_default();
    let (scenario, label) = (&**input, input.name.clone() + &variant);
    let refuted: Vec<_> = verdicts.iter().filter(|verdict| !verdict.holds).collect();
    let runs = verdicts.iter().find_map(|verdict| match verdict.rate {
        Rate::Sampled { runs, .. } => Some(runs),
        Rate::Exact(_) => None,
    });
    let basis = runs.map_or("exact".into(), |runs| format::plural(runs, "run"));
    let (label, claims) = (inert(&label), format::plural(verdicts.len() as u64, "claim"));
    let mut out = match (verdicts.len(), refuted.len()) {
        (0, _) => format!("{GOOD}ok{GOOD:#}    {label}: valid, with no claims\n"),
        (_, 0) => format!("{GOOD}ok{GOOD:#}    {label}: {claims} ({basis})\n"),
        (_, wrong) => format!("{BAD}FAIL{BAD:#}  {label}: {wrong} of {claims} wrong ({basis})\n"),
    };
    for Verdict { claim, rate, first_seed, rare, .. } in refuted {
        let (place, test) = (scenario.sources.locate(claim.span), &scenario[claim.test].name);
        if let Some(Rare { when: Some(when), replay, .. }) = rare.as_deref() {
            let refutation =
                format!("{place}: {test} can fail when {when}, but the claim is {}", claim.text);
            say!(out, "      {}", inert(&refutation));
            if let Some(words) = replay {
                say!(out, "        {}", format::replay(&input.words(), words));
            }
            continue;
        }
        let what = claim
            .outcome
            .map_or("fails".into(), |outcome| format!("ends as {}", describe::outcome(outcome)));
        let seed = first_seed
            .filter(|_| claim.outcome.is_none())
            .map(|seed| format!(", first with seed {seed}"))
            .unwrap_or_default();
        say!(
            out,
            "      {}",
            inert(&format!(
                "{place}: {test} {what} in {}{seed}, but the claim is {}",
                format::share_of_runs(rate),
                claim.text
            ))
        );
    }
    out
}
