//! Any text, as a test's steps, as code, as an actor or as a param, loads or gives an error that can be shown.
#![no_main]

use flakesim::scenario::Scenario;

const RESOURCES: &str = r#"
[resources]
n = 0
done = false
mode = "real"
rows = { initial = "1ms", keyed = true }
inbox = { initial = [], capacity = 1 }
names = ["a"]
[code]
save = "spawn w { send 1 to inbox }"
put = { takes = ["k"], steps = "if k == k { return }" }
"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = toml::Value::from(text);
    for file in [
        format!("tests.t = 'call c(1)'{RESOURCES}c = {{ takes = ['p'], steps = {text} }}"),
        format!("tests.t = ''\nbackground.b = {{ scope = 'machine', steps = {text} }}{RESOURCES}"),
        format!("tests.t.timers = 'fake'\ntests.t.steps = {text}\nparams.p = 'uniform(1, 6)'{RESOURCES}"),
        format!("tests.t = 'read x = p'\nparams.p = {text}{RESOURCES}"),
    ] {
        if let Err(error) = file.parse::<Scenario>() {
            assert!(error.to_string().starts_with("error: "));
        }
    }
});
