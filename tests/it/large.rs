//! `diagnose` and `fix` on suites that are too large to treat test by test.

use crate::{diagnose::diagnose_text, graph::shapes::shape};
use flakesim::{
    estimate::{Rates, Sampling},
    lab::{
        Options,
        diagnose::{Diagnosis, Fact, Refusal},
        fix::Fix,
    },
    program::Program,
    render::Output,
    scenario::Scenario,
    sim::Seed,
};
use serde_json::{Value, json};

fn options() -> Options<'static> {
    Sampling { runs: 200, seed: Seed(0) }.into()
}

fn diagnose(text: &str) -> Diagnosis {
    Diagnosis::of(text.parse().unwrap(), &options()).unwrap()
}

/// Enough healthy tests to make a suite large, each with a resource and a group of its own.
fn padding() -> String {
    let test = |n| format!("resources.pad{n} = 0\ntests.'pad{n}::t' = 'write pad{n} = {n}'\n");
    (0..70).map(test).collect()
}

/// Every id differs between the excerpt and the suite, and each printed run is replayed in the suite.
#[test]
fn a_flake_among_many_tests_gets_the_diagnosis_that_it_gets_alone() {
    let flakes = r#"
        resources.done = { initial = false, scope = "test" }
        resources.mode = "plain"
        resources.start = "uniform(0, 3)"
        groups.db.before_each = "spawn { work uniform(1ms, 9ms); write done = true }"
        tests."db::late" = { steps = "sleep 4ms; expect done", copies = 2 }
        tests.polluter = 'write mode = "odd"'
        tests.victim = 'expect mode == "plain"'
        tests.unlucky = "expect start != 2"
    "#;
    let [alone, among] = [String::new(), padding()].map(|it| diagnose_text(&(it + flakes)));
    let summary = |findings: &[Value]| {
        let of = |it: &Value| {
            let cause = &it["causes"][0];
            let keys = ["explanation", "reproduce", "culprits", "resources", "evidence", "cure"];
            json!([it["name"], it["facts"], keys.map(|key| &cause[key])])
        };
        Vec::from_iter(findings.iter().map(of))
    };
    assert_eq!(alone.len(), 4);
    assert_eq!(summary(&alone), summary(&among));
}

#[test]
fn tests_that_are_alike_share_one_cure_and_one_explanation() {
    let test = |n| {
        format!(
            "tests.t{n} = 'spawn {{ work uniform(1ms, {n}ms); write done = true }}; sleep 4ms; expect done'\n"
        )
    };
    let text = "resources.done = { initial = false, scope = 'test' }\n".to_owned()
        + &String::from_iter((10..80).map(test));
    let fix = Fix::of(text.parse().unwrap(), &options()).unwrap();
    assert_eq!((fix.cured.len(), fix.holds()), (70, true));
    assert_eq!(fix.text, text.replace("sleep 4ms", "wait done timeout 30s"));

    let (diagnosis, json) = (fix.diagnosis.text(), serde_json::to_value(&fix.diagnosis).unwrap());
    assert!(diagnosis.lines().count() < 60 && diagnosis.contains("and 64 others"), "{diagnosis}");
    let [first, last] = [0, 69].map(|index| &json["tests"][index]["cure"]);
    assert_eq!(first["cures"].as_array().unwrap().len(), 70);
    assert_eq!([&last["same_as"], &last["cures"]], [&json!("t10"), &json!(["t79"])]);
}

#[test]
fn cures_of_different_kinds_are_joined_and_end_every_flake_exactly() {
    let tests = (0..40).map(|n| {
        format!(
            "resources.r{n} = 0
            tests.polluter{n} = 'write r{n} = 1'
            tests.victim{n} = 'expect r{n} == 0'
            tests.slow{n} = {{ steps = 'work pick(1ms, {}ms)', timeout = '5ms' }}\n",
            10 + n
        )
    });
    let fix = Fix::of(String::from_iter(tests).parse().unwrap(), &options()).unwrap();
    assert_eq!((fix.cured.len(), fix.left.len()), (80, 0));
    let patched = Program::compile(fix.text.parse::<Scenario>().unwrap());
    assert!(Rates::exact(&patched).unwrap().suite.rate.unwrap().is_zero());
}

/// The excerpt has only the polluter and the victim, so the judge cannot see the test that breaks.
#[test]
fn a_patch_that_breaks_a_test_outside_the_excerpt_is_no_cure() {
    let flakes = "resources.db = 0
        tests.polluter = 'write db = 1'
        tests.leaning = 'expect db == 1'
        tests.victim = 'expect db == 0'";
    let diagnosis = diagnose(&(padding() + flakes));
    let victim = diagnosis.findings.iter().find(|it| it.facts() == [Fact::Order]).unwrap();
    assert_eq!(victim.rejected[0].reason, Refusal::Breaks("`leaning`".into()));
}

#[test]
fn a_test_is_not_cured_because_one_like_it_is() {
    // The last is too slow for ten times the room that the others' patch leaves.
    let test = |n| format!("tests.t{n} = 'work pick(1ms, {n}ms)'\n");
    let tests = String::from_iter((10..80).chain([9_000_000]).map(test));
    let diagnosis = diagnose(&format!("runner.timeout = '5ms'\n{tests}"));
    let cured = Vec::from_iter(diagnosis.findings.iter().map(|it| it.cure.is_some()));
    assert_eq!(cured, [vec![true; 70], vec![false]].concat());
    assert!(!diagnosis.findings[0].cure.as_ref().unwrap().diff.contains("+tests.t9000000"));
}

#[test]
fn leaks_from_more_tests_than_can_be_patched_are_cured_by_a_hook() {
    let tests = (10..50).map(|n| {
        format!(
            "tests.leaks{n} = 'spawn {{ sleep 50us; write db = 1; sleep 1ms; write db = 0 }}; work {n}us'
            tests.victim{n} = 'work 100us; expect db == 0'\n"
        )
    });
    let text =
        "runner.order = 'shuffle'\nresources.db = 0\n".to_owned() + &String::from_iter(tests);
    let fix = Fix::of(text.parse().unwrap(), &options()).unwrap();
    assert_eq!((fix.cured.len(), fix.left.len()), (40, 0));
    assert!(fix.text.contains("after_each = \"join\""), "{}", fix.text);
    let patched = Program::compile(fix.text.parse::<Scenario>().unwrap());
    assert!(Sampling::default().estimate(&patched).unwrap().suite.rate.unwrap().is_zero());
}

#[test]
fn the_number_of_cores_changes_nothing() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| serde_json::to_string(&diagnose(&shape("shared", 66))).unwrap())
    };
    assert_eq!(on(1), on(3));
}
