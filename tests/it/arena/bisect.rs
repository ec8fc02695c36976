//! One hunt in a scenario file.

use super::{refuses, run, scenario};
use crate::support::flakesim;
use serde_json::{Value, json};

fn bisect(tests: &str, options: &str) -> Value {
    let file = scenario(&format!("resources.r = 0\n{tests}"));
    run(&format!("bisect {file:?} --victim v --json {options}")).json()
}

#[test]
fn it_starts_from_the_files_order_if_the_victim_fails_there() {
    let hunt = bisect(
        "[tests]\na = 'expect true'\nb = 'write r = 1'\nv = 'expect r == 0'\nc = 'expect true'",
        "",
    );
    assert_eq!(hunt["order"], json!(["a", "b", "v", "c"]));
    assert_eq!((&hunt["culprits"], &hunt["correct"]), (&json!(["b"]), &json!(true)));
}

#[test]
fn else_it_starts_from_a_shuffle_that_replays() {
    let file = scenario("resources.r = 0\n[tests]\nv = 'expect r == 0'\nb = 'write r = 1'");
    let hunt = run(&format!("bisect {file:?} --victim v --json")).json();
    let arguments = hunt["replay"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let replay =
        flakesim(["replay", file.to_str().unwrap(), "--json"].into_iter().chain(arguments)).json();
    assert_eq!((&replay["order"], &replay["failed"]), (&hunt["order"], &json!(["v"])));
}

#[test]
fn any_test_that_brings_a_polluting_hook_is_a_right_answer() {
    let hunt = bisect(
        "groups.g.before_all = 'write r = 1'\n[tests]\n'g::t' = { steps = 'expect true', copies = 4 }\nv = 'expect r == 0'",
        "",
    );
    assert_eq!((&hunt["culprits"], &hunt["correct"]), (&json!(["g::t_4"]), &json!(true)));
}

#[test]
fn nobody_wrong_and_undecided_stay_apart() {
    let tests = "[tests]\nt = { steps = 'expect true', copies = 8 }\nv = 'expect chance(60%)'";
    let nobody = bisect(tests, "");
    assert_eq!((&nobody["culprits"], &nobody["grade"]), (&json!([]), &json!("correct")));
    assert!(nobody["ruled_out"]["at_most"].is_f64());
    assert_eq!(bisect(tests, "--algorithm ddmin")["grade"], "wrong");
    let cut = bisect(tests, "--budget 3");
    assert_eq!(
        (&cut["culprits"], &cut["correct"], &cut["probes"]),
        (&Value::Null, &json!(false), &json!(3))
    );
}

#[test]
fn it_says_when_other_tests_would_do_as_well() {
    let hunt =
        bisect("[tests]\nv = 'expect r == 1'\ns = { steps = 'write r = 1', copies = 3 }", "");
    let mut sets = hunt["alternatives"]["sets"].as_array().unwrap().clone();
    sets.push(hunt["culprits"].clone());
    sets.sort_by_key(Value::to_string);
    assert_eq!(sets, [json!(["s_1"]), json!(["s_2"]), json!(["s_3"])]);
}

#[test]
fn a_test_that_never_fails_is_refused() {
    let file = scenario("tests.sound = 'expect true'");
    refuses(&format!("bisect {file:?} --victim sound"), "never failed");
    refuses(&format!("bisect {file:?} --victim sond"), "sound");
}
