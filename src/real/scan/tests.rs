//! Scans of suites that the simulator plays, so that the truth is known.

use super::*;
use crate::{
    detect::Outcome,
    program::Program,
    real::hunt::{Cut, Reproduction, Trial},
    render::Output,
    scenario::{Outcome as Ended, Scenario, TestId},
    sim::{Results, Seed, Simulator},
};

struct Simulated {
    program: Program,
    names: Vec<String>,
    runs: u64,
    hangs: usize,
    /// The run at which the user presses Ctrl-C.
    interrupt: u64,
}

fn play(program: &Program, order: &[Test], seed: u64) -> Trial {
    let (ids, mut results) =
        (Vec::from_iter(order.iter().map(|it| TestId(it.0))), Results::default());
    Simulator::new(program).run_order(&ids, Seed(seed.into()), &mut results).unwrap();
    let failed = order.iter().copied().filter(|it| results.outcome(TestId(it.0)).is_failure());
    let not_run = order.iter().copied().filter(|it| results.outcome(TestId(it.0)) == Ended::NotRun);
    let hung = order.iter().filter(|it| results.outcome(TestId(it.0)) == Ended::TimedOut);
    Trial {
        order: order.into(),
        outcome: Outcome { failed: failed.collect(), not_run: not_run.collect() },
        hung: hung.map(|&test| (test, 3.0)).collect(),
        ..Trial::default()
    }
}

impl RealSuite for Simulated {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn run(&mut self, order: &[Test], _: Option<Test>) -> Result<Trial, HuntError> {
        self.runs += 1;
        if self.runs >= self.interrupt {
            return Err(HuntError::Interrupted);
        }
        let mut trial = play(&self.program, order, self.runs);
        if let Some(&(hung, _)) = trial.hung.first() {
            let reached = order.iter().position(|&test| test == hung).unwrap() + 1;
            trial = play(&self.program, &order[..reached], self.runs);
            trial.outcome.not_run.extend(&order[reached..]);
            trial.order = order.into();
        }
        self.hangs += trial.hung.len();
        Ok(trial)
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        Reproduction::new(Vec::new(), order, &self.names)
    }
}

/// A hang or a crash ends its run, as under pytest.
fn suite(tests: &str, interrupt: u64) -> Simulated {
    let head = "runner.profile = 'pytest'\nresources = { a = 0, b = 0, c = 0, d = 0 }";
    let scenario: Scenario = format!("{head}\n[tests]\n{tests}").parse().unwrap();
    let names = scenario.test_ids().map(|id| scenario[id].name.to_string()).collect();
    Simulated { program: Program::compile(scenario), names, runs: 0, hangs: 0, interrupt }
}

fn scan(tests: &str, interrupt: u64) -> (ScanReport, Simulated) {
    let (scan, mut suite) =
        (Scan { profile: Profile::Pytest, ..Scan::default() }, suite(tests, interrupt));
    (scan.run(&mut suite, &mut |_| {}).unwrap(), suite)
}

/// Compares the scenario with the suite in orders that the scan has not tried.
fn assert_alike(report: &ScanReport, suite: &Simulated) {
    assert_eq!((report.replayed.right, &report.cut_short), (report.runs, &None));
    let model = Program::compile(report.scenario.parse::<Scenario>().unwrap());
    for seed in 1000..1200 {
        let order = crate::real::hunt::failure::suite_order(report.suite_size, seed);
        let [model, real] = [&model, &suite.program].map(|program| play(program, &order, 0));
        assert_eq!((model.outcome, model.hung), (real.outcome, real.hung), "{order:?}");
    }
}

/// Each test as `name role cause|cause -cleaner`.
fn findings(report: &ScanReport) -> Vec<String> {
    let line = |test: &ScannedTest| {
        let causes: Vec<_> = test.causes.iter().map(|cause| cause.join("+")).collect();
        let cleaners: String = test.cleaners.iter().map(|name| format!(" -{name}")).collect();
        format!("{} {:?} {}{cleaners}", test.name, test.role, causes.join("|")).trim().to_owned()
    };
    report.findings().map(line).collect()
}

const TANGLE: &str = "victim = 'expect a == 0'
    cleans = 'write a = 0'
    dirty = { steps = 'write a = 1', copies = 2 }
    sets = 'write b = 1'
    brittle = 'expect b == 1'
    late = 'expect c == 0'
    leaks = 'write c = 1; expect b == 0; write c = 0'
    idle = { steps = '', copies = 8 }";

#[test]
fn it_finds_every_cause_and_its_scenario_fails_as_the_suite_does() {
    let (report, suite) = scan(TANGLE, u64::MAX);
    assert_eq!(
        findings(&report),
        [
            "victim Victim dirty_1|dirty_2 -cleans",
            "brittle Brittle sets",
            "late Victim sets+leaks",
            "leaks Victim sets"
        ]
    );
    assert_eq!(report.tests[2].failing_culprits, ["leaks"]);
    assert_alike(&report, &suite);
}

/// Either reload makes `leaks` fail and leak. After that, tests fail and hang, and the other reload
/// crashes. `both` also fails for another cause, and `third` needs three tests in order.
const CASCADE: &str = "both = 'wait b == 0; expect c == 0'
    hangs = 'wait b == 0'
    follows = { steps = 'expect b == 0', copies = 3 }
    leaks = 'if a == 1 { write b = 1 }; expect a == 0'
    idle = { steps = '', copies = 12 }
    reloads = 'if b == 1 { crash }; write a = 1; write c = 0'
    reloads_badly = 'if b == 1 { crash }; write a = 1; write c = 1'
    third = 'expect d == 0'
    second = 'write d = b; expect b == 0'";

#[test]
fn hangs_and_crashes_hide_no_cause() {
    let (report, suite) = scan(CASCADE, u64::MAX);
    let leak = "reloads+leaks|reloads_badly+leaks";
    assert_eq!(
        findings(&report),
        [
            &format!("both Hangs {leak}"),
            "both Victim reloads_badly -reloads",
            &format!("hangs Hangs {leak}"),
            &format!("follows_1 Victim {leak}"),
            &format!("follows_2 Victim {leak}"),
            &format!("follows_3 Victim {leak}"),
            "leaks Victim reloads|reloads_badly",
            "reloads Victim reloads_badly+leaks",
            "reloads_badly Victim reloads+leaks",
            "third Victim reloads+leaks+second|reloads_badly+leaks+second",
            &format!("second Victim {leak}"),
        ]
    );
    assert_alike(&report, &suite);
    assert!(suite.hangs < 40, "each costs seconds, and there were {}", suite.hangs);
    assert!(report.scenario.contains("real_orders = [\"listed\"]"));
}

#[test]
fn a_hunt_goes_on_past_hangs_and_crashes() {
    use crate::{detect::NamedFinder, real::hunt::Hunt};
    let tests = format!("stuck = {{ steps = 'wait false', copies = 6 }}\n{CASCADE}");
    let hunt = Hunt { victim: Some("third".into()), alternatives: false, ..Hunt::default() };
    let report = hunt.run(&mut suite(&tests, u64::MAX), &mut NamedFinder::default(), &mut |_| {});
    let culprits = report.unwrap().culprits.unwrap();
    assert!(
        culprits[0].starts_with("reloads") && culprits[1..] == ["leaks", "second"],
        "{culprits:?}"
    );
}

#[test]
fn the_figure_folds_interchangeable_tests_and_keeps_their_order() {
    let figure = scan(TANGLE, u64::MAX).0.figure();
    assert_eq!(figure.title, "4 tests depend on the order");
    let table = String::from_utf8(figure.to_csv()).unwrap();
    for row in [
        "node,dirty_1,,or dirty_2",
        "breaks,dirty_1,victim,",
        "saves,cleans,victim,",
        "sets up,sets,brittle,",
        "then,sets,leaks,",
        "breaks,leaks,late,",
    ] {
        assert!(table.lines().any(|line| line == row), "{row} in {table}");
    }
}

#[test]
fn a_cause_that_was_undone_does_not_hide_the_next() {
    let tests = "sets = { steps = 'write a = 1', copies = 9 }\nunsets = 'write a = 0'
        brittle = 'expect a == 1'";
    let (report, suite) = scan(tests, u64::MAX);
    assert!(report.tests[0].causes.len() > 4 && report.tests[0].cleaners == ["unsets"]);
    assert_eq!((report.replayed.right, report.runs), (suite.runs, suite.runs));
}

#[test]
fn chance_is_told_from_order() {
    let tests = "coin = 'expect chance(60%)'\nbroken = 'expect false'\nweak = 'expect a == 0'
        dirty = 'if chance(50%) { write a = 1 }'\nidle = { steps = '', copies = 6 }";
    let (report, _) = scan(tests, u64::MAX);
    assert_eq!(findings(&report), ["coin Flaky", "broken Broken", "weak Victim dirty"]);
    assert_eq!((report.replayed.right, report.replayed.tests_left_aside), (report.runs, 2));
}

#[test]
fn an_early_end_states_nothing_false_and_lists_the_rest() {
    let (whole, _) = scan(TANGLE, u64::MAX);
    for interrupt in [1, 4, 30, 60, 90] {
        let (report, _) = scan(TANGLE, interrupt);
        assert_eq!(report.cut_short, Some(Cut::Interrupted));
        for test in &report.tests {
            let truth = whole.tests.iter().find(|it| it.name == test.name).unwrap();
            assert!(
                test.role == truth.role && test.causes.iter().all(|it| truth.causes.contains(it))
            );
        }
        assert_eq!(report.text().contains("not yet explained"), !report.unsettled.is_empty());
        assert!(interrupt != 4 || !report.unsettled.is_empty());
    }
}
