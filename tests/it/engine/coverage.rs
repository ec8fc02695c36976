//! Nothing in the language escapes the property tests, the fuzzer, the export's tests or the manual.

use super::arbitrary;
use crate::support::flakesim;
use flakesim::scenario::{Builtin, Distribution, STEPS};
use serde_json::Value;
use std::collections::BTreeSet;
use strum::VariantNames;

/// The fewest scenarios that a property of the engine is checked on.
const SAMPLE: u64 = 400;

fn generated() -> impl Iterator<Item = Value> {
    (0..SAMPLE).map(|seed| toml::from_str(&arbitrary::scenario(seed)).unwrap())
}

/// The tables of `section` in a scenario: itself, or one for each name in it.
fn tables<'a>(scenario: &'a Value, section: &str) -> Vec<&'a serde_json::Map<String, Value>> {
    let table = scenario[section].as_object();
    match section {
        "runner" | "hooks" => Vec::from_iter(table),
        _ => table.into_iter().flat_map(|it| it.values()).filter_map(Value::as_object).collect(),
    }
}

fn assert_mentions(place: &str, text: &str, wanted: &[&str]) {
    let words: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let missing: Vec<_> = wanted.iter().filter(|word| !words.contains(*word)).collect();
    assert!(missing.is_empty(), "add {missing:?} to {place}");
}

#[test]
fn every_step_and_built_in_name_is_generated_fuzzed_and_documented() {
    let mut steps = String::new();
    for scenario in generated() {
        steps.extend(tables(&scenario, "tests").iter().map(|test| test["steps"].as_str().unwrap()));
    }
    let words = [STEPS, Builtin::VARIANTS, Distribution::VARIANTS].concat();
    assert_mentions("tests/it/engine/arbitrary.rs", &steps, &words);
    assert_mentions("fuzz/scenario.dict", include_str!("../../../fuzz/scenario.dict"), &words);
    let rows = include_str!("../../../docs/scenarios.md").lines().filter(|it| it.starts_with('|'));
    let first_cells: Vec<_> = rows.filter_map(|row| row.split('|').nth(1)).collect();
    assert_mentions("the tables of docs/scenarios.md", &first_cells.join(" "), &words);
    // `crash` would hide the other steps from a real runner, so a lesson exports it.
    let exported = concat!(
        include_str!("../real/every_step.toml"),
        include_str!("../real/export/between_tasks.toml"),
        include_str!("../real/export/fake_timers.toml"),
        "crash"
    );
    assert_mentions("tests/it/real/every_step.toml", exported, STEPS);
}

#[test]
fn every_key_and_every_choice_of_the_runner_is_generated() {
    let schema = flakesim(["schema"]).json();
    let scenarios: Vec<_> = generated().collect();
    for section in ["runner", "hooks", "resources", "code", "background", "groups", "tests"] {
        let own = &schema["properties"][section];
        let named = &own["additionalProperties"];
        let shapes = [own, named, &named["anyOf"][1]];
        let keys = shapes.iter().find_map(|shape| shape["properties"].as_object()).unwrap();
        for (key, shape) in keys {
            let tables = scenarios.iter().flat_map(|scenario| tables(scenario, section));
            let values: Vec<_> = tables.filter_map(|table| table.get(key)).collect();
            assert!(!values.is_empty(), "arbitrary.rs never writes `{key}` in [{section}]");
            for choice in
                shape["enum"].as_array().filter(|_| section == "runner").into_iter().flatten()
            {
                assert!(values.contains(&choice), "arbitrary.rs never writes {key} = {choice}");
            }
        }
    }
    assert!(scenarios.iter().any(|scenario| scenario["runner"]["order"].is_array()));
}
