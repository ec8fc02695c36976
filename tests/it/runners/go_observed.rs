//! The packages in `go/` against what Go 1.26.3 did with the same ones.

use crate::support::{data, flakesim};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const FOLDER: &str = "tests/it/runners/go";

fn observations(list: &str) -> Vec<Value> {
    let text = std::fs::read(data("runners/go-observed.json")).unwrap();
    items(&serde_json::from_slice::<Value>(&text).unwrap()[list]).to_vec()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The JSON of `command` on the observation's package, with its `go test` flags as ours.
fn simulate(command: &str, observation: &Value, arguments: &[&str]) -> Value {
    let package = text(&observation["id"]).trim_end_matches("-count2");
    let mut words = vec![command.into(), format!("{FOLDER}/{package}.toml"), "--json".into()];
    for flag in text(&observation["flags"]).split_whitespace() {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-race", _) => words.push("--race".into()),
            ("-count", count) => words.push(format!("--count={count}")),
            ("-cpu", cores) => words.push(format!("--cores={cores}")),
            ("-parallel", threads) => words.push(format!("--threads={threads}")),
            ("-timeout", limit) => words.push(format!("--set=runner.process_timeout={limit}")),
            ("-run", names) => {
                words.extend(names.split('|').map(|name| format!("--only=*{name}*")))
            }
            _ => panic!("unknown flag {flag}"),
        }
    }
    words.extend(arguments.iter().map(ToString::to_string));
    flakesim(words).json()
}

fn replay(observation: &Value, shuffle: &str) -> Value {
    match shuffle {
        "off" => simulate("replay", observation, &["--order=declared"]),
        seed => simulate("replay", observation, &["--seed", seed]),
    }
}

/// The outcome of `test` in each pass that reached it.
fn outcomes<'a>(replay: &'a Value, test: &'a Value) -> impl Iterator<Item = &'a str> {
    let own = items(&replay["executions"]).iter().filter(move |run| run["test"] == *test);
    own.map(|run| text(&run["outcome"]))
}

#[test]
fn the_packages_keep_their_claims() {
    let checked = flakesim(["check", FOLDER]);
    assert_eq!(checked.status, 0, "{}{}", checked.stdout, checked.stderr);
}

#[test]
fn every_seed_gives_gos_order_and_outcomes() {
    let mut runs = 0;
    for package in observations("deterministic") {
        let tests = items(&package["tests"]);
        // Go promises no order among parallel subtests, so `a` and `b` count as one.
        let place = |test: &Value| match text(test).rsplit_once("::") {
            Some((parent, "a" | "b")) if !parent.ends_with("Serial") => parent.to_owned(),
            _ => text(test).to_owned(),
        };
        for case in items(&package["cases"]) {
            let order = items(&case["order"])
                .iter()
                .map(|index| place(&tests[index.as_u64().unwrap() as usize]));
            let order: Vec<_> = order.collect();
            for seed in items(&case["seeds"]) {
                let (run, which) =
                    (replay(&package, text(seed)), format!("{}, seed {seed}", package["id"]));
                assert_eq!(
                    Vec::from_iter(items(&run["order"]).iter().map(place)),
                    order,
                    "{which}"
                );
                for (pass, expected) in items(&case["outcomes"]).iter().enumerate() {
                    let found = tests
                        .iter()
                        .map(|test| outcomes(&run, test).nth(pass).unwrap_or("not_run"));
                    assert_eq!(json!(Vec::from_iter(found)), *expected, "{which}, pass {pass}");
                }
                runs += 1;
            }
        }
    }
    println!("{runs} runs match");
}

#[test]
fn traces_match_go() {
    for mut trace in observations("traces") {
        // A list of `-cpu` values repeats the passes, which is all that the trace shows of it.
        trace["flags"] = text(&trace["flags"]).replace("-cpu=1,2 -count=2", "-count=4").into();
        let (run, which) = (replay(&trace, "off"), format!("{} {}", trace["id"], trace["flags"]));
        assert_eq!(run["process_died"], trace["exit"] == 2, "{which}");

        // Go also reports parents, which are groups here.
        let results = items(&trace["results"]);
        let is_parent = |name: &Value| {
            results.iter().any(|other| text(&other[0]).starts_with(&format!("{}::", text(name))))
        };
        let leaves: Vec<_> = results.iter().filter(|result| !is_parent(&result[0])).collect();
        let found =
            items(&run["executions"]).iter().map(|run| json!([run["test"], run["outcome"]]));
        assert_eq!(json!(Vec::from_iter(found)), json!(leaves), "{which}");

        // What a test printed, its scenario writes to a resource of that name. A held-back test
        // has no part before its pause.
        if trace["id"] == "hang" || !items(&trace["events"]).is_empty() {
            let printed =
                items(&trace["events"]).iter().map(text).filter(|&event| event != "before pause");
            let printed =
                printed.map(|event| event.split(" cpu=").next().unwrap().replace(' ', "_"));
            let writes = items(&run["events"]).iter().filter(|event| event["kind"] == "write");
            let written = writes.map(|event| text(&event["resource"]));
            assert_eq!(Vec::from_iter(written), Vec::from_iter(printed), "{which}");
        }
    }
}

#[test]
fn rates_match_go() {
    for measured in observations("statistical") {
        let which = format!("{} {}", measured["id"], measured["flags"]);
        if measured["id"] == "resume" {
            let order = |seed: u32| {
                let run =
                    simulate("replay", &measured, &["--order=declared", &format!("--seed={seed}")]);
                items(&run["order"])
                    .iter()
                    .map(|test| text(test).trim_start_matches("resume::Test"))
                    .collect()
            };
            // 200 draws miss a given one of 24 orders once in 5,000 times.
            let reached: BTreeSet<String> = (0..200).map(order).collect();
            assert!(
                measured["orders"].as_object().unwrap().keys().all(|order| reached.contains(order)),
                "{which}"
            );
            continue;
        }
        let batch = if measured["processes"] == 1 { "--runs=100" } else { "--runs=10000" };
        let rates = simulate("run", &measured, &["--order=declared", batch]);
        let runs = measured["runs"].as_f64().unwrap();
        let agree = |name: &str, ours: f64, failures: &Value| {
            let theirs = failures.as_f64().unwrap() / runs;
            println!("{which} {name}: Go {theirs:.4}, model {ours:.4}");
            // Three standard errors of Go's sample, which is none where the model says 0 or 1.
            assert!(
                (ours - theirs).abs() <= 3.0 * (ours * (1.0 - ours) / runs).sqrt(),
                "{which} {name}"
            );
        };
        if measured["id"] == "shared" {
            agree("any", rates["suite"]["rate"].as_f64().unwrap(), &measured["runs_with_failure"]);
            continue;
        }
        for (name, failures) in measured["failures"].as_object().unwrap() {
            let test = items(&rates["tests"]).iter().find(|test| test["name"] == *name).unwrap();
            let per_pass =
                test["failed_executions"].as_f64().unwrap() / test["executions"].as_f64().unwrap();
            if name == "race::TestPlain" && measured["processes"] == 1 {
                // Go reports a race once in a process, and the model in every pass.
                assert_eq!((failures, per_pass), (&json!(1), 1.0), "{which}");
            } else {
                agree(name, per_pass, failures);
            }
        }
    }
}
