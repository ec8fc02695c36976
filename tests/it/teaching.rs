//! What a trainer and a student do with the binary.

use crate::support::{files_in, flakesim};
use flakesim::scenario::{Document, LESSONS, Lesson};
use std::path::Path;

#[test]
fn every_file_in_scenarios_is_a_lesson_with_a_fix_and_claims() {
    let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios"), "toml");
    assert_eq!(files.len(), LESSONS.len());
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let document = Lesson::find(name).expect(name).document().unwrap();
        assert!(document.variants().any(|variant| variant == "fixed"), "{name}");
        let scenario = document.check().unwrap();
        assert!(scenario.title.is_some() && scenario.about.is_some(), "{name}");
        assert!(!scenario.claims.is_empty(), "{name}");
        assert!(scenario.exercise.expect(name).hints.len() >= 2, "{name}");
    }
}

#[test]
fn an_exercise_is_the_same_suite_without_its_answers() {
    for lesson in LESSONS {
        let text = flakesim(["show", lesson.name, "--exercise"]).stdout;
        let handed_out = Document::parse(lesson.name, &text).unwrap();
        assert_eq!(handed_out.variants().count(), 0, "{text}");
        let (student, trainer) = (handed_out.check().unwrap(), lesson.document().unwrap());
        assert!(student.claims.is_empty() && student.about.is_none(), "{text}");
        assert_eq!(student.exercise, trainer.check().unwrap().exercise);
        // All from the first table to the claims is kept to the byte, and nothing follows it.
        let tables = &lesson.text[lesson.text.find("\n[").unwrap()..];
        assert!(text.ends_with(tables.split_once("\n[claims]").unwrap().0), "{text}");
    }
}

#[test]
fn a_faulty_exercise_is_refused_with_its_cause() {
    for (exercise, cause) in [
        ("hints = ['a']", "needs a `task`"),
        ("task = 'a'\nhints = 'b'", "a list of strings"),
        ("task = 'a'\nhint = ['b']", "did you mean `hints`"),
        ("task = 'a'\nmay_change = ['tests.t']", "outside `[code]`"),
        ("task = 'a'\nmay_change = ['code.save']", "unknown entry of `[code]` `save`"),
    ] {
        let text = format!("tests.t = ''\n[exercise]\n{exercise}");
        let error = Document::parse("file", &text).unwrap().check().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_student_edits_a_copy_until_it_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my fix.toml");
    let file = path.to_str().unwrap();
    let copy = flakesim(["show", "env-race"]).stdout;
    let judge = |from: &str, to: &str| {
        assert!(copy.contains(from));
        std::fs::write(file, copy.replacen(from, to, 1)).unwrap();
        let ran = flakesim(["check", file, "--against", "env-race", "--json"]);
        let verdict: serde_json::Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        (ran.status, verdict["objections"][0].clone())
    };

    let (status, objection) = judge("threads = 2", "threads = 1");
    assert_eq!((status, &objection["by"][0]), (1, &"threads".into()));
    let arguments = objection["replay"].as_array().unwrap().iter();
    let replay = ["replay", file, "--json"].into_iter();
    let trace = flakesim(replay.chain(arguments.map(|word| word.as_str().unwrap()))).json();
    assert_eq!(trace["failed"][0], objection["test"]);

    // The copy's claims still name the old test, which must not get in the way of the verdict.
    let (status, objection) = judge("parses_timestamp = '''", "renamed = '''");
    assert_eq!((status, &objection["kind"]), (1, &"removed".into()));

    let (status, _) = judge("tz = \"UTC\"\n", "tz = { initial = \"UTC\", scope = \"test\" }\n");
    assert_eq!(status, 0);
}

#[test]
fn editors_and_shells_get_their_files() {
    let schema = flakesim(["schema"]).json();
    assert_eq!(schema["properties"]["runner"]["properties"]["threads"]["maximum"], 4096);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = flakesim(["completions", shell]).stdout;
        assert!(script.contains("replay") && script.contains("against"), "{shell}");
    }
}

#[test]
fn a_fix_needs_a_flake_to_be_judged_against() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rare.toml");
    std::fs::write(&file, "tests.rare = 'expect not chance(1e-12)'").unwrap();
    let file = file.to_str().unwrap();
    let ran = flakesim(["check", file, "--against", file]);
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    assert!(ran.stderr.contains("no flake to judge"), "{}", ran.stderr);
}

#[test]
fn certainties_are_put_in_words() {
    for (order, words) in [("declared", "fails in no run"), ("reverse", "fails in every run")] {
        let ran = flakesim(["check", "shared-registry", "--order", order]);
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
    let broken = "tests.reads_own_order=expect false";
    let ran =
        flakesim(["bisect", "retries-mask-a-bug", "--victim", "reads_own_order", "--set", broken]);
    assert!(ran.stdout.contains("by 1 percentage point or more"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("0 of 0"), "{}", ran.stdout);
}
