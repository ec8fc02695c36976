//! The graph against the recorded dependencies of real suites.

use crate::support::{files_in, flakesim, java_suites};
use serde_json::Value;
use std::collections::BTreeSet;

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
#[ignore = "needs the Java suites"]
fn java_suites_have_exactly_their_recorded_dependencies() {
    let folder = java_suites();
    for path in files_in(&folder, "json") {
        let truth: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let mut recorded = BTreeSet::new();
        for victim in items(&truth["victims"]) {
            for polluter in items(&victim["polluters"]) {
                let (to, from) = (&victim["test"], &polluter["test"]);
                recorded.insert(format!("{from} pollutes {to}"));
                let cleaners = items(&polluter["cleaners"]).iter();
                recorded.extend(cleaners.map(|cleaner| format!("{cleaner} cleans {to} of {from}")));
            }
        }
        for brittle in items(&truth["brittles"]) {
            let setters = items(&brittle["setters"]).iter();
            recorded.extend(setters.map(|setter| format!("{setter} sets_up {}", brittle["test"])));
        }

        let graph =
            flakesim(["graph", "--json", path.with_extension("toml").to_str().unwrap()]).json();
        let mut found = BTreeSet::new();
        for edge in items(&graph["edges"]) {
            let [from] = items(&edge["from"]) else { panic!("{edge} is joint") };
            let line = format!("{from} {} {}", edge["kind"].as_str().unwrap(), edge["to"]);
            match items(&edge["against"]) {
                [] => found.extend([line]),
                against => {
                    found.extend(against.iter().map(|polluter| format!("{line} of {polluter}")))
                }
            }
        }
        assert_eq!(&found ^ &recorded, BTreeSet::new(), "{}", path.display());
        assert!(graph["complete"] == true && graph["exact"] == true, "{}", path.display());
        assert!(graph["passing"]["exists"].is_boolean(), "{}", path.display());
    }
}
