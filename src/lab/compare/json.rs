//! A scenario against its variants.

use super::{Candidate, Comparison, text};
use crate::{
    estimate::{Rate, runs_to_see},
    render::json::{Brief, serialize_as},
};
use serde_json::{Value, json};

serialize_as!(Comparison, fields);

fn fields(comparison: &Comparison) -> Value {
    let (sampling, shown) = (comparison.sampling, comparison.shown.as_deref());
    let candidate = |candidate: &Candidate| {
        let tests = candidate.tests(shown).map(|(name, test)| Brief::test(name, test));
        json!({
            "name": candidate.variant,
            "effect": <&str>::from(&candidate.effect),
            "reason": text::reason(candidate),
            "conditions": candidate.scenario.runner,
            "green_runs": green_runs(candidate.best_rate()),
            "suite": Brief::suite(&candidate.rates.suite),
            "tests": tests.collect::<Vec<_>>(),
        })
    };
    json!({
        "runs": sampling.runs,
        "seed": sampling.seed,
        "green_runs": green_runs(comparison.flake().map(|(rate, _)| rate).as_ref()),
        "variants": comparison.candidates().map(candidate).collect::<Vec<_>>(),
    })
}

/// The green runs that rule out `rate`, and the range that its interval allows.
fn green_runs(rate: Option<&Rate>) -> Option<Value> {
    let rate = rate?;
    let [runs, low, high] = [rate.value(), rate.high(), rate.low()].map(runs_to_see);
    Some(json!({ "runs": runs?, "low": low, "high": high }))
}
