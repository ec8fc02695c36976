//! Hunts in real suites with planted culprits.

use super::{export, run_in, strings, text};
use crate::support::Ran;
use serde_json::Value;
use std::{fs, path::Path};
use tempfile::tempdir;

const VICTIM: usize = 120;

/// The steps of each culprit and of the victim. The random ones draw from a hash of a counter that
/// a file keeps (see `make_repeatable`). Measured times still steer the probes, so such a hunt is wrong
/// about once in 500.
const CONDITIONS: [(&[(usize, &str)], &str); 5] = [
    (&[(171, "write n += 1")], "expect n == 0"),
    (&[(33, "write n += 1"), (150, "write n += 1")], "expect n < 2"),
    (&[(64, "if chance(50%) { write n += 1 }")], "expect n == 0"),
    (&[(7, "write n += 1")], "expect n > 0"),
    (&[], "expect chance(70%)"),
];

pub(super) fn hunt(folder: &Path, arguments: &[&str]) -> Ran {
    run_in(folder, &[&[env!("CARGO_BIN_EXE_flakesim"), "hunt", "--json"], arguments].concat())
}

pub(super) fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// Replaces the exported `chance` by one that gives the same sequence in every hunt.
fn make_repeatable(folder: &Path, target: &str) {
    let (file, source) = match target {
        "go" => ("suite/draws_test.go", include_str!("counted_chance.go")),
        _ => ("draws.py", include_str!("counted_chance.py")),
    };
    write(folder, &[(file, source)]);
}

/// Hunts in suites of 200 tests, and runs the command that each hunt ends with.
fn finds_what_is_planted(target: &str, place: &str, name: fn(usize) -> String) {
    for (culprits, victim) in CONDITIONS {
        let folder = tempdir().unwrap();
        let (scenario, suite) = (folder.path().join("planted.toml"), folder.path().join("suite"));
        let steps = |test| {
            culprits.iter().chain(&[(VICTIM, victim)]).find(|it| it.0 == test).map_or("", |it| it.1)
        };
        let tests: String = (0..200)
            .map(|test| format!("'part{}::case{test}' = '{}'\n", test / 20, steps(test)))
            .collect();
        fs::write(
            &scenario,
            format!("runner.order = 'shuffle'\nresources.n = 0\n[tests]\n{tests}"),
        )
        .unwrap();
        export(&[text(&scenario)], target, &suite).json();
        make_repeatable(&suite, target);

        let report = hunt(&suite, &[target, place, "--victim", &name(VICTIM)]).json();
        let mut found = strings(&report["culprits"]);
        found.sort();
        assert_eq!(found, culprits.iter().map(|it| name(it.0)).collect::<Vec<_>>(), "{report}");
        let command = strings(&report["reproduce"]["command"]);
        assert!((0..20).any(|_| run_in(&suite, &command).status == 1), "{command:?}");
    }
}

#[test]
#[ignore = "needs Go"]
fn finds_what_is_planted_in_go() {
    finds_what_is_planted("go", "./suite", |test| format!("TestPart{}_Case{test}", test / 20));
}

#[test]
#[ignore = "needs pytest"]
fn finds_what_is_planted_in_pytest() {
    finds_what_is_planted("pytest", ".", |test| {
        format!("test_part{}.py::test_case{test}", test / 20)
    });
}

#[test]
#[ignore = "needs Go"]
fn go_victims_may_be_parallel_or_subtests_or_hang() {
    let folder = tempdir().unwrap();
    write(
        folder.path(),
        &[
            ("go.mod", "module awkward\n\ngo 1.22\n"),
            ("awkward_test.go", include_str!("awkward_test.go")),
        ],
    );
    let culprits = |arguments: &[&str]| {
        strings(&hunt(folder.path(), &[&["go", "--victim"], arguments].concat()).json()["culprits"])
    };
    assert_eq!(culprits(&["TestParallel", "--", "-short"]), ["TestDirties"]);
    assert_eq!(culprits(&["TestTable/second_row", "--", "-short"]), ["TestDirties"]);
    assert_eq!(
        culprits(&["TestHangs", "--timeout", "2s", "--algorithm", "halving"]),
        ["TestLocks"]
    );

    write(folder.path(), &[("broken_test.go", "package awkward\n\nvar x = missing\n")]);
    let ran = hunt(folder.path(), &["go"]);
    assert!(
        ran.status == 2 && ran.stderr.contains("did not build") && ran.stderr.contains("missing"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn pytest_runs_in_the_order_asked_for_whatever_reorders_it() {
    let folder = tempdir().unwrap();
    let tests = "seen = []\n\ndef test_other(): pass\n\ndef test_victim(): assert not seen\n\ndef test_polluter(): seen.append(1); assert False\n";
    let conftest = "def pytest_collection_modifyitems(items): items.reverse()\n";
    write(
        folder.path(),
        &[
            ("test_a.py", tests),
            ("conftest.py", conftest),
            ("pytest.ini", "[pytest]\naddopts = -x\n"),
        ],
    );
    let report =
        hunt(folder.path(), &["pytest", "--victim", "test_victim", "--algorithm", "halving"])
            .json();
    assert_eq!(strings(&report["culprits"]), ["test_a.py::test_polluter"]);
    assert_ne!(report["reproduce"]["caveat"], Value::Null);
}

#[cfg(unix)]
mod command {
    use super::*;
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };

    /// `script` gets the order's file as `$0`.
    fn arguments<'a>(folder: &Path, script: &'a str) -> [&'a str; 9] {
        write(folder, &[("order.txt", "\u{feff}a b\r\n$(c)\r\nd\r\n\r\nvictim\r\ne\r\n")]);
        ["command", "--order", "order.txt", "--victim", "victim", "--", "sh", "-c", script]
    }

    #[test]
    fn only_statuses_0_and_1_are_results() {
        let folder = tempdir().unwrap();
        let script =
            r#"if [ -e odd ]; then rm odd; exit 2; fi; touch odd; ! grep -qxF '$(c)' "$0""#;
        let report = hunt(folder.path(), &arguments(folder.path(), script)).json();
        assert_eq!(strings(&report["reproduce"]["order"]), ["$(c)", "victim"]);
        assert_eq!(report["probes_without_result"], report["probes"].as_u64().unwrap() / 2);
        assert_eq!(report["alone"]["failed"], 0);
    }

    #[test]
    fn a_suite_that_never_fails_or_never_runs_has_no_culprit() {
        let folder = tempdir().unwrap();
        assert_eq!(hunt(folder.path(), &arguments(folder.path(), "exit 0")).status, 1);
        let ran = hunt(folder.path(), &arguments(folder.path(), "echo no compiler; exit 127"));
        assert!(ran.status == 2 && ran.stderr.contains("no compiler"), "{ran:?}");
    }

    #[test]
    fn an_interrupt_ends_the_probe_and_reports_the_suspects() {
        let folder = tempdir().unwrap();
        let script = "if [ -e failed ]; then exec sleep 600; fi; touch failed; exit 1";
        let mut command = Command::new(env!("CARGO_BIN_EXE_flakesim"));
        command
            .args(["hunt", "--json"])
            .args(arguments(folder.path(), script))
            .current_dir(folder.path());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        run_in(folder.path(), &["sh", "-c", &format!("kill -INT {}", child.id())]);
        let output = child.wait_with_output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &report["culprits"]), (Some(130), &Value::Null));
        assert!(!report["suspects"].as_array().unwrap().is_empty());
    }
}

#[test]
#[ignore = "needs Vitest, TypeScript and oxlint"]
fn the_recipe_for_vitest_finds_a_polluter() {
    let folder = super::export::vitest::installed();
    let tests = "import { describe, expect, test } from 'vitest';
        const cart = [];
        describe('cart', () => { test('is empty', () => expect(cart).toEqual([])); test('idles', () => {}) });
        test('adds', () => void cart.push(1));";
    let recipe = ("vitest-order.ts", include_str!("../../../examples/vitest-order.ts"));
    write(
        folder.path(),
        &[recipe, ("a.test.js", tests), ("package.json", r#"{"type": "module"}"#)],
    );
    write(folder.path(), &[("order.txt", &run_in(folder.path(), &["vitest", "list"]).stdout)]);
    let options =
        ["--order=order.txt", "--victim=a.test.js > cart > is empty", "--algorithm=halving"];
    let line = [&["command"], &options[..], &["--", "node", recipe.0, "{}"]].concat();
    assert_eq!(strings(&hunt(folder.path(), &line).json()["culprits"]), ["a.test.js > adds"]);

    for line in [
        "tsc --noEmit --strict --skipLibCheck --module nodenext --target esnext --types node",
        "oxlint --deny-warnings",
    ] {
        let ran = run_in(folder.path(), &Vec::from_iter(line.split(' ').chain([recipe.0])));
        assert_eq!(ran.status, 0, "{ran:?}");
    }
}
