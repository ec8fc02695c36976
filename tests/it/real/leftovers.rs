//! However a hunt or a scan ends, it leaves no process behind and no file changed.

use super::{
    hunt::{hunt, write},
    run_in, strings,
};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};
use tempfile::{TempDir, tempdir};

const BINARY: &str = env!("CARGO_BIN_EXE_flakesim");

/// Starts a daemon, which starts another in a session of its own. Both are noted in `ids`, and both
/// end by themselves within two minutes.
const DAEMONS: &str = r#"setsid -f sh -c 'setsid sleep 120 >&- & echo $$ $! >> ids; echo; exec sleep 120' | read line"#;
const POLLUTED: &str = r#"[ "$(tail -1 "$1")" != victim ] || ! grep -qx dirty "$1""#;

/// A suite for `command`, whose every run starts daemons and then does `rest`.
fn suite(rest: &str) -> TempDir {
    let folder = tempdir().unwrap();
    let script = format!("{DAEMONS}\n{rest}");
    write(folder.path(), &[("order.txt", "dirty\nvictim\n"), ("run.sh", &script)]);
    folder
}

fn start(folder: &TempDir, line: &str) -> Child {
    let mut command = Command::new(BINARY);
    command.args(shlex::split(line).unwrap()).current_dir(folder);
    command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn hunt_line(options: &str) -> String {
    format!("hunt command --order order.txt --victim victim {options} -- sh run.sh")
}

fn await_file(folder: &TempDir, name: &str, process: &mut Child) {
    while !folder.path().join(name).exists() {
        assert_eq!(process.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(5));
    }
}

fn send(signal: &str, process: &Child) {
    run_in(Path::new("."), &["sh", "-c", &format!("kill -{signal} {}", process.id())]);
}

/// Checks how `process` ends, and that all in `ids` have gone by then.
#[track_caller]
fn ends_with(status: i32, mut process: Child, folder: &TempDir) {
    assert_eq!(process.wait().unwrap().code(), Some(status));
    let ids = fs::read_to_string(folder.path().join("ids")).unwrap();
    let left: Vec<_> =
        ids.split_whitespace().filter(|id| Path::new("/proc").join(id).exists()).collect();
    assert!(!ids.is_empty() && left.is_empty(), "{left:?} of {ids}");
}

#[test]
fn daemons_end_with_an_answer_an_error_or_a_timeout() {
    let scan = "scan command --order order.txt --shuffles 1 -- sh run.sh";
    for (rest, line, status) in [
        (POLLUTED, hunt_line(""), 0),
        (POLLUTED, scan.into(), 0),
        ("exit 127", hunt_line(""), 2),
        ("sleep 120", hunt_line("--timeout 1s --attempts 1"), 1),
    ] {
        let folder = suite(rest);
        ends_with(status, start(&folder, &line), &folder);
    }
}

#[test]
fn daemons_end_though_nobody_reads_the_output() {
    let folder = suite(POLLUTED);
    let mut process = start(&folder, &hunt_line(""));
    process.stdout = None;
    ends_with(0, process, &folder);
}

#[test]
fn daemons_end_at_any_signal_and_at_a_second() {
    for signals in ["INT", "TERM", "HUP", "QUIT", "ABRT", "PROF", "RTMIN", "INT TERM"] {
        let folder = suite("touch began; sleep 120");
        let mut process = start(&folder, &hunt_line(""));
        await_file(&folder, "began", &mut process);
        signals.split(' ').for_each(|signal| send(signal, &process));
        ends_with(130, process, &folder);
    }
}

#[test]
fn a_runs_daemons_go_with_it_and_those_of_a_reset_stay_until_the_end() {
    let alive = |ids| format!("for id in $({ids} ids); do [ -e /proc/$id ] && echo; done | wc -l");
    // The first line is the reset command's, and the last is this run's own.
    let (first, between) = (alive("head -1"), alive("sed -e 1d -e '$d'"));
    let folder = suite(&format!("[ $({first}) = 2 -a $({between}) = 0 ] || exit 2\n{POLLUTED}"));
    write(folder.path(), &[("reset.sh", &format!("[ -e ids ] || {DAEMONS}"))]);
    ends_with(0, start(&folder, &hunt_line("--reset 'sh reset.sh'")), &folder);
}

#[test]
fn a_daemon_that_a_test_stops_is_gone_at_once() {
    let stops =
        "id=$(tail -1 ids | cut -d' ' -f1); kill $id; while [ -e /proc/$id ]; do sleep 0.01; done";
    let folder = suite(&format!("{stops}\n{POLLUTED}"));
    ends_with(0, start(&folder, &hunt_line("--timeout 20s --no-alternatives")), &folder);
}

#[test]
fn what_the_shell_started_before_is_left_alone() {
    let folder = suite(POLLUTED);
    let waits = "for n in $(seq 600); do [ -e /proc/$$ ] && sleep 0.1; done; echo spared";
    let line = format!("({waits}) & exec \"$0\" {} >/dev/null", hunt_line(""));
    let mut command = Command::new("sh");
    command.args(["-c", &line, BINARY]).current_dir(&folder).stderr(Stdio::null());
    let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
    let output = process.stdout.take().unwrap();
    ends_with(0, process, &folder);
    assert_eq!(std::io::read_to_string(output).unwrap(), "spared\n");
}

#[test]
#[ignore = "needs pytest"]
fn daemons_of_forks_and_of_collection_end_too() {
    let tests = "import os, subprocess, time
def daemon():
    child = subprocess.Popen(['sleep', '120'], start_new_session=True)
    with open('ids', 'a') as file: print(child.pid, file=file)
    return child.pid
OWN, S = daemon(), []
def test_dirties(): S.append(daemon())
def test_hangs():
    if S:
        open('stopped', 'a').write(f'{daemon()} ')
        time.sleep(120)
def test_victim():
    stopped = open('stopped').read().split() if os.path.exists('stopped') else []
    if any(os.path.exists(f'/proc/{id}') for id in stopped) or not os.path.exists(f'/proc/{OWN}'):
        open('wrong', 'w').close()
    assert not S
";
    let folder = tempdir().unwrap();
    write(folder.path(), &[("test_a.py", tests)]);
    let line = "hunt pytest --victim test_victim --hang-after 1s --no-alternatives";
    ends_with(0, start(&folder, line), &folder);
    assert!(!folder.path().join("wrong").exists());

    fs::remove_file(folder.path().join("stopped")).unwrap();
    let mut process = start(&folder, "scan pytest");
    await_file(&folder, "stopped", &mut process);
    send("TERM", &process);
    ends_with(130, process, &folder);
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
#[ignore = "needs pytest, pytest-cov and pytest-xdist"]
fn workers_hide_nothing_and_no_report_is_written_over() {
    let options = "-p own -n 2 --cov=. --cov-report=xml --cov-fail-under=100 --junitxml=junit.xml";
    let tests = "S = []\ndef test_victim(): assert not S\ndef test_polluter(): S.append(1)\n";
    let folder = tempdir().unwrap();
    write(
        folder.path(),
        &[
            ("pytest.ini", &format!("[pytest]\naddopts = {options}\nlog_file = tests.log")),
            ("test_a.py", tests),
            ("own.py", ""),
        ],
    );
    let reports = [".coverage", "coverage.xml", "junit.xml", "tests.log"];
    write(folder.path(), &reports.map(|name| (name, "the user's")));
    let before = contents(folder.path());
    let words = ["env", "-u", "PYTHONDONTWRITEBYTECODE", BINARY, "hunt", "pytest", "--json"];
    let report = run_in(folder.path(), &words).json();
    let fresh = ["pytest", "--no-fork", "--no-alternatives", "--algorithm=halving"];
    assert_eq!(hunt(folder.path(), &fresh).json()["reproduce"], report["reproduce"]);
    assert_eq!(contents(folder.path()), before);

    assert_eq!(strings(&report["culprits"]), ["test_a.py::test_polluter"]);
    let command = strings(&report["reproduce"]["command"]);
    assert!(command.contains(&"--numprocesses=0".into()), "{command:?}");
    let ran = run_in(folder.path(), &command);
    assert!(ran.stdout.contains("FAILED test_a.py::test_victim"), "{ran:?}");
}
