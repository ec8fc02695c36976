//! Real logs are read as the README beside them describes them.

mod commands;
mod reports;

use super::{strings, text};
use crate::support::{data, files_in, flakesim};
use serde_json::Value;
use std::{fs, path::Path};
use tempfile::tempdir;

/// Imports to `out`, and checks the scenario.
fn import(files: &[impl AsRef<Path>], out: &Path) -> Value {
    let files = files.iter().map(|file| text(file.as_ref()));
    let json = flakesim(["import", "--json", "--out", text(out)].into_iter().chain(files)).json();
    assert_eq!(flakesim(["check", text(out)]).status, 0);
    json
}

/// Everything but the passes, as `name outcome count` with the unit left out.
fn troubles(json: &Value) -> String {
    let tests = json["tests"].as_array().unwrap().iter().flat_map(|test| {
        let name = test["name"].as_str().unwrap();
        let name = name.split_once("::").map_or(name, |(_, rest)| rest);
        let outcomes = test["outcomes"].as_object().unwrap().iter();
        let unusual = outcomes.filter(|(outcome, count)| *outcome != "passed" && **count != 0);
        unusual.map(move |(outcome, count)| format!("{name} {outcome} {count}"))
    });
    tests.collect::<Vec<_>>().join(", ")
}

#[test]
fn every_real_log_is_read() {
    let logs = data("runners/logs");
    let expected = [
        ("go-build-failure", 2, ""),
        ("go-panic", 2, "TestPaused not_run 1, TestParent::child crashed 1"),
        (
            "go-shuffle-count20",
            7,
            "TestTotal failed 19, TestReceipt failed 10, TestLegacy not_run 20",
        ),
        ("go-six-seeds-two-packages", 7, "TestBrittle failed 2"),
        ("go-subtests", 8, "TestDefer::a failed 1, TestDefer::b failed 1"),
        ("go-timeout", 2, "TestHang timed_out 1"),
        ("jest-seed1", 5, "cart discount legacy not_run 1"),
        ("jest-seed2", 5, "cart discount legacy not_run 1, cart total failed 1"),
        (
            "nextest-retries",
            6,
            "tests::aborts crashed 1, tests::broken failed 1, tests::flaky passed_on_retry 1, tests::hangs timed_out 1",
        ),
        ("pytest-seed1", 7, "TestDiscount::test_legacy not_run 1, test_receipt failed 1"),
        (
            "pytest-seed2",
            7,
            "test_total failed 1, test_receipt failed 1, TestDiscount::test_legacy not_run 1",
        ),
        ("vitest-seed1", 5, "cart::discount::legacy not_run 1"),
        ("vitest-seed3", 5, "cart::total failed 1, cart::discount::legacy not_run 1"),
    ];
    let files = [files_in(&logs, "jsonl"), files_in(&logs, "xml")].concat();
    assert_eq!(files.len(), expected.len());
    let folder = tempdir().unwrap();
    let out = folder.path().join("imported.toml");
    for (file, (name, tests, unusual)) in files.iter().zip(expected) {
        let json = import(&[file], &out);
        assert_eq!(
            (json["tests"].as_array().unwrap().len(), &*troubles(&json)),
            (tests, unusual),
            "{name}"
        );
        assert!(name.starts_with(json["profile"].as_str().unwrap()));
    }
    assert!(strings(&import(&files, &out)["notes"])[0].contains("undefined: missing"));
}

#[test]
fn positions_count_only_where_the_file_holds_them() {
    let logs = data("runners/logs");
    let folder = tempdir().unwrap();
    let suspects = |files: &[&str]| {
        let json = import(
            &files.iter().map(|file| logs.join(file)).collect::<Vec<_>>(),
            &folder.path().join("out.toml"),
        );
        let all = json["tests"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|test| test["suspects"].as_array().unwrap());
        all.map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["side"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        suspects(&["go-six-seeds-two-packages.jsonl"]),
        ["example.test/lab/brittle::TestSetter after"]
    );
    assert_eq!(
        suspects(&["pytest-seed1.xml", "pytest-seed2.xml"])[0],
        "test_shop.py::test_dollars before"
    );
    assert!(
        suspects(&["jest-seed1.xml", "jest-seed2.xml"]).contains(&"cart dollars before".into())
    );
    assert!(suspects(&["vitest-seed1.xml", "vitest-seed3.xml"]).is_empty());
}

#[test]
fn an_imported_go_scenario_replays_the_logged_orders() {
    let log = data("runners/logs/go-six-seeds-two-packages.jsonl");
    let folder = tempdir().unwrap();
    let out = folder.path().join("imported.toml");
    let seeds = strings(&import(&[&log], &out)["seeds"]);
    assert_eq!(seeds, ["1", "2", "3", "4", "5", "6"]);
    let replayed: Vec<_> = seeds
        .iter()
        .flat_map(|seed| {
            strings(&flakesim(["replay", text(&out), "--json", "--seed", seed]).json()["order"])
        })
        .collect();

    let log = fs::read_to_string(log).unwrap();
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let logged: Vec<_> = (events.filter(|event| event["Action"] == "run"))
        .map(|event| {
            format!("{}::{}", event["Package"].as_str().unwrap(), event["Test"].as_str().unwrap())
        })
        .collect();
    for package in ["cleaner", "brittle"] {
        let only = |order: &[String]| {
            order.iter().filter(|name| name.contains(package)).cloned().collect::<Vec<_>>()
        };
        assert_eq!(only(&replayed), only(&logged));
    }
}

#[test]
fn an_import_never_replaces_an_edited_scenario_or_its_own_input() {
    let folder = tempdir().unwrap();
    let (report, out) = (folder.path().join("report.xml"), folder.path().join("imported.toml"));
    fs::write(&report, r#"<testsuite name="s"><testcase name="a"/></testsuite>"#).unwrap();
    import(&[&report], &out);
    import(&[&report], &out);
    let edited = fs::read_to_string(&out).unwrap() + "b = ''\n";
    fs::write(&out, &edited).unwrap();
    for target in [&out, &report] {
        let before = fs::read(target).unwrap();
        assert_eq!(flakesim(["import", text(&report), "--out", text(target)]).status, 2);
        assert_eq!(fs::read(target).unwrap(), before);
    }
}
