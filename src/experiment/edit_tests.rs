//! What each edit does to a run.

use crate::{
    scenario::{
        Outcome, Scenario, Word,
        edit::{Edit, EditFlag},
    },
    sim::{EventKind, Seed, Trace},
};
use EditFlag::{Mark, NoLimits, Pin, Plant, Stretch};

const FILE: &str = r#"
    resources = { n = 0, mode = "a", rows = { initial = false, keyed = true } }
    hooks.before_each = "reset n"
    [tests]
    counts = "write n += 1; work 1ms; work 1ms; expect n == 1"
    "g::odd: name" = 'read m = pick("a", "b"); read k = uniform(1, 6) + uniform(1, 6); expect m == mode'
    waits = { timeout = "5ms", steps = "spawn { sleep 2ms; write n += 1 }; wait n > 0 timeout 3ms" }
    timed = "read t = now; work 1ms; expect now - t < 2ms; expect count(rows) == 0"
"#;

fn edited(edits: &[(EditFlag, &str)]) -> Result<Scenario, String> {
    let mut scenario: Scenario = FILE.parse().unwrap();
    let parse = |&(flag, text): &(_, &str)| Edit::parse(flag, text, &scenario);
    let edits: Result<Vec<_>, _> = edits.iter().map(parse).collect();
    scenario.edit(&edits.map_err(|error| error.message().to_owned())?);
    Ok(scenario)
}

/// How the test with this name ends, and the milliseconds that it takes.
fn ending(name: &str, edits: &[(EditFlag, &str)]) -> (Outcome, f64) {
    let trace = Trace::record(edited(edits).unwrap(), Seed(0)).unwrap();
    let test = trace.scenario.find_test(name).unwrap();
    let execution = trace.results.executions.iter().find(|it| it.test == test).unwrap();
    (execution.outcome, execution.took as f64 / 1e6)
}

#[test]
fn a_stretch_changes_just_the_steps_that_it_names() {
    for (text, took) in [
        ("counts: work 1ms #2 -> 10x", 11.0),
        ("counts: work 1ms -> 0.5x", 1.0),
        ("work 1ms -> 7ms", 14.0),
        ("timed: work 1ms -> 7ms", 2.0),
        ("* -> 2x + 1ms", 6.0),
    ] {
        assert_eq!(ending("counts", &[(Stretch, text)]), (Outcome::Passed, took), "{text}");
    }
}

#[test]
fn each_fault_is_noticed_by_a_test_that_checks_its_value() {
    for fault in ["drop", "double", "change", "lower", "change to 5", "first write n = 3"] {
        let edit = format!("counts: write n += 1 -> {fault}");
        assert_eq!(ending("counts", &[(Plant, &edit)]).0, Outcome::Failed, "{fault}");
    }
    assert_eq!(ending("counts", &[(Plant, "write n += 1 -> change to 1")]).0, Outcome::Passed);
    assert_eq!(
        ending("timed", &[(Plant, "read t = now -> first write rows[9] = true")]).0,
        Outcome::Failed
    );
}

#[test]
fn without_limits_no_step_is_too_slow() {
    let slow = (Stretch, "* -> 1h");
    for test in ["waits", "timed"] {
        assert!(ending(test, &[slow]).0.is_failure());
        assert_eq!(ending(test, &[slow, (NoLimits, "")]), (Outcome::Passed, 3_600_000.0));
    }
}

#[test]
fn a_pin_leaves_the_other_draws_of_a_seed_alone() {
    let reads = |edits: &[_], seed| -> Vec<Word> {
        let events = Trace::record(edited(edits).unwrap(), Seed(seed)).unwrap().events;
        let value =
            |kind| if let EventKind::Read { value, .. } = kind { Some(value) } else { None };
        events.into_iter().filter_map(|event| value(event.kind)).collect()
    };
    let pick = r#"read m = pick("a", "b") -> "b""#;
    let dice = "read k = uniform(1, 6) + uniform(1, 6) -> draw 2 = 100";
    for seed in 0..20 {
        let (plain, pinned) = (reads(&[], seed), reads(&[(Pin, pick)], seed));
        assert_eq!((pinned[1], pinned[2]), (1, plain[2]));
        assert!((101..=106).contains(&reads(&[(Pin, dice)], seed)[2]));
    }
    assert_eq!(
        ending("g::odd: name", &[(Pin, pick), (Pin, "resources.mode -> b")]).0,
        Outcome::Passed
    );
    assert_eq!(
        ending("g::odd: name", &[(Pin, pick), (Pin, "resources.mode -> new")]).0,
        Outcome::Failed
    );
}

#[test]
fn a_pin_for_a_share_leaves_the_other_times_to_chance() {
    let pin = r#"read m = pick("a", "b") -> "b" for 1 in 2"#;
    let scenario = edited(&[(Pin, pin)]).unwrap();
    let test = scenario.find_test("g::odd: name").unwrap();
    let fails = |&seed: &i128| {
        Trace::record(scenario.clone(), Seed(seed)).unwrap().results.outcome(test).is_failure()
    };
    // Three in four, to within four standard deviations.
    assert!((265..=335).contains(&(0..400).filter(fails).count()));
}

#[test]
fn an_edit_is_spelt_as_it_is_read() {
    let scenario: Scenario = FILE.parse().unwrap();
    for (flag, text) in [
        (Stretch, "counts: work 1ms #2 -> 0.001x or 30x + 80ms..1s"),
        (Stretch, "work 1ms -> 4ms"),
        (Stretch, "* -> 10x"),
        (Pin, r#"g::odd: name: read m = pick("a", "b") -> "b""#),
        (Pin, "g::odd: name: read k = uniform(1, 6) + uniform(1, 6) -> draw 2 = -1"),
        (Pin, "g::odd: name: read k = uniform(1, 6) + uniform(1, 6) -> draw 2 = 6 for 30 in 31"),
        (Pin, "resources.n -> 4"),
        (Plant, "hooks.before_each: reset n -> drop"),
        (Plant, "write n += 1 -> change to 2"),
        (Plant, "timed: read t = now -> first write rows[9] = true"),
        (Mark, "g -> serial"),
        (Mark, "waits -> unmarked"),
    ] {
        let words = Edit::parse(flag, text, &scenario).unwrap().words(&scenario);
        assert_eq!(words, [format!("--{flag}"), text.into()]);
    }
}

#[test]
fn an_edit_that_would_change_nothing_is_refused() {
    for (flag, text, reason) in [
        (Stretch, "work 1ms", "--stretch: expected a place, `->` and a change"),
        (Stretch, "counts: work 2ms -> 2x", "step `counts: work 2ms`"),
        (Stretch, "counts: work 1ms #3 -> 2x", "step `counts: work 1ms #3`"),
        (Stretch, "reset n -> 2x", "no time to stretch"),
        (Stretch, "work 1ms -> -2x", "expected a pace"),
        (Stretch, "work 1ms -> 2s..1s", "expected a pace"),
        (Pin, "work 1ms -> 2ms", "has no draw 1"),
        (Pin, "resources.n -> true", "expected an integer"),
        (Pin, "read k = uniform(1, 6) + uniform(1, 6) -> 6 for 3 in 3", "expected a share"),
        (Plant, "work 1ms -> unlock", "cannot take"),
        (Plant, "work 1ms -> change", "cannot take `change`"),
        (Plant, "read t = now -> drop", "cannot take `drop`"),
        (Plant, "reset n -> first write rows = true", "needs a whole number as its key"),
        (Mark, "counts -> yes", "expected `parallel`"),
    ] {
        let error = edited(&[(flag, text)]).unwrap_err();
        assert!(error.contains(reason), "{text}: {error}");
    }
}
