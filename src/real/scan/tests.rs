//! Scans of suites that the simulator plays, so that the truth is known.

use super::*;
use crate::{
    detect::Outcome,
    program::Program,
    real::hunt::{Cut, Reproduction, Trial},
    render::Output,
    scenario::{Scenario, TestId},
    sim::{Results, Seed, Simulator},
};

struct Simulated {
    program: Program,
    names: Vec<String>,
    runs: u64,
    /// The run at which the user presses Ctrl-C.
    interrupt: u64,
}

fn play(program: &Program, order: &[Test], seed: u64) -> Outcome {
    let (ids, mut results) =
        (Vec::from_iter(order.iter().map(|it| TestId(it.0))), Results::default());
    Simulator::new(program).run_order(&ids, Seed(seed.into()), &mut results).unwrap();
    let failed = order.iter().copied().filter(|it| results.outcome(TestId(it.0)).is_failure());
    Outcome { failed: failed.collect(), not_run: Vec::new() }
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
        let outcome = play(&self.program, order, self.runs);
        Ok(Trial { order: order.into(), outcome, ..Trial::default() })
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        Reproduction::new(Vec::new(), order, &self.names)
    }
}

fn scan(tests: &str, interrupt: u64) -> (ScanReport, Program) {
    let text = format!("resources = {{ a = 0, b = 0, c = 0 }}\n[tests]\n{tests}");
    let scenario: Scenario = text.parse().unwrap();
    let names = scenario.test_ids().map(|id| scenario[id].name.to_string()).collect();
    let mut suite = Simulated { program: Program::compile(scenario), names, runs: 0, interrupt };
    (Scan::default().run(&mut suite, &mut |_| {}).unwrap(), suite.program)
}

/// Each test as `name role cause|cause -cleaner`.
fn findings(report: &ScanReport) -> Vec<String> {
    let line = |test: &ScannedTest| {
        let causes: Vec<_> = test.causes.iter().map(|cause| cause.join("+")).collect();
        let cleaners: String = test.cleaners.iter().map(|name| format!(" -{name}")).collect();
        format!("{} {:?} {}{cleaners}", test.name, test.role, causes.join("|")).trim().to_owned()
    };
    report.tests.iter().map(line).collect()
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
    assert_eq!((report.replayed.right, report.cut_short), (report.runs, None));

    let model = Program::compile(report.scenario.parse::<Scenario>().unwrap());
    for seed in 1000..1200 {
        let order = crate::real::hunt::failure::suite_order(report.suite_size, seed);
        assert_eq!(play(&model, &order, 0), play(&suite, &order, 0), "{order:?}");
    }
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
