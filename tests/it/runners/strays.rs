//! What each tool makes of a task that fails after its test has ended.

use crate::support::{data, flakesim};
use flakesim::{
    scenario::Scenario,
    sim::{Seed, Trace},
};

/// Each test's outcome, and whether the run has an unhandled error.
fn outcomes(runner: &str, tests: &str) -> (String, bool) {
    let text =
        format!("runner = {{ order = 'declared', threads = 1, {runner} }}\n[tests]\n{tests}");
    let results = Trace::record(text.parse::<Scenario>().unwrap(), Seed(0)).unwrap().results;
    let each: Vec<_> = results.executions.iter().map(|it| it.outcome.to_string()).collect();
    (each.join(" "), results.unhandled_failure)
}

const STRAY: &str = "'f::a' = 'spawn { sleep 50ms; expect false }'";

/// The expected values are those of the real tools, at the versions in `docs/runners.md`.
#[test]
fn a_failure_during_the_next_test_does_what_it_does_in_the_tool() {
    let tests = format!("{STRAY}\n'f::b' = 'sleep 300ms'\n'f::c' = 'sleep 10ms'");
    for (profile, expected, unhandled) in [
        ("go", "passed crashed", false),
        ("vitest", "passed passed passed", true),
        ("jest", "failed passed passed", false),
        ("playwright", "passed failed passed", false),
        ("pytest", "passed passed passed", false),
        ("rspec", "passed passed passed", false),
        ("minitest", "passed passed passed", false),
        ("junit", "passed passed passed", false),
        ("libtest", "passed passed passed", false),
    ] {
        let found = outcomes(&format!("profile = '{profile}'"), &tests);
        assert_eq!(found, (expected.into(), unhandled), "{profile}");
    }
}

#[test]
fn a_failure_during_after_all_does_what_it_does_in_the_tool() {
    let tests = format!("{STRAY}\n[groups.f]\nafter_all = 'sleep 300ms'");
    assert_eq!(outcomes("profile = 'vitest'", &tests), ("passed".into(), true));
    assert_eq!(outcomes("profile = 'jest'", &tests), ("failed".into(), false));
    assert_eq!(outcomes("profile = 'playwright'", &tests), ("failed".into(), false));
}

#[test]
fn a_task_that_outlives_its_process_never_fails() {
    for profile in ["go", "vitest", "playwright", "nextest"] {
        assert_eq!(outcomes(&format!("profile = '{profile}'"), STRAY), ("passed".into(), false));
    }
}

#[test]
fn an_unawaited_expect_fails_the_run_and_no_test() {
    let file = data("verdicts/unawaited-expect.toml");
    let file = file.to_str().unwrap();
    let exact = flakesim(["run", file, "--exact", "--json"]).json();
    assert_eq!(exact["suite"]["rate"], 0.2);
    assert_eq!(exact["suite"]["unhandled_failure"]["rate"], 0.2);
    assert!(exact["tests"].as_array().unwrap().iter().all(|test| test["rate"] == 0.0));

    let sampled = flakesim(["run", file, "--runs", "200", "--json"]).json();
    assert_eq!(sampled["suite"]["rate"], sampled["suite"]["unhandled_failure"]["rate"]);
    let replay =
        flakesim(["replay", file, "--seed", sampled["suite"]["first_seed"].as_str().unwrap()]);
    assert!(replay.stdout.contains("no test fails for it, but the run does"), "{}", replay.stdout);
}
