use super::*;

const FILE: &str = r#"
about = "broken"
params.pause = "4ms"
resources = { n = 1, flag = { initial = false, scope = "test" } }
hooks.before_each = "join"
claims = { a = "1/2", "x.py::b[k=1.5]" = { failed = "0", crashed = "0" } }

[tests]
a = "sleep pause"
"x.py::b[k=1.5]" = { steps = "join", parallel = true }

[variants.fixed]
about = "mended"
resources = { n.scope = "machine", flag = true, added = 0 }
hooks.before_each = ""
tests = { a.timeout = "1s", "x.py::b[k=1.5]" = "cancel", c = "write added = 1" }
claims = { a = "", "x.py::b[k=1.5]".crashed = "" }

[variants.typo]
tests.A.skip = true
"#;

fn set(assignments: &[&str]) -> Result<Scenario, Error> {
    let mut document = Document::parse("file.toml", FILE)?;
    assignments.iter().try_for_each(|each| document.set(each))?;
    document.check()
}

#[test]
fn a_variant_merges_short_and_long_forms() {
    let mut document = Document::parse("file.toml", FILE).unwrap();
    assert!(document.variants().eq(["fixed", "typo"]));
    document.apply_variant("fixed").unwrap();
    let scenario = document.check().unwrap();

    assert_eq!(scenario.about.as_deref(), Some("mended"));
    let resources = scenario.resources.iter();
    assert!(resources.map(|each| (each.initial.constant(), each.scope)).eq([
        (Some(1), Scope::Machine),
        (Some(1), Scope::Test),
        (Some(0), Scope::Process)
    ]));
    let [a, _, b] = &scenario.tests[..] else {
        panic!("not three tests");
    };
    assert_eq!((a.timeout, &*a.script.steps[0].text), (Some(SECOND), "sleep pause"));
    assert_eq!((b.parallel, &*b.script.steps[0].text), (Some(true), "cancel"));
    assert!(scenario[GroupId::ROOT].hooks.before_each.steps.is_empty());
    assert!(scenario.claims.iter().map(|claim| claim.outcome).eq([Some(Outcome::Failed)]));
}

#[test]
fn misspelt_variants_and_their_misspelt_tests_are_refused() {
    let mut document = Document::parse("file.toml", FILE).unwrap();
    let mut refusal = |name| document.apply_variant(name).unwrap_err().to_string();
    assert_holds(&refusal("fxied"), "did you mean `fixed`?");
    assert_holds(&refusal("typo"), "did you mean `a`?");
}

#[test]
fn values_need_no_quotes_where_they_are_plain() {
    let scenario = set(&[
        "runner.threads=2",
        "runner.threads = 3",
        "params.pause=8 ms",
        "runner.shard=1/2",
        "runner.load=lognormal(1, 0.5)",
        "runner.order=[x.py, a]",
        "runner={ race = true }",
        "groups.x.py.timeout=2s",
        "tests.\"x.py::b[k=1.5]\"=expect n == 1",
        "claims.a=0",
        "hooks.before_each=",
    ])
    .unwrap();
    let runner = &scenario.runner;
    assert_eq!((runner.threads, runner.shard, runner.race), (3, Some((1, 2)), true));
    assert_eq!(runner.load.as_ref().unwrap().text, "lognormal(1, 0.5)");
    assert_eq!(runner.order, Order::List(vec![TestId(1), TestId(0)]));
    let pause = scenario.tests[0].script.steps[0].action.behaviour().expressions().next();
    assert_eq!(pause.unwrap().constant(), Some(8_000_000));
    assert_eq!(scenario.tests[1].timeout, Some(2 * SECOND));
    assert_eq!(&*scenario.tests[1].script.steps[0].text, "expect n == 1");
    assert_eq!(scenario.claims[0].text, "0");
}

#[test]
fn a_faulty_assignment_points_into_itself() {
    for (assignment, place, expected) in [
        ("params.puase=8ms", "1:8", "did you mean `pause`?"),
        ("resources={ m = 1 }", "1:13", "unknown resource `m`"),
        ("tests.z=join", "1:7", "unknown test `z`"),
        ("tests.a.skpi=true", "1:9", "did you mean `skip`?"),
        ("tests.a=join; slep 1ms", "1:15", "did you mean `sleep`?"),
        ("tests.a='join; slep 1ms'", "1:16", "did you mean `sleep`?"),
        ("runner.order=[a, nope]", "1:18", "`nope`"),
        ("threads=2", "1:1", "`runner.threads`"),
        ("pause=2ms", "1:1", "`params.pause`"),
        ("runner.threads", "1:1", "KEY=VALUE"),
    ] {
        let message = set(&[assignment]).unwrap_err().to_string();
        assert_holds(&message, &format!("--set:{place}\n"));
        assert_holds(&message, expected);
    }
}
