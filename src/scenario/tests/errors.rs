use super::*;

#[test]
fn an_error_shows_its_place_and_the_near_name() {
    let expected = "\
error: unknown name `regsitry`
 --> scenario:4:8
  |
4 | expect regsitry == 1
  |        ^^^^^^^^
  |
  = help: did you mean `registry`?";
    let text = "resources.registry = 0\ntests.t = '''\njoin\nexpect regsitry == 1\n'''";
    assert_eq!(refusal(text), expected);
    assert_eq!(refusal(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
}

#[test]
fn columns_count_the_escapes_of_a_toml_string() {
    for string in [
        r#""crash \"é\"; sleep nope""#,
        r#""crash '\u00e9\U0001F600\\x'\n\tsleep nope""#,
        "\"\"\"\njoin; \\\n\n   sleep nope\"\"\"",
        "\"\"\"\r\ncrash \\\"x\\\"\r\nsleep nope\"\"\"",
    ] {
        let text = format!("tests.t = {string}");
        let before = &text[..text.find("nope").unwrap()];
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let place = format!("scenario:{}:{column}\n", before.split('\n').count());
        assert_holds(&refusal(&text), &place);
    }
}

#[test]
fn a_step_keeps_its_place_for_run_time_errors() {
    let scenario = load("[tests]\nt = \"join; if true {\\n  crash \\\"no\\\" }\"");
    let step = &scenario.tests[0].script.steps[1];
    let inner = &step.action.blocks()[0][0];
    assert_eq!((&*step.text, &*inner.text), ("if true", "crash \"no\""));
    assert_eq!(scenario.sources.locate(inner.span), "scenario:2:25");
}

#[test]
fn a_huge_line_gives_a_short_error_with_the_true_column() {
    let padding = "join; ".repeat(200_000);
    let message = refusal(&format!("tests.t = '{padding}{}; {padding}'", "x".repeat(100_000)));
    assert!(message.len() < 1_000, "{message}");
    assert_holds(&message, "scenario:1:1200012\n");
}

#[test]
fn several_faults_come_at_once_in_file_order_and_without_echoes() {
    let message = refusal(
        "tests = { a = 'sleep 1', b = 'sleep p' }\nrunner.thread = 2\nparams.p = '1 +'\nclaims.a = 'half'",
    );
    let lines = message.lines().filter_map(|line| line.strip_prefix(" --> scenario:"));
    assert_eq!(lines.map(|place| &place[..1]).collect::<String>(), "1234");

    let many: String = (0..1000).map(|n| format!("tests.t{n} = 'nope'\n")).collect();
    assert_eq!(refusal(&many).matches("error: ").count(), 10);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let message = refusal("tests.\"a\\u001b[2J\" = ''\nclaims.\"b\\u001b[2J\" = '0'");
    assert!(!message.contains('\u{1b}'), "{message:?}");
}

#[test]
fn faulty_files_name_the_cause() {
    for (text, expected) in [
        ("format = 2\nnew_key = 1", "reads `format = 1`"),
        ("format = '1'", "the integer 1"),
        ("title\u{a0}= 'x'", "U+00A0"),
        ("title = “x”", "straight quotes"),
        ("```", "Markdown fence"),
        ("runner.threads = 0", "from 1 to 4096 for `threads`"),
        ("runner.threads = 4097", "limit"),
        ("runner.retries = 1001", "limit"),
        ("runner.timeout = 5", "a duration such as"),
        ("runner.timeout = '0s'", "positive"),
        ("runner.timeout = '900000h'", "limit"),
        ("runner.load = -1", "zero or more"),
        ("runner.shard = '0/2'", "\"2/4\""),
        ("runner.order = 'shufle'", "did you mean `shuffle`?"),
        ("runner.order = ['t', 't']", "already lists"),
        ("runner.clock = 12:00:00", "since midnight"),
        ("params.pause = 4ms", "quoted"),
        ("params.x = 1\nresources.x = 1", "both a param and a resource"),
        ("resources.my-cache = 0", "cannot be used in steps"),
        ("resources.version = '1.2.0'", "such a label is written"),
        ("groups.g.before_all = ''", "unknown group `g`"),
        ("tests.'t::u' = ''", "`t` is both a test and a group"),
        ("tests.'a::::b' = ''", "empty part"),
        ("tests.a::b = ''", "needs quotes"),
        ("tests.c.copies = 2\ntests.c_2 = ''", "`c_2` is both a test and one of these copies"),
        ("tests.t = ''", "`t` is defined twice"),
        ("claims.t = '3/2'", "not a rate"),
        ("claims.t.passed_on_rerty = '0'", "did you mean `passed_on_retry`?"),
        ("variants.v.runer.threads = 2", "did you mean `runner`?"),
    ] {
        assert_holds(&refusal(&format!("tests.t = ''\n{text}")), expected);
    }
    assert_holds(&refusal(""), "at least one test");
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let variants: String = (0..=1000).map(|n| format!("variants.v{n} = {{}}\n")).collect();
    for text in [
        variants,
        format!("tests.'{}t' = ''", "g::".repeat(33)),
        format!("tests.{}.copies = 1_000_000", "t".repeat(1000)),
        format!("title = {}", "[".repeat(10_000)),
        "tests.a = ''\ntests.b.copies = 1_000_000".to_owned(),
        format!("tests.{} = {{ copies = 1000000 }}", "n".repeat(263)),
        " ".repeat(limits::FILE_BYTES as usize + 1),
        "\n".repeat(limits::TOML_TOKENS + 1),
        format!("tests.t = '{}'", "join;".repeat(limits::TERMS + 1)),
    ] {
        let error = text.parse::<Scenario>().unwrap_err();
        assert_holds(error.message(), "limit");
    }
}
