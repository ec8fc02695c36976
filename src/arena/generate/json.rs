//! The answer to a generated scenario.

use super::GeneratedScenario;
use crate::render::json::serialize_as;
use serde_json::{Value, json};

serialize_as!(GeneratedScenario, fields);

fn fields(generated: &GeneratedScenario) -> Value {
    let flakes = generated.planted.iter().map(|planted| {
        json!({
            "kind": planted.flake.condition,
            "victim": planted.victim,
            "culprits": planted.culprits,
            "involved": planted.involved,
            "cleaners": planted.cleaners,
            "resource": planted.resource,
            "takes": planted.flake.takes,
            "background": planted.flake.background,
        })
    });
    json!({"flakes": flakes.collect::<Value>()})
}
