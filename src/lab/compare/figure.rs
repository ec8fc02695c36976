//! A scenario and its variants side by side, with what each costs.

use super::{
    Candidate, Comparison, Effect,
    text::{conditions, is_timed, name, own_conditions, proof, verdict, verdict_and_rare_rate},
};
use crate::{
    estimate::Rate,
    lab::{
        judge::{Note, Verdict},
        rare,
    },
    render::{
        figure::{Axis, Bar, Bars, Figure, Ink, Measure, Unit},
        format::{basis, short},
    },
};

/// A row for each, with the rate of the suite or, if `shown` is one test, of that test.
pub fn variants(comparison: &Comparison, shown: Option<&[String]>) -> Figure {
    let test = shown.filter(|shown| shown.len() == 1);
    let rate = |candidate: &Candidate| match (test, candidate.likeliest_rare(None)) {
        (Some(_), _) => candidate.tests(test).next().and_then(|(_, test)| Measure::of_test(test)),
        // The suite fails whenever a test does.
        (None, Some(test)) if !candidate.fails() => Measure::of_test(test),
        (None, _) => candidate.rate().map(Measure::from),
    };
    let shared = conditions(comparison);
    let subject = test.map_or("the suite", |test| short(&test[0]));
    let time = is_timed(comparison).then(|| Axis::new("Mean suite time", Unit::Seconds));
    let rates = comparison.candidates().filter_map(rate);
    let mut panels = vec![Axis::for_rates(format!("Failure rate of {subject}"), rates)];
    panels.extend(time);
    let rows = comparison.candidates().map(|candidate| {
        let values = [rate(candidate), Some(candidate.seconds().into())];
        let is_drawn = candidate.likeliest_rare(test).is_some();
        let verdict = if is_drawn { verdict(candidate) } else { verdict_and_rare_rate(candidate) };
        let notes = [verdict, own_conditions(candidate, &shared)];
        Bar {
            label: name(candidate).into(),
            note: notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; "),
            ink: match candidate.effect {
                Effect::Fixes => (Ink::Blue, "fixed"),
                _ if candidate.fails() || is_drawn => (Ink::Red, "the suite fails"),
                Effect::Hides | Effect::Unproven => (Ink::Amber, "passes, but no proven fix"),
                _ => (Ink::Muted, "no failures"),
            },
            values: values[..panels.len()].into(),
        }
    });
    let bars = Bars {
        subject: "Variant".into(),
        rows: rows.collect(),
        panels,
        total: None,
        may_omit: false,
    };
    let basis = basis(comparison.sampling, " each", &shared.join(", "));
    let subtitle = proof(comparison).map_or(basis.clone(), |proof| format!("{basis} {proof}"));
    Figure::new(finding(comparison), subtitle, bars)
}

/// The flake, a variant that fixes it, and one that does not.
pub(super) fn finding(comparison: &Comparison) -> String {
    let original = &comparison.original;
    let share =
        |candidate: &Candidate| Unit::Share.write(candidate.rate().map_or(0.0, Rate::value));
    let at_least = |candidate: &Candidate| candidate.at_least().map(rare::text::one_in);
    // A true fix may still exceed a generous limit, and then does not end all failures.
    let can_fail = |fix: &Candidate| {
        let mut notes = fix.review().into_iter().flat_map(|review| &review.notes);
        fix.at_least().is_some() || notes.any(|note| matches!(note, Note::GenerousLimit { .. }))
    };
    let fixes = comparison.variants.iter().filter(|variant| variant.effect == Effect::Fixes);
    let fix = fixes.min_by_key(|fix| can_fail(fix)).map(|fix| {
        format!("“{}” {}", name(fix), if can_fail(fix) { "is a fix" } else { "ends it" })
    });
    let tempting = comparison.variants.iter().filter(|variant| name(variant) == "tempting");
    let other = tempting.chain(&comparison.variants).find_map(|variant| {
        let effect = match (variant.verdict(), variant.effect) {
            (Some(Verdict::Fixes | Verdict::Unknown), _) => return None,
            (Some(Verdict::Hides), _) if let Some(rate) = at_least(variant) => {
                format!("leaves at least {rate}")
            }
            (Some(Verdict::Breaks), _) => "breaks another test".into(),
            (Some(Verdict::FixesSome), _) => "fixes only some tests".into(),
            (Some(verdict), _) => verdict.to_string(),
            (_, Effect::Lower) if variant.fails() => {
                format!("only cuts that to {}", share(variant))
            }
            (_, Effect::Same) if variant.fails() => "makes no clear difference".into(),
            (_, Effect::Higher) => format!("raises that to {}", share(variant)),
            _ => return None,
        };
        Some(format!("“{}” {effect}", name(variant)))
    });
    let opening = match original.rate() {
        None => "No test runs as written".into(),
        Some(_) if original.fails() => format!("{} of runs fail", share(original)),
        Some(_) if let Some(rate) = at_least(original) => format!("At least {rate} runs fails"),
        Some(_) if fix.is_some() => "The flake is hidden as written".into(),
        Some(_) => "No run fails as written".into(),
    };
    let clauses: Vec<String> = other.into_iter().chain(fix).collect();
    if clauses.is_empty() { opening } else { format!("{opening}: {}", clauses.join(", ")) }
}
