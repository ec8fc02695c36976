//! Fake timers, each rule worked out on paper.

use super::rules::{log, outcomes};

fn fake(steps: &str) -> String {
    format!("runner.ties = 'first'\ntests.t = {{ timers = 'fake', steps = '''{steps}''' }}")
}

#[test]
fn advance_fires_timers_in_order_and_lets_them_set_more() {
    let steps = "read start = now
        spawn { sleep 30ms; write log = 3; expect now - start == 30ms }
        spawn { sleep 10ms; write log = 1; sleep 10ms; write log = 2; sleep 11ms; write log = 6 }
        spawn { sleep 30ms; write log = 4 }
        advance 30ms; write log = 5; advance 1h; expect now - start == 1h + 30ms";
    assert_eq!(
        (log(&fake(steps)), outcomes(&fake(steps))),
        ("1 2 3 4 5 6".into(), "t passed".into())
    );
}

#[test]
fn work_and_timeouts_are_real_and_move_no_fake_timer() {
    let steps = "spawn { sleep 1ms; write log = 1 }; work 5ms; expect now == 0s; write log = 2
        cleanup { write log = 3 }; wait log == 1 timeout 1s";
    assert_eq!(log(&fake(steps)), "2@5ms 3@1.005s");
}

#[test]
fn a_sleep_that_nothing_advances_never_ends() {
    for steps in ["sleep 1ms", "spawn { sleep 0s }; join", "while log == 0 { sleep 1ms }"] {
        assert_eq!(outcomes(&fake(steps)), "t timed_out", "{steps}");
    }
    let poll = "spawn { while log == 0 { sleep 1ms }; write log = 2 }; advance 0s; write log = 1; work 5ms; advance 1ms";
    assert_eq!(log(&fake(poll)), "1 2@5ms");
}

#[test]
fn after_follows_the_fake_clock() {
    let steps = "spawn { select { receive from q; after 1s { write log = 2 } } }
        work 2s; advance 999ms; write log = 1; advance 1ms";
    assert_eq!(log(&format!("resources.q = []\n{}", fake(steps))), "1@2s 2@2s");
}

#[test]
fn each_attempt_has_a_clock_of_its_own_and_leaked_tasks_return_to_the_real_one() {
    let text = "groups.g = { timers = 'fake', before_each = 'spawn { sleep 5ms; write log += 1 }' }
        tests.'g::a' = 'spawn { work 2ms; sleep 1ms; write log += 10 }; work 1ms'
        tests.'g::b' = 'expect now == 1ms; advance 5ms'
        tests.'g::c' = { timers = 'real', steps = 'sleep 9ms; expect now == 10ms' }";
    assert_eq!(log(text), "1@1ms 11@3ms 12@6ms");
    assert_eq!(outcomes(text), "g::a passed, g::b passed, g::c passed");
}
