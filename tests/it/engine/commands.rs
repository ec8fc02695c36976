//! `run`, `replay` and `check` as a user meets them.

use crate::support::{Ran, flakesim};

/// Runs a command on a file that holds `text`; its path follows the first argument.
fn on_file(text: impl AsRef<[u8]>, arguments: &[&str]) -> Ran {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, text).unwrap();
    flakesim([&arguments[..1], &[file.path().to_str().unwrap()], &arguments[1..]].concat())
}

#[test]
fn the_printed_command_replays_the_failure() {
    let run = flakesim([
        "run",
        "sleep-vs-poll",
        "--variant",
        "busy_ci",
        "--set",
        "params.pause=40 ms",
        "--only",
        "s*",
        "--threads",
        "2",
    ]);
    let command = run.stdout.lines().find(|line| line.contains("flakesim replay")).unwrap();
    let words = shlex::split(command).unwrap().into_iter().skip(1).chain(["--json".into()]);
    assert_eq!(flakesim(words).json()["failed"][0], "sleeps");
}

#[test]
fn jobs_do_not_change_a_byte() {
    let [one, two] = ["1", "2"].map(|jobs| {
        flakesim(["run", "sleep-vs-poll", "--variant", "busy_ci", "--json", "--jobs", jobs])
    });
    assert_eq!(one, two);
}

/// These change only with a release that says so, and never with the machine.
#[test]
fn seeds_keep_their_meaning() {
    let run = flakesim(["run", "sleep-vs-poll", "--variant", "busy_ci", "--json"]).json();
    assert_eq!(run["tests"][0]["outcomes"]["failed"], 7002);
    assert_eq!(run["suite"]["mean_seconds"], 0.0204382717445);
}

#[test]
fn a_longer_sleep_lowers_the_rate_under_load_and_never_ends_it() {
    for pause in [8.0, 40.0, 200.0] {
        let set = format!("params.pause={pause}ms");
        let run = flakesim([
            "run",
            "sleep-vs-poll",
            "--variant",
            "busy_ci",
            "--set",
            &set,
            "--runs",
            "200000",
            "--json",
        ])
        .json();
        // The mean of j² over jobs of 1 to 7 ms is 20. Five standard deviations are allowed.
        let expected: f64 = 200_000.0 * 20.0 / (pause * pause);
        let failed = run["tests"][0]["outcomes"]["failed"].as_f64().unwrap();
        assert!(
            failed > 0.0 && (failed - expected).abs() < 5.0 * expected.sqrt(),
            "{failed} at {pause} ms"
        );
    }
}

#[test]
fn a_test_that_never_ran_has_no_rate() {
    let text = "tests = { a = 'crash', b = '' }";
    let test = &on_file(text, &["run", "--json"]).json()["tests"][1];
    assert!(test["rate"].is_null() && test["outcomes"]["not_run"] == 10_000);
    assert!(
        on_file(text, &["run"])
            .stdout
            .lines()
            .any(|line| line.starts_with("b ") && line.contains(" - "))
    );
}

#[test]
fn hidden_hazards_name_the_flag_to_try() {
    let note = |runner: &str, work: &str| {
        on_file(format!("{runner}\nresources.r = 0\ntests = {{ a = 'expect r == 0', b = '{work} write r = 1' }}"), &["run"]).stderr
    };
    assert!(note("", "").contains("--order shuffle"));
    assert!(note("runner.order = 'shuffle'", "work 1ms;").contains("--threads"));
    assert!(note("runner = { order = 'shuffle', threads = 2 }", "").contains("take no time"));
    assert!(note("runner = { order = 'shuffle', load = 2 }", "").contains("`work`"));
    assert_eq!(note("runner.order = 'shuffle'", ""), "");
    assert_eq!(note("runner.profile = 'pytest'", "work 1ms;"), "", "pytest has no threads");
}

#[test]
fn a_note_names_only_a_flag_that_changes_a_rate() {
    assert_eq!(crate::support::flakesim(["run", "shared-database"]).stderr, "");
    let note = |writer: &str| {
        let text = format!("resources.r = 0\ntests = {{ a = 'expect r == 0', b = '{writer}' }}");
        on_file(text, &["run"]).stderr
    };
    assert_eq!(note("write r = 1; reset r"), "");
    assert!(note("write r = 1").ends_with("with --order shuffle, a fails more often\n"));
}

#[test]
fn a_note_names_a_test_that_ran_and_what_that_test_shares() {
    let text = "resources = { idle = 0, r = 0 }
        [tests]
        left_out = 'expect chance(0.5)'
        tidy = 'write idle = 1; reset idle'
        reads_idle = 'expect idle == 0'
        victim = 'expect r == 0'
        polluter = 'write r = 1'";
    let note = |order: &str| on_file(text, &["run", "--order", order]).stderr;
    assert_eq!(note(r#"["tidy", "reads_idle"]"#), "");
    let expected = "share `r`, but ran in only one order; with --order shuffle, victim fails more";
    assert!(note("declared").contains(expected), "{}", note("declared"));
}

/// The flaky tests of `verdicts/monorepo`: 1 - 0.9998^180 * 0.98^20 = 35.6% of runs need a retry, and
/// ruling out a flake of 0.02% takes 14,978 green runs.
#[test]
fn a_suite_has_its_own_share_of_retries_and_an_honest_count_of_green_runs() {
    let compare = |rare: &str, arguments: &[&str]| {
        let text = format!(
            "tests.rare = {{ copies = 180, steps = 'expect not chance({rare})' }}
             tests.bad = {{ copies = 20, steps = 'expect not chance(2%)' }}
             variants.retries.runner.retries = 2"
        );
        on_file(text, &[&["compare"], arguments].concat())
    };
    let json = compare("0.02%", &["--runs", "500", "--json"]).json();
    let retried = json["variants"][1]["suite"]["passed_on_retry"].as_u64().unwrap();
    assert!(retried.abs_diff(178) < 43, "{retried} is over four standard errors off");
    let green = &json["green_runs"];
    assert!(green["runs"].is_null() && green["high"].is_null(), "{green}");
    let text = compare("0.02%", &["--runs", "500"]).stdout;
    assert!(text.contains(&format!("{:.1}% pass on retry", retried as f64 / 5.0)), "{text}");
    assert!(text.contains("takes at least ") && text.contains("maybe far more"), "{text}");

    // The lowest of 180 counts is far below their mean of 40, yet the range holds the true 149.
    let green = &compare("2%", &["--runs", "2000", "--json"]).json()["green_runs"];
    assert!((green["low"].as_u64()..=green["high"].as_u64()).contains(&Some(149)), "{green}");
}

#[test]
fn check_catches_an_error_of_one_point_and_one_counterexample() {
    let status = |chance: &str, claim: &str| {
        on_file(
            format!("tests.t = 'expect not chance({chance})'\nclaims.t = '{claim}'"),
            &["check"],
        )
        .status
    };
    let continuous = |share: &str| format!("min(1, max(0, floor(uniform(0.0, 1.0) + {share})))");
    assert_eq!([status(&continuous("0.5"), "1/2"), status(&continuous("0.51"), "1/2")], [0, 1]);
    assert_eq!([status(&continuous("0.0001"), "<1%"), status(&continuous("0.0001"), "0")], [0, 1]);
    assert_eq!(status("50%", "half"), 2);
}

#[test]
fn a_deadlock_says_who_waits_for_what() {
    let text = "runner.threads = 2\nresources = { x = 0, y = 0 }
        tests = { a = 'lock x { work 1ms; lock y { } }', b = 'lock y { work 1ms; lock x { } }' }";
    let replay = on_file(text, &["replay"]).stdout;
    assert!(
        replay.contains("a waits for the lock on y, held by b")
            && replay.contains("b waits for the lock on x, held by a"),
        "{replay}"
    );
}

#[test]
fn outcomes_only_gives_no_cause_away() {
    let replay =
        flakesim(["replay", "shared-registry", "--order", "reverse", "--outcomes-only"]).stdout;
    assert!(
        replay.contains("another plug-in is already registered") && !replay.contains("registry"),
        "{replay}"
    );
}

#[test]
fn names_cannot_steer_the_terminal() {
    for command in ["run", "replay"] {
        let ran = on_file(r#"tests."a\u001b[2J\rb" = 'expect false'"#, &[command]);
        assert!(ran.stdout.contains(r"a\u{1b}[2J\rb"), "{ran:?}");
    }
}

/// Windows PowerShell saves `flakesim show NAME > mine.toml` as UTF-16.
#[test]
fn a_file_reads_the_same_in_any_encoding_that_it_declares() {
    let text = "tests.'zähler' = 'expect chance(50%)'";
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(on_file(utf16, &["run", "--json"]), on_file(text, &["run", "--json"]));
    let latin1 = on_file(b"\n# z\xe4hler", &["run"]);
    assert!(latin1.status == 2 && latin1.stderr.contains(":2: this is not UTF-8"));
}

#[test]
fn an_error_spells_out_the_control_characters_of_a_name() {
    let ran = flakesim(["import", "no\u{1b}[2Jfile"]);
    assert!(ran.stderr.contains(r"no\u{1b}[2Jfile"), "{}", ran.stderr);
}

#[test]
fn json_has_no_rate_for_a_suite_that_never_ran_and_states_every_condition() {
    let skips = ["first_registration", "another_registration"]
        .map(|it| format!("--set=tests.{it}.skip=true"));
    for method in ["--runs=10", "--exact"] {
        let run =
            flakesim(["run", "shared-registry", "--json", method, &skips[0], &skips[1]]).json();
        assert!(run["suite"]["rate"].is_null(), "{run}");
        assert_eq!(run["conditions"]["timeout_stops"], true);
        assert_eq!(run["conditions"]["crash_unwinds"], false);
    }
}
