//! Rates that can be worked out on paper.

use super::compile;
use flakesim::{
    estimate::{Basis, Method, Rates},
    scenario::Outcome,
};

fn exact(text: &str) -> Rates {
    Rates::exact(&compile(text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The failure rate of the first test.
fn rate(text: &str) -> String {
    exact(text).tests[0].failures().fraction().unwrap().to_string()
}

fn refusal(text: &str) -> String {
    Rates::exact(&compile(text)).expect_err(text).to_string()
}

/// A shuffled suite in which `victim` comes first, and 2,000 tests in 200 groups do nothing.
fn among_many(runner: &str, victim: &str, others: &str) -> String {
    let idle = |group| format!("'g{group}::idle' = {{ steps = '', copies = 10 }}\n");
    format!(
        "runner = {{ order = 'shuffle', {runner} }}\n\
         resources = {{ a = 0, b = 0, coin = 'chance(1/5)' }}\n\
         [tests]\nvictim = '{victim}'\n{others}\n{}",
        (0..200).map(idle).collect::<String>()
    )
}

#[test]
fn order_dependencies_in_a_large_suite() {
    for (victim, others, expected) in [
        ("expect a == 0", "p = { steps = 'write a = 1', copies = 3 }", "3/4"),
        ("expect a == 1", "s = { steps = 'write a = 1', copies = 99 }", "1/100"),
        ("expect a == 0", "p = 'write a = 1'\nc = { steps = 'reset a', copies = 500 }", "1/502"),
        ("expect a + b < 2", "p = 'write a = 1'\nq = 'write b = 1'", "1/3"),
        // The victim takes each of 300 places with the same chance.
        ("expect a < 200", "add = { steps = 'write a += 1', copies = 299 }", "1/3"),
        // It passes with chance (1 + 1/2 + 1/4) / 3.
        ("expect a == 0", "p = { steps = 'if chance(50%) { write a = 1 }', copies = 2 }", "5/12"),
        // The polluter's group is first, and the polluter is the last of its three tests.
        (
            "expect a == 0",
            "'x::p' = 'write a = 1'\n'x::c' = { steps = 'reset a', copies = 2 }",
            "1/6",
        ),
        ("expect a == 0", "p = 'if coin { write a = 1 }'", "1/10"),
    ] {
        assert_eq!(rate(&among_many("", victim, others)), expected, "{others}");
    }
}

#[test]
fn the_runner_changes_the_rate_in_a_large_suite() {
    for (runner, expected) in [
        ("count = 2", "1"),
        ("isolate = 'unit', processes = 4", "1/2"),
        ("isolate = 'test', processes = 4, threads = 4", "0"),
        ("retries = 3", "1/2"),
        ("profile = 'go'", "1/2"),
        ("only = ['victim', 'g1']", "0"),
    ] {
        let text = among_many(runner, "expect a == 0", "p = 'write a = 1'");
        assert_eq!(rate(&text), expected, "{runner}");
    }
}

#[test]
fn groups_that_undo_their_own_set_up_do_not_matter() {
    let hooks = |group| {
        format!(
            "groups.g{group}.before_all = 'cleanup {{ reset b }}; expect b == 0; write b = 1'\n"
        )
    };
    let suite = among_many("", "expect a + b == 0", "'g7::p' = 'if b == 1 { write a = 1 }'");
    let text = (0..200).map(hooks).collect::<String>() + &suite;
    assert_eq!(rate(&text), "1/2");
}

#[test]
fn every_outcome_has_its_share() {
    let text = among_many("retries = 1", "expect chance(2/3)", "bomb = 'crash'");
    let victim = &exact(&text).tests[0];
    let shares = [Outcome::NotRun, Outcome::Passed, Outcome::PassedOnRetry, Outcome::Failed];
    let shares = shares.map(|outcome| victim.rate_of(outcome).fraction().unwrap().to_string());
    assert_eq!(shares, ["1/2", "1/3", "1/9", "1/18"]);
}

#[test]
fn time_counts_only_where_a_limit_is_in_reach() {
    let victim = "work lognormal(5ms, 0.4); expect a == 0";
    let suite = |runner| among_many(runner, victim, "p = 'sleep exponential(1ms); write a = 1'");
    let found = exact(&suite("timeout = '1s'"));
    assert_eq!(found.tests[0].failures().fraction().unwrap().to_string(), "1/2");
    assert_eq!((found.basis, found.suite.mean_seconds), (Basis::Exact(Method::Walk), None));
    for runner in ["timeout = '500ms'", "timeout = '1s', load = 2", "process_timeout = '690ms'"] {
        assert!(refusal(&suite(runner)).contains("out of reach"), "{runner}");
    }
    let slow =
        among_many("timeout = '1s'", "sleep pick(0s, 1s, 2s) * (1 + a)", "p = 'write a = 1'");
    assert_eq!(rate(&slow), "1/2");
}

#[test]
fn ties_and_draws_in_timed_scenarios() {
    let race = |ties| {
        format!(
            "runner.ties = '{ties}'\nresources.done = false\n\
             tests.t = 'spawn {{ sleep uniform(1, 7) * 1ms; write done = true }}; sleep 4ms; expect done'"
        )
    };
    assert_eq!(["random", "first", "last"].map(|ties| rate(&race(ties))), ["1/2", "4/7", "3/7"]);
    assert_eq!(exact(&race("random")).suite.mean_seconds, Some(0.004));
    let birthdays = "resources.seen = { initial = false, keyed = true }\n\
        tests.t = 'repeat 3 { read day = uniform(1, 10); expect not seen[day]; write seen[day] = true }'";
    assert_eq!(rate(birthdays), "7/25");
    assert_eq!(rate("resources.zero = 0\ntests.t = 'if chance(0) { expect 1 / zero > 0 }'"), "0");
}

#[test]
fn what_is_out_of_reach_is_refused_with_its_reason() {
    for (text, reason) in [
        ("tests.t = 'expect normal(1, 1) > 1'", "continuous"),
        (
            "resources.n = 0\ntests.t = 'while chance(1/2) { write n += 1 }; expect n < 3'",
            "draws in a row",
        ),
        ("tests.t = 'expect uniform(1, 1000000000000) > 1'", "too many"),
        ("resources.zero = 0\ntests.t = 'expect 1 / zero > 0'", "division by zero"),
        (&among_many("fail_fast = true", "", ""), "fail_fast"),
        (&among_many("", "spawn { }", ""), "spawns a task"),
    ] {
        assert!(refusal(text).contains(reason), "{}", refusal(text));
    }
}

#[test]
fn what_every_test_resets_first_is_no_state() {
    let text = "runner.order = 'flat'\nresources.n = 0\nhooks.before_each = 'reset n'
                tests.t = { copies = 5000, steps = 'expect n == 0; write n = copy' }";
    assert_eq!(rate(text), "0");
}
