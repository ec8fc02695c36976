//! The detectors, against closed forms and published counts.

use super::{number, real_suites, refuses, results, scenario};
use serde_json::Value;

/// The victim fails in a third of shuffles, flat or grouped, and passes in file order.
const SUITE: &str = r#"
resources.dirty = false
[tests]
victim = "expect not dirty"
polluter = "write dirty = true"
cleaner = "write dirty = false"
"#;

#[track_caller]
fn assert_covers(row: &Value, share: f64) {
    assert!((number(row, "low")..=number(row, "high")).contains(&share), "{share}: {row}");
}

#[test]
fn random_orders_detect_as_the_closed_form_says() {
    let file = scenario(SUITE);
    for row in results(&format!(
        "arena detectors {file:?} --algorithm random-flat,random-grouped --orders 4 --trials 2000"
    )) {
        assert_covers(&row, 1.0 - (1.0_f64 / 3.0).powi(4) - (2.0_f64 / 3.0).powi(4));
        assert!(number(&row, "high") - number(&row, "low") < 0.05);
        assert_eq!(row["mean_orders"], 4.0);
    }
}

#[test]
fn a_test_that_is_flaky_alone_is_a_false_alarm() {
    let file = scenario(&format!("{SUITE}coin = 'expect chance(50%)'"));
    let row = &results(&format!("arena detectors {file:?} --algorithm random-flat --orders 60"))[0];
    assert_eq!((number(row, "detected"), number(row, "false_alarms")), (1.0, 1.0));
    assert!(number(row, "low") < 1.0);
}

#[test]
fn scout_raises_no_false_alarm_on_tests_that_are_flaky_alone() {
    let flaky =
        ["3%", "20%", "50%", "85%"].map(|it| format!("'fails {it}' = 'expect not chance({it})'\n"));
    let file = scenario(&format!("{SUITE}{}other = {{ steps = '', copies = 30 }}", flaky.concat()));
    for (runs, least) in [(10, 0.0), (40, 0.9)] {
        let row =
            &results(&format!("arena detectors {file:?} --algorithm scout --suite-runs {runs}"))[0];
        assert!(number(row, "false_alarms") == 0.0 && number(row, "detected") >= least, "{row}");
    }
}

#[test]
fn a_budget_in_suite_runs_counts_launches() {
    let file = scenario(&format!("{SUITE}other = {{ steps = '', copies = 27 }}"));
    let orders = |launch| {
        let line = format!(
            "arena detectors {file:?} --algorithm isolation,random-flat --suite-runs 3 --launch {launch}"
        );
        results(&line).iter().map(|row| number(row, "mean_orders")).collect::<Vec<_>>()
    };
    // After the whole suite, 2 × (30 + 10) pays for 7 runs of 1 + 10.
    assert_eq!([orders(10), orders(0)], [[1.0 + 7.0, 3.0], [1.0 + 30.0, 3.0]]);
}

#[test]
fn a_runner_that_keeps_groups_together_hides_what_needs_them_split() {
    let file = scenario(
        "resources.r = 0\n[tests]\n'a::t' = { steps = 'write r += 1', copies = 2 }\n'b::v' = 'expect r != 1'",
    );
    let detected = |options| {
        let line =
            format!("arena detectors {file:?} --algorithm random-flat --orders 60 {options}");
        number(&results(&line)[0], "detected")
    };
    assert_eq!([detected(""), detected("--keep-groups")], [1.0, 0.0]);
}

/// With 10 suite runs it detects 96%, a point short of `tuscan-intra` with 116.
#[test]
#[ignore = "needs the Java suites"]
fn java_suites_give_their_dependent_tests_up_to_scout() {
    let suites = real_suites(usize::MAX);
    let scout = |runs| {
        results(&format!(
            "arena detectors --algorithm scout --suite-runs {runs} --trials 30 {suites}"
        ))
        .swap_remove(0)
    };
    let (ten, twenty) = (scout(10), scout(20));
    assert!(number(&ten, "high") >= 0.96, "{ten}");
    assert!(
        number(&twenty, "detected") >= 0.99 && number(&twenty, "mean_over_files") >= 0.96,
        "{twenty}"
    );
    assert_eq!([ten, twenty].map(|row| number(&row, "false_alarms")), [0.0; 2]);
}

#[test]
fn a_costly_detector_is_refused_with_its_cost() {
    let file = scenario(&format!("{SUITE}other = {{ steps = 'expect true', copies = 2997 }}"));
    refuses(&format!("arena detectors {file:?} --algorithm pairs"), "pairs needs 8,997,000 orders");
    refuses("arena detectors sleep-vs-poll", "nothing to detect");
}

/// The counts are those of the suites' own README.
#[test]
#[ignore = "needs the Java suites"]
fn java_suites_give_the_known_counts() {
    let suites = real_suites(usize::MAX);
    for (algorithm, orders, detected) in [
        ("reverse", 2.0, 147.0),
        ("isolation", 403.1, 119.0),
        ("tuscan-class", 102.6, 96.0),
        ("tuscan-intra", 116.1, 226.0),
    ] {
        let row = &results(&format!("arena detectors --algorithm {algorithm} {suites}"))[0];
        assert_eq!((number(row, "order_dependent"), number(row, "false_alarms")), (233.0, 0.0));
        assert_eq!(
            (
                (number(row, "mean_orders") * 10.0).round() / 10.0,
                (number(row, "detected") * 233.0).round()
            ),
            (orders, detected),
            "{algorithm}"
        );
    }
    // 37 times the mean of 994,008.5.
    refuses(&format!("arena detectors --algorithm tuscan-inter {suites}"), "needs 36,778,31");
    let rows = results(&format!(
        "arena detectors --algorithm random-flat,random-grouped,random-reverse {suites}"
    ));
    rows.iter().zip([0.855, 0.842, 0.845]).for_each(|(row, share)| assert_covers(row, share));
    for row in
        results(&format!("arena detectors --algorithm pairs,tuscan-inter {}", real_suites(300)))
    {
        assert_eq!(row["detected"], 1.0);
    }
}
