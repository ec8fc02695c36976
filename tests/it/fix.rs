//! `flakesim fix`, and the cures that it is made of.

use crate::{
    engine::arbitrary,
    support::{data, files_in, flakesim},
};
use flakesim::{
    estimate::{Rates, Sampling},
    lab::{
        Options,
        diagnose::Diagnosis,
        fix::Fix,
        judge::{Judge, Verdict},
    },
    program::Program,
    scenario::{Input, LESSONS, Scenario},
    sim::Seed,
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use serde_json::{Value, json};
use std::fs;

fn options(runs: u64) -> Options<'static> {
    Sampling { runs, seed: Seed(0) }.into()
}

/// The exit status and the JSON of `fix`, and the file that it wrote, which must pass `check`.
fn fix(text: &str, arguments: &[&str]) -> (i32, Value, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("suite.toml");
    fs::write(&file, text).unwrap();
    let path = file.to_str().unwrap();
    let ran =
        flakesim([&["fix", path, "--json", "--runs", "1000", "--out", path], arguments].concat());
    let check = flakesim(["check", path]);
    assert_eq!(check.status, 0, "{}{}{}", ran.stderr, check.stdout, check.stderr);
    (ran.status, serde_json::from_str(&ran.stdout).unwrap(), fs::read_to_string(file).unwrap())
}

#[test]
fn the_file_keeps_its_comments_and_gets_true_claims() {
    let text = "# A suite.
[resources]
done = { initial = false, scope = 'test' }  # the job's flag

[tests]
saves = '''
  spawn { work uniform(1, 4) * 2ms; write done = true }
  # Give it time.
  sleep 5ms
  expect done
'''

[claims]
saves = '1/2'  # two of four

[variants.unlucky]
tests.saves = 'expect chance(3/4)'
claims.saves = '1/4'

[variants.inherits]
tests.saves = 'expect chance(1/2)'
";
    let patched =
        text.replace("sleep 5ms", "wait done timeout 30s").replace("'1/2'  #", "\"0\"  #")
            + "claims.saves = \"1/2\"\n";
    for ending in ["\n", "\r\n"] {
        let (status, result, written) = fix(&text.replace('\n', ending), &[]);
        assert_eq!((status, &result["cured"]), (0, &json!(["saves"])));
        assert_eq!(written, patched.replace('\n', ending));
    }
}

#[test]
fn a_flake_with_no_cure_is_named_and_the_others_are_cured() {
    let (status, result, _) =
        fix(&fs::read_to_string(data("verdicts/once-queue.toml")).unwrap(), &[]);
    assert_eq!(status, 1);
    assert_eq!(result["cured"], json!(["proxy.test.ts::forwards"]));
    assert_eq!(result["left"], json!(["proxy.test.ts::retries"]));
}

#[test]
fn a_healthy_suite_stays_as_it_is() {
    let text = "tests.t = 'work 1ms' # fine\n";
    let (status, result, written) = fix(text, &[]);
    assert_eq!((status, &result["cure"], &*written), (0, &Value::Null, text));
}

#[test]
fn set_up_goes_in_a_hook_only_if_that_blinds_no_test() {
    let suite = |login: &str| {
        format!(
            "runner.order = 'shuffle'\nresources.logged_in = false\n\
             [tests]\nlogin = '{login}'\nprofile = 'expect logged_in'\n"
        )
    };
    let text = suite("write logged_in = true; expect logged_in");
    let own = text.replace("profile = '", "profile = 'write logged_in = true; ");
    assert_eq!(fix(&text, &[]).2, own);
    assert!(fix(&suite("write logged_in = true"), &[]).2.contains("before_all"));
}

#[test]
fn claims_are_said_to_be_updated_only_if_one_was() {
    let folder = tempfile::tempdir().unwrap();
    let [file, out] = ["in", "out"].map(|name| folder.path().join(name).display().to_string());
    let flaky = "runner.order = 'shuffle'\nresources.x = 0\n\
                 tests = { a = 'expect x == 0', b = 'write x = 1' }\n";
    for (text, with) in [
        ("tests.t = 'expect chance(1/2)'\nclaims.t = '1/2'\n", "no patch"),
        (flaky, "the patch"),
        (&format!("{flaky}claims.a = '1/2'\n"), "the patch, and its claims brought up to date"),
    ] {
        fs::write(&file, text).unwrap();
        let said = flakesim(["fix", &file, "--runs", "1000", "--out", &out]).stdout;
        assert!(said.ends_with(&format!(", with {with}.\n")), "{said}");
        assert_eq!(fs::read_to_string(&out).unwrap() == text, with == "no patch");
    }
}

#[test]
fn diagnose_and_fix_give_a_patch_the_same_cost() {
    let lesson = || Input::lesson("sleep-vs-poll").unwrap();
    let diagnosis = Diagnosis::of(lesson(), &Options::default()).unwrap();
    let seconds = diagnosis.findings[0].cure.as_ref().unwrap().seconds.unwrap();
    assert_eq!(
        Fix::of(lesson(), &Options::default()).unwrap().cure.unwrap().seconds,
        Some(seconds)
    );
    let said = flakesim(["fix", "sleep-vs-poll"]).stdout;
    assert!(said.contains("A run takes about as long."), "{said}");
}

#[test]
fn overrides_are_part_of_what_is_written() {
    let text = "resources.x = 0\ntests = { a = 'expect x == 0', b = 'work 1ms' }\n";
    let (status, _, written) = fix(text, &["--set", "tests.b=write x = 1", "--order", "shuffle"]);
    let tests = "tests = { a = 'expect x == 0', b = \"cleanup { reset x }; write x = 1\" }";
    assert_eq!(status, 0);
    assert_eq!(written, format!("resources.x = 0\n{tests}\n\n[runner]\norder = \"shuffle\"\n"));
}

#[test]
fn a_task_is_waited_for_where_it_is_started_and_by_what_it_shows() {
    let flags = "[resources]\nup = { initial = false, scope = 'test' }\nstop = { initial = false, scope = 'test' }\n";
    let cases = [
        "[hooks]\nbefore_each = 'spawn { work uniform(1ms, 9ms); write up = true }; sleep 5ms'
         [tests]\na = 'expect up'\nb = 'work 1ms; expect up'",
        "[tests]\nt = 'spawn { work uniform(1ms, 9ms); if not stop { write up = true; wait stop } }; \
         sleep 5ms; write stop = true; join; expect up'",
    ];
    for tests in cases {
        let text = format!("{flags}{tests}");
        assert_eq!(fix(&text, &[]).2, text.replace("sleep 5ms", "wait up timeout 30s"));
    }
}

#[test]
fn code_is_patched_only_where_the_exercise_blames_it() {
    let text = "resources.stored = { initial = false, scope = 'test' }
                code.save = 'spawn { work uniform(0ms, 10ms); write stored = true }; work 8ms'
                tests.t = 'call save; expect stored'\n";
    let written = fix(text, &[]).2;
    assert_eq!(written, text.replace("save; ", "save; wait stored timeout 30s; "));

    let blamed = format!("{text}exercise = {{ task = 'Mend it.', may_change = ['code.save'] }}\n");
    assert_eq!(fix(&blamed, &[]).2, blamed.replace("work 8ms", "work 8ms; join"));
}

#[test]
fn the_judge_accepts_the_patch_for_every_lesson_and_timing_flake() {
    let lessons =
        LESSONS.iter().map(|lesson| (lesson.name.to_owned(), Input::lesson(lesson.name).unwrap()));
    let files = files_in(&data("timing"), "toml").into_iter().map(|path| {
        (
            path.file_stem().unwrap().to_str().unwrap().to_owned(),
            fs::read_to_string(path).unwrap().parse().unwrap(),
        )
    });
    let mut uncured = Vec::new();
    for (name, input) in lessons.chain(files) {
        let fix = Fix::of(input, &options(500)).unwrap();
        if !fix.left.is_empty() {
            uncured.push(name);
            continue;
        }
        let other_seeds = Sampling { runs: 500, seed: Seed(1) };
        let judge = Judge::new(fix.diagnosis.input.scenario.clone(), other_seeds).unwrap();
        let review = judge.review(&fix.text.parse().unwrap()).unwrap();
        assert_eq!(review.verdict, Verdict::Fixes, "{name}: {:?}", review.objections);
    }
    // What these should do instead, only a person can say.
    uncured.sort();
    let expected = "around-midnight elapsed-bound equal-timestamps map-order messages-out-of-order \
                    select-two-ready stale-response";
    assert_eq!(uncured.join(" "), expected);
}

/// A small suite whose draws are all discrete, so that its rates can be computed exactly.
fn discrete_suite(seed: u64) -> String {
    let mut stream = ChaCha8Rng::seed_from_u64(seed);
    let mut pick =
        |choices: &[&str]| choices[stream.next_u32() as usize % choices.len()].to_owned();
    let mut tests = String::new();
    for name in ["a", "b"] {
        let time =
            ["work 2ms", "sleep 3ms", "work uniform(1, 3) * 2ms", "sleep uniform(1, 2) * 2ms"];
        let x = pick(&["own", "own", "shared"]);
        let change = pick(&["write X = 1", "write X += 1", "if X == 0 { write X = 1 }"]);
        let check =
            pick(&["expect X == 1", "expect X == 0", "wait X == 1 timeout 1ms", "work 1ms"]);
        let task = pick(&["spawn { TIME; CHANGE }", "spawn { TIME; CHANGE }", "TIME; CHANGE"]);
        let task = task.replace("TIME", &pick(&time)).replace("CHANGE", &change);
        tests += &format!("{name} = '{task}; {}; {check}'\n", pick(&time)).replace('X', &x);
    }
    let runner = pick(&["order = 'shuffle'", "threads = 2", "count = 1"]);
    format!(
        "runner.{runner}\nresources = {{ shared = 0, own = {{ initial = 0, scope = 'test' }} }}\n[tests]\n{tests}"
    )
}

#[test]
fn every_cure_ends_its_flake_exactly() {
    let count = std::env::var("SCENARIOS").map_or(60, |count| count.parse().unwrap());
    let mut cures = 0;
    for text in (0..count).map(discrete_suite) {
        let diagnosis = Diagnosis::of(text.parse().unwrap(), &options(300)).unwrap();
        let exact = |text: &str| {
            Rates::exact(&Program::compile(text.parse::<Scenario>().unwrap())).unwrap().tests
        };
        let before = exact(&text);
        for finding in &diagnosis.findings {
            let Some(cure) = &finding.cure else { continue };
            for (index, (old, new)) in before.iter().zip(exact(&cure.text)).enumerate() {
                let may_fail = old.fails() && index != finding.test.index();
                assert!(may_fail || !new.fails(), "{text}\n{}", cure.diff);
            }
            cures += 1;
        }
    }
    assert!(cures >= count / 3, "only {cures} cures were checked");
}

#[test]
fn any_scenario_gets_a_patch_that_loads_and_ends_what_it_says() {
    let count = std::env::var("SCENARIOS").map_or(30, |count| count.parse().unwrap());
    for text in (0..count).map(arbitrary::scenario) {
        // A scenario that meets a limit or divides by zero is refused.
        let Ok(fix) = Fix::of(text.parse().unwrap(), &options(300)) else { continue };
        let patched = Program::compile(fix.text.parse::<Scenario>().unwrap());
        let Ok(rates) = (Sampling { runs: 300, seed: Seed(1) }).estimate(&patched) else {
            continue;
        };
        for test in &fix.cured {
            // Each cure passed over 1,000 runs, so a rate of 2% would have shown.
            assert!(rates.tests[test.index()].failures().value() < 0.02, "{text}\n{}", fix.text);
        }
    }
}
