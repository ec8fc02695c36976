//! Generated scenarios and their answers.

use super::{refuses, run};
use serde_json::Value;
use std::fs;

#[test]
fn exactly_the_planted_victims_fail() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("m.toml");
    for (seed, kinds) in [
        "single,joint,brittle,cleaners",
        "intermittent,noisy,innocent",
        "parallel,single",
        "undone,weak,uneven",
        "leaks,noisy-cleaners",
        "length",
    ]
    .iter()
    .enumerate()
    {
        let generated =
            run(&format!("generate --kinds {kinds} --seed {seed} --out {file:?} --force"));
        assert_eq!(generated.status, 0, "{}", generated.stderr);
        let answer: Value =
            serde_json::from_slice(&fs::read(folder.path().join("m.answer.json")).unwrap())
                .unwrap();
        let rates = run(&format!("run {file:?} --json")).json();
        let failing = rates["tests"].as_array().unwrap().iter().filter(|test| test["rate"] != 0.0);
        let mut failing: Vec<_> = failing.map(|test| test["name"].as_str()).collect();
        let mut planted: Vec<_> = answer["flakes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|flake| flake["victim"].as_str())
            .collect();
        failing.sort_unstable();
        planted.sort_unstable();
        assert_eq!((failing.len(), failing), (kinds.split(',').count(), planted));
    }
}

#[test]
fn the_seed_picks_the_scenario_and_no_word_gives_it_away() {
    let [first, again, other] =
        [1, 1, 2].map(|seed| run(&format!("generate --seed {seed}")).stdout);
    assert!(first == again && first != other);
    assert!(
        !["victim", "pollut", "culprit", "clean", "setter"].iter().any(|word| first.contains(word))
    );
}

#[test]
fn a_file_of_the_users_is_kept() {
    let file = super::scenario("mine");
    refuses(&format!("generate --out {file:?}"), "--force");
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
    refuses("generate --tests 2 --kinds joint", "at least 3 tests");
    refuses("generate --tests 100000000", "limit");
}
