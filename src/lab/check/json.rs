//! The verdicts on files' claims.

use super::{Check, Checked, Verdict, variant};
use crate::render::{
    Output,
    json::{RateFields, serialize_as},
};
use serde_json::{Value, json};

serialize_as!(Check, fields);

fn fields(check: &Check) -> Value {
    json!({ "ok": check.holds(), "results": Value::from_iter(check.results.iter().map(result)) })
}

fn result(result: &Checked) -> Value {
    let (input, verdicts) = match result {
        Checked::Valid(input, verdicts) => (input, verdicts),
        Checked::Refused(file, error) => {
            return json!({ "file": file, "ok": false, "error": error.to_string() });
        }
    };
    let claims = verdicts.iter().map(|Verdict { claim, rate, holds, first_seed, rare }| {
        json!({
            "test": input[claim.test].name,
            "outcome": claim.outcome,
            "claim": claim.text,
            "holds": holds,
            "exact": rate.fraction().is_some(),
            "found": RateFields::new(Some(rate)),
            "first_seed": first_seed,
            "rare": rare,
        })
    });
    let claims = Value::from_iter(claims);
    json!({ "file": input.name, "variant": variant(input), "ok": result.is_ok(), "claims": claims })
}
