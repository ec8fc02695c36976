use super::*;

fn steps(text: &str) -> Vec<Step> {
    load(&with_steps(text)).tests[0].script.steps.clone()
}

fn folded(expression: &str) -> String {
    let scenario = load(&with_steps(&format!("read x = {expression}")));
    let value = scenario.tests[0].script.steps[0].action.behaviour().expressions().next().unwrap();
    scenario.show_value(value.ty, value.constant().expect(expression))
}

#[test]
fn constants_fold_with_the_usual_precedence_and_types() {
    for (expression, value) in [
        ("1 + 2 * 3", "7"),
        ("10 - 3 - 2", "5"),
        ("-7 % 3", "2"),
        ("10%3", "1"),
        ("1/2", "0.5"),
        ("4/2", "2.0"),
        ("floor(-1/2)", "-1"),
        ("5% + .5", "0.55"),
        ("0.7% == 0.007", "true"),
        ("(5 %)", "0.05"),
        ("1e3", "1000.0"),
        ("1_000", "1000"),
        ("2 * 1.5ms", "3ms"),
        ("0.5 * 3ms", "1.5ms"),
        ("1s / 4", "250ms"),
        ("1s / 250ms", "4.0"),
        ("1m 30s % 1m", "30s"),
        ("250µs + 250μs + 500 us", "1ms"),
        ("1ms > 0", "true"),
        ("min(3, 1.5, 2)", "1.5"),
        ("max(1ms,\n 2ms,\n)", "2ms"),
        ("not 1 == 2 and false or true", "true"),
        ("not true and false", "false"),
        ("1 +\n 2", "3"),
        (r#"'a' == "a""#, "true"),
        (r#""say \"hi\"""#, r#""say \"hi\"""#),
    ] {
        assert_eq!(folded(expression), value, "{expression}");
    }
}

#[test]
fn draws_take_the_type_of_their_arguments() {
    for (draw, ty) in [
        ("uniform(1, 6)", Type::Integer),
        ("uniform(1, 6.0)", Type::Number),
        ("uniform(0, 6ms)", Type::Duration),
        ("pick('a', mode)", Type::Label),
        ("chance(1)", Type::Bool),
        ("normal(5, 1)", Type::Number),
        ("lognormal(5ms, 1)", Type::Duration),
    ] {
        let scenario = load(&with_steps(&format!("read x = {draw}")));
        assert_eq!(scenario.tests[0].script.locals[0].ty, ty, "{draw}");
    }
}

#[test]
fn faulty_steps_say_what_was_expected() {
    for (text, expected) in [
        ("sleep 5", "needs a duration"),
        ("sleep 5 sec", "ns, us, ms, s, m or h"),
        ("sleep 5sec", "the units are"),
        ("sleep 0.5ns", "whole number of nanoseconds"),
        ("sleep 9999999h", "limit"),
        ("sleep -1ms", "negative"),
        ("sleep pick(1ms 2ms)", "expected `,` or `)`"),
        ("repeat -1 { }", "negative"),
        ("repeat 1.5 { }", "floor"),
        ("wait done every 0s", "not positive"),
        ("wait now > 1s", "needs `every`"),
        ("expect n", "needs a bool"),
        ("expect n = 1", "compare with `==`"),
        ("expect done && done", "write `and`"),
        ("expect 0 < n < 3", "cannot be chained"),
        ("expect mode < 'z'", "a number or a duration"),
        ("expect mode == fake", "a label is written"),
        ("expect done “why”", "straight quotes"),
        ("expect done 'why", "closing `'`"),
        ("expect chance(5)", "from 0 to 1"),
        ("expect uniform(6, 1) > 0", "low end"),
        ("expect uniform(6) > 0", "`uniform(low, high)`"),
        ("expect unifrom(1, 6) > 0", "did you mean `uniform`?"),
        ("work lognormal(0s, 1)", "median"),
        ("work 1ms * 1ms", "needs a number"),
        ("write done += 1", "`done` is a bool"),
        ("write rows = 1", "needs a key"),
        ("write n[1] = 1", "has no keys"),
        ("write dnoe = true", "did you mean `done`?"),
        ("n += 1", "`write`"),
        ("read n = 1", "already a resource"),
        ("read now = 1", "built-in"),
        ("read x = 1; read x = 1ms", "needs an integer"),
        ("spawn { join", "close this `{`"),
        ("join }", "expected a step"),
        ("reset n reset n", "`;` or a new line"),
    ] {
        assert_holds(&refusal(&with_steps(text)), expected);
    }
}

#[test]
fn a_local_is_usable_only_where_it_is_surely_set() {
    for (before, usable) in [
        ("if done { read x = 1 } else { read x = 2 }", true),
        ("if done { read x = 1 }\nelse if n > 0 { read x = 2 } else { read x = 3 }", true),
        ("repeat 1 { read x = 1 }", true),
        ("lock n { read x = 1 }", true),
        ("read x = 0; spawn { read x = 1 }", true),
        ("if done { read x = 1 }", false),
        ("repeat n { read x = 1 }", false),
        ("while done { read x = 1 }", false),
        ("spawn { read x = 1 }", false),
        ("defer { read x = 1 }", false),
    ] {
        let result = with_steps(&format!("{before}\nexpect x > 0")).parse::<Scenario>();
        let fault = result.as_ref().err().map(Error::message);
        assert_eq!(fault, (!usable).then_some("`x` may not be set here"), "{before}");
    }
}

#[test]
fn what_may_never_run_is_not_refused_for_its_values() {
    let guarded = steps("if 0 > 0 { sleep uniform(1, 0) * 1ms }");
    assert!(guarded[0].action.blocks()[0].is_empty());
    let division = steps("if done { write n = 1 / 0 }");
    assert_eq!(division[0].action.blocks()[0].len(), 1);
    assert_holds(&refusal(&with_steps("if false { sleep nope }")), "`nope`");
}

#[test]
fn words_of_the_grammar_can_be_names() {
    let text = "params = { timeout = '2s', count = 1 }\ntests.t = 'wait count > 0 timeout timeout'";
    let Action::Wait { timeout, .. } = &load(text).tests[0].script.steps[0].action.clone() else {
        panic!("not a wait");
    };
    assert_eq!(timeout.as_ref().unwrap().after.constant(), Some(2 * SECOND));
}

#[test]
fn params_and_resources_use_each_other_in_any_order_but_not_in_a_cycle() {
    let text = "params = { a = 'b + r', b = 'c * 2', c = 3 }\nresources.r = '1 + b'\ntests.t = 'expect a > 0'";
    assert_eq!(load(text).resources[0].initial.constant(), Some(7));
    assert_holds(&refusal("params = { a = 'b', b = 'a' }\ntests.t = ''"), "in terms of itself");
    assert_holds(&refusal("resources.r = '(now)'\ntests.t = ''"), "only constants");
}

#[test]
fn nesting_stops_at_the_limit() {
    let shapes: [fn(usize) -> String; 5] = [
        |depth| format!("expect {}done{}", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("expect {}done", "not ".repeat(depth)),
        |depth| format!("write n = n{}", " + n".repeat(depth)),
        |depth| format!("work {}1ms{}", "pick(".repeat(depth), ")".repeat(depth)),
        |depth| format!("{}{}", "spawn {".repeat(depth), "}".repeat(depth)),
    ];
    for shape in shapes {
        assert_eq!(steps(&shape(128)).len(), 1);
        for depth in [129, 100_000] {
            assert_holds(&refusal(&with_steps(&shape(depth))), "limit of 128");
        }
    }
}

#[test]
fn params_that_double_are_refused_before_they_grow() {
    let params: String = (1..60).map(|n| format!("p{n} = 'p{0} + p{0}'\n", n - 1)).collect();
    let text = format!("tests.t = ''\n[params]\np0 = 'uniform(1, 2)'\n{params}");
    assert_holds(&refusal(&text), "limit");
}

#[test]
fn durations_are_written_in_their_natural_unit() {
    for text in ["0s", "40ns", "1.5ms", "250us", "2s", "1m30s", "1h0.5s", "24h", "-3ms"] {
        assert_eq!(format_duration(parse_duration(text).unwrap()), text);
    }
    assert!(parse_duration("5").is_err() && parse_duration("1s x").is_err());
}
