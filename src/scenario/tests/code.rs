//! `[code]`, `[background]`, queues and the steps that came with them.

use super::*;

const PRODUCT: &str = r#"
resources = { n = 0, inbox = [], names = ["a"], disk = { initial = 0, scope = "machine" } }
code = { save = "spawn writer { }", put = { takes = ["k"], steps = "write n = k" } }
"#;

fn refusal_of(steps: &str) -> String {
    refusal(&format!("{PRODUCT}tests.t = {}", toml::Value::from(steps)))
}

#[test]
fn a_new_word_is_a_keyword_only_where_no_name_can_stand() {
    let words = "send receive select call break return notify advance for from to shared after len \
        in any order of";
    for word in words.split_whitespace() {
        let steps = "write W = true; wait W; wait W and W; wait W timeout 1s; wait W every 1s
            lock W { }; lock W shared { }; notify W; wait for W; send W to q; expect q == [W]"
            .replace('W', word);
        load(&format!("resources = {{ {word} = false, q = [] }}\ntests.t = '''{steps}'''"));
        let steps = "send 1 to W; receive from W; receive x from W timeout 1s
            expect len(W) == 0 and W == W in any order; spawn W { }; join W; call W"
            .replace('W', word);
        load(&format!("resources.{word} = []\ncode.{word} = ''\ntests.t = '''{steps}'''"));
        let steps = "receive W from q; receive W from q timeout 1s; wait W > 0".replace('W', word);
        load(&format!("resources.q = []\ntests.t = '{steps}'"));
    }
}

#[test]
fn a_queue_takes_its_type_from_its_key_its_items_or_a_send_anywhere() {
    for (queue, steps, ty) in [
        ("[]", "", Type::Integer),
        ("[1, 0.5]", "", Type::Number),
        ("['5ms']", "", Type::Duration),
        (
            "[]",
            "spawn { receive x from q; expect x == 'a' }; send pick('a', 'b') to q",
            Type::Label,
        ),
        ("[]", "read x = true; send x to q", Type::Bool),
        ("{ initial = [], of = 'number' }", "send 1 to q", Type::Number),
    ] {
        let scenario = load(&format!("resources.q = {queue}\ntests.t = \"{steps}\""));
        assert_eq!(scenario.resources[0].ty(), ty, "{queue} {steps}");
    }
}

#[test]
fn a_variant_replaces_the_steps_of_code_and_keeps_its_arguments() {
    let text = format!("{PRODUCT}tests.t = 'call put(1)'\nvariants.v.code.put = 'write n -= k'");
    let mut document = Document::parse("scenario", &text).unwrap();
    document.apply_variant("v").unwrap();
    let scenario = document.check().unwrap();
    assert_eq!(&*scenario.tests[0].script.steps[0].action.blocks()[0][1].text, "write n -= k");
    assert_holds(&document.set("code.sve=join").unwrap_err().to_string(), "did you mean `save`?");
}

#[test]
fn faulty_steps_name_the_cause() {
    for (steps, expected) in [
        ("call sav", "did you mean `save`?"),
        ("call put", "expected `put(k)`"),
        ("call put('x')", "needs an integer"),
        ("call put(1); expect k == 1", "unknown name `k`"),
        ("join writr", "did you mean `writer`?"),
        ("break", "needs a `repeat` or a `while`"),
        ("repeat 2 { spawn { break } }", "needs a `repeat` or a `while`"),
        ("repeat 2 { if n > 0 { break }; read x = 1 }; write n = x", "may not be set"),
        ("return 1", "takes no value"),
        ("wait n > 0 'late'", "never gives up"),
        ("advance 1s", "needs fake timers"),
        ("send 1 to n", "not a queue"),
        ("send 1 to names", "one type"),
        ("write inbox = 1", "is a queue"),
        ("expect inbox > 0", "`len(inbox) > 0`"),
        ("send 1 to inbox; expect inbox == names", "different types"),
        ("receive inbox", "`receive x from inbox`"),
        ("select { }", "expected `receive` or `send`"),
        ("select { receive from inbox timeout 1s }", "takes no `timeout`"),
        ("select { receive from inbox; after 1s; after 2s }", "the last case"),
        ("select { receive x from inbox; after 1s }; write n = x", "may not be set"),
    ] {
        assert_holds(&refusal_of(steps), expected);
    }
}

#[test]
fn a_guess_from_another_language_gets_a_hint() {
    for (steps, hint) in [
        ("await save", "`join writer`"),
        ("read x = await n", "`join writer`"),
        ("save()", "`call save`"),
        ("// note", "starts with `#`"),
        ("sleep 1ms // note", "starts with `#`"),
        ("join // note", "starts with `#`"),
        ("inbox.push(3)", "`send 3 to inbox`"),
        ("read x = inbox.shift()", "`receive x from inbox`"),
        ("expect inbox.length == 1", "`len(inbox)`"),
        ("expect sorted(inbox) == [1]", "in any order"),
        ("inbox <- 3", "`send 3 to inbox`"),
        ("read x = <-inbox", "`receive x from inbox`"),
        ("chan c", "capacity = 0"),
        ("setTimeout(f, 300)", "spawn timer"),
        ("clearTimeout(t)", "`cancel timer`"),
        ("vi.advanceTimersByTime(300)", "`advance 300ms`"),
        ("select { receive from inbox; default { } }", "`after 0s"),
        ("x := 1", "`read x"),
    ] {
        assert_holds(&refusal_of(steps), hint);
    }
}

#[test]
fn faulty_sections_name_the_cause() {
    for (text, expected) in [
        ("code = { a = 'call b', b = 'call a' }", "`a` calls itself"),
        ("code.unused = 'nope'", "unknown step"),
        ("code.a = 'defer { }'", "use `cleanup`"),
        ("code.a = { takes = ['x', 'x'], steps = '' }", "already in use"),
        ("code.a = { takes = ['x'] }", "needs `steps`"),
        ("resources.q = { initial = [1, 2], capacity = 1 }", "more than the queue's capacity"),
        ("resources.q = { initial = [], keyed = true }", "cannot be keyed"),
        ("resources.q = { initial = 0, capacity = 1 }", "only a queue"),
        ("resources.q = [1, 'a']", "as in the rest of the queue"),
        ("resources.q = ['pick(1, 2)']", "not drawn"),
        ("background.b = 'cleanup { }'", "would never run"),
        ("background.b = 'advance 1s'", "outside any test"),
        ("background.b = { scope = 'test', steps = '' }", "\"process\" or \"machine\""),
        ("background.b = { scope = 'machine', steps = 'crash' }", "no test or process to fail"),
        ("resources.n = 0\nbackground.b = { scope = 'machine', steps = 'notify n' }", "cannot see"),
        ("background.b = 'join'\nhooks.after_all = 'cancel b'", "is a background actor"),
        ("hooks.before_each = 'advance 1s'", "which `t` lacks"),
    ] {
        assert_holds(&refusal(&format!("tests.t = ''\n{text}")), expected);
    }
}

#[test]
fn a_fault_in_code_is_reported_once() {
    let message = refusal("code.a = 'nope'\ntests = { x = 'call a', y = 'call a' }");
    assert_eq!(message.matches("error: ").count(), 1, "{message}");
}

#[test]
fn calls_that_multiply_or_go_too_deep_are_refused() {
    let chain = |length: u32, calls: usize| {
        let padding = " ".repeat(10_000);
        let link =
            |n| format!("code.c{n} = '{}{padding}'\n", format!("call c{}; ", n + 1).repeat(calls));
        format!(
            "tests.t = 'call c0'\ncode.c{length} = ''\n{}",
            (0..length).map(link).collect::<String>()
        )
    };
    load(&chain(100, 1));
    assert_holds(&refusal(&chain(200, 1)), "limit of 128");
    assert_holds(&refusal(&chain(60, 2)), "limit of 16 MiB");
}
