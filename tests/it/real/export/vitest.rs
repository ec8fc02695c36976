//! Exports under real Vitest. `vitest`, `tsc` and `oxlint` must be on the path, from one install.

use super::{
    EVERY_STEP, Run, export, lessons_and_fixes, order_cases, replay, run_in, strings,
    tasks::{BETWEEN_TASKS, FAKE_TIMERS},
};
use flakesim::scenario::LESSONS;
use serde_json::Value;
use std::{env, fs, path::Path};
use tempfile::{TempDir, tempdir};

/// Each takes about a second, to start Vitest.
const SEEDS: u32 = 3;
const REPORTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/real/export/reporter.ts");

/// An empty folder in which `npm install` has as good as run.
pub fn installed() -> TempDir {
    let paths = env::var_os("PATH").unwrap();
    let programs = env::split_paths(&paths).find(|it| it.join("vitest").exists());
    let modules = programs.expect("vitest is on the path").join("..").canonicalize().unwrap();
    let folder = tempdir().unwrap();
    let link = run_in(folder.path(), &["ln", "-s", modules.to_str().unwrap(), "node_modules"]);
    assert_eq!(link.status, 0);
    folder
}

pub struct Report {
    pub run: Run,
    /// The messages of the unhandled errors.
    pub unhandled: Vec<String>,
}

/// Runs a printed command, without `npx`. No test may fail through a fault in the generated code.
pub fn vitest(folder: &Path, command: &[String]) -> Report {
    let ran = run_in(folder, &[&command[1..], &[format!("--reporter={REPORTER}")]].concat());
    let mut report = Report { run: Run::default(), unhandled: Vec::new() };
    for line in ran.stdout.lines() {
        let line: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("{ran:?}"));
        let Some(name) = line["name"].as_str() else {
            report.unhandled.push(line["unhandled"].as_str().unwrap().into());
            continue;
        };
        for kind in strings(&line["kinds"]) {
            assert!(["AssertionError", "TestTimeoutError"].contains(&&*kind), "{name}: {kind}");
        }
        report.run.0.push(name.into());
        if line["state"] == "failed" {
            report.run.1.insert(name.into());
        }
    }
    assert!(!report.run.0.is_empty(), "{ran:?}");
    let is_clean = report.run.1.is_empty() && report.unhandled.is_empty();
    assert_eq!(ran.status == 0, is_clean, "{ran:?}");
    report
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_gives_the_predicted_order_and_failures() {
    let mut refused = Vec::new();
    for mut case in order_cases() {
        if case[0] == EVERY_STEP {
            case.extend(["--variant", "vitest"]);
        }
        let folder = installed();
        if export(&case, "vitest", folder.path()).stderr.contains("cannot express") {
            refused.push(case[0]);
            continue;
        }
        for seed in 1..=SEEDS {
            let (predicted, command) = replay(folder.path(), seed);
            let real = vitest(folder.path(), &command).run;
            assert_eq!(real, predicted, "{} with seed {seed}", case[0]);
        }
    }
    assert_eq!(refused, ["duplicate-registration", "second-pass", "process-per-package"]);
}

#[test]
#[ignore = "needs Vitest"]
fn every_lesson_in_vitest_has_only_outcomes_that_were_predicted() {
    let mut exported = 0;
    for lesson in LESSONS {
        let folder = installed();
        let ran = export(&[lesson.name], "vitest", folder.path());
        if ran.stderr.contains("cannot express") {
            continue;
        }
        exported += 1;
        let json = ran.json();
        let (began, failed) = vitest(folder.path(), &strings(&json["command"])).run;
        for test in json["tests"].as_array().unwrap() {
            let (name, rate) = (test["name"].as_str().unwrap().to_owned(), test["rate"].as_f64());
            assert_eq!(began.contains(&name), rate.is_some(), "{}: {name}", lesson.name);
            let impossible = if failed.contains(&name) { 0.0 } else { 1.0 };
            assert_ne!(rate, Some(impossible), "{}: {name}", lesson.name);
        }
    }
    assert!(exported >= 20, "only {exported} lessons export");
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_retries_and_counts_attempts_as_the_lab_does() {
    let folder = installed();
    let source = folder.path().join("source.toml");
    let text = "runner.retries = 2\n\
        tests = { third = 'expect attempt == 3', fourth = 'expect attempt == 4' }";
    fs::write(&source, text).unwrap();
    let json = export(&[source.to_str().unwrap()], "vitest", folder.path()).json();
    let failed = vitest(folder.path(), &strings(&json["command"])).run.1;
    assert_eq!(Vec::from_iter(failed), ["suite.test.ts::fourth"]);
}

#[test]
#[ignore = "needs TypeScript and oxlint"]
fn every_lesson_in_vitest_passes_tsc_and_its_helpers_pass_oxlint() {
    let all = installed();
    // Between them, these two need every helper.
    export(&[BETWEEN_TASKS], "vitest", all.path()).json();
    export(&[EVERY_STEP, "--variant", "vitest"], "vitest", &all.path().join("every")).json();
    fs::copy(REPORTER, all.path().join("helpers/reporter.ts")).unwrap();
    for (index, case) in lessons_and_fixes().chain([vec![FAKE_TIMERS]]).enumerate() {
        export(&case, "vitest", &all.path().join(format!("case{index}")));
    }
    assert!(fs::read_dir(all.path()).unwrap().count() > 40);
    for command in [&["tsc"][..], &["oxlint", "--deny-warnings", "helpers", "every/helpers"]] {
        let ran = run_in(all.path(), command);
        assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
    }
}
