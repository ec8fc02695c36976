//! One rule of `docs/semantics.md` to a test, each worked out on paper.

use flakesim::{
    scenario::{Scenario, format_duration},
    sim::{EventKind, Seed, Trace},
};

pub fn trace(text: &str) -> Trace {
    Trace::record(format!("resources.log = 0\n{text}").parse::<Scenario>().unwrap(), Seed(0))
        .unwrap()
}

/// Each execution's name and outcome, in order of starting.
pub fn outcomes(text: &str) -> String {
    let trace = trace(text);
    let each = trace
        .results
        .executions
        .iter()
        .map(|run| format!("{} {}", trace.scenario[run.test].name, run.outcome));
    each.collect::<Vec<_>>().join(", ")
}

/// The values written to `log`, each with its time unless that is 0.
pub fn log(text: &str) -> String {
    let writes = trace(text).events.into_iter().filter_map(|event| match event.kind {
        EventKind::Write { location, value } if location.resource.0 == 0 && event.time == 0 => {
            Some(value.to_string())
        }
        EventKind::Write { location, value } if location.resource.0 == 0 => {
            Some(format!("{value}@{}", format_duration(event.time)))
        }
        _ => None,
    });
    writes.collect::<Vec<_>>().join(" ")
}

#[test]
fn hooks_nest_and_unwind_in_reverse() {
    let text = "hooks = { before_all = 'write log = 1', before_each = 'write log = 3', after_each = 'write log = 10', after_all = 'write log = 12' }
        groups.g = { before_all = 'write log = 2', before_each = 'write log = 4', after_each = 'write log = 9', after_all = 'write log = 11' }
        tests.'g::t' = 'cleanup { write log = 8 }; defer { write log = 7 }; defer { write log = 6 }; write log = 5; expect false; defer { write log = 0 }'";
    assert_eq!(log(text), "1 2 3 4 5 6 7 8 9 10 11 12");
}

#[test]
fn a_failed_set_up_fails_its_tests_and_reaches_no_inner_teardown() {
    let text = "groups.g = { before_all = 'expect false', after_all = 'write log = 1', after_each = 'write log = 2' }
        tests = { 'g::a' = 'write log = 3', 'g::b' = '', 'h::c' = '' }";
    assert_eq!(
        (outcomes(text), log(text)),
        ("g::a failed, g::b failed, h::c passed".into(), "1".into())
    );
}

#[test]
fn a_failed_after_all_fails_the_last_test() {
    assert_eq!(
        outcomes("groups.g.after_all = 'expect false'\ntests = { 'g::a' = '', 'g::b' = '' }"),
        "g::a passed, g::b failed"
    );
}

#[test]
fn count_repeats_group_hooks_but_not_process_hooks() {
    let text =
        "runner.count = 2\nhooks = { before_all = 'write log = 1', after_all = 'write log = 9' }
        groups.g.before_all = 'write log = 2'\ntests.'g::t' = 'write log = 3'";
    assert_eq!(log(text), "1 2 3 2 3 9");
}

#[test]
fn a_group_stays_open_until_its_last_test_in_any_order() {
    let text = "runner.order = ['g::a', 'h::c', 'g::b']
        groups.g = { before_all = 'write log = 1', after_all = 'write log = 5' }
        tests = { 'g::a' = 'write log = 2', 'g::b' = 'write log = 4', 'h::c' = 'write log = 3' }";
    assert_eq!(log(text), "1 2 3 4 5");
}

#[test]
fn each_process_runs_the_hooks_of_the_groups_it_meets() {
    let text = "runner = { processes = 2, distribute = 'test' }
        groups.g = { before_all = 'write log = 10 + worker', after_all = 'write log = 20 + worker' }
        tests = { 'g::a' = 'work 1ms', 'g::b' = 'work 5ms', 'g::c' = 'work 1ms' }";
    assert_eq!(log(text), "10 11 20@2ms 21@5ms");
}

#[test]
fn a_test_that_is_not_parallel_runs_alone_at_its_place() {
    let text = "runner.threads = 4
        tests = { a = 'work 2ms', b = { steps = 'write log = 1; work 3ms', parallel = false }, c = 'write log = 2' }";
    assert_eq!(log(text), "1@2ms 2@5ms");
}

#[test]
fn marked_tests_wait_for_their_group_and_its_defers() {
    let text = "runner = { parallel = 'marked', threads = 4 }
        groups.'p::Parent'.before_all = 'write log = 1; cleanup { write log = 5 }; defer { write log = 3 }'
        [tests]
        'p::Held' = { steps = 'write log = 7', parallel = true }
        'p::Parent::together' = { steps = 'work 1ms; write log = 4', parallel = true }
        'p::Parent::serial' = 'write log = 2'
        'p::Last' = 'write log = 6'";
    assert_eq!(log(text), "1 2 3 4@1ms 5@1ms 6@1ms 7@1ms");
}

#[test]
fn the_members_of_a_marked_group_stay_serial() {
    let text = "runner = { parallel = 'marked', threads = 4 }
        groups = { 'p::A'.parallel = true, 'p::B'.parallel = true }
        tests = { 'p::A::x' = 'work 2ms', 'p::A::y' = 'write log = 2', 'p::B::x' = 'work 1ms', 'p::B::y' = 'write log = 1' }";
    assert_eq!(log(text), "1@1ms 2@2ms");
}

#[test]
fn a_crash_loses_the_rest_of_its_unit_unless_tests_are_handed_out_singly() {
    let tests =
        "tests = { 'u::a' = 'write log = 1; crash', 'u::b' = '', 'v::c' = 'expect log == 0' }";
    assert_eq!(outcomes(tests), "u::a crashed, v::c passed");
    assert_eq!(
        outcomes(&format!("runner.distribute = 'test'\n{tests}")),
        "u::a crashed, u::b passed, v::c passed"
    );
}

#[test]
fn a_crash_unwinds_cleanups_but_not_a_groups_defers_or_hooks() {
    let text = "groups.g = { before_all = 'defer { write log = 0 }; cleanup { write log = 3 }', after_all = 'write log = 0' }
        tests.'g::t' = 'cleanup { write log = 2 }; defer { write log = 1 }; crash'";
    assert_eq!(log(text), "");
    assert_eq!(log(&format!("runner.crash_unwinds = true\n{text}")), "1 2 3");
}

#[test]
fn only_a_process_per_test_retries_a_crash() {
    let test = "tests.t = 'if attempt == 1 { crash }'";
    assert_eq!(outcomes(&format!("runner.retries = 1\n{test}")), "t crashed");
    assert_eq!(
        outcomes(&format!("runner = {{ retries = 1, isolate = 'test' }}\n{test}")),
        "t passed_on_retry"
    );
}

#[test]
fn only_nextest_gives_a_retry_a_fresh_process() {
    let test = "tests.t = 'write log += 1; expect log == 2'";
    assert_eq!(
        outcomes(&format!("runner = {{ retries = 1, isolate = 'test' }}\n{test}")),
        "t passed_on_retry"
    );
    assert_eq!(
        outcomes(&format!("runner = {{ retries = 1, profile = 'nextest' }}\n{test}")),
        "t failed"
    );
}

#[test]
fn deadlines_fire_last() {
    assert_eq!(
        outcomes("runner.timeout = '5ms'\ntests = { a = 'work 5ms', b = 'work 5000001ns' }"),
        "a passed, b timed_out"
    );
    assert_eq!(
        outcomes(
            "tests.t = 'spawn { sleep 5ms; write log = 1 }; wait log == 1 every 2ms timeout 5ms'"
        ),
        "t passed"
    );
}

#[test]
fn a_timed_out_body_stops_or_runs_on() {
    let tests = "tests = { a = 'cleanup { write log = 1 }; sleep 7ms; write log = 2; expect false', b = 'sleep 4ms' }";
    assert_eq!(log(&format!("runner.timeout = '5ms'\n{tests}")), "1@5ms");
    let text = format!("runner = {{ timeout = '5ms', timeout_stops = false }}\n{tests}");
    assert_eq!(
        (log(&text), outcomes(&text)),
        ("1@5ms 2@7ms".into(), "a timed_out, b passed".into())
    );
}

#[test]
fn a_hang_with_no_time_limit_is_still_reported() {
    let text = "runner.timeout = 'none'\ntests = { a = 'wait log == 1', b = 'wait log == 1 every 1ms', c = 'lock log { lock log { } }', d = '' }";
    assert_eq!(outcomes(text), "a timed_out, b timed_out, c timed_out, d passed");
    assert_eq!(outcomes("hooks.before_all = 'wait log == 1'\ntests.t = ''"), "t timed_out");
}

#[test]
fn polling_in_vain_ends_when_the_last_other_thing_has_happened() {
    let text = "runner = { timeout = 'none', threads = 2 }
        tests.a = 'cleanup { write log = 2 }; wait log == 1 every 3ms'
        tests.b = 'spawn { sleep 1h }; sleep 50ms; cancel'";
    assert_eq!(log(text), "2@50ms");
}

#[test]
fn a_process_timeout_spans_all_passes() {
    let text = "runner = { process_timeout = '1s', count = 5 }\ntests.t = 'sleep 300ms'";
    assert_eq!(outcomes(text), "t passed, t passed, t passed, t crashed");
}

#[test]
fn work_shares_a_core_in_slices() {
    let text = "runner.cores = 1\ntests.t = 'spawn { work 15ms; write log = 1 }; work 25ms; write log = 2; join'";
    assert_eq!(log(text), "1@35ms 2@40ms");
    let late = "runner.cores = 1\ntests.t = 'spawn { work 1m }; sleep 25ms; write log = 1'";
    assert_eq!(log(late), "1@30ms");
}

#[test]
fn fail_fast_starts_no_test_but_runs_teardown() {
    let text = "runner.fail_fast = true\ngroups.g.after_all = 'write log = 1'\ntests = { 'g::a' = 'expect false', 'g::b' = '' }";
    assert_eq!((outcomes(text), log(text)), ("g::a failed".into(), "1".into()));
}

#[test]
fn a_task_has_a_copy_of_the_locals_and_its_cleanups_keep_them() {
    let text = "tests.t = 'read x = 1; cleanup { write log = x }; spawn { read x = x + 10; cleanup { write log = x } }; read x = 2; join'";
    assert_eq!(log(text), "11 2");
}

#[test]
fn a_leaked_task_keeps_its_own_tests_cells() {
    let text = "resources.own = { initial = 0, scope = 'test' }
        tests = { a = 'write own = 1; spawn { sleep 1ms; write log = own }', b = 'write own = 2; sleep 2ms' }";
    assert_eq!(log(text), "1@1ms");
}

#[test]
fn reset_restores_a_drawn_start_value() {
    let text = "resources.r = { initial = 'uniform(1, 1000000)', keyed = true }
        tests.t = 'read start = r[0]; write r[1] = 0; expect count(r) == 1; reset r; expect r[1] == start and count(r) == 0'";
    assert_eq!(outcomes(text), "t passed");
}

#[test]
fn tests_race_only_if_they_could_overlap() {
    let tests = "tests = { a = 'write log = 1', b = 'write log = 2' }";
    assert_eq!(outcomes(&format!("runner.race = true\n{tests}")), "a passed, b passed");
    assert_eq!(
        outcomes(&format!("runner = {{ race = true, threads = 2 }}\n{tests}")),
        "a passed, b failed"
    );
    assert_eq!(
        outcomes(&format!(
            "runner = {{ race = true, processes = 2, distribute = 'test' }}\n{tests}"
        )),
        "a passed, b passed"
    );
}

#[test]
fn removing_a_test_leaves_the_others_draws_alone() {
    let kept = "b = 'write log = uniform(1, 1000000)' }";
    assert_eq!(
        log(&format!("tests = {{ a = 'expect chance(50%)', {kept}")),
        log(&format!("tests = {{ {kept}"))
    );
}

#[test]
fn a_fresh_process_has_fresh_cells_however_many_there_are() {
    let resources: String = (0..2000).map(|index| format!("resources.r{index} = 0\n")).collect();
    let text = format!(
        "{resources}runner.isolate = 'test'\ntests.t = {{ copies = 2, steps = 'write r7 += 1; expect r7 == 1' }}"
    );
    assert_eq!(outcomes(&text), "t_1 passed, t_2 passed");
}

#[test]
fn a_held_group_ends_though_its_last_test_went_to_another_worker() {
    let text =
        "runner = { order = 'flat', processes = 3, distribute = 'test', parallel = 'marked' }
        groups.u.parallel = true
        tests = { 'u::a' = '', b = '', 'u::g::c'.parallel = true, 'u::g::d'.copies = 2 }";
    let scenario = std::sync::Arc::new(text.parse::<Scenario>().unwrap());
    for seed in 0..500 {
        let trace = Trace::record(scenario.clone(), Seed(seed)).unwrap();
        assert_eq!(trace.results.executions.len(), 5, "seed {seed}");
    }
}

#[test]
fn a_race_during_a_teardown_is_told_of_the_test_that_it_fails() {
    let trace = trace(
        "runner.race = true
        hooks.after_all = 'read seen = log; sleep 2ms'
        tests = { first = '', last = 'spawn { sleep 1ms; write log = 1 }' }",
    );
    let told: Vec<_> = trace.failures[0].victims.iter().map(|&(test, _)| test).collect();
    assert_eq!((told.len(), &told), (1, &trace.results.failed()));
}
