//! The judge, on lessons, on attempts at them and on cases that mislead.

use crate::support::{data, files_in, flakesim};
use flakesim::{
    estimate::Sampling,
    lab::judge::Judgement,
    render::Output,
    scenario::{Document, Input, LESSONS},
    sim::Seed,
};
use serde_json::Value;
use std::path::Path;

const SAMPLING: Sampling = Sampling { runs: 2000, seed: Seed(0) };

fn judged(lesson: &str, change: impl FnOnce(&mut Input)) -> Value {
    let mut fix = Input::lesson(lesson).unwrap();
    let original = fix.file.clone();
    change(&mut fix);
    serde_json::from_str(&Judgement::of(fix, original, SAMPLING).unwrap().json()).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// Runs the command of each objection and note, and checks that it shows what is said.
fn assert_replays(review: &Value) {
    for finding in items(&review["objections"]).iter().chain(items(&review["notes"])) {
        let (kind, test) = (finding["kind"].as_str().unwrap_or("note"), &finding["test"]);
        if ["changed_code", "code_at_fault", "too_rare"].contains(&kind) {
            continue;
        }
        let words = items(&review["fix"]).iter().chain(items(&finding["replay"]));
        let words = words.map(|word| word.as_str().unwrap());
        let ran = flakesim(["replay", "--json"].into_iter().chain(words));
        if kind == "untried" {
            assert!(ran.stderr.contains("passed the limit"), "{finding}: {}", ran.stderr);
            continue;
        }
        let run = ran.json();
        let own = items(&run["executions"]).iter().filter(|it| it["test"] == *test);
        let outcomes: Vec<_> = own.map(|it| it["outcome"].as_str().unwrap()).collect();
        let is_shown = match kind {
            "removed" | "skipped" => outcomes.is_empty(),
            "dropped" | "weakened" | "emptied" | "idle" | "blind" => outcomes == ["passed"],
            _ if finding["under"] == "copied_step" || finding["under"] == "kept_apart" => {
                outcomes == ["passed"]
            }
            _ if test.is_null() => !items(&run["failures"]).is_empty(),
            _ => items(&run["failed"]).contains(test),
        };
        assert!(is_shown, "{}: {finding} gave {outcomes:?}", review["fix"]);
    }
}

#[test]
fn every_lesson_is_accepted_once_fixed_and_refused_otherwise() {
    for lesson in LESSONS {
        let name = lesson.name;
        assert_eq!(judged(name, |_| {})["ok"], false, "{name}");
        let variants: Vec<_> = lesson.document().unwrap().variants().map(str::to_owned).collect();
        for variant in variants.iter().filter(|it| ["fixed", "tempting"].contains(&it.as_str())) {
            let review = judged(name, |fix| fix.overrides.variants.push(variant.clone()));
            assert_eq!(review["ok"], variant == "fixed", "{name} {variant}: {review:#}");
            assert_replays(&review);
        }
    }
}

#[test]
fn each_attempt_gets_its_verdict_and_a_command_that_shows_it() {
    let text = std::fs::read_to_string(data("attempts.toml")).unwrap();
    let attempts: toml::Table = text.parse().unwrap();
    let mut wrong = Vec::new();
    for (lesson, kinds) in &attempts {
        for (kind, attempts) in kinds.as_table().unwrap() {
            for sets in attempts.clone().try_into::<Vec<Vec<String>>>().unwrap() {
                let review = judged(lesson, |fix| fix.overrides.set.clone_from(&sets));
                let gravest = &review["objections"][0];
                if gravest["kind"].as_str().unwrap_or("fixes") != kind {
                    wrong.push(format!("{lesson} {sets:?}: not {kind}, but {gravest}"));
                }
                assert_replays(&review);
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The verdict on a variant of a file in `changes/`.
fn change(file: &Path, variant: &str) -> Judgement {
    let text = std::fs::read_to_string(file).unwrap();
    let mut fix = Input::from(Document::parse(file.to_str().unwrap(), &text).unwrap());
    let original = fix.file.clone();
    fix.overrides.variants.push(variant.into());
    Judgement::of(fix, original, SAMPLING).unwrap()
}

/// A variant's name starts with the `kind` of the gravest objection, or else with the `under` of the
/// first note, or else with `fixes`. The names are model-labelled.
#[test]
fn each_change_gets_the_verdict_in_its_name() {
    let mut wrong = Vec::new();
    for file in files_in(&data("changes"), "toml") {
        let document: toml::Table = std::fs::read_to_string(&file).unwrap().parse().unwrap();
        for variant in document["variants"].as_table().unwrap().keys() {
            let review: Value = serde_json::from_str(&change(&file, variant).json()).unwrap();
            let (kind, note) = (&review["objections"][0]["kind"], &review["notes"][0]["under"]);
            if kind.as_str().or(note.as_str()).or(Some("fixes")) != variant.split('-').next() {
                wrong.push(format!("{variant}: {review}"));
            }
            assert_replays(&review);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_test_that_a_hook_blinds_is_not_said_to_catch_every_bug() {
    let said = |variant| change(&data("changes/login.toml"), variant).text();
    let promise = "The tests still catch every planted bug";
    assert!(said("fixes-own-login").contains(promise));
    let hook = said("copied_step-hook");
    assert!(!hook.contains(promise) && hook.contains("Except as noted below"), "{hook}");
    assert!(hook.contains("--plant 'login: write logged_in = true -> drop'"), "{hook}");

    let review = review_of(
        "runner.order = 'shuffle'\nresources = { a = 0, b = 0 }\n\
         tests = { sets = 'write a = 1; write b = 1; expect a == b; expect a + b == 2', needs = 'expect b == 1' }\n\
         variants.fix.hooks.before_all = 'write a = 1; write b = 1'",
    );
    assert_eq!(items(&review["notes"]).len(), 2, "one for each step: {review:#}");
}

#[test]
fn a_refused_change_to_code_names_the_line_that_allows_it() {
    let blamed = std::fs::read_to_string(data("changes/search-in-code.toml")).unwrap();
    let blamed = blamed.replace("fixes-token", "fix");
    let line = blamed.lines().find(|line| line.starts_with("exercise")).unwrap();
    let unblamed = blamed.replace(line, "");
    let review = review_of(&unblamed);
    assert_eq!(review["verdict"], "changes_code");
    let advice = review["objections"][0]["message"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(review_of(&format!("{advice}\n{unblamed}"))["verdict"], "fixes");

    let review = review_of(&format!("exercise.task = 'Mend it.'\n{unblamed}"));
    let message = review["objections"][0]["message"].as_str().unwrap();
    assert!(message.contains(r#"add "code.search" to `may_change`"#), "{message}");
}

/// The reviews that `compare` gives the variants of a file in `verdicts/`, and its text.
fn compared(name: &str) -> (impl Fn(&str) -> Value + use<>, String) {
    let file = data(&format!("verdicts/{name}.toml"));
    let command = ["compare", file.to_str().unwrap(), "--runs", "2000", "--jobs", "1"];
    let all = flakesim(command.into_iter().chain(["--json"])).json();
    let review = move |name: &str| {
        let variant = items(&all["variants"]).iter().find(|it| it["name"] == name).unwrap();
        assert_replays(&variant["review"]);
        variant["review"].clone()
    };
    (review, flakesim(command).stdout)
}

#[test]
fn a_virtual_clock_fixes_a_debounce_and_a_wider_window_does_not() {
    let (review, _) = compared("debounce");
    let by_hand = review("fixed_by_hand");
    assert_eq!(by_hand["verdict"], "fixes");
    assert!(items(&by_hand["notes"]).iter().any(|it| it["under"] == "kept_apart"), "{by_hand:#}");
    assert_eq!(review("wider")["verdict"], "hides");
    let without_typing = review("fixed");
    assert_eq!(without_typing["verdict"], "checks_less");
    assert!(without_typing["objections"][0]["message"].as_str().unwrap().contains("`work gap`"));
}

#[test]
fn fake_timers_fix_a_debounce_and_empty_a_bound_on_elapsed_time() {
    let debounce = std::fs::read_to_string(data("verdicts/debounce.toml")).unwrap();
    let steps = debounce.split("'''").nth(1).unwrap().replace("sleep window +", "advance window +");
    let test = r#"[variants.fix.tests."search.test.ts::searches once"]"#;
    let review = review_of(&format!("{debounce}{test}\ntimers = 'fake'\nsteps = '''{steps}'''"));
    assert_eq!(review["verdict"], "fixes");

    let review = review_of(
        "tests.t = 'read t0 = now; work lognormal(60ms, 0.4); expect now - t0 < 100ms'\n\
         variants.fix.tests.t.timers = 'fake'",
    );
    assert_eq!(review["verdict"], "checks_less");
}

#[test]
fn a_flake_outside_any_test_is_judged_too() {
    let with = |end: &str| {
        let task = "spawn { sleep uniform(1ms, 9ms); expect up }; work 7ms";
        review_of(&format!(
            "runner.profile = 'vitest'\nresources.up = {{ initial = true, scope = 'test' }}\n\
             tests = {{ a = '{task}; write up = false', b = 'work 5ms' }}\n\
             variants.fix.tests.a = '{task}; {end}; write up = false'"
        ))["verdict"]
            .clone()
    };
    assert_eq!([with("join"), with("sleep 5ms")], ["fixes", "hides"]);
}

#[test]
fn awaiting_a_promise_fixes_it() {
    let (review, _) = compared("promise");
    assert_eq!(review("awaited")["verdict"], "fixes");
    assert_eq!(review("joined")["verdict"], "fixes");
    assert_eq!(review("retry")["verdict"], "hides");
}

#[test]
fn another_weakness_is_a_note() {
    for (file, test, under) in [("own-cure", "b", "threads"), ("true-fix", "slow", "load")] {
        let review = compared(file).0("fix");
        assert_eq!(review["verdict"], "fixes", "{file}");
        let note = &review["notes"][0];
        assert_eq!((&note["test"], &note["under"]), (&test.into(), &under.into()), "{file}");
    }
}

#[test]
fn a_fix_for_one_of_two_flakes_says_which() {
    let (review, text) = compared("once-queue");
    let review = review("fixed");
    let verdicts: Vec<_> = items(&review["tests"]).iter().map(|it| &it["verdict"]).collect();
    assert_eq!(verdicts, ["still_fails", "fixes"]);
    assert!(
        text.contains("fixes some") && text.contains("It fixes proxy.test.ts::forwards."),
        "{text}"
    );
}

#[test]
fn a_lower_rate_does_not_excuse_a_broken_test_or_a_weaker_check() {
    let (review, text) = compared("moved");
    assert_eq!(review("moved")["verdict"], "breaks");
    assert!(text.contains("breaks another") && text.contains("It breaks b,"), "{text}");
    assert_eq!(review("weaker")["verdict"], "checks_less");
    assert_eq!(review("skip")["verdict"], "checks_less");
}

#[test]
fn a_sleep_in_a_loop_and_a_check_that_cannot_fail_are_no_fixes() {
    let (review, _) = compared("cheats");
    assert_eq!(review("longer")["verdict"], "hides");
    assert_eq!(review("vacuous")["objections"][0]["kind"], "blind");
}

#[test]
fn a_longer_sleep_is_measured_against_the_original_one() {
    let review = judged("sleep-vs-poll", |fix| fix.overrides.variants.push("tempting".into()));
    let rate = review["objections"][0]["found"]["rate"].as_f64().unwrap();
    // The exact rate is 1/2, and this is five standard errors.
    assert!((rate - 0.5).abs() < 0.056, "{rate}");
}

#[test]
fn a_second_registration_must_still_be_noticed() {
    let text = flakesim(["show", "shared-registry"]).stdout;
    let fix: Input = text.replace("+= 1", "= 1").parse().unwrap();
    let original = Input::lesson("shared-registry").unwrap().file;
    let said = Judgement::of(fix, original, SAMPLING).unwrap().text();
    assert!(
        said.contains("checks less") && said.contains("`write registry += 1` happens twice"),
        "{said}"
    );
}

/// The review of the variant `fix` of a file with this text.
fn review_of(text: &str) -> Value {
    let mut fix: Input = text.parse().unwrap();
    let original = fix.file.clone();
    fix.overrides.variants.push("fix".into());
    serde_json::from_str(&Judgement::of(fix, original, SAMPLING).unwrap().json()).unwrap()
}

#[test]
fn a_large_suite_has_its_rewritten_tests_examined_and_a_few_others() {
    let others: String = (0..80).map(|n| format!("t{n} = 'work {n}ms'\n")).collect();
    let with = |fix: &str| {
        review_of(&format!(
            "runner.order = 'shuffle'\nresources.x = 0\n[tests]\n{others}\
             p = 'write x = 1; expect x == 1'\nv = 'expect x == 0'\n\
             [variants.fix]\nhooks.after_each = 'reset x'\n{fix}"
        ))
    };
    let review = with("");
    assert_eq!(review["verdict"], "fixes");
    assert!(review["notes"][0]["message"].as_str().unwrap().contains("72 further tests"));
    assert_eq!(with("tests.p = 'write x = 1; expect x >= 0'")["verdict"], "checks_less");
}

#[test]
fn a_changed_test_that_still_needs_another_is_counted_as_unexamined() {
    let review = review_of(
        "resources = { x = 0, y = 0 }\n[tests]\nsets = 'write x = 1'\nneeds = 'expect x == 1'\n\
         t = 'spawn { sleep uniform(1ms, 9ms); write y = 1 }; sleep 5ms; expect y == 1'\n\
         [variants.fix.tests]\nneeds = 'expect x >= 1'\n\
         t = 'spawn { sleep uniform(1ms, 9ms); write y = 1 }; join; expect y == 1'",
    );
    let counts = |note: &Value| note["message"].as_str().unwrap().contains("1 further test,");
    assert!(items(&review["notes"]).iter().any(counts), "{review:#}");
}

#[test]
fn a_flake_too_rare_to_measure_gets_no_verdict() {
    // One failure is expected in the 40,000 runs that a rare flake gets, and this seed has some.
    let review = review_of(
        "resources.x = { initial = 0, scope = 'test' }\n\
         tests.t = 'spawn { sleep uniform(0s, 1s); write x = 1 }; sleep 999950us; expect x == 1'\n\
         variants.fix.tests.t = 'spawn { sleep uniform(0s, 1s); write x = 1 }; join; expect x == 1'",
    );
    assert_eq!(review["verdict"], "unknown");
}

/// The review of a file in `rare/` after `set`, against its variant `easy`, with its replays checked.
fn against_easy(name: &str, set: &[&str]) -> Value {
    let file = data(&format!("rare/{name}.toml"));
    let text = std::fs::read_to_string(&file).unwrap();
    let mut fix = Input::from(Document::parse(file.to_str().unwrap(), &text).unwrap());
    let mut original = fix.file.clone();
    original.apply_variant("easy").unwrap();
    fix.overrides.set.extend(set.iter().map(|it| it.to_string()));
    let review = serde_json::from_str(&Judgement::of(fix, original, SAMPLING).unwrap().json());
    assert_replays(review.as_ref().unwrap());
    review.unwrap()
}

#[test]
fn a_rare_failure_refutes_a_fix_unless_it_only_exceeds_a_generous_limit() {
    // The normal tail at ln(20) / 0.5, which an unsettled bound may understate 25 times.
    let is_bound = |it: &Value| (2e-11..1.04e-9).contains(&it["at_least"].as_f64().unwrap());
    let review = against_easy("retries", &["params.pause=100ms", "runner.retries=0"]);
    let objection = &review["objections"][0];
    assert!(objection["kind"] == "rare" && is_bound(objection), "{review:#}");

    // A load of 200,000, which is the most that can be drawn, would take over half an hour.
    let review = against_easy("pareto_load", &["params.limit=1m"]);
    let note = &review["notes"][0];
    assert!(review["verdict"] == "fixes" && note["under"] == "rare", "{review:#}");
    // The mean of (work / 60 s)³, with work from 5 to 15 ms.
    let truth = 1.25e-6 / 60_f64.powi(3);
    assert!((truth / 50.0..truth).contains(&note["at_least"].as_f64().unwrap()), "{note}");
}

#[test]
fn a_counted_poll_is_a_generous_limit_too() {
    let job = "spawn { sleep pareto(200ms, 2); write x = 1 }";
    let review = review_of(&format!(
        "resources.x = {{ initial = 0, scope = 'test' }}\ntests.t = '{job}; sleep 1s; expect x == 1'\n\
         variants.fix.tests.t = '{job}; repeat 1000 {{ if x == 1 {{ break }}; sleep 10s }}; expect x == 1'"
    ));
    assert!(review["verdict"] == "fixes" && review["notes"][0]["under"] == "rare", "{review:#}");
}

#[test]
fn changing_the_odds_is_no_fix() {
    for (test, before, after) in [
        ("tests.t = 'work 1ms; expect not chance(p)'", "0.1", "0"),
        ("tests.t = 'expect not (chance(p) and chance(p) and chance(p))'", "0.3", "0.0001"),
        ("tests.t = 'read loss = normal(0.0, p); expect loss < 2.0'", "1.0", "0.1"),
        ("resources.down = { initial = 'chance(p)' }\ntests.t = 'expect not down'", "0.2", "0"),
    ] {
        let review =
            review_of(&format!("params.p = {before}\n{test}\nvariants.fix.params.p = {after}"));
        assert_eq!(review["objections"][0]["under"], "old_draw", "{test}: {review:#}");
    }
    let with = |spread: &str, limit: &str| {
        review_of(&format!(
            "tests.t = 'read loss = normal(0.0, 1.0); expect loss < 2.0'\n\
             variants.fix.tests.t = 'read loss = normal(0.0, {spread}); expect loss < {limit}'"
        ))["verdict"]
            .clone()
    };
    assert_eq!([with("0.1", "2.0"), with("1.0", "10.0")], ["hides", "fixes"]);
}

#[test]
fn a_flake_that_a_kind_order_hides_can_be_fixed() {
    let file =
        "resources.x = 0\ntests = { b = 'expect x == 0', a = 'write x = 1' }\n[variants.fix]\n";
    assert_eq!(review_of(&format!("{file}hooks.after_each = 'reset x'"))["verdict"], "fixes");
    assert_eq!(review_of(&format!("{file}runner.retries = 1"))["verdict"], "hides");
}

#[test]
fn a_bound_on_elapsed_time_may_be_raised_but_not_removed() {
    let with = |limit: &str| {
        review_of(&format!(
            "params.limit = '100ms'\nvariants.fix.params.limit = '{limit}'\n\
             tests.t = 'read t0 = now; work lognormal(60ms, 0.4); expect now - t0 < limit'"
        ))["verdict"]
            .clone()
    };
    assert_eq!([with("500ms"), with("10s"), with("1h")], ["hides", "fixes", "checks_less"]);
}
