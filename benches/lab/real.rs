//! Importing logs and exporting suites.

use crate::inputs::{go_log, run};
use divan::{Bencher, counter::BytesCount};
use flakesim::{
    real::{
        export::{Export, Target},
        import::Logs,
    },
    scenario::Scenario,
};
use std::fmt::Write;

fn import(bencher: Bencher, log: &str) {
    bencher.counter(BytesCount::of_str(log)).bench(|| {
        let mut logs = Logs::default();
        logs.read("log", log.as_bytes()).unwrap();
        logs.finish().unwrap()
    });
}

#[divan::bench(args = [10, 100], sample_count = 10)]
fn import_go_runs(bencher: Bencher, runs: usize) {
    import(bencher, &go_log(runs));
}

#[divan::bench(args = [10, 100], sample_count = 10)]
fn import_junit_runs(bencher: Bencher, runs: usize) {
    let mut log = String::new();
    for number in 0..runs {
        log += r#"<testsuite name="pytest">"#;
        for (test, fails) in run(number) {
            let failure = if fails { "<failure>assert False</failure>" } else { "" };
            write!(log, r#"<testcase classname="tests.test_shop" name="test_{test}" time="0.01">{failure}</testcase>"#).unwrap();
        }
        log += "</testsuite>";
    }
    import(bencher, &log);
}

fn export(bencher: Bencher, tests: usize, target: Target) {
    let text = format!(
        "runner.order = 'shuffle'\nresources.n = 0\ntests.victim = 'expect n < 5'\n\
         tests.other = {{ copies = {tests}, steps = 'work uniform(1ms, 2ms); write n += 1' }}"
    );
    let scenario: Scenario = text.parse().unwrap();
    bencher.bench(|| Export::new(&scenario, target).unwrap());
}

#[divan::bench(args = [200, 2000], sample_count = 5)]
fn export_go_tests(bencher: Bencher, tests: usize) {
    export(bencher, tests, Target::Go);
}

#[divan::bench(args = [200, 2000], sample_count = 5)]
fn export_pytest_tests(bencher: Bencher, tests: usize) {
    export(bencher, tests, Target::Pytest);
}
