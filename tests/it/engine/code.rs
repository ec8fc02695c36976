//! Calls, named tasks, leaving early, shared locks and background actors, each worked out on paper.

use super::rules::{log, outcomes};

#[test]
fn a_call_has_its_own_locals_and_takes_arguments() {
    let text = "code.add = { takes = ['x', 'by'], steps = 'read x = x + by; write log = x' }
        code.twice = { takes = ['x'], steps = 'call add(x, x); call add(1, 2)' }
        tests.t = 'read x = 5; call twice(x); write log = x'";
    assert_eq!(log(text), "10 3 5");
}

#[test]
fn return_leaves_only_the_innermost_call_task_or_block() {
    let text = "code.f = 'write log = 2; while true { return }; write log = 0'
        hooks.before_each = 'write log = 1; return; write log = 0'
        tests.t = '''call f
        spawn { defer { write log = 4 }; write log = 3; return; write log = 0 }; join
        cleanup { write log = 6; return; write log = 0 }
        defer { write log = 5 }
        return; expect false'''";
    assert_eq!((log(text), outcomes(text)), ("1 2 3 4 5 6".into(), "t passed".into()));
}

#[test]
fn break_leaves_the_innermost_loop_and_frees_only_the_locks_inside_it() {
    let text = "resources.outer = 0
        resources.inner = 0
        tests.t = '''spawn { sleep 1ms; lock inner { write log += 10 }; lock outer { write log += 100 } }
        lock outer { repeat 2 { while true { lock inner { write log += 1; break } } }; sleep 5ms }
        join'''";
    assert_eq!(log(text), "1 2 12@1ms 112@5ms");
}

#[test]
fn join_and_cancel_with_a_name_reach_every_task_of_that_name_and_no_other() {
    let tasks = "spawn a { sleep 1ms; write log = 1 }; spawn a { sleep 2ms; write log = 2 }; \
        spawn b { sleep 3ms; write log = 3 }";
    let run = |rest: &str| log(&format!("tests.t = '{tasks}; {rest}'"));
    assert_eq!(run("join a; write log = 9; join"), "1@1ms 2@2ms 9@2ms 3@3ms");
    assert_eq!(run("cancel a; join a; write log = 9; join b"), "9 3@3ms");
    assert_eq!(run("spawn a { join a; write log = 9; cancel b }; join"), "1@1ms 2@2ms 9@2ms");
}

#[test]
fn a_name_reaches_no_task_of_another_test() {
    let text = "tests = { a = 'spawn w { sleep 1ms; write log = 1 }', b = 'cancel w; sleep 2ms' }";
    assert_eq!(log(text), "1@1ms");
}

/// Each of `takers` is when a task asks for the lock, and how. It logs its index and holds on for 10 ms.
fn lock_order(takers: &[(u32, &str)], then: &str) -> String {
    let spawn = |(n, (time, kind)): (usize, &(u32, &str))| {
        format!(
            "spawn t{n} {{ sleep {time}ms; lock log {kind} {{ write log = {n}; sleep 10ms }} }}; "
        )
    };
    let tasks: String = takers.iter().enumerate().map(spawn).collect();
    log(&format!("runner.ties = 'first'\ntests.t = '{tasks}{then}; join'"))
}

#[test]
fn a_waiting_writer_holds_back_new_readers_until_it_is_done_or_cancelled() {
    let takers = [(0, "shared"), (1, "shared"), (2, ""), (3, "shared")];
    assert_eq!(lock_order(&takers, ""), "0 1@1ms 2@11ms 3@21ms");
    assert_eq!(lock_order(&takers, "sleep 5ms; cancel t2"), "0 1@1ms 3@5ms");
}

#[test]
fn a_writer_hands_the_lock_to_all_waiting_readers_before_the_next_writer() {
    let takers = [(0, ""), (1, ""), (2, "shared"), (3, "shared")];
    assert_eq!(lock_order(&takers, ""), "0 2@10ms 3@10ms 1@20ms");
}

#[test]
fn named_joins_and_shared_locks_order_what_they_should() {
    for (steps, outcome) in [
        ("spawn a { write log = 1 }; join a; write log = 2", "passed"),
        ("spawn a { write log = 1 }; spawn b { sleep 1ms }; join b; write log = 2", "failed"),
        (
            "spawn { lock log shared { read x = log } }; sleep 1ms; lock log { write log = 1 }",
            "passed",
        ),
        (
            "spawn { lock log { write log = 1 } }; sleep 1ms; lock log shared { read x = log }",
            "passed",
        ),
        (
            "spawn { lock log shared { write log = 1 } }; sleep 1ms; lock log shared { read x = log }",
            "failed",
        ),
    ] {
        let text = format!("runner.race = true\ntests.t = '{steps}'");
        assert_eq!(outcomes(&text), format!("t {outcome}"), "{steps}");
    }
}

#[test]
fn a_background_actor_is_no_leak_is_not_joined_and_ends_with_its_process() {
    let text = "runner = { leaks = true, isolate = 'unit' }
        background.ticker = 'while true { sleep 2ms; write log += 1 }'
        hooks.before_all = 'join; cancel'
        tests = { 'u::a' = 'sleep 3ms; join; cancel', 'u::b' = 'sleep 2ms', 'v::c' = 'sleep 3ms' }";
    assert_eq!(log(text), "1@2ms 2@4ms 1@7ms");
    assert_eq!(outcomes(text), "u::a passed, u::b passed, v::c passed");
}

#[test]
fn an_actor_of_the_machine_starts_once_and_outlives_every_process() {
    let text = "runner = { isolate = 'test', distribute = 'test', processes = 2 }
        resources.ticks = { initial = 0, scope = 'machine' }
        background.cron = { scope = 'machine', steps = 'while true { sleep 2ms; write ticks += 1 }' }
        tests = { a = 'sleep 1ms; crash', b = 'sleep 3ms; write log = ticks', c = 'sleep 6ms; write log = ticks' }";
    assert_eq!(log(text), "1@3ms 3@7ms");
}

#[test]
fn a_background_actor_fails_as_a_stray_task_does() {
    let text = "background.b = 'sleep 1ms; expect false'\ntests.t = 'sleep 2ms'";
    assert_eq!(outcomes(text), "t crashed");
    assert_eq!(outcomes(&format!("runner.stray_failure = 'ignored'\n{text}")), "t passed");
}
