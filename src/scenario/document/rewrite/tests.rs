use super::TextEdit;
use crate::scenario::{Document, Input, LESSONS, Overrides, Scenario, Span, walk};

/// `file` after the edits that `edits` makes from a way to find a step by its text.
fn edited(file: &str, edits: impl Fn(&dyn Fn(&str) -> Span) -> Vec<TextEdit>) -> String {
    let document = Document::parse("file", file).unwrap();
    let scenario = document.check().unwrap();
    let find = |text: &str| {
        let mut found = None;
        for script in scenario.scripts() {
            walk(&script.steps, &mut |step| {
                found = found.or((&*step.text == text).then_some(step.span));
            });
        }
        found.unwrap()
    };
    let text = document.rewritten(&edits(&find)).unwrap();
    text.parse::<Scenario>().unwrap();
    text
}

fn set(path: &str, value: &str) -> TextEdit {
    TextEdit::Set(path.split('.').map(Into::into).collect(), value.into())
}

#[test]
fn steps_follow_the_layout_and_the_quotes_of_their_neighbours() {
    let edits = |find: &dyn Fn(&str) -> Span| {
        vec![
            TextEdit::Remove(find("sleep 1ms")),
            TextEdit::Before(find("work 2ms"), r#"expect true "a""#.into()),
            TextEdit::After(find("if true"), "join".into()),
        ]
    };
    assert_eq!(
        edited("tests.t = \"sleep 1ms; work 2ms; if true { } else { }\" # c", edits),
        "tests.t = \"expect true \\\"a\\\"; work 2ms; if true { } else { }; join\" # c"
    );
    for ending in ["\n", "\r\n"] {
        let file =
            "tests.t = '''\n  sleep 1ms\n  work 2ms # }\n  if true {\n  }\n  else { } # c\n'''";
        let patched = "tests.t = '''\n  expect true \"a\"\n  work 2ms # }\n  if true {\n  }\n  else { } # c\n  join\n'''";
        assert_eq!(edited(&file.replace('\n', ending), edits), patched.replace('\n', ending));
    }
}

#[test]
fn a_block_indents_the_lines_that_it_takes_in() {
    let wrap = |find: &dyn Fn(&str) -> Span| {
        vec![TextEdit::Wrap { first: find("work 1ms"), last: find("join"), head: "spawn".into() }]
    };
    assert_eq!(edited("tests.t = 'work 1ms; join'", wrap), "tests.t = 'spawn { work 1ms; join }'");
    assert_eq!(
        edited("tests.t = '''\nwork 1ms\njoin # c\n'''", wrap),
        "tests.t = '''\nspawn {\n  work 1ms\n  join # c\n}\n'''"
    );
}

#[test]
fn keys_are_added_to_tables_of_every_style() {
    let cases = [
        (
            "resources.a = 0 # c\n",
            "resources.a = { initial = 0, scope = 'test' } # c\nresources.b = 1\n",
        ),
        (
            "resources = { a.initial = 0 }\n",
            "resources = { a.initial = 0, a.scope = 'test', b = 1 }\n",
        ),
        ("[resources]\na.initial = 0\n", "[resources]\na.initial = 0\na.scope = 'test'\nb = 1\n"),
        (
            "[resources.a]\ninitial = 0\n",
            "[resources.a]\ninitial = 0\nscope = 'test'\n[resources]\nb = 1\n\n",
        ),
    ];
    let edits = |_: &dyn Fn(&str) -> Span| {
        vec![set("resources.a.scope", "'test'"), set("resources.b", "1")]
    };
    let tests = "# The tests.\n[tests]\nt = ''";
    for (before, after) in cases {
        assert_eq!(edited(&format!("{before}{tests}"), edits), format!("{after}{tests}"));
    }
}

#[test]
fn overrides_are_written_into_the_file() {
    let steps = |scenario: &Scenario| {
        let mut all = Vec::new();
        for script in scenario.scripts() {
            walk(&script.steps, &mut |step| all.push(step.text.clone()));
        }
        let tests = scenario.tests.iter().map(|it| (it.name.clone(), it.timeout, it.parallel));
        let scopes = Vec::from_iter(scenario.resources.iter().map(|it| it.scope));
        (all, Vec::from_iter(tests), scopes, scenario.runner.clone())
    };
    for lesson in LESSONS {
        let file = lesson.document().unwrap();
        assert_eq!(file.rewritten(&[]).unwrap(), file.text());
        for variant in file.variants() {
            let (variants, set) = (vec![variant.into()], vec!["runner.clock=1h".into()]);
            let overrides = Overrides { variants, set, ..Overrides::default() };
            let merged = Input { file: file.clone(), overrides }.document().unwrap();
            let written: Scenario = merged.rewritten(&[]).unwrap().parse().unwrap();
            assert_eq!(steps(&written), steps(&merged.check().unwrap()), "{}", lesson.name);
        }
    }
}
