//! What passes between tasks, and fake timers, mean in a real runner what they mean in the lab.

use super::{
    Run, export, go_test, pytest_run, run_in, strings,
    vitest::{installed, vitest},
};
use serde_json::Value;
use std::{fs, path::Path};
use tempfile::tempdir;

pub const BETWEEN_TASKS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/real/export/between_tasks.toml");
pub const FAKE_TIMERS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/real/export/fake_timers.toml");

/// The tests whose names say so fail in the original, in the prediction and for real, and no others.
fn agrees(source: &str, target: &str, folder: &Path, run: impl Fn(&[String]) -> Run) {
    let json = export(&[source], target, folder).json();
    let (began, failed) = run(&strings(&json["command"]));
    for test in json["tests"].as_array().unwrap() {
        let name = test["name"].as_str().unwrap().to_owned();
        let fails = test["original_name"].as_str().unwrap().ends_with("_fails");
        let rates = [&test["original"]["rate"], &test["rate"]].map(Value::as_f64);
        assert_eq!(rates, [Some(f64::from(fails)); 2], "{name} in the lab");
        assert!(began.contains(&name), "{name} did not run");
        assert_eq!(failed.contains(&name), fails, "{name} in {target}");
    }
}

#[test]
#[ignore = "needs Go"]
fn queues_select_and_shared_locks_agree_with_go() {
    let folder = tempdir().unwrap();
    agrees(BETWEEN_TASKS, "go", folder.path(), |command| go_test(folder.path(), command, true));
}

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn tasks_and_fake_timers_agree_with_pytest() {
    for source in [BETWEEN_TASKS, FAKE_TIMERS] {
        let folder = tempdir().unwrap();
        agrees(source, "pytest", folder.path(), |command| {
            let output = run_in(folder.path(), &[command, &["-v".into()]].concat()).stdout;
            for fault in ["NameError", "TypeError", "AttributeError", "Warning"] {
                assert!(!output.contains(fault), "{output}");
            }
            pytest_run(&output)
        });
    }
}

#[test]
#[ignore = "needs Vitest"]
fn tasks_and_fake_timers_agree_with_vitest() {
    for source in [BETWEEN_TASKS, FAKE_TIMERS] {
        let folder = installed();
        agrees(source, "vitest", folder.path(), |command| {
            let report = vitest(folder.path(), command);
            assert!(report.unhandled.is_empty(), "{:?}", report.unhandled);
            report.run
        });
    }
}

/// The task fails once the second test has begun, and that test waits until it has.
const STRAY: &str = r#"
    runner.profile = "vitest"
    resources = { begun = false, reached = false }
    tests.leaves_a_task = 'spawn { wait begun; write reached = true; expect not begun "too late" }'
    tests.is_running = "write begun = true; wait reached; sleep 20ms"
"#;

#[test]
#[ignore = "needs Vitest"]
fn a_stray_failure_fails_the_run_and_no_test_in_vitest() {
    let folder = installed();
    let source = folder.path().join("stray.toml");
    fs::write(&source, STRAY).unwrap();
    let json = export(&[source.to_str().unwrap()], "vitest", folder.path()).json();
    assert_eq!(json["unhandled_failure"]["rate"], 1.0);
    assert!(json["tests"].as_array().unwrap().iter().all(|test| test["rate"] == 0.0));

    let report = vitest(folder.path(), &strings(&json["command"]));
    assert_eq!((report.run.0.len(), report.run.1.len()), (2, 0));
    assert!(matches!(&report.unhandled[..], [message] if message.starts_with("too late")));
}

#[test]
fn a_target_that_would_lose_a_stray_failure_or_fake_timers_is_refused() {
    let folder = tempdir().unwrap();
    let source = folder.path().join("stray.toml");
    fs::write(&source, STRAY).unwrap();
    let ran = export(&[source.to_str().unwrap()], "pytest", folder.path());
    assert!(ran.stderr.contains("`runner.stray_failure`"), "{ran:?}");
    let ran = export(&[FAKE_TIMERS], "go", folder.path());
    assert!(ran.stderr.contains("`timers = \"fake\"`"), "{ran:?}");
}
