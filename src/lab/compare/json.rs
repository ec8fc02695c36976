//! A scenario against its variants.

use super::{Candidate, Comparison, text};
use crate::{
    estimate::Streak,
    render::json::{Brief, serialize_as},
};
use serde_json::{Value, json};

serialize_as!(Comparison, fields);

fn fields(comparison: &Comparison) -> Value {
    let (sampling, shown) = (comparison.sampling, comparison.shown.as_deref());
    let candidate = |candidate: &Candidate| {
        let tests = candidate.tests(shown).map(|(name, test)| Brief::test(name, test));
        let (scenario, variant) = (&candidate.scenario, candidate.variant_words());
        let rare_failure = candidate.rare_failure.as_ref().map(|failure| {
            let words = failure.run.as_ref().map(|(setup, seed)| setup.arguments(scenario, *seed));
            json!({
                "test": scenario[failure.test].name,
                "at_least": failure.at_least,
                "when": failure.when,
                "replay": words.map(|words| [variant, words].concat()),
            })
        });
        json!({
            "name": candidate.variant,
            "effect": <&str>::from(&candidate.effect),
            "reason": text::reason(candidate),
            "review": candidate.review().map(|review| review.fields(&candidate.scenario)),
            "rare_failure": rare_failure,
            "conditions": candidate.scenario.runner,
            "green_runs": candidate.best_rate().and_then(Streak::of),
            "suite": Brief::suite(&candidate.rates.suite),
            "tests": tests.collect::<Vec<_>>(),
        })
    };
    json!({
        "runs": sampling.runs,
        "seed": sampling.seed,
        "green_runs": comparison.green_runs().map(|(streak, _)| streak),
        "variants": comparison.candidates().map(candidate).collect::<Vec<_>>(),
    })
}
