//! Scans of real suites.

use super::{
    hunt::write,
    hunt_faults::{CASCADE, HANG, go_suite},
    run_in, strings,
};
use crate::support::Ran;
use serde_json::Value;
use std::{fs, path::Path};
use tempfile::tempdir;

const BINARY: &str = env!("CARGO_BIN_EXE_flakesim");

fn flakesim(folder: &Path, line: &str) -> Ran {
    run_in(folder, &[vec![BINARY.to_owned()], shlex::split(line).unwrap()].concat())
}

/// Each test as `name role cause|cause`, without files.
fn findings(report: &Value) -> Vec<String> {
    let bare = |name: &str| name.rsplit("::").next().unwrap().to_owned();
    let line = |test: &Value| {
        let causes = test["causes"].as_array().unwrap().iter();
        let causes =
            causes.map(|set| Vec::from_iter(strings(set).iter().map(|it| bare(it))).join("+"));
        let [name, role] = ["name", "role"].map(|field| bare(test[field].as_str().unwrap()));
        format!("{name} {role} {}", Vec::from_iter(causes).join("|")).trim().to_owned()
    };
    report["tests"].as_array().unwrap().iter().map(line).collect()
}

fn files_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
#[ignore = "needs pytest"]
fn a_pytest_suite_becomes_a_graph_and_a_scenario() {
    let folder = tempdir().unwrap();
    let others = "import os, pytest
def test_coin(): assert os.urandom(1)[0] < 128
def test_broken(): assert False
@pytest.mark.skip
def test_skipped(): pass
";
    let settings = ("pytest.ini", "[pytest]\naddopts = --junitxml=mine.xml");
    write(folder.path(), &[("test_a.py", CASCADE), ("test_b.py", others), settings]);
    let report = flakesim(folder.path(), "scan pytest --json --out s.toml --plot g.svg").json();
    assert_eq!(
        findings(&report),
        [
            "test_reads_clock victim test_reloads+test_freezes",
            "test_freezes victim test_reloads",
            "test_coin flaky",
            "test_broken broken"
        ]
    );
    assert_eq!(report["replayed"]["right"], report["runs"]);
    assert_eq!(run_in(folder.path(), &["cat", "s.toml", "g.svg"]).stdout.find("hunter2"), None);
    assert_eq!(
        files_in(folder.path()),
        ["g.csv", "g.svg", "pytest.ini", "s.toml", "test_a.py", "test_b.py"]
    );
    assert_eq!(
        run_in(folder.path(), &strings(&report["tests"][0]["reproduce"]["command"])).status,
        1
    );
    assert_eq!(flakesim(folder.path(), "diagnose s.toml").status, 0);
}

#[test]
#[ignore = "needs pytest"]
fn a_hang_gets_its_cause_too() {
    let folder = tempdir().unwrap();
    write(folder.path(), &[("test_a.py", HANG)]);
    let report = flakesim(folder.path(), "scan pytest --json --shuffles 4").json();
    assert_eq!(
        findings(&report),
        ["test_fails victim test_dirties", "test_hangs hangs test_dirties"]
    );
    assert_eq!(report["replayed"]["right"], report["runs"]);
}

#[test]
#[ignore = "needs Go"]
fn a_go_package_is_scanned_past_a_panic() {
    let folder = go_suite(
        "",
        "var table map[int]int
        func TestOpens(t *testing.T) { table = map[int]int{} }
        func TestPanics(t *testing.T) { table[1] = 1 }
        func TestPolluter(t *testing.T) { dirty = true }",
    );
    let report = flakesim(folder.path(), "scan go --json").json();
    assert_eq!(
        findings(&report),
        ["TestVictim victim TestPolluter", "TestPanics brittle TestOpens"]
    );
    let message = |test: usize| report["tests"][test]["message"].as_str().unwrap();
    assert!(message(0).ends_with(": dirty") && message(1).contains("nil map"), "{report}");
    assert_eq!(report["replayed"]["right"], report["runs"]);
    assert_eq!(files_in(folder.path()), ["go.mod", "m_test.go"]);
}

#[test]
#[ignore = "needs Go"]
fn no_command_is_given_for_an_order_that_go_never_takes() {
    let folder = go_suite(
        r#""os""#,
        "var broken bool
        func Example_first() {
            if broken { os.Stdout.WriteString(\"broken\") }
            // Output:
        }
        func Example_second() {
            broken = true
            // Output:
        }",
    );
    let text = flakesim(folder.path(), "scan go --shuffles 8 --out s.toml").stdout;
    assert!(text.contains("Example_second") && text.contains("did not show this"), "{text}");
    assert!(!text.contains("go test"), "{text}");
    assert!(!flakesim(folder.path(), "run s.toml").stdout.contains("go test"));
}

#[cfg(unix)]
mod command {
    use super::*;

    fn scan(script: &str, options: &str) -> (Ran, tempfile::TempDir) {
        let folder = tempdir().unwrap();
        let files =
            [("order.txt", "victim\na::\na\ndirty\n"), ("run.sh", script), ("mine.toml", "")];
        write(folder.path(), &files);
        let line = format!("scan command --order order.txt --json {options} -- sh run.sh");
        (flakesim(folder.path(), &line), folder)
    }

    #[test]
    fn an_exit_status_is_enough() {
        let script = r#"[ "$(tail -1 "$1")" != victim ] || ! grep -qx dirty "$1""#;
        let (ran, folder) = scan(script, "--shuffles 5 --out s.toml");
        assert_eq!(findings(&ran.json()), ["victim victim dirty"]);
        assert_eq!(ran.json()["replayed"]["right"], ran.json()["runs"]);
        assert_eq!(flakesim(folder.path(), "run s.toml").status, 0);
    }

    #[test]
    fn the_end_of_its_time_stops_a_run() {
        let (ran, _) = scan("exec sleep 600", "--time 200ms");
        assert_eq!(
            (&ran.json()["cut_short"]["reason"], &ran.json()["runs"]),
            (&"budget".into(), &0.into())
        );
    }

    #[test]
    fn an_interrupt_still_writes_the_files() {
        let (ran, folder) = scan("kill -INT $PPID; exec sleep 600", "--out s.toml --plot g.svg");
        assert_eq!(ran.status, 130, "{ran:?}");
        assert!(["s.toml", "g.svg"].iter().all(|name| folder.path().join(name).exists()));
    }

    #[test]
    fn a_file_of_the_users_is_refused_before_any_run() {
        let (ran, folder) = scan("touch ran", "--out mine.toml");
        assert_eq!((ran.status, files_in(folder.path()).len()), (2, 3), "{ran:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs pytest"]
fn a_signal_ends_the_fork_with_all_that_it_started() {
    use std::{process, thread, time::Duration};
    let tests = "import os, subprocess
def test_waits():
    child = subprocess.Popen(['sleep', '600'])
    with open('draft', 'w') as file: file.write(f'{os.getppid()} {os.getpid()} {child.pid}')
    os.rename('draft', 'ids')
    child.wait()
";
    for signal in ["INT", "TERM", "USR1"] {
        let folder = tempdir().unwrap();
        write(folder.path(), &[("test_a.py", tests)]);
        let mut command = process::Command::new(BINARY);
        command.args(["scan", "pytest", "--json"]).current_dir(folder.path());
        let mut scan = command.stdout(process::Stdio::piped()).spawn().unwrap();
        let ids = loop {
            assert!(scan.try_wait().unwrap().is_none());
            match fs::read_to_string(folder.path().join("ids")) {
                Ok(ids) => break ids,
                Err(_) => thread::sleep(Duration::from_millis(20)),
            }
        };
        run_in(folder.path(), &["sh", "-c", &format!("kill -{signal} {}", scan.id())]);
        let output = scan.wait_with_output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), &report["cut_short"]["reason"]),
            (Some(130), &"interrupted".into())
        );
        // A killed process takes a moment to go, and may then wait to be reaped.
        let lives = |id| fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| !it.is_empty());
        let all_gone = (0..500).any(|_| {
            thread::sleep(Duration::from_millis(20));
            !ids.split(' ').any(lives)
        });
        assert!(all_gone, "{signal}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_hang_and_a_failure_of_one_test_each_get_their_own_cause() {
    let tests = "import time
S = set()
def test_sets_up(): S.add('ready')
def test_both():
    while 'stuck' in S: time.sleep(0.1)
    assert 'ready' in S
def test_sticks(): S.add('stuck')
";
    let folder = tempdir().unwrap();
    write(folder.path(), &[("test_a.py", tests)]);
    let report = flakesim(folder.path(), "scan pytest --json --shuffles 3 --hang-after 1s").json();
    assert_eq!(findings(&report), ["test_both hangs test_sticks"]);
    let failure = &report["tests"][0]["also_fails"];
    assert_eq!(failure["role"], "brittle");
    assert_eq!(strings(&failure["causes"][0]), ["test_a.py::test_sets_up"]);
    assert_eq!(report["replayed"]["right"], report["runs"]);
}
