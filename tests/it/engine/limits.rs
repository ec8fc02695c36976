//! Faults that only show at run time.

use flakesim::{
    estimate::Sampling,
    program::Program,
    scenario::Scenario,
    sim::{Fault, RunError, Seed},
};

fn sample(text: &str, runs: u64) -> Result<(), RunError> {
    Sampling { runs, seed: Seed(0) }
        .estimate(&Program::compile(text.parse::<Scenario>().unwrap()))
        .map(drop)
}

#[test]
fn each_limit_holds_just_under_and_refuses_just_over() {
    let cases = [
        ("tests.t = 'repeat N { }'", 10_000_000, Fault::AttemptSteps),
        ("tests.t = 'repeat N { spawn { } }'", 1_000_000, Fault::Tasks),
        (
            "resources.r = { initial = 0, keyed = true }\ntests.t = 'repeat N { write r[count(r)] = 1 }'",
            1_000_000,
            Fault::KeyedCells,
        ),
        ("resources.q = []\ntests.t = 'repeat N { send 1 to q }'", 1_000_000, Fault::QueueItems),
        ("runner.timeout = 'none'\ntests.t = 'sleep N * 24h'", 36_525, Fault::Time),
    ];
    for (text, limit, fault) in cases {
        sample(&text.replace('N', &limit.to_string()), 1).unwrap();
        let error = sample(&text.replace('N', &(limit + 1).to_string()), 1).unwrap_err();
        assert_eq!(error.fault, fault);
        assert!(
            error.span.is_some()
                && error.to_string().contains("limit")
                && error.to_string().contains("seed"),
            "{error}"
        );
    }
}

#[test]
fn a_run_that_is_too_long_is_refused_before_it_starts() {
    let error = sample("runner.count = 1000000\ntests.t = { steps = '', copies = 101 }", 10_000)
        .unwrap_err();
    assert_eq!(error.fault, Fault::RunSteps);
}

#[test]
fn bad_values_name_their_step() {
    for step in [
        "sleep uniform(-2, -1) * 1ms",
        "write n += 9223372036854775807",
        "expect 1 / (n - 1) > 0",
        "expect chance(n + 1)",
        "wait false every (n - 1) * 1ms",
    ] {
        let error =
            sample(&format!("resources.n = 1\ntests.t = '{step}'"), 100).unwrap_err().to_string();
        assert!(error.contains(":2:12") && error.contains("with seed"), "{error}");
    }
}
