//! Faults that only show at run time.

use flakesim::{
    estimate::Sampling,
    program::Program,
    scenario::Scenario,
    sim::{EventKind, Fault, Kept, RunError, Seed, Trace},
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

/// Each of these would take gigabytes. The same file with a hundredth of `N` runs.
#[test]
fn a_run_that_would_keep_too_much_is_refused() {
    let each = |count, item: fn(u32) -> String| (0..count).map(item).collect::<String>();
    let locals = each(2000, |it| format!("read l{it} = 1; "));
    let cells = each(9000, |it| format!("resources.r{it} = {{ initial = 0, scope = 'test' }}\n"));
    let reads = each(9000, |it| format!("read l = r{it}; "));
    let keys = "resources = { i = 0, k = { initial = 0, keyed = true } }";
    let cases = [
        (
            format!(
                "runner = {{ processes = 100, threads = 4000 }}\n{cells}\
                 tests.t = {{ copies = N, steps = '{reads}' }}"
            ),
            10_000,
            Kept::Cells,
        ),
        (format!("tests.t = '{locals}repeat N {{ spawn {{ }} }}'"), 200_000, Kept::Tasks),
        (
            format!("tests.t = '{locals}spawn {{ repeat N {{ cleanup {{ }} }} }}; join'"),
            200_000,
            Kept::Tables,
        ),
        (
            format!(
                "runner.race = true\n{keys}\ntests.t = 'repeat N {{ write i += 1; read x = k[i] }}'"
            ),
            3_000_000,
            Kept::Tables,
        ),
    ];
    for (text, count, kept) in cases {
        sample(&text.replace('N', &(count / 100).to_string()), 1).unwrap();
        let error = sample(&text.replace('N', &count.to_string()), 1).unwrap_err();
        assert_eq!(error.fault, Fault::Memory(kept));
        assert!(error.to_string().contains("limit of 256 MiB"), "{error}");
    }

    let sum = "i + ".repeat(100);
    let history =
        format!("{keys}\ntests.t = 'repeat 999999 {{ write i += 1; write k[i] = {sum}0 }}'");
    let error = Trace::record(history.parse::<Scenario>().unwrap(), Seed(0)).unwrap_err();
    assert_eq!(error.fault, Fault::Memory(Kept::History));
}

#[test]
fn no_task_takes_a_lock_after_its_process_has_died() {
    let scenario: Scenario = "runner.process_timeout = '1s'\nresources.m = 0
        tests.t = 'spawn { lock m { sleep 9s } }; spawn { sleep 1ms; lock m { } }; join'"
        .parse()
        .unwrap();
    let events = Trace::record(scenario, Seed(0)).unwrap().events;
    let locks = events.iter().filter(|event| matches!(event.kind, EventKind::Lock { .. }));
    assert_eq!(locks.map(|event| event.time).collect::<Vec<_>>(), [0]);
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
