//! `flakesim graph`, as a user runs it.

use super::file;
use crate::support::flakesim;
use serde_json::json;

#[test]
fn a_witness_overrides_the_users_own_flags() {
    let flags = [
        "shared-registry",
        "--order",
        "declared",
        "--retries",
        "3",
        "--threads",
        "2",
        "--only",
        "*",
        "--set",
        "runner.fail_fast=true",
    ];
    let graph = flakesim(["graph", "--json"].iter().chain(&flags)).json();
    let edge = &graph["edges"][0];
    let witness = edge["witness"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let run = flakesim(["replay", "--json"].into_iter().chain(flags).chain(witness)).json();
    assert_eq!(run["failed"], json!([edge["to"]]));
}

#[test]
fn names_stay_text() {
    let file = file(
        r#"resources.x = 0
           tests."a\"]; \\N &lt; it's" = 'write x = 1'
           tests."b, c" = 'expect x == 0'
           runner.order = 'shuffle'"#,
    );
    let path = file.path().to_str().unwrap();
    assert!(
        flakesim(["graph", "--dot", path])
            .stdout
            .contains(r#"label="a\"]; \\N &amp;lt; it's\npolluter""#)
    );
    let text = flakesim(["graph", path]).stdout;
    let command = text.lines().find(|line| line.contains("flakesim replay")).unwrap();
    let words = shlex::split(command).unwrap().into_iter().skip(1);
    assert_eq!(flakesim(words.chain(["--json".into()])).json()["failed"], json!(["b, c"]));
}

#[test]
fn a_fault_comes_with_the_run_that_meets_it() {
    let file =
        file("resources.x = 1\ntests = { divides = 'expect 1 / x > 0', zeroes = 'write x = 0' }");
    let ran = flakesim(["graph", file.path().to_str().unwrap()]);
    assert_eq!(ran.status, 2);
    assert!(
        ran.stderr.contains("division by zero") && ran.stderr.contains(r#"["zeroes", "divides"]"#),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_output_does_not_depend_on_the_jobs() {
    let [one, three] = ["1", "3"].map(|jobs| {
        flakesim(["diagnose", "sleep-vs-poll", "--json", "--runs", "500", "--jobs", jobs])
    });
    assert_eq!(one.json(), three.json());
}
