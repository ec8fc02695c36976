//! What a replay blames for a failure.

use crate::support::data;
use flakesim::{lab::replay::Replay, render::Output, scenario::Document, sim::Seed};
use serde_json::{Value, json};

fn replay(text: &str, seed: i128) -> Replay {
    Replay::of(Document::parse("scenario", text).unwrap().into(), Seed(seed), &[]).unwrap()
}

fn of_file(name: &str, seed: i128) -> Replay {
    replay(&std::fs::read_to_string(data("verdicts").join(name)).unwrap(), seed)
}

fn svg(replay: &Replay) -> String {
    replay.figure().to_svg(&Default::default())
}

/// For the first failure: the guilty writes, the deciding branch and the late write.
fn blame(replay: &Replay) -> Value {
    let json = serde_json::to_value(replay).unwrap();
    let blame = &json["failures"][0]["blame"];
    let spell = |event: &Value| {
        let who = event["test"].as_str().or(event["group"].as_str())?;
        Some(format!("{who}: {}", event["step"].as_str()?))
    };
    let writes: Vec<_> = blame["writes"].as_array().unwrap().iter().map(spell).collect();
    json!([writes, spell(&blame["branch"]), spell(&blame["late"])])
}

fn blame_in(tests: &str) -> Value {
    blame(&replay(&format!("[resources]\nx = 0\ny = 0\n[tests]\n{tests}"), 0))
}

#[test]
fn the_branch_that_lost_the_click_is_shown() {
    let replay = of_file("hydration.toml", 4);
    let (text, svg) = (replay.text(), svg(&replay));
    assert!(text.contains("if hydrated  -> false"), "{text}");
    assert!(text.contains("the deciding branch: `if hydrated` was false at 500ms"), "{text}");
    assert!(svg.contains("“if hydrated” was false") && svg.contains("if hydrated: false"), "{svg}");
    assert_eq!(
        blame(&replay),
        json!([[], "adds_to_cart: if hydrated", "adds_to_cart: write hydrated = true"])
    );
}

#[test]
fn a_test_that_restores_what_it_found_is_not_blamed() {
    let replay = of_file("blame.toml", 0);
    assert!(svg(&replay).contains("victim failed after polluter changed locale"));
    assert!(replay.text().contains("to blame: polluter ran"));

    // Without its first write alone, the victim would pass.
    let counter = "p = 'write x += 1'\npolite = 'write x += 1; write x -= 1'\nv = 'expect x == 0'";
    assert_eq!(blame_in(counter), json!([["p: write x += 1"], null, null]));
}

#[test]
fn a_polluter_is_found_behind_many_polite_tests() {
    let tests = "early = { copies = 30, steps = 'reset x' }\np = 'write x = 1'
        polite = { copies = 300, steps = 'read old = x; write x = 2; write x = old' }
        v = 'expect x == 0'";
    assert_eq!(blame_in(tests), json!([["p: write x = 1"], null, null]));
}

#[test]
fn polluters_that_each_suffice_share_the_blame() {
    let tests = "p = 'write x = 1'\nq = 'write y = 1'\npolite = 'write x += 1; write x -= 1'
        v = 'expect x + y == 0'";
    assert_eq!(blame_in(tests), json!([["p: write x = 1", "q: write y = 1"], null, null]));
}

#[test]
fn a_write_that_made_no_difference_is_not_blamed() {
    for tests in
        ["p = 'write x = 1'\nv = 'expect x == 5'", "v = 'expect x == 5'\np = 'write x = 1'"]
    {
        assert_eq!(blame_in(tests), json!([[], null, null]), "{tests}");
    }
}

#[test]
fn a_write_is_blamed_through_the_branch_that_it_decided() {
    let tests =
        "p = 'write x = 1'\nv = 'if x == 0 { write y = 1 }; if x < 9 { work 1ms }; expect y == 1'";
    assert_eq!(blame_in(tests), json!([["p: write x = 1"], "v: if x == 0", null]));
}

#[test]
fn of_several_late_writes_the_one_that_would_do_is_named() {
    let tests = "v = 'spawn { work 1ms; write x = 1; work 2ms; write x = 2; work 1ms; write x = 3 }
        defer { join }; sleep 2ms; read seen = x; expect seen == 3'"
        .replace('\n', ";");
    assert_eq!(blame_in(&tests), json!([[], null, "v: write x = 3"]));
}

#[test]
fn a_teardown_is_blamed_though_its_test_also_set_the_value_up() {
    let tests = "v = 'write x = 1; spawn { sleep 1ms; expect x == 1 }; write x = 0; join'";
    assert_eq!(blame_in(tests), json!([["v: write x = 0"], null, null]));
}
