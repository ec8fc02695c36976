//! What an export wrote, and what it predicts.

use super::Export;
use crate::{
    render::json::{RateFields, serialize_as},
    sim::Seed,
};
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    #[serde(flatten)]
    rate: RateFields,
    first_seed: Option<Seed>,
    original_name: &'a str,
    original: RateFields,
}

serialize_as!(Export, fields);

fn fields(export: &Export) -> serde_json::Value {
    let tests = export.predictions.iter().map(|test| Test {
        name: &test.name,
        rate: RateFields::new(test.rate.as_ref()),
        first_seed: test.first_seed,
        original_name: &test.original_name,
        original: RateFields::new(test.original_rate.as_ref()),
    });
    let mut fields = json!({
        "target": export.target.to_string(),
        "files": export.files.iter().map(|file| &file.path).collect::<Vec<_>>(),
        "command": export.command(),
        "conditions": export.scenario.runner,
        "tests": tests.collect::<Vec<_>>(),
    });
    if let Some(rate) = &export.unhandled {
        fields["unhandled_failure"] = json!(RateFields::new(Some(rate)));
    }
    fields
}
