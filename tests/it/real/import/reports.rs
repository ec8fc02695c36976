//! The reports in `tests/data/import/`: a test's identity, its attempts, and what is left unknown.

use super::{import, strings, text};
use crate::support::{data, flakesim};
use serde_json::Value;
use std::{fs, path::PathBuf};
use tempfile::{TempDir, tempdir};

struct Imported {
    json: Value,
    scenario: PathBuf,
    _folder: TempDir,
}

impl Imported {
    fn of(name: &str) -> Self {
        let folder = tempdir().unwrap();
        let scenario = folder.path().join("imported.toml");
        Self { json: import(&[data("import").join(name)], &scenario), scenario, _folder: folder }
    }

    /// Each test as `name: outcome count`.
    fn outcomes(&self) -> Vec<String> {
        let describe = |test: &Value| {
            let outcomes = test["outcomes"].as_object().unwrap().iter().filter(|it| *it.1 != 0);
            let counts: Vec<_> = outcomes.map(|(name, count)| format!("{name} {count}")).collect();
            format!("{}: {}", test["name"].as_str().unwrap(), counts.join(", "))
        };
        self.json["tests"].as_array().unwrap().iter().map(describe).collect()
    }

    fn json_of(&self, command: &str, arguments: &[&str]) -> Value {
        flakesim([&[command, text(&self.scenario), "--json"], arguments].concat()).json()
    }
}

#[test]
fn attempts_are_one_test() {
    assert_eq!(
        Imported::of("reruns.xml").outcomes(),
        [
            "test_s.py::test_fine: passed 1",
            "test_s.py::test_second_try: passed_on_retry 1",
            "test_s.py::test_never: failed 1"
        ]
    );
    assert_eq!(
        Imported::of("retry").outcomes(),
        ["shop.PayTest::pays(): passed 2, passed_on_retry 2"]
    );
    assert_eq!(
        Imported::of("gradle-retry.xml").outcomes(),
        ["shop.CartTest::adds(): passed_on_retry 1", "shop.CartTest::drops(): passed 1"]
    );
    let surefire = Imported::of("surefire.xml");
    assert_eq!(surefire.json_of("replay", &["--seed", "1"])["conditions"]["retries"], 2);
}

#[test]
fn namesakes_are_told_apart_by_their_project_or_suite() {
    assert_eq!(
        Imported::of("browsers").outcomes(),
        [
            "cart.spec.ts [chromium]::adds an item: passed 4",
            "cart.spec.ts [firefox]::adds an item: passed 4",
            "cart.spec.ts [webkit]::adds an item: failed 4"
        ]
    );
    assert_eq!(
        Imported::of("nested.xml").outcomes(),
        ["all::A::t: passed 1", "all::B::t: failed 1"]
    );
    assert_eq!(
        Imported::of("node.xml").outcomes(),
        [
            "a.test.js::A::works: passed 1",
            "a.test.js::B::works: failed 1",
            "a.test.js::top fails: failed 1",
            "a.test.js::top ok: passed 1"
        ]
    );
}

#[test]
fn a_disabled_test_is_skipped() {
    for file in ["disabled.xml", "gtest.xml"] {
        let disabled = &Imported::of(file).json["tests"][1];
        assert!(disabled["skipped"] == 1 && disabled["runs"] == 0, "{file}: {disabled}");
    }
}

#[test]
fn the_order_under_xdist_is_unknown() {
    for folder in ["xdist", "xdist-unshuffled"] {
        let imported = Imported::of(folder);
        let notes = strings(&imported.json["notes"]);
        assert!(notes.iter().any(|note| note.contains("unknown in 3 of 3 runs")), "{notes:?}");
        let replay = imported.json_of("replay", &["--seed", "1"]);
        assert!(replay["conditions"]["order"] == "declared" && replay["command"].is_null());
    }
}

#[test]
fn no_command_is_printed_where_a_report_has_lost_what_the_shuffle_needs() {
    for file in ["rspec.xml", "jest.xml", "junit.xml", "vitest.xml"] {
        let imported = Imported::of(file);
        for seed in ["1", "5"] {
            let replay = imported.json_of("replay", &["--order", "shuffle", "--seed", seed]);
            assert!(replay["command"].is_null(), "{file}: {}", replay["command"]);
        }
    }
}

#[test]
fn the_variant_observed_has_the_measured_rates() {
    let exact = |imported: &Imported, more: &[&str], test: usize| {
        let run = imported.json_of("run", &[&["--variant", "observed", "--exact"], more].concat());
        run["tests"][test]["rate"].as_f64().unwrap()
    };
    let retried = Imported::of("retry");
    assert_eq!(exact(&retried, &[], 0), 0.0);
    assert_eq!(exact(&retried, &["--retries", "0"], 0), 0.5);
    let browsers = Imported::of("browsers");
    assert_eq!([0, 1, 2].map(|test| exact(&browsers, &[], test)), [0.0, 0.0, 1.0]);
}

#[test]
fn a_folder_may_hold_other_files_and_a_file_counts_once() {
    let folder = tempdir().unwrap();
    let (artefacts, out) = (folder.path().join("job/reports"), folder.path().join("out.toml"));
    fs::create_dir_all(&artefacts).unwrap();
    fs::copy(data("import/nested.xml"), artefacts.join("report.xml")).unwrap();
    fs::write(artefacts.join("coverage.xml"), "<coverage/>").unwrap();
    let json = import(&[artefacts.join("report.xml"), folder.path().join("job")], &out);
    assert_eq!(json["runs"], 1);
    assert!(strings(&json["notes"])[0].contains("coverage.xml"), "{}", json["notes"]);
}

#[test]
fn each_package_that_did_not_build_keeps_its_own_error() {
    let ran = flakesim(["import", text(&data("import/unbuilt.jsonl"))]);
    assert_eq!(ran.status, 2);
    for package in ["a", "b", "c"] {
        let line = ran.stderr.lines().find(|line| line.contains(&format!("m/{package} did not")));
        assert!(line.unwrap().ends_with(&format!("missing_in_{package}")), "{}", ran.stderr);
    }
}
