use super::*;

fn export(text: &str, target: Target) -> Result<Export, ExportError> {
    Export::new(&text.parse().unwrap(), target)
}

fn names(text: &str, target: Target) -> Vec<String> {
    export(text, target).unwrap().scenario.tests.into_iter().map(|test| test.name).collect()
}

const GROUPED: &str = r#"
    groups.db.before_all = "work 1ms"
    [tests]
    "cart::adds up" = ""
    "cart::adds_up" = ""
    "db::inner::opens" = ""
    main = ""
"#;

#[test]
fn go_keeps_a_parent_only_for_a_group_that_needs_one() {
    let expected = [
        "suite::TestCart_AddsUp",
        "suite::TestCart_AddsUp_2",
        "suite::TestDb::inner_opens",
        "suite::TestMain_2",
    ];
    assert_eq!(names(GROUPED, Target::Go), expected);
}

#[test]
fn pytest_makes_files_and_classes() {
    let expected = [
        "test_cart.py::test_adds_up",
        "test_cart.py::test_adds_up_2",
        "test_db.py::TestInner::test_opens",
        "test_suite.py::test_main",
    ];
    assert_eq!(names(GROUPED, Target::Pytest), expected);
}

#[test]
fn vitest_keeps_names_and_makes_a_file_for_each_process() {
    let together = ["cart::adds up", "cart::adds_up", "db::inner::opens", "main"];
    assert_eq!(names(GROUPED, Target::Vitest), together.map(|it| format!("suite.test.ts::{it}")));
    let apart = [
        "cart.test.ts::adds up",
        "cart.test.ts::adds_up",
        "db.test.ts::inner::opens",
        "suite.test.ts::main",
    ];
    assert_eq!(names(&format!("runner.isolate = 'unit'{GROUPED}"), Target::Vitest), apart);
}

#[test]
fn vitest_refuses_arithmetic_that_javascript_would_round() {
    let text = "resources.n = 1\ntests.a = 'write n = n * 1103515245 % 2147483648'";
    assert!(export(text, Target::Vitest).unwrap_err().to_string().contains("would round"));
}

#[test]
fn an_exported_scenario_exports_to_itself() {
    for target in [Target::Go, Target::Pytest, Target::Vitest] {
        let first = export(GROUPED, target).unwrap();
        let second = Export::new(&first.scenario, target).unwrap();
        // The last file is the README, which has the original names too.
        assert_eq!(second.files.split_last().unwrap().1, first.files.split_last().unwrap().1);
    }
}

#[test]
fn every_obstacle_is_named() {
    let text = "runner = { retries = 1, count = 2, threads = 2 }\ntests.a = ''";
    let message = export(text, Target::Pytest).unwrap_err().to_string();
    for key in ["`runner.retries`", "`runner.count`", "`runner.threads`"] {
        assert!(message.contains(key), "{message}");
    }
}

#[test]
fn a_flake_that_would_vanish_is_refused() {
    // The hook makes `db` a parent test in Go, whose subtests are not shuffled.
    let text = r#"
        runner.order = "shuffle"
        resources.dirty = false
        groups.db.before_all = "reset dirty"
        tests = { "db::reads" = "expect not dirty", "db::writes" = "write dirty = true", other = "" }
    "#;
    let message = export(text, Target::Go).unwrap_err().to_string();
    assert!(message.contains("db::reads") && message.contains("never"), "{message}");
    assert!(export(text, Target::Pytest).is_ok());
}
