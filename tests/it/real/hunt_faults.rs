//! Suites on which a hunt once said something false, or nothing.

use super::{
    hunt::{hunt, write},
    run_in, strings,
};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const BINARY: &str = env!("CARGO_BIN_EXE_flakesim");

fn suite(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    write(folder.path(), files);
    folder
}

fn report(folder: &TempDir, line: &str) -> Value {
    let words = shlex::split(line).unwrap();
    hunt(folder.path(), &words.iter().map(String::as_str).collect::<Vec<_>>()).json()
}

/// Hunts, and checks the answer and that its command fails as a test does.
#[track_caller]
fn blames(folder: &TempDir, line: &str, conclusion: &str, culprits: &[&str]) -> Value {
    let report = report(folder, line);
    assert_eq!(
        (&report["conclusion"], &report["culprits"]),
        (&json!(conclusion), &json!(culprits)),
        "{report}"
    );
    reproduces(folder, &report);
    report
}

#[track_caller]
fn reproduces(folder: &TempDir, report: &Value) {
    let ran = run_in(folder.path(), &strings(&report["reproduce"]["command"]));
    let name = report["victim"].as_str().unwrap().rsplit("::").next().unwrap();
    let names_it = |line: &str| line.contains("FAIL") && line.contains(name);
    assert!(ran.status == 1 && ran.stdout.lines().any(names_it), "{report}\n{ran:?}");
}

const SPOILED: &str = "S = {'open': False}
def test_closes_first(): S['open'] = False
def test_opens(): S['open'] = True
def test_reads(): assert S['open']
def test_closes_last(): S['open'] = False
";

#[test]
#[ignore = "needs pytest"]
fn a_setter_is_found_among_tests_that_undo_it() {
    let folder = suite(&[("test_a.py", SPOILED)]);
    blames(&folder, "pytest --victim test_reads", "needs_setup", &["test_a.py::test_opens"]);
}

#[test]
#[ignore = "needs pytest"]
fn state_that_outlives_the_process_is_noticed_and_reset() {
    let tests = "import os
def test_starts_clean(): assert not os.path.exists('left.txt')
def test_idle(): pass
def test_saves(): open('left.txt', 'w').close()
";
    let folder = suite(&[("test_a.py", tests)]);
    let lasting = report(&folder, "pytest --victim test_starts_clean");
    assert_eq!(
        (&lasting["conclusion"], &lasting["culprits"]),
        (&json!("outlives_process"), &Value::Null)
    );
    assert!(lasting["suspects"].to_string().contains("test_saves"), "{lasting}");
    let line = "pytest --victim test_starts_clean --reset 'rm -f left.txt'";
    blames(&folder, line, "polluted", &["test_a.py::test_saves"]);
}

#[test]
#[ignore = "needs pytest"]
fn any_of_five_setters_will_do() {
    let tests = "import pytest
S = []
@pytest.mark.parametrize('n', range(5))
def test_prepares(n): S.append(n)
def test_brittle(): assert S
";
    let found = report(&suite(&[("test_a.py", tests)]), "pytest --victim test_brittle");
    let mut sets = found["alternatives"].as_array().unwrap().clone();
    sets.push(found["culprits"].clone());
    sets.sort_by_key(Value::to_string);
    assert_eq!(sets, [0, 1, 2, 3, 4].map(|n| json!([format!("test_a.py::test_prepares[{n}]")])));
    assert_eq!(found["more_alternatives"], false);
}

pub(super) const CASCADE: &str = "import os
S = {'reloaded': False}
def test_reads_clock(): assert not os.environ.get('FROZEN'), 'frozen'
def test_freezes():
    os.environ['FROZEN'] = 'hunter2'
    assert not S['reloaded']
    del os.environ['FROZEN']
def test_reloads(): S['reloaded'] = True
";

#[test]
#[ignore = "needs pytest"]
fn a_culprit_may_leak_because_it_fails() {
    let folder = suite(&[("test_a.py", CASCADE)]);
    let culprits = ["test_a.py::test_reloads", "test_a.py::test_freezes"];
    let found = blames(&folder, "pytest --victim test_reads_clock", "polluted", &culprits);
    assert_eq!(found["failing_culprits"], json!([culprits[1]]));
    let state =
        json!([{"kind": "environment", "name": "FROZEN"}, {"kind": "global", "name": "test_a.S"}]);
    assert_eq!(found["state"], state);
}

pub(super) const HANG: &str = "import time
DIRTY = []
def test_dirties(): DIRTY.append(1)
def test_fails(): assert not DIRTY
def test_hangs():
    while DIRTY: time.sleep(0.1)
";

#[test]
#[ignore = "needs pytest"]
fn a_hang_is_reported_beside_the_victim() {
    let folder = suite(&[("test_a.py", HANG)]);
    let found = blames(&folder, "pytest --timeout 4s", "polluted", &["test_a.py::test_dirties"]);
    assert_eq!(found["hangs"][0]["name"], "test_a.py::test_hangs");
}

#[test]
#[ignore = "needs pytest"]
fn ids_may_change_at_each_collection() {
    let tests = "import uuid, pytest
SEEN = []
@pytest.mark.parametrize('key', [uuid.uuid4().hex for _ in range(2)])
def test_stores(key): SEEN.append(key)
def test_victim(): assert not SEEN
";
    let folder = suite(&[("test_a.py", tests)]);
    for option in ["", "--no-fork --no-alternatives"] {
        let found = report(&folder, &format!("pytest --victim test_victim {option}"));
        assert!(strings(&found["culprits"])[0].starts_with("test_a.py::test_stores["), "{found}");
        reproduces(&folder, &found);
    }
}

const ENVIRONMENT: &str = "import os\ndef test_victim(): assert 'DIRTY' not in os.environ\n";

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn an_import_may_be_to_blame() {
    let dirties = "import os, pytest\nos.environ['DIRTY'] = '1'\n";
    for (rest, option) in
        [("def test_z(): pass", "--seed 1"), ("pytest.importorskip('absent')", "")]
    {
        let folder =
            suite(&[("test_a.py", ENVIRONMENT), ("test_z.py", &format!("{dirties}{rest}"))]);
        blames(&folder, &format!("pytest --victim test_victim {option}"), "import", &["test_z.py"]);
    }
    let folder = suite(&[("test_a.py", &ENVIRONMENT.replace("not ", "")), ("test_z.py", dirties)]);
    blames(&folder, "pytest --victim test_victim --attempts 4", "needs_import", &["test_z.py"]);
}

#[test]
#[ignore = "needs pytest"]
fn the_command_for_an_import_is_tried_too() {
    // Only a run that names no test loads the setting.
    let dirties = "import os, sys\nif '::' not in str(sys.argv): os.environ['DIRTY'] = '1'";
    let folder = suite(&[("test_a.py", ENVIRONMENT), ("test_z.py", dirties)]);
    let found = report(&folder, "pytest --victim test_victim");
    assert_eq!(found["culprits"], json!(["test_z.py"]));
    assert!(found["reproduce"]["caveat"].as_str().unwrap().contains("did not show"), "{found}");
}

const POLLUTED: &str = "import pytest
S = []
def test_polluter(): S.append(1)
def test_idle(): pass
#mark
def test_victim(): assert not (S and S.pop())
";

#[test]
#[ignore = "needs pytest and pytest-rerunfailures"]
fn reruns_and_last_failed_hide_nothing() {
    let marked =
        suite(&[("test_a.py", &POLLUTED.replace("#mark", "@pytest.mark.flaky(reruns=2)"))]);
    let last_failed = suite(&[("test_a.py", POLLUTED), ("pytest.ini", "[pytest]\naddopts = --lf")]);
    for folder in [marked, last_failed] {
        let found = blames(
            &folder,
            "pytest --victim test_victim",
            "polluted",
            &["test_a.py::test_polluter"],
        );
        assert_eq!(found["probes_without_result"], 0);
        // The first run of the command has left a failure in pytest's cache.
        reproduces(&folder, &found);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_folder_may_have_a_root_of_its_own() {
    let folder = suite(&[
        ("pytest.ini", "[pytest]"),
        ("core/pyproject.toml", "[tool.pytest.ini_options]"),
        ("core/test_core.py", ENVIRONMENT),
        ("api/test_api.py", "import os\ndef test_polluter(): os.environ['DIRTY'] = '1'"),
    ]);
    let line = "pytest --victim core/test_core.py::test_victim";
    blames(&folder, line, "polluted", &["api/test_api.py::test_polluter"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_result_that_only_forks_give_is_not_believed() {
    let tests = "import os
PID, S = os.getpid(), []
def test_victim(): assert os.getpid() == PID and not S
def test_polluter(): S.append(1)
";
    let folder = suite(&[("test_a.py", tests)]);
    let line = "pytest --victim test_victim --no-alternatives";
    blames(&folder, line, "polluted", &["test_a.py::test_polluter"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs pytest, pytest-rerunfailures and pytest-xdist"]
fn the_suite_is_loaded_once_for_all_probes_and_twice_to_confirm() {
    let counts =
        "import pytest_rerunfailures, xdist\nprint(end='.', file=open('loads', 'a'), flush=True)";
    let folder = suite(&[("test_a.py", POLLUTED), ("conftest.py", counts)]);
    report(&folder, "pytest --victim test_victim");
    assert_eq!(std::fs::read_to_string(folder.path().join("loads")).unwrap(), "...");
}

#[test]
#[ignore = "needs pytest"]
fn a_log_gives_an_order_that_no_search_would_find() {
    let tests = "import pytest
S = []
@pytest.mark.parametrize('n', range(6))
def test_step(n): S.append(n)
def test_victim(): assert S != [3, 1, 4, 0, 5]
";
    let folder = suite(&[("test_a.py", tests)]);
    let steps = [3, 1, 4, 0, 5].map(|n| format!("test_a.py::test_step[{n}]"));
    let steps: Vec<_> = steps.iter().map(String::as_str).collect();
    let pytest = ["python3", "-m", "pytest", "-p", "no:randomly", "--junitxml=log.xml"];
    run_in(folder.path(), &[&pytest[..], &steps, &["test_a.py::test_victim"]].concat());
    let found = blames(&folder, "pytest --from log.xml", "polluted", &steps);
    assert_eq!(found["search_runs"], 1);
}

const MODULE: (&str, &str) = ("go.mod", "module myapp\n\ngo 1.12\n");
pub(super) const GO_VICTIM: &str = "var dirty bool
func TestVictim(t *testing.T) { if dirty { t.Fatal(\"dirty\") } }
";

/// A package `m` with a victim and `rest`.
pub(super) fn go_suite(imports: &str, rest: &str) -> TempDir {
    let source = format!("package m\nimport (\"testing\"; {imports})\n{GO_VICTIM}{rest}\n");
    suite(&[MODULE, ("m_test.go", &source)])
}

#[test]
#[ignore = "needs Go"]
fn go_packages_may_print_in_main_and_repeat_a_name() {
    let folder = go_suite(
        r#""fmt"; "os""#,
        "func TestMain(m *testing.M) { fmt.Print(\"starting... \"); os.Exit(m.Run()) }
        func TestNew(t *testing.T) { dirty = true }\nfunc TestOther(t *testing.T) {}",
    );
    blames(&folder, "go --victim TestVictim", "polluted", &["TestNew"]);
    let outer = "package m_test\nimport \"testing\"\nfunc TestNew(t *testing.T) {}";
    write(folder.path(), &[("outer_test.go", outer)]);
    blames(&folder, "go --victim TestVictim", "polluted", &["TestNew"]);
}

#[test]
#[ignore = "needs Go"]
fn a_subtest_may_be_polluted_by_its_sibling() {
    let folder = go_suite(
        "",
        r#"func TestSuite(t *testing.T) {
            t.Run("idle (1)", func(t *testing.T) {})
            t.Run("polluter", func(t *testing.T) { dirty = true })
            t.Run("victim", TestVictim)
        }"#,
    );
    blames(&folder, "go --victim TestSuite/victim", "polluted", &["TestSuite/polluter"]);
    blames(
        &folder,
        "go --victim myapp::TestSuite::victim --no-alternatives",
        "polluted",
        &["TestSuite/polluter"],
    );
}

#[test]
#[ignore = "needs Go"]
fn go_takes_its_flags_examples_and_logs() {
    let folder = go_suite(
        r#""flag"; "fmt""#,
        "var _ = flag.Bool(\"integration\", false, \"\")
        func TestPolluter(t *testing.T) { dirty = true }
        func Example() {\nfmt.Println(dirty)\n// Output: false\n}",
    );
    let log = run_in(folder.path(), &["go", "test", "-json", "-count=1"]).stdout;
    write(folder.path(), &[("log.json", &log)]);
    for options in [
        "--victim TestVictim -- -integration",
        "--victim TestVictim -- -vet=off",
        "--victim TestVictim -- -cpu=1,2",
        "--victim Example",
        "--victim myapp::TestVictim",
        "--from log.json",
    ] {
        blames(&folder, &format!("go {options}"), "polluted", &["TestPolluter"]);
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_package_may_have_more_names_than_fit_in_an_argument() {
    let name = |n| format!("TestAccResourceWithAFairlyLongDescriptiveName{n:05}");
    let tests = (0..8000).map(|n| {
        format!(
            "func {}(t *testing.T) {{ {} }}\n",
            name(n),
            if n == 1234 { "dirty = true" } else { "" }
        )
    });
    blames(
        &go_suite("", &tests.collect::<String>()),
        "go --victim TestVictim",
        "polluted",
        &[&name(1234)],
    );
}

#[cfg(unix)]
fn through_a_command(names: impl Iterator<Item = String>) -> Value {
    let script = r#"bad=0; while read t; do case $t in dirty*) bad=1;; clean*) bad=0;; esac; done < "$0"; exit $bad"#;
    let folder = suite(&[("order.txt", &names.collect::<Vec<_>>().join("\n"))]);
    let words = [BINARY, "hunt", "--json", "command", "--order=order.txt", "--victim=victim", "--"];
    run_in(folder.path(), &[&words[..], &["sh", "-c", script]].concat()).json()
}

#[test]
#[cfg(unix)]
fn one_polluter_is_found_among_many_cleaners() {
    for place in [7, 80] {
        let name = |n| match n {
            0 => "victim".into(),
            _ => format!("{}{n}", if n == place { "dirty" } else { "clean" }),
        };
        assert_eq!(
            through_a_command((0..100).map(name))["culprits"],
            json!([format!("dirty{place}")])
        );
    }
}

#[test]
#[cfg(unix)]
fn a_second_polluter_costs_no_more_probes() {
    let found = through_a_command((0..100).map(|n| match n {
        56 => "victim".into(),
        54 | 92 => format!("dirty{n}"),
        _ => format!("idle{n}"),
    }));
    assert_eq!(
        (&found["culprits"], &found["alternatives"]),
        (&json!(["dirty54"]), &json!([["dirty92"]]))
    );
    assert!(found["probes"].as_u64().unwrap() <= 15, "{found}");
}
