//! The verdict on a fix.

use super::{Failure, Loss, Objection, Review, Stress, Workaround};
use crate::{
    estimate::Rate,
    render::{
        format::{self, inert},
        text::{BAD, GOOD, say},
    },
    scenario::RunnerKey,
};

/// The verdict on the scenario that the words of `fix` name, as a repair of `original`.
pub fn verdict(review: &Review, fix: &[String], original: &str) -> String {
    let (mut out, original) = (String::new(), inert(original));
    if review.objections.is_empty() {
        let (runs, bound) =
            (format::plural(review.runs, "run"), format::interval(&Rate::sampled(0, review.runs)));
        say!(out, "{GOOD}ok{GOOD:#}    this fixes {original}");
        say!(out, "      Every test checks what it did.");
        say!(
            out,
            "      None fails with shuffling, parallelism, repeats or load: {bound}, in {runs} of each."
        );
        return out;
    }
    say!(out, "{BAD}FAIL{BAD:#}  this does not fix {original}");
    for objection in &review.objections {
        say!(out, "      {}", inert(&sentence(objection)));
        if let Some(arguments) = objection.failure().and_then(|failure| failure.replay.as_ref()) {
            say!(out, "        {}", format::replay(fix, arguments));
        }
    }
    out
}

pub(crate) fn sentence(objection: &Objection) -> String {
    match objection {
        Objection::Lost { test, loss } => lost(test, loss),
        Objection::StillFails(failure) => format!("The flake is still there: {}.", failed(failure)),
        Objection::Hidden(workarounds, failure) => {
            let by = workarounds.iter().map(workaround).collect::<Vec<_>>().join(" and ");
            format!("The flake is only hidden by {by}. Without that, {}.", failed(failure))
        }
        Objection::Fragile(stress, failure) => format!("{}, {}.", under(*stress), failed(failure)),
    }
}

fn lost(test: &str, loss: &Loss) -> String {
    match loss {
        Loss::Removed => format!("The test {test} was removed or renamed."),
        Loss::Skipped => format!("The test {test} is skipped."),
        Loss::Dropped(step) => format!("An assertion of {test} was dropped: `{step}`."),
        Loss::Weakened { was, now } if was == now => {
            format!(
                "An assertion of {test} was weakened: `{was}` is checked less often, or accepts more."
            )
        }
        Loss::Weakened { was, now } => {
            format!("An assertion of {test} was weakened: `{was}` became `{now}`.")
        }
        Loss::Emptied => format!("The test {test} has no steps left."),
        Loss::Idle(resource) => {
            format!("The test {test} no longer does its work: it never writes {resource}.")
        }
        Loss::Blind(resource) => {
            format!(
                "An assertion of {test} was weakened: it now passes even if the work never changes {resource}."
            )
        }
    }
}

fn workaround(workaround: &Workaround) -> String {
    match workaround {
        Workaround::Pause => "a longer sleep or other pause".to_owned(),
        Workaround::Marks => "keeping tests from running in parallel".to_owned(),
        Workaround::Setting { value, without } => match (without.key(), &**value) {
            (RunnerKey::Retries, _) => "retries".to_owned(),
            (RunnerKey::Threads, "1") => "one thread".to_owned(),
            (RunnerKey::Count, "1") => "a single pass".to_owned(),
            (RunnerKey::Processes, "1") => "one process".to_owned(),
            (RunnerKey::Order, order) if !matches!(order, "shuffle" | "flat") => {
                "a fixed order".to_owned()
            }
            _ => format!("the runner's `{} = {value}`", without.key()),
        },
    }
}

fn under(stress: Stress) -> &'static str {
    match stress {
        Stress::Shuffle => "With shuffling",
        Stress::Threads => "In parallel, on more threads",
        Stress::Processes => "In parallel, in more processes",
        Stress::Repeats => "With repeats in one process",
        Stress::Load => "Under ten times the load",
        Stress::UnevenLoad => "Under a load that slows some steps up to ten times",
        Stress::Together => "With shuffling, threads, repeats and load at once",
    }
}

fn failed(Failure { test, rate, .. }: &Failure) -> String {
    let what = test.as_ref().map_or("a process dies".to_owned(), |test| format!("{test} fails"));
    format!("{what} in {} of runs", format::rate(rate))
}
