//! The rates that are recorded for 37 real Java suites.

use crate::support::{files_in, flakesim, java_suites};
use serde_json::Value;

#[test]
#[ignore = "needs the Java suites"]
fn java_suites_have_their_recorded_rates() {
    let folder = java_suites();
    let mut compared = 0;
    for file in files_in(&folder, "toml") {
        let record = std::fs::read_to_string(file.with_extension("json")).unwrap();
        let record: Value = serde_json::from_str(&record).unwrap();
        for (order, key) in [("flat", "flat"), ("shuffle", "grouped")] {
            let file = file.to_str().unwrap();
            let found = flakesim(["run", file, "--exact", "--json", "--order", order]).json();
            for test in found["tests"].as_array().unwrap() {
                let recorded = record["rates"][test["name"].as_str().unwrap()][key].as_str();
                assert_eq!(test["fraction"], recorded.unwrap_or("0"), "{test}");
                compared += usize::from(recorded.is_some());
            }
        }
    }
    assert_eq!(compared, 2 * 233);
}
