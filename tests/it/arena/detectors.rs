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
