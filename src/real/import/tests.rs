use super::*;
use crate::{
    runners::Profile,
    scenario::{Outcome, Scenario},
};
use proptest::{prelude::*, test_runner::RngSeed};

/// A log from lines such as `run TestA`, `fail`, or `output - -test.shuffle 7`.
fn go_log(script: &str) -> String {
    let event = |line: &str| {
        let mut words = line.trim().splitn(3, ' ');
        let mut event = serde_json::json!({"Action": words.next(), "Package": "shop"});
        if let Some(test) = words.next().filter(|&test| test != "-") {
            event["Test"] = test.into();
        }
        if let Some(output) = words.next() {
            event["Output"] = format!("{output}\n").into();
        }
        format!("{event}\n")
    };
    script.split(';').map(event).collect()
}

fn import(files: &[impl AsRef<[u8]>]) -> Import {
    let mut logs = Logs::default();
    files.iter().for_each(|file| logs.read("log", file.as_ref()).unwrap());
    let import = logs.finish().unwrap();
    import.scenario.parse::<Scenario>().unwrap();
    import
}

/// Each test's name and worst outcome.
fn outcomes(import: &Import) -> Vec<(&str, Outcome)> {
    let worst = |test: &ObservedTest| {
        *<Outcome as strum::VariantArray>::VARIANTS.iter().rfind(|&&it| test.count(it) > 0).unwrap()
    };
    import.tests.iter().map(|test| (&*test.name, worst(test))).collect()
}

const PAIR: &str = "start; run TestA; pass TestA; run TestB; fail TestB; output - FAIL; fail";
const PAIR_OUTCOMES: [(&str, Outcome); 2] =
    [("shop::TestA", Outcome::Passed), ("shop::TestB", Outcome::Failed)];

#[test]
fn a_parent_counts_only_its_own_failures() {
    let log = go_log(
        "run TestA; run TestA/x/y; fail TestA/x/y; fail TestA; \
         run TestB; run TestB/x; pass TestB/x; fail TestB; output - FAIL; fail",
    );
    let expected = [
        ("shop::TestA::x/y", Outcome::Failed),
        ("shop::TestB", Outcome::Failed),
        ("shop::TestB::x", Outcome::Passed),
    ];
    assert_eq!(outcomes(&import(&[log])), expected);
}

#[test]
fn a_test_that_only_prints_a_panic_has_not_crashed() {
    let log =
        go_log("run TestA; output TestA panic: as it should; fail TestA; output - FAIL; fail");
    assert_eq!(outcomes(&import(&[log])), [("shop::TestA", Outcome::Failed)]);
}

#[test]
fn a_test_that_exits_the_process_has_crashed() {
    let log = go_log("run TestA; pause TestA; run TestB; fail");
    assert_eq!(
        outcomes(&import(&[log])),
        [("shop::TestA", Outcome::NotRun), ("shop::TestB", Outcome::Crashed)]
    );
}

#[test]
fn other_output_and_a_cut_line_lose_nothing_else() {
    let whole = go_log(PAIR);
    let stamped: String = whole.lines().map(|line| format!("12:00:01Z {line}\r\n")).collect();
    let import = import(&[format!("go: downloading\n{stamped}{whole}{{\"Action\":\"st")]);
    assert_eq!(outcomes(&import), PAIR_OUTCOMES);
    assert_eq!(import.tests[1].failed_runs, 2);
    assert!(import.notes[0].contains("line 16, the last, is cut short"), "{:?}", import.notes);
    assert!(import.notes[1].contains("first on line 1"), "{:?}", import.notes);
}

#[test]
fn a_garbled_result_is_missing_and_not_a_crash() {
    let import = import(&[go_log(PAIR).replace("\"pass\"", "\"pa"), String::new()]);
    assert_eq!(outcomes(&import)[0], ("shop::TestA", Outcome::NotRun));
    assert!(import.notes[0].contains("other output on line 3"), "{:?}", import.notes);
    assert_eq!(import.notes[1], "log is empty");
}

#[test]
fn events_need_no_line_feed_between_them() {
    let log = go_log(PAIR).replace('\n', "\r").repeat(10);
    assert_eq!(import(&[log]).tests[1].failed_runs, 10);
}

#[test]
fn a_log_that_powershell_redirected_reads_the_same() {
    let text = format!("\u{feff}{}", go_log(PAIR));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(outcomes(&import(&[bytes])), PAIR_OUTCOMES);
}

#[test]
fn a_cached_result_counts_once() {
    let cached = go_log("start; run TestA; pass TestA; output - ok  \tshop\t(cached); pass");
    assert_eq!(import(&[go_log(PAIR), cached]).tests[0].runs, 1);
}

#[test]
fn a_cut_report_keeps_its_whole_cases() {
    let cut = r#"<testsuite name="s"><testcase name="a"/><testcase name="b"><fail"#;
    let import = import(&[cut]);
    assert_eq!(outcomes(&import), [("s::a", Outcome::Passed)]);
    assert!(import.notes.iter().any(|note| note.contains("cut short")));
}

#[test]
fn awkward_names_make_a_valid_scenario() {
    let cases = ["a", "a", "a &gt; b", "x::y", ":", "", "&quot;&#10;[tests]"];
    let cases: String =
        cases.iter().map(|name| format!(r#"<testcase classname="f" name="{name}"/>"#)).collect();
    let import = import(&[format!(
        r#"<testsuites name="vitest tests"><testsuite>{cases}</testsuite></testsuites>"#
    )]);
    assert_eq!(import.scenario.parse::<Scenario>().unwrap().tests.len(), 6);
    assert_eq!(import.tests.iter().map(ObservedTest::executions).sum::<u32>(), 7);
}

fn pytest_report(whole: f32, cases: &[(&str, bool)]) -> String {
    let case = |&(name, failed): &(&str, bool)| {
        let failure = if failed { "<failure/>" } else { "" };
        format!(
            r#"<testcase classname="tests.test_a.TestK" name="{name}" time="1">{failure}</testcase>"#
        )
    };
    format!(
        r#"<testsuite name="pytest" time="{whole}">{}</testsuite>"#,
        cases.iter().map(case).collect::<String>()
    )
}

#[test]
fn a_polluter_stands_out_only_when_the_order_is_known() {
    let reports = |whole| -> Vec<_> {
        let orders = [
            [("p", false), ("v", true), ("o", false)],
            [("o", false), ("p", false), ("v", true)],
            [("v", false), ("o", false), ("p", false)],
            [("o", false), ("v", false), ("p", false)],
        ];
        orders.iter().cycle().take(12).map(|order| pytest_report(whole, order)).collect()
    };
    let serial = import(&reports(3.1));
    assert_eq!(
        (serial.profile, &*serial.tests[1].name),
        (Profile::Pytest, "tests/test_a.py::TestK::v")
    );
    let [suspect] = &serial.tests[1].suspects[..] else { panic!("{:?}", serial.tests[1]) };
    assert_eq!((suspect.side, suspect.there, suspect.elsewhere), (Side::Before, (6, 6), (0, 6)));
    assert!(suspect.name.ends_with("::p") && suspect.is_significant());
    // Three seconds of tests in under two: pytest-xdist lists them as they end.
    assert_eq!(import(&reports(1.6)).tests[1].suspects, []);
}

#[test]
fn durations_fit_a_lognormal() {
    let report =
        |time| format!(r#"<testsuite name="s"><testcase name="a" time="{time}"/></testsuite>"#);
    // The logarithms lie ln 2 on either side of ln 0.2.
    let import = import(&[report("0.1"), report("0,4")]);
    assert_eq!(import.tests[0].duration.unwrap().to_string(), "lognormal(200ms, 0.69)");
}

fn go_noise() -> impl Strategy<Value = String> {
    let action = prop::sample::select(
        &["start", "run", "pause", "cont", "pass", "fail", "skip", "output", "build-output"][..],
    );
    let test = prop::sample::select(
        &["-", "TestA", "TestA/x", "TestA/x/y", "TestB", "/", "TestA/", "Example", "é::"][..],
    );
    let output = prop::sample::select(
        &["", "panic: x", "panic: test timed out after 1s", "-test.shuffle 3", "PASS"][..],
    );
    prop::collection::vec((action, test, output), 1..40).prop_map(|events| {
        go_log(&events.iter().map(|(a, b, c)| format!("{a} {b} {c}")).collect::<Vec<_>>().join(";"))
    })
}

fn xml_noise() -> impl Strategy<Value = String> {
    let pieces = [
        "<testsuites name='jest tests'>",
        "<testsuites name='nextest-run'>",
        "<testsuite name='pytest' time='NaN'>",
        "<testsuite>",
        "</testsuite>",
        "</testsuites>",
        "</testcase>",
        "<testcase name='a' classname='.' time='1e38'>",
        "<testcase name='a::b' time='-1' timestamp='2020-01-01T00:00:00Z'/>",
        "<testcase name='&x;' classname='a$b'/>",
        "<testcase/>",
        "<failure/>",
        "<flakyFailure/>",
        "<skipped/>",
        "<![CDATA[",
        "]]>",
        "<!--",
        "&",
        "text",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..40)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_log_gives_an_error_or_a_valid_scenario(
        texts in prop::collection::vec(prop_oneof![go_noise(), xml_noise()], 1..3),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..3),
    ) {
        let mut logs = Logs::default();
        for text in texts {
            let mut bytes = text.into_bytes();
            damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            let _ = logs.read("log", &bytes[..]);
        }
        if let Ok(import) = logs.finish() {
            let parsed = import.scenario.parse::<Scenario>();
            prop_assert!(parsed.is_ok(), "{}\n{}", parsed.unwrap_err(), import.scenario);
        }
    }
}
