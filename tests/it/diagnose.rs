//! `flakesim diagnose`, as a user runs it.

use crate::support::{data, files_in, flakesim};
use flakesim::{estimate::Sampling, lab::diagnose::Diagnosis, scenario::LESSONS, sim::Seed};
use serde_json::{Value, json};

fn words(value: &Value) -> Vec<&str> {
    let items = value.as_array().unwrap().iter();
    items.map(|word| word.as_str().unwrap()).collect()
}

/// The findings for a scenario, after checking that every reproducer fails its test, and that the
/// control of its first fact does not, unless there is another cause.
fn diagnose(source: &[&str]) -> Vec<Value> {
    let diagnosis = flakesim([&["diagnose", "--json", "--runs", "2000"], source].concat()).json();
    let findings = diagnosis["tests"].as_array().unwrap();
    for finding in findings {
        let causes = finding["causes"].as_array().unwrap();
        for cause in causes {
            let fails = |run: &Value| {
                let run = flakesim([&["replay", "--json"], source, &words(run)].concat()).json();
                run["failed"].as_array().unwrap().contains(&finding["name"])
            };
            assert!(fails(&cause["reproduce"]), "{source:?}: {cause}");
            let control = &cause["evidence"][0]["control"];
            assert!(
                control.is_null() || causes.len() > 1 || !fails(control),
                "{source:?}: {cause}"
            );
        }
    }
    findings.clone()
}

pub fn diagnose_text(text: &str) -> Vec<Value> {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, text).unwrap();
    diagnose(&[file.path().to_str().unwrap()])
}

/// The lessons of which each fact is the first.
const FACTS: &[(&str, &str)] = &[
    (
        "order",
        "before-all consumed-table count-and-shuffle duplicate-registration fake-clock mutable-fixture \
               polluter-and-cleaner process-per-package quarantine second-pass shared-generator \
               leftover-mock-answer shared-registry two-polluters working-directory",
    ),
    ("setup", "chained-tests defer-vs-cleanup lonely-test sharding"),
    ("overlap", "data-race env-race fixed-port scheduled-job shared-database"),
    ("leak", "leaked-task"),
    ("hang", "deadlock pool-exhaustion read-lock-twice"),
    ("missed", "click-before-hydration late-listener"),
    ("too_early", "debounce"),
    ("too_slow", "hidden-backoff slow-service tight-timeout"),
    (
        "too_late",
        "loop-variable one-core proving-a-fix retries-mask-a-bug service-not-ready sleep-vs-poll \
         advance-too-early messages-out-of-order unawaited-promise",
    ),
    ("clock", "around-midnight equal-timestamps second-rollover"),
    ("draw", "map-order random-ids select-two-ready"),
];

#[test]
fn every_lesson_has_its_fact_and_its_fix_has_none() {
    for lesson in LESSONS {
        let fair = FACTS.iter().find(|(_, lessons)| lessons.split(' ').any(|it| it == lesson.name));
        let first = diagnose(&[lesson.name])[0]["facts"][0].clone();
        assert_eq!(first.as_str(), fair.map(|(fact, _)| *fact), "{}", lesson.name);
        // A fix need not make tests safe to overlap that the lesson runs one at a time.
        for finding in diagnose(&[lesson.name, "--variant", "fixed"]) {
            assert_eq!(finding["causes"][0]["masked_by"], json!(["one_thread"]), "{}", lesson.name);
        }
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

/// The facts of the first finding for a file in `tests/data`, the explanation of its first cause, and
/// its cure's summary.
fn verdict(file: &str, options: &[&str]) -> (String, String, Option<String>) {
    let found = diagnose(&[&[data(file).to_str().unwrap()], options].concat());
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let explanation = text(&found[0]["causes"][0]["explanation"]).unwrap();
    (words(&found[0]["facts"]).join(" "), explanation, text(&found[0]["cure"]["summary"]))
}

#[test]
fn the_cause_is_the_one_that_an_intervention_shows() {
    let cases = [
        (
            "lost-wakeup",
            "missed",
            "a longer timeout does not help",
            Some("before the task is started"),
        ),
        ("lost-message", "never draw", "the draw in `if chance(90%)` is false", None),
        ("poll-loop", "never draw", "`while not done` waits for something that never", None),
        ("equal-timestamps", "clock", "in the first 750ms of a second", None),
        ("select-two-ready", "draw", "`drained` is true and `finished` is true", None),
        ("debounce", "too_early", "`work gap` takes up to", Some("fake timers")),
        ("rare-stall", "too_slow draw", "`if chance(0.5%)` is true", None),
        ("hydration", "missed too_late", "before `if hydrated`", Some("Wait until `hydrated`")),
        ("cache-ttl", "too_slow", "Too much time can pass", Some("fake timers")),
        ("partition-order", "too_late", "in the order in which they were started", None),
        ("weak-reference", "overlap", "BufferTests::Allocates", Some("its own `alive`")),
    ];
    for (name, facts, why, cure) in cases {
        let found = verdict(&format!("verdicts/{name}.toml"), &[]);
        assert!(found.0.starts_with(facts) && found.1.contains(why), "{name}: {found:?}");
        assert_eq!(found.2.is_some(), cure.is_some(), "{name}: {found:?}");
        assert!(
            found.2.as_ref().zip(cure).is_none_or(|(it, cure)| it.contains(cure)),
            "{name}: {found:?}"
        );
    }
    let (facts, why, _) = verdict("verdicts/local-date.toml", &["--set", "runner.clock=0s"]);
    assert!(facts == "clock" && why.contains("from 22:00 to 24:00"), "{facts}: {why}");
}

#[test]
fn the_first_fact_of_each_timing_flake_is_one_that_its_file_lists() {
    for path in files_in(&data("timing"), "toml") {
        let text = std::fs::read_to_string(&path).unwrap();
        let fair: Vec<_> = text.lines().next().unwrap().split(' ').skip(2).collect();
        let found = diagnose(&[path.to_str().unwrap()]);
        assert!(fair.contains(&words(&found[0]["facts"])[0]), "{path:?}: {}", found[0]["facts"]);
    }
}

#[test]
fn a_task_that_fails_the_run_but_no_test_is_reported() {
    let path = data("verdicts/unawaited-expect.toml");
    let [diagnosis, fix] =
        ["diagnose", "fix"].map(|it| flakesim([it, path.to_str().unwrap(), "--runs", "500"]));
    assert!(diagnosis.stdout.contains("a task fails after its test has passed"), "{diagnosis:?}");
    assert_eq!(fix.status, 1);
}

#[test]
fn a_select_with_two_ready_cases_is_a_matter_of_chance() {
    let found = diagnose_text(
        "resources = { results = { initial = [], scope = 'test' }, errors = { initial = [], scope = 'test' } }
         tests.t = '''spawn { work 5ms; send 1 to results; work 1ms; send 1 to errors }; work uniform(1ms, 9ms)
                      select { receive x from results { } receive y from errors { expect false } }'''",
    );
    assert_eq!((&found[0]["facts"][0], &found[0]["cure"]), (&json!("draw"), &Value::Null));
    assert!(found[0]["causes"][0]["explanation"].as_str().unwrap().contains("can both be ready"));
}

#[test]
fn a_lost_signal_is_cured_by_listening_first() {
    let found = diagnose_text(
        "resources.loaded = { initial = false, scope = 'test' }
         code.load = 'spawn { sleep uniform(1ms, 9ms); notify loaded }'
         tests.t = 'call load; work 3ms; wait for loaded timeout 30s'",
    );
    assert_eq!(found[0]["facts"][0], "missed");
    assert!(found[0]["cure"]["summary"].as_str().unwrap().starts_with("Listen for the signal"));
}

#[test]
fn the_margin_is_what_the_step_must_lose() {
    let found = diagnose_text(
        "resources.done = { initial = false, scope = 'test' }
         tests.t = 'spawn { work pick(1ms, 70ms); write done = true }; sleep 45ms; expect done'",
    );
    let explanation = found[0]["causes"][0]["explanation"].as_str().unwrap();
    assert!(explanation.ends_with("takes 70ms, which is about 25ms too long."), "{explanation}");

    // The two turns take 30ms and 70ms, and must together lose a fifth.
    let found = diagnose_text(
        "resources.done = { initial = false, scope = 'test' }
         code.load = { takes = ['time'], steps = 'work time' }
         tests.t = '''spawn { if chance(0.5) { call load(30ms); call load(70ms) }; write done = true }
             sleep 80ms; expect done'''",
    );
    let explanation = found[0]["causes"][0]["explanation"].as_str().unwrap();
    assert!(explanation.contains("takes up to 70ms, which is about 20."), "{explanation}");
}

/// The footer promises to miss such a flake 1 time in 1,000, so 3 misses in 200 have a chance of 0.1%.
#[test]
fn a_flake_of_the_promised_size_is_found() {
    let diagnose = |text: &str, seed| {
        let options = Sampling { runs: 100, seed: Seed(seed) }.into();
        Diagnosis::of(text.parse().unwrap(), &options).unwrap()
    };
    let shapes = [
        "tests.t = 'work 1ms; expect not chance(RATE)'",
        "runner.timeout = '5s'\ntests.t = 'work 1ms; if chance(RATE) { sleep 30s }'",
        "tests.t = 'spawn { if chance(RATE) { crash } }; sleep 1ms'",
        "resources.x = 0\ntests = { t = 'expect x == 0', p = 'if chance(RATE) { write x = 1 }' }",
    ];
    let mut misses = 0;
    for shape in shapes {
        let promised = diagnose(&shape.replace("RATE", "1e-9"), 0).graph.smallest_sure_flake();
        assert!(promised < 0.1, "{shape}");
        let text = shape.replace("RATE", &promised.to_string());
        misses += (1..=50).filter(|&seed| diagnose(&text, seed).findings.is_empty()).count();
    }
    assert!(misses < 3, "{misses}");
}

#[test]
fn of_the_code_that_may_change_the_part_that_decides_is_blamed() {
    assert_eq!(diagnose(&["select-two-ready"])[0]["causes"][0]["code"], "code.collect");
}
