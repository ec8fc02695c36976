//! `flakesim diagnose`, as a user runs it.

use crate::support::{data, files_in, flakesim};
use flakesim::scenario::LESSONS;
use serde_json::{Value, json};

fn words(value: &Value) -> Vec<&str> {
    let items = value.as_array().unwrap().iter();
    items.map(|word| word.as_str().unwrap()).collect()
}

/// The findings for a scenario, after checking that every reproducer fails its test.
fn diagnose(source: &[&str]) -> Vec<Value> {
    let diagnosis = flakesim([&["diagnose", "--json", "--runs", "2000"], source].concat()).json();
    let findings = diagnosis["tests"].as_array().unwrap();
    for finding in findings {
        for cause in finding["causes"].as_array().unwrap() {
            let run =
                flakesim([&["replay", "--json"], source, &words(&cause["reproduce"])].concat())
                    .json();
            assert!(
                run["failed"].as_array().unwrap().contains(&finding["name"]),
                "{source:?}: {cause}"
            );
        }
    }
    findings.clone()
}

fn diagnose_text(text: &str) -> Vec<Value> {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, text).unwrap();
    diagnose(&[file.path().to_str().unwrap()])
}

#[test]
fn every_lesson_has_a_diagnosis_and_its_fix_has_none() {
    for lesson in LESSONS {
        assert!(!diagnose(&[lesson.name]).is_empty(), "{}", lesson.name);
        assert_eq!(
            diagnose(&[lesson.name, "--variant", "fixed"]),
            [] as [Value; 0],
            "{}",
            lesson.name
        );
    }
}

#[test]
fn a_test_alone_is_told_apart_by_its_failures() {
    let cases = [
        ("expect chance(99.5%)", "draw"),
        ("spawn { work uniform(1ms, 3ms); write x = 1 }; sleep 2ms; expect x == 1", "unawaited"),
        ("spawn { work 1ms; write x = uniform(0, 3) }; join; expect x > 0", "draw"),
        (
            "repeat 2 { spawn { work uniform(0s, 2ms); read n = x; work 1ms; write x = n + 1 } }; join; expect x == 2",
            "task_race",
        ),
        ("read start = now; work uniform(1ms, 3ms); expect now - start < 2ms", "deadline"),
        ("expect now < 23h", "clock"),
        ("if chance(90%) { write x = 1 }; wait x == 1", "hang"),
        ("if chance(90%) { write x = 1 }; while x == 0 { sleep 100ms }", "hang"),
        ("work uniform(9m, 11m)", "deadline"),
        ("expect x == 1", "broken"),
    ];
    for (steps, mechanism) in cases {
        let found = diagnose_text(&format!(
            "runner.clock = 'uniform(0s, 24h)'\nresources.x = {{ initial = 0, scope = 'test' }}\ntests.t = '{steps}'"
        ));
        let causes = found[0]["causes"].as_array().unwrap();
        assert_eq!(
            causes.iter().map(|cause| &cause["mechanism"]).collect::<Vec<_>>(),
            [mechanism],
            "{steps}"
        );
    }
}

#[test]
fn a_test_with_several_causes_gets_them_all() {
    let found = diagnose_text(
        "resources = { dirty = false, done = { initial = false, scope = 'test' } }
         tests.polluter = 'write dirty = true'
         tests.t = '''expect not dirty; expect chance(99%)
                      spawn { sleep uniform(1ms, 3ms); write done = true }; sleep 2ms; expect done'''",
    );
    assert_eq!(found[0]["kinds"], json!(["order", "timing", "chance"]));
    assert_eq!(found[0]["resources"], json!(["dirty", "done"]));
    assert_eq!(found[0]["causes"][1]["hidden_by"], json!(["retries", "longer_sleep"]));
}

#[test]
fn a_leak_that_the_detector_reports_is_no_pollution() {
    let found = diagnose_text(
        "runner.leaks = true
         resources.ended = { initial = false, scope = 'test' }
         tests.t = 'spawn { work uniform(0s, 4ms); expect not ended }; sleep 3ms; write ended = true'",
    );
    assert_eq!(found[0]["kinds"], json!(["leak"]));
}

#[test]
fn a_process_that_runs_out_of_time_is_a_matter_of_timing() {
    let found = diagnose_text(
        "runner.process_timeout = '1s'\ntests.t = { copies = 2, steps = 'sleep uniform(400ms, 600ms)' }",
    );
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|test| test["kinds"] == json!(["timing"])), "{found:?}");
}

#[test]
fn a_test_that_only_a_retry_fails_is_not_passed_over() {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    let text = "runner.retries = 1\nresources.n = 0
                tests = { retried = 'write n += 1; expect chance(50%)', later = 'expect n < 2' }";
    std::fs::write(&file, text).unwrap();
    let gap =
        &flakesim(["diagnose", "--json", file.path().to_str().unwrap()]).json()["cut_short"][0];
    assert_eq!((&gap["kind"], &gap["tests"]), (&json!("retries"), &json!(["later"])));
}

#[test]
fn masks_are_named() {
    let masked = [
        ("retries-mask-a-bug", "tempting", "retries"),
        ("env-race", "tempting", "one_thread"),
        ("second-pass", "tempting", "one_pass"),
        ("lonely-test", "tempting", "fixed_order"),
        ("one-core", "laptop", "idle_machine"),
    ];
    for (lesson, variant, mask) in masked {
        let found = diagnose(&[lesson, "--variant", variant]);
        assert_eq!(found[0]["causes"][0]["masked_by"], json!([mask]), "{lesson}");
    }
}

#[test]
fn a_setter_in_another_shard_is_found() {
    assert_eq!(diagnose(&["sharding"])[0]["causes"][0]["culprits"], json!([["migrations::apply"]]));
}

#[test]
fn the_real_tools_seed_gives_the_failing_order() {
    let command = &diagnose(&["count-and-shuffle"])[0]["causes"][0]["command"];
    let seed = words(command).into_iter().find_map(|word| word.strip_prefix("-shuffle=")).unwrap();
    let only = ["--only", "cli::TestQuiet", "--only", "cli::TestVerbose", "--count", "1"];
    let run =
        flakesim(["replay", "count-and-shuffle", "--json", "--seed", seed].iter().chain(&only));
    assert_eq!(run.json()["failed"], json!(["cli::TestQuiet"]));
}

#[test]
fn names_the_cause_of_every_case() {
    let folder = data("cases");
    let expected = [
        ("cold-start", "parses_1: setup timing, parses_2: setup timing, parses_3: setup timing"),
        ("env-race", "reads_default: overlap"),
        ("fails-on-second-pass", "counts_one_request: order"),
        ("hook-order", "export::has_heading: order"),
        ("id-collision", "inserts: chance"),
        ("leaked-task", "starts_task: leak, bystander: leak"),
        ("lock-order-deadlock", "settings_first: overlap hang, screen_first: overlap hang"),
        ("polluter-with-cleaners", "listener::decodes: order"),
        ("second-rollover", "same_second: chance"),
        ("workers-share-rows", "submit::reads_back: overlap"),
    ];
    assert_eq!(files_in(&folder, "toml").len(), expected.len());
    for (name, kinds) in expected {
        let path = folder.join(name).with_extension("toml");
        let path = path.to_str().unwrap();
        let spell = |test: &Value| {
            format!("{}: {}", test["name"].as_str().unwrap(), words(&test["kinds"]).join(" "))
        };
        assert_eq!(diagnose(&[path]).iter().map(spell).collect::<Vec<_>>().join(", "), kinds);
        assert_eq!(diagnose(&[path, "--variant", "fixed"]), [] as [Value; 0], "{name}");
    }
}
