//! An exported suite does what its scenario predicts.

mod tasks;
pub(super) mod vitest;

use super::{export, run_in, strings, text};
use crate::support::flakesim;
use flakesim::scenario::{LESSONS, Theme};
use std::{collections::BTreeSet, fs, path::Path};
use tempfile::tempdir;

const SEEDS: u32 = 50;
const EVERY_STEP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/real/every_step.toml");

/// The order in which tests began, and those that failed.
type Run = (Vec<String>, BTreeSet<String>);

/// The order lessons, shuffled and with one process at a time so that a seed decides everything.
fn order_cases() -> impl Iterator<Item = Vec<&'static str>> {
    let lessons =
        LESSONS.iter().filter(|lesson| lesson.theme == Theme::Order).map(|lesson| lesson.name);
    lessons
        .chain([EVERY_STEP])
        .map(|name| vec![name, "--order", "shuffle", "--set", "runner.processes=1"])
}

fn lessons_and_fixes() -> impl Iterator<Item = Vec<&'static str>> {
    LESSONS.iter().flat_map(|lesson| [vec![lesson.name], vec![lesson.name, "--variant", "fixed"]])
}

/// What `replay` predicts for the export in `folder`, and the real command that it names.
fn replay(folder: &Path, seed: u32) -> (Run, Vec<String>) {
    let scenario = folder.join("scenario.toml");
    let json = flakesim(["replay", text(&scenario), "--json", "--seed", &seed.to_string()]).json();
    let executions = json["executions"].as_array().unwrap().iter();
    let order = executions.map(|execution| execution["test"].as_str().unwrap().to_owned());
    ((order.collect(), strings(&json["failed"]).into_iter().collect()), strings(&json["command"]))
}

/// Reads `go test -v`, in which a package's name follows its tests.
fn go_run(output: &str) -> Run {
    let mut run = Run::default();
    let (mut began, mut failed) = (Vec::<&str>::new(), Vec::new());
    for line in output.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["===", "RUN", name] => {
                began.pop_if(|parent| name.starts_with(&format!("{parent}/")));
                began.push(name);
            }
            ["---", "SKIP:", name, _] => began.retain(|&other| other != name),
            ["---", "FAIL:", name, _] => failed.push(name),
            ["ok" | "FAIL", package, ..] => {
                let full = |name: &str| {
                    format!("{}::{}", package.rsplit('/').next().unwrap(), name.replace('/', "::"))
                };
                run.1.extend(failed.drain(..).filter(|name| began.contains(name)).map(full));
                run.0.extend(began.drain(..).map(full));
            }
            _ => {}
        }
    }
    run
}

/// Runs a `go test` command. Linking takes most of its time, so one package is built only once.
fn go_test(folder: &Path, command: &[String], first: bool) -> Run {
    let (flags, packages): (Vec<_>, Vec<_>) =
        command[2..].iter().partition(|word| word.starts_with('-'));
    let ([package], false) = (&packages[..], first || packages[0] == "./...") else {
        return go_run(&run_in(folder, &[command, &["-v".into()]].concat()).stdout);
    };
    let binary = folder.join("suite.test");
    if !binary.exists() {
        assert_eq!(run_in(folder, &["go", "test", "-c", "-o", text(&binary), package]).status, 0);
    }
    let flags = flags.iter().map(|flag| flag.replacen('-', "-test.", 1));
    let words: Vec<_> = [text(&binary).into(), "-test.v".into()].into_iter().chain(flags).collect();
    go_run(&format!("{}\nok {package}", run_in(folder, &words).stdout))
}

#[test]
#[ignore = "needs Go"]
fn go_gives_the_predicted_order_and_failures() {
    for case in order_cases() {
        let folder = tempdir().unwrap();
        export(&case, "go", folder.path()).json();
        for seed in 1..=SEEDS {
            let (predicted, command) = replay(folder.path(), seed);
            assert_eq!(
                go_test(folder.path(), &command, seed == 1),
                predicted,
                "{} with seed {seed}",
                case[0]
            );
        }
    }
}

/// Reads `pytest -v`.
fn pytest_run(output: &str) -> Run {
    let mut run = Run::default();
    for line in output.lines().filter(|line| line.starts_with("test") && line.contains("::")) {
        let mut words = line.split_whitespace();
        let (name, verdict) = (words.next().unwrap().to_owned(), words.next());
        if !run.0.contains(&name) && verdict != Some("SKIPPED") {
            run.0.push(name.clone());
        }
        // A test that ends the session has no verdict.
        if !matches!(verdict, Some("PASSED" | "SKIPPED")) {
            run.1.insert(name);
        }
    }
    run
}

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn pytest_gives_the_predicted_order_and_failures() {
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/real/pytest_seeds.py");
    let mut refused = Vec::new();
    for case in order_cases() {
        let folder = tempdir().unwrap();
        if export(&case, "pytest", folder.path()).stderr.contains("cannot express") {
            refused.push(case[0]);
            continue;
        }
        let options = replay(folder.path(), 0)
            .1
            .split_off(1)
            .into_iter()
            .map(|word| word.replace("seed=0", "seed={}"));
        let start = ["python3", driver, "1", &SEEDS.to_string(), "-v", "--tb=no", "--assert=plain"]
            .map(String::from);
        let output =
            run_in(folder.path(), &start.into_iter().chain(options).collect::<Vec<_>>()).stdout;
        let runs: Vec<_> = output.split("\nSEED ").skip(1).map(pytest_run).collect();
        let predicted: Vec<_> = (1..=SEEDS).map(|seed| replay(folder.path(), seed).0).collect();
        assert_eq!(runs, predicted, "{}", case[0]);
    }
    assert_eq!(refused, ["second-pass", "process-per-package"]);
}

#[test]
#[ignore = "needs Go"]
fn every_lesson_in_go_passes_gofmt_and_go_vet() {
    let all = tempdir().unwrap();
    fs::write(all.path().join("go.mod"), "module example.test/all\n\ngo 1.22\n").unwrap();
    for (index, case) in
        lessons_and_fixes().chain([vec![EVERY_STEP], vec![tasks::BETWEEN_TASKS]]).enumerate()
    {
        let folder = all.path().join(format!("case{index}"));
        let ran = export(&case, "go", &folder);
        match ran.status {
            0 => fs::remove_file(folder.join("go.mod")).unwrap(),
            _ => assert!(
                ran.stderr.contains("cannot express") || ran.stderr.contains("variant"),
                "{}",
                ran.stderr
            ),
        }
    }
    assert!(fs::read_dir(all.path()).unwrap().count() > LESSONS.len());
    for command in [["gofmt", "-d", "."], ["go", "vet", "./..."]] {
        let ran = run_in(all.path(), &command);
        assert_eq!((ran.status, ran.stdout + &ran.stderr), (0, String::new()));
    }
}

#[test]
fn an_export_replaces_only_its_own_unedited_files() {
    let folder = tempdir().unwrap();
    let (out, notes, draws) =
        (folder.path(), folder.path().join("notes.txt"), folder.path().join("suite/draws_test.go"));
    fs::write(&notes, "mine").unwrap();
    export(&["sleep-vs-poll"], "go", out).json();
    assert!(draws.exists());
    export(&["shared-registry"], "go", out).json();
    assert!(notes.exists() && !draws.exists());

    let (edited, scenario) =
        (out.join("suite/flake_test.go"), fs::read(out.join("scenario.toml")).unwrap());
    fs::write(&edited, "my fix").unwrap();
    let ran = export(&["sleep-vs-poll"], "go", out);
    assert!(ran.status == 2 && ran.stderr.contains("flake_test.go"), "{ran:?}");
    assert_eq!(fs::read_to_string(edited).unwrap(), "my fix");
    assert_eq!(fs::read(out.join("scenario.toml")).unwrap(), scenario);
}
