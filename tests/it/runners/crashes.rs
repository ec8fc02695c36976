//! How much of a run each tool loses to a crash, or to failing fast.

use flakesim::{
    program::Program,
    scenario::Scenario,
    sim::{Results, Seed, Simulator},
};

#[test]
fn a_crash_takes_what_it_takes_in_the_tool() {
    for (runner, started) in [
        ("profile = 'pytest'", 1),
        ("profile = 'rspec'", 1),
        ("profile = 'minitest'", 1),
        ("profile = 'junit'", 1),
        ("profile = 'go'", 2),
        ("profile = 'jest'", 2),
        ("profile = 'vitest'", 2),
        ("profile = 'libtest', threads = 1", 2),
        ("profile = 'pytest', processes = 2", 3),
        ("profile = 'nextest'", 3),
        ("profile = 'playwright'", 3),
    ] {
        let tests = "tests = { 'a::crashes' = 'crash', 'a::later' = '', 'b::elsewhere' = '' }";
        let text = format!("runner = {{ order = 'declared', {runner} }}\n{tests}");
        let program = Program::compile(text.parse::<Scenario>().unwrap());
        let mut results = Results::default();
        Simulator::new(&program).run(Seed(0), &mut results).unwrap();
        assert_eq!(results.executions.len(), started, "{runner}");
    }
}

#[test]
fn only_jest_finishes_the_file_when_it_fails_fast() {
    for (profile, started) in [("jest", 2), ("vitest", 1), ("playwright", 1), ("pytest", 1)] {
        let tests = "tests = { 'a::fails' = 'expect false', 'a::next' = '', 'b::elsewhere' = '' }";
        let runner = format!("order = 'declared', fail_fast = true, profile = '{profile}'");
        let text = format!("runner = {{ {runner} }}\n{tests}");
        let program = Program::compile(text.parse::<Scenario>().unwrap());
        let mut results = Results::default();
        Simulator::new(&program).run(Seed(0), &mut results).unwrap();
        assert_eq!(results.executions.len(), started, "{profile}");
    }
}
