//! The `playwright` profile against what the workers of Playwright Test 1.66.1 logged.

use flakesim::{
    scenario::Scenario,
    sim::{EventKind, Seed, Trace},
};

/// What each process wrote to `log`, with ` | ` between processes, and each test's outcome.
fn logged(suite: &str) -> (String, String) {
    let text =
        format!("runner = {{ profile = 'playwright', retries = 1 }}\nresources.log = ''\n{suite}");
    let trace = Trace::record(text.parse::<Scenario>().unwrap(), Seed(0)).unwrap();
    let writes: Vec<_> = (trace.events.iter())
        .filter(|event| matches!(event.kind, EventKind::Write { .. }))
        .filter_map(|it| Some((it.process, it.step.as_ref()?.text.split('"').nth(1)?)))
        .collect();
    let processes = writes.chunk_by(|a, b| a.0 == b.0);
    let words = processes.map(|writes| Vec::from_iter(writes.iter().map(|it| it.1)).join(" "));
    let outcomes = trace.results.executions.iter().map(|it| it.outcome.to_string());
    (Vec::from_iter(words).join(" | "), Vec::from_iter(outcomes).join(" "))
}

#[test]
fn a_fresh_worker_takes_over_after_each_failed_attempt() {
    let (log, outcomes) = logged(
        r#"resources.tries = { initial = 0, scope = 'machine' }
        [groups.a]
        before_all = 'write log = "open"'
        after_all = 'write log = "close"; sleep 300ms; write log = "closed"'
        [tests]
        'a::ok1' = 'write log = "ok1"'
        'a::flaky' = 'write log = "flaky"; write tries += 1; expect tries == 2'
        'a::ok2' = 'write log = "ok2"'
        'a::fails' = 'write log = "fails"; expect false'
        'a::slow' = { timeout = '200ms', steps = 'write log = "slow"; sleep 300ms; write log = "ran_on"' }
        'a::crash' = 'write log = "crash"; crash'
        'a::ok3' = 'write log = "ok3"'
        'b::next' = 'write log = "next_file"'"#,
    );
    let workers = [
        "open ok1 flaky close closed",
        "open flaky ok2 fails close closed",
        "open fails close closed",
        "open slow close ran_on closed",
        "open slow close ran_on closed",
        "open crash",
        "open crash",
        "open ok3 close closed next_file",
    ];
    assert_eq!(log, workers.join(" | "));
    assert_eq!(outcomes, "passed passed_on_retry passed failed timed_out crashed passed passed");
}

#[test]
fn a_failed_before_all_is_retried_in_a_fresh_worker() {
    let (log, _) = logged(
        r#"[groups.'b::broken']
        before_all = 'write log = "open"; expect false'
        after_all = 'write log = "close"'
        [tests]
        'b::first' = 'write log = "first"'
        'b::broken::x' = 'write log = "x"'
        'b::broken::y' = 'write log = "y"'
        'b::last' = 'write log = "last"'"#,
    );
    assert_eq!(log, "first open close | open close | last");
}

#[test]
fn the_time_limit_covers_before_each() {
    let suite = "hooks.before_each = 'sleep 300ms'
        tests.x = { timeout = '500ms', steps = 'sleep 300ms' }";
    assert_eq!(logged(suite).1, "timed_out");
}
