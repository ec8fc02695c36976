//! Algorithms in other programs.

use super::{refuses, results, run};
use nix::{sys::signal, unistd::Pid};
use std::{
    io::{BufRead, BufReader, read_to_string},
    process::{Command, Stdio},
};

/// `--external` for a shell script.
fn external(script: &str) -> String {
    let command = shlex::try_join(["sh", "-c", script]).unwrap();
    shlex::try_join(["--external", &command]).unwrap()
}

#[test]
#[ignore = "needs python3"]
fn the_python_example_scores_as_its_twin() {
    for budget in [1000, 7] {
        let mut rows = results(&format!(
            "arena finders --cases 50 --budget {budget} --algorithm halving --external 'python3 examples/halving.py'"
        ));
        rows.iter_mut().for_each(|row| drop(row["algorithm"].take()));
        assert_eq!(rows.len(), 28);
        rows.chunks(2).for_each(|twins| assert_eq!(twins[0], twins[1]));
    }
}

#[test]
fn one_program_serves_every_case_and_a_spent_budget_is_undecided() {
    let endless = external(r#"while read line; do echo '{"run": ["t1"]}'; done"#);
    let row =
        &results(&format!("arena finders --condition single --cases 5 --budget 3 {endless}"))[0];
    assert_eq!((&row["undecided"], &row["mean_probes"]), (&1.0.into(), &3.0.into()));
    let nobody = external(r#"while read line; do echo '{"answer": []}'; done"#);
    let rows = results(&format!("arena finders --condition innocent,single --cases 5 {nobody}"));
    assert_eq!((&rows[0]["correct"], &rows[1]["wrong"]), (&1.0.into(), &1.0.into()));
}

#[test]
fn a_detector_is_scored_on_what_it_reports() {
    let file = super::scenario("resources.r = 0\n[tests]\nv = 'expect r == 0'\np = 'write r = 1'");
    let both = external(r#"while read line; do echo '{"answer": ["t1", "t2"]}'; done"#);
    let row = &results(&format!("arena detectors {file:?} --trials 2 {both}"))[0];
    assert_eq!((&row["detected"], &row["false_alarms"]), (&1.0.into(), &1.0.into()));
}

#[test]
fn a_program_can_answer_that_tests_add_up() {
    let names: Vec<_> = (1..=20).map(|number| format!("t{number}")).collect();
    let first = external(&format!(
        "while read line; do echo '{}'; done",
        serde_json::json!({"add_up": names})
    ));
    let rows = results(&format!("arena finders --condition length,single --cases 5 {first}"));
    assert_eq!((&rows[0]["correct"], &rows[1]["wrong"]), (&1.0.into(), &1.0.into()));
}

#[test]
fn a_program_sees_no_real_names() {
    let file = super::scenario(
        "resources.r = 0\n[tests]\npolluter = 'write r = 1'\nvictim = 'expect r == 0'",
    );
    let ran = run(&format!(
        "bisect {file:?} --victim victim {}",
        external(r#"read line; echo "$line" >&2; echo '{"answer": null}'"#)
    ));
    assert_eq!(
        ran.stderr.trim(),
        concat!(
            r#"{"task":"find","order":["t1"],"victim":"t2","after":[],"budget":1000,"passing":null,"#,
            r#""classes":[["t1","t2"]],"launch":0.01,"seconds":{"t1":0.001,"t2":0.001}}"#
        )
    );
}

#[test]
fn a_program_that_misbehaves_gets_a_clear_error() {
    for (script, words) in [
        ("read line; exit 3", "ended (exit status: 3) before it had answered"),
        ("read line; echo hello; read line", "program  hello"),
        (r#"read line; echo '{"run": ["nobody"]}'; read line"#, "no test called `nobody`"),
        (r#"read line; echo '{"run": ["t1", "t1"]}'; read line"#, "`t1` is named twice"),
        ("cat /dev/zero", "flooded"),
    ] {
        refuses(&format!("arena finders --condition single --cases 2 {}", external(script)), words);
    }
    refuses(
        &format!("arena finders --cases 2 --timeout 50ms {}", external("sleep 100")),
        "no complete line for 50ms",
    );
    refuses("arena finders --external no-such-program", "could not be started");
}

/// The program's child shares the lab's stderr, which ends only once both are dead.
#[test]
fn a_signal_ends_the_program_and_its_children() {
    for signal in [signal::SIGINT, signal::SIGTERM] {
        let script = external("(sleep 30; echo survived >&2) & echo ready >&2; wait");
        let mut lab = Command::new(env!("CARGO_BIN_EXE_flakesim"));
        lab.args(shlex::split(&format!("arena finders --cases 1 {script}")).unwrap());
        let mut lab = lab.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(lab.stderr.take().unwrap());
        stderr.read_line(&mut String::new()).unwrap();
        signal::kill(Pid::from_raw(lab.id().cast_signed()), signal).unwrap();
        assert_eq!(read_to_string(stderr).unwrap(), "error: interrupted\n");
        assert_eq!(lab.wait().unwrap().code(), Some(130));
    }
}
