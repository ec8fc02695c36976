//! Signals, queues and `select`, each rule worked out on paper.

use super::rules::{log, outcomes, trace};
use crate::support::{data, flakesim};
use flakesim::{
    estimate::Rates, lab::replay::Replay, program::Program, render::Output, scenario::Scenario,
    sim::Seed,
};

/// A test with these steps, and the queues `q`, of this capacity, and `other`.
fn with_queue(capacity: &str, steps: &str) -> String {
    format!(
        "runner.ties = 'first'
        resources.q = {{ initial = [], capacity = {capacity} }}
        resources.other = []
        tests.t = '''{steps}'''"
    )
}

const UNLIMITED: &str = "'unlimited'";

fn exact_rate(text: &str) -> String {
    let program =
        Program::compile(format!("resources.log = 0\n{text}").parse::<Scenario>().unwrap());
    Rates::exact(&program).unwrap().tests[0].failures().fraction().unwrap().to_string()
}

#[test]
fn a_signal_wakes_all_that_wait_and_is_otherwise_lost() {
    let text = "runner.ties = 'first'
        resources.s = { initial = 0, keyed = true }
        tests.t = '''notify s[1]
        spawn { wait for s[1]; write log = 1 }; spawn { wait for s[1]; write log = 2 }
        spawn { wait for s[2]; write log = 3 }
        sleep 1ms; notify s[1]; wait for s[1] timeout 5ms'''";
    assert_eq!((log(text), outcomes(text)), ("1@1ms 2@1ms".into(), "t failed".into()));
}

#[test]
fn a_send_blocks_until_there_is_room() {
    let steps = "spawn { repeat 3 { sleep 1ms; receive from q } }
        repeat 3 { send 0 to q; write log += 1 }; join";
    assert_eq!(log(&with_queue("0", steps)), "1@1ms 2@2ms 3@3ms");
    assert_eq!(log(&with_queue("2", steps)), "1 2 3@1ms");
    assert_eq!(log(&with_queue(UNLIMITED, steps)), "1 2 3");
}

#[test]
fn waiters_are_served_in_order_of_arrival() {
    let receivers = "spawn { sleep 2ms; receive x from q; write log = 20 + x }
        spawn { sleep 1ms; receive x from q; write log = 10 + x }
        sleep 3ms; send 1 to q; send 2 to q; expect len(q) == 0; join";
    assert_eq!(log(&with_queue(UNLIMITED, receivers)), "11@3ms 22@3ms");
    let senders = "send 1 to q; spawn { sleep 2ms; send 3 to q }; spawn { sleep 1ms; send 2 to q }
        sleep 3ms; repeat 3 { receive x from q; write log = x }";
    assert_eq!(log(&with_queue("1", senders)), "1@3ms 2@3ms 3@3ms");
}

#[test]
fn a_waiter_that_gave_up_or_was_cancelled_takes_nothing() {
    let steps = "spawn a { receive from q }; spawn { receive from q timeout 1ms }
        spawn b { send 9 to other }; cancel b; sleep 2ms; cancel a
        send 7 to q; write log = len(q) + len(other)";
    assert_eq!(log(&with_queue("1", steps)), "1@2ms");
}

#[test]
fn an_item_that_comes_at_the_deadline_is_in_time() {
    let run = |step: &str| {
        let text = with_queue("0", &format!("spawn {{ sleep 1ms; send 5 to q }}; {step}"));
        format!("{} {}", outcomes(&text), log(&text))
    };
    assert_eq!(run("receive x from q timeout 1ms; write log = x"), "t passed 5@1ms");
    assert_eq!(run("receive x from q timeout 999us; write log = x"), "t failed ");
    assert_eq!(
        run("select { receive x from q; after 1ms { read x = 6 } }; write log = x"),
        "t passed 5@1ms"
    );
    assert_eq!(
        run("select { receive x from q; after 0s { read x = 6 } }; write log = x"),
        "t passed 6"
    );
}

#[test]
fn select_takes_each_ready_case_equally_often() {
    let steps = "send 1 to other; select {
        receive from q { crash }
        receive from other { expect false }
        send 2 to q
        send 3 to other
        after 0s { crash }
    }";
    assert_eq!(exact_rate(&with_queue("1", steps)), "1/3");
    assert_eq!(exact_rate(&with_queue("0", steps)), "1/2");
}

#[test]
fn a_select_that_blocks_takes_only_the_first_case_to_become_ready() {
    let steps = "spawn { sleep 1ms; send 1 to other; send 2 to q timeout 0s }
        select { receive x from q; receive x from other }; write log = x; join";
    let text = with_queue("0", steps);
    assert_eq!((log(&text), outcomes(&text)), ("1@1ms".into(), "t failed".into()));
}

#[test]
fn reset_restores_the_items_and_lets_waiters_go_on() {
    let text = "resources.q = { initial = [4], capacity = 2 }
        tests.t = '''send 5 to q; spawn { send 6 to q }; sleep 1ms; reset q; expect q == [4, 6]
        repeat 2 { receive from q }; spawn { receive x from q; write log = x }
        sleep 1ms; reset q; expect q == []; join'''";
    assert_eq!((log(text), outcomes(text)), ("4@2ms".into(), "t passed".into()));
}

#[test]
fn lists_compare_in_order_unless_told_otherwise() {
    let resources = "resources.q = [1, 2, 2]\nresources.r = [2, 1, 2]\nresources.zero = [0.0]";
    for (condition, holds) in [
        ("q == [1, 1 + 1, 2] and [1, 2, 2] == q and len(q) == 3", true),
        ("q == r", false),
        ("q == r in any order", true),
        ("q == [1, 1, 2] in any order", false),
        ("q != [1, 2] in any order and not q == []", true),
        ("zero == [-1 * 0.0] and zero == [0]", true),
    ] {
        let outcome = outcomes(&format!("{resources}\ntests.t = 'expect {condition}'"));
        assert_eq!(outcome == "t passed", holds, "{condition}");
    }
}

#[test]
fn a_wait_is_woken_by_a_queue() {
    let steps =
        "spawn { repeat 3 { sleep 1ms; send 0 to q } }; wait len(q) == 2; write log = 1; join";
    assert_eq!(log(&with_queue(UNLIMITED, steps)), "1@2ms");
}

/// The cases of Go's memory model.
#[test]
fn queues_and_signals_order_accesses() {
    let (first, second) = ("write log = 1", "write log = 2");
    for (capacity, steps, races) in [
        ("1", format!("spawn {{ {first}; send 0 to q }}; receive from q; {second}"), false),
        ("1", format!("spawn {{ send 0 to q; {first} }}; receive from q; {second}"), true),
        ("0", format!("spawn {{ {first}; receive from q }}; send 0 to q; {second}"), false),
        (
            "0",
            format!("spawn {{ {first}; receive from q }}; sleep 1ms; send 0 to q; {second}"),
            false,
        ),
        (
            "1",
            format!("spawn {{ {first}; receive from q }}; sleep 1ms; send 0 to q; {second}"),
            true,
        ),
        (
            "1",
            format!("spawn {{ {first}; receive from q }}; repeat 2 {{ send 0 to q }}; {second}"),
            false,
        ),
        ("1", format!("spawn {{ {first}; send 0 to q }}; wait len(q) == 1; {second}"), true),
        (
            "1, atomic = true",
            format!("spawn {{ {first}; send 0 to q }}; wait len(q) == 1; {second}"),
            false,
        ),
        ("1", format!("spawn {{ {first}; notify q }}; wait for q; {second}"), false),
    ] {
        let text =
            format!("runner.race = true\n{}", with_queue(capacity, &format!("{steps}; join")));
        assert_eq!(outcomes(&text) == "t failed", races, "{capacity}: {steps}");
    }
}

#[test]
fn a_replay_says_who_sent_an_item_and_when_a_signal_came() {
    let story = |text: &str| {
        let replay = Replay::of_loaded(trace(text).scenario.into(), Seed(0), &[]).unwrap();
        replay.text()
    };
    let leftover = story(
        "resources.answers = []
        tests.a = \"spawn mock { send 'down' to answers }; join\"
        tests.b = \"send 'up' to answers; receive got from answers; expect got == 'up'\"",
    );
    assert!(
        leftover.contains("answers[0] was \"down\": a (mock) ran `send 'down' to answers`"),
        "{leftover}"
    );
    assert!(leftover.contains("to blame: a (mock) ran `send"), "{leftover}");
    let unused = story(
        "resources.q = []
        tests.a = 'send 1 to q; send 2 to q; receive from q'
        tests.b = 'send 3 to q; select { receive x from q }; expect x == 3'",
    );
    for part in ["to blame: a ran `send 2 to q`", "one case is ready"] {
        assert!(unused.contains(part), "{unused}");
    }
    let stolen =
        story("resources.q = [1]\ntests = { a = 'receive from q', b = 'expect q == [1]' }");
    assert!(stolen.contains("to blame: a ran `receive from q`"), "{stolen}");
    let lost = story("tests.t = 'notify log; wait for log timeout 1s \"no badge\"'");
    for part in ["lost, as nobody is waiting", "no badge", "log was notified too early"] {
        assert!(lost.contains(part), "{lost}");
    }
}

/// Public reports of flaky tests, whose claims were worked out by hand.
#[test]
fn the_modelled_reports_have_their_rates() {
    let ran = flakesim(["check".into(), data("reports")]);
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
}
