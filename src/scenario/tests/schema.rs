use super::*;
use serde_json::Value;

/// Each key that the schema describes and `--set` takes, as a dotted path, with its schema.
fn described_keys() -> Vec<(String, Value)> {
    fn collect(path: &str, schema: &Value, found: &mut Vec<(String, Value)>) {
        for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
            if !["format", "variants", "exercise"].contains(&&**name) {
                found.push((format!("{path}{name}"), inner.clone()));
                collect(&format!("{path}{name}."), inner, found);
            }
        }
        let entry = if path == "groups." { "g" } else { "x" };
        if let inner @ Value::Object(_) = &schema["additionalProperties"] {
            collect(&format!("{path}{entry}."), inner, found);
        }
        for choice in schema["anyOf"].as_array().into_iter().flatten() {
            collect(path, choice, found);
        }
    }
    let mut found = Vec::new();
    collect("", &schema(), &mut found);
    found
}

fn assign(path: &str, value: impl std::fmt::Display) -> Result<Scenario, Error> {
    let file = "resources.x = []\ncode.x = ''\nbackground.x = ''\ntests = { x = '', 'g::t' = '' }";
    let mut document = Document::parse("file", file)?;
    document.set(&format!("{path}={value}"))?;
    document.check()
}

#[test]
fn the_loader_reads_every_key_of_the_schema() {
    let keys = described_keys();
    assert!(keys.iter().any(|(path, _)| path == "tests.x.copies"));
    for (path, _) in keys {
        // No key takes a list of lists, so only one that is ignored would accept it.
        let error = assign(&path, "[[]]").expect_err(&path);
        assert!(!error.message().contains("unknown"), "{error}");
    }
}

#[test]
fn the_loader_agrees_on_choices_and_ranges() {
    for (path, schema) in described_keys() {
        let forms = schema["anyOf"].as_array().cloned();
        for form in forms.unwrap_or(vec![schema]) {
            for choice in form["enum"].as_array().into_iter().flatten() {
                assert!(assign(&path, choice).is_ok(), "{path} = {choice}");
            }
            if let (Some(least), Some(most)) = (form["minimum"].as_i64(), form["maximum"].as_i64())
            {
                let accepted =
                    [least - 1, least, most + 1].map(|count| assign(&path, count).is_ok());
                assert_eq!(accepted, [false, true, false], "{path}");
            }
        }
    }
}

#[test]
fn the_manual_names_every_key() {
    let manual = include_str!("../../../docs/scenarios.md");
    for (path, _) in described_keys() {
        let key = path.rsplit('.').next().unwrap();
        let forms = [format!("`{key}`"), format!("`[{key}")];
        assert!(forms.iter().any(|form| manual.contains(form)), "{path}");
    }
}
