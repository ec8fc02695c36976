//! The loader, tested from text as users write it.

mod code;
mod errors;
mod language;
mod overrides;
mod properties;
mod schema;
mod suite;

use super::*;

const RESOURCES: &str = r#"
[resources]
n = 0
done = false
mode = "real"
rows = { initial = 0, keyed = true }
"#;

fn load(text: &str) -> Scenario {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    text.parse::<Scenario>().expect_err(text).to_string()
}

/// A file whose one test has these steps.
fn with_steps(steps: &str) -> String {
    format!("{RESOURCES}[tests]\nt = {}", toml::Value::from(steps))
}

#[track_caller]
fn assert_holds(message: &str, expected: &str) {
    assert!(message.contains(expected), "no {expected:?} in:\n{message}");
}
