//! Each profile's order against what the real tool ran.

use crate::support::{data, files_in, flakesim};
use flakesim::{
    runners::{self, NoCommand, Profile},
    scenario::{Order, Scenario},
    sim::Seed,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeSet, path::Path};
use strum::IntoEnumIterator;

/// A file in `recorded/`, whose name starts with its profile: a suite written for the real tool, and runs of it.
#[derive(Deserialize)]
struct Recording {
    version: String,
    tests: Vec<String>,
    skipped: Vec<String>,
    runs: Vec<RecordedRun>,
}

#[derive(Deserialize)]
struct RecordedRun {
    seed: String,
    order: String,
    #[serde(default)]
    only: Vec<String>,
    /// Further keys of `[runner]`.
    #[serde(default)]
    runner: String,
    /// What was run.
    command: Vec<String>,
    /// Indexes into `tests`, as the test bodies logged them.
    ran: Vec<usize>,
}

/// A scenario of empty tests, with `runner` as the rest of its `[runner]` table.
fn suite(profile: Profile, runner: &str, tests: &[String], skipped: &[String]) -> String {
    let tests = tests.iter().map(|name| {
        format!("{} = {{ steps = '', skip = {} }}\n", json!(name), skipped.contains(name))
    });
    format!("[runner]\nprofile = '{profile}'\n{runner}\n[tests]\n{}", tests.collect::<String>())
}

fn shuffled(profile: Profile, tests: &[&str]) -> Scenario {
    let tests: Vec<_> = tests.iter().map(ToString::to_string).collect();
    suite(profile, "order = 'shuffle'", &tests, &[]).parse().unwrap()
}

/// The order for each seed, from one reused shuffle, as in a batch.
fn orders(scenario: &Scenario, seeds: impl IntoIterator<Item = Seed>) -> Vec<Vec<usize>> {
    let mut shuffle = runners::shuffle(scenario).unwrap();
    let order = |seed| {
        let mut order = Vec::new();
        shuffle.arrange(seed, &mut order);
        order.iter().map(|test| test.index()).collect()
    };
    seeds.into_iter().map(order).collect()
}

#[test]
fn the_printed_command_ran_the_predicted_order() {
    let folder = Path::new("tests/it/runners/recorded");
    for tool in Profile::iter().filter(|&tool| tool != Profile::Generic) {
        assert!(folder.join(format!("{tool}.json")).is_file(), "record some runs of {tool}");
    }
    for file in files_in(folder, "json") {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let tool: Profile = name.split('-').next().unwrap().parse().unwrap();
        let recording: Recording = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for run in recording.runs {
            let mut runner =
                format!("order = '{}'\nprocesses = 1\nthreads = 1\n{}", run.order, run.runner);
            if !run.only.is_empty() {
                runner += &format!("\nonly = {}", json!(run.only));
            }
            let scenario: Scenario =
                suite(tool, &runner, &recording.tests, &recording.skipped).parse().unwrap();
            let seed = run.seed.parse().unwrap();
            let case = format!("{}, seed {seed}, {runner}", recording.version);
            assert_eq!(tool.check_seed(seed), Ok(()), "{case}");
            assert_eq!(runners::command_line(&scenario, seed), Ok(run.command), "{case}");

            let declared = 0..scenario.tests.len();
            let mut order = match scenario.runner.order {
                Order::Shuffle => orders(&scenario, [Seed(1), seed]).remove(1),
                Order::Reverse => declared.rev().collect(),
                _ => declared.collect(),
            };
            order.retain(|&test| scenario.tests[test].selected && !scenario.tests[test].skip);
            assert_eq!(order, run.ran, "{case}");
        }
    }
}

#[test]
fn replay_gives_every_reference_order() {
    let folder = data("runners/orders");
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let mut cases = 0;
    for path in files_in(&folder, "json") {
        let vectors: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let runner = vectors["runner"].as_str().unwrap();
        let tool = runner.trim_end_matches("-randomly").parse().unwrap();
        for case in vectors["cases"].as_array().unwrap() {
            let tests = Vec::deserialize(&case["declared"]).unwrap();
            std::fs::write(&file, suite(tool, "order = 'shuffle'", &tests, &[])).unwrap();
            let seed = case["seed"].as_str().unwrap();
            let replay =
                flakesim(["replay", file.path().to_str().unwrap(), "--seed", seed, "--json"]);
            assert_eq!(replay.json()["order"], case["order"], "{runner}, seed {seed}");
            cases += 1;
        }
    }
    println!("{cases} orders match");
}

/// Past 607 draws, Go's generator feeds on its own outputs alone. The figures are Go 1.26.3's.
#[test]
fn go_shuffles_a_package_longer_than_its_state() {
    let tests: Vec<_> = (0..700).map(|i| format!("big::Test{i}")).collect();
    let scenario = suite(Profile::Go, "", &tests, &[]).parse().unwrap();
    let order = orders(&scenario, [Seed(99)]).remove(0);
    assert_eq!(order[..5], [61, 112, 183, 104, 389]);
    assert_eq!((1..).zip(order).map(|(place, test)| place * test).sum::<usize>(), 86_147_703);
}

fn drawn_seeds(tool: Profile) -> impl Iterator<Item = Seed> {
    let words = (1..=20_000u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    words.chain([0, u64::MAX]).map(move |word| tool.pick_seed(word))
}

#[test]
fn tools_reach_the_orders_that_the_manual_says() {
    let reached = |tool, tests: &[&str]| {
        BTreeSet::from_iter(orders(&shuffled(tool, tests), drawn_seeds(tool))).len()
    };
    let five = ["test_a", "test_b", "test_c", "test_d", "test_e"];
    assert_eq!(reached(Profile::Pytest, &five[..3]), 4);
    assert_eq!(reached(Profile::Pytest, &five), 8);
    assert_eq!(reached(Profile::Go, &five), 120);
    let describes = ["f::A::x", "f::A::y", "f::B::x", "f::B::y"];
    assert_eq!(reached(Profile::Vitest, &describes), 2);
    assert_eq!(reached(Profile::Jest, &describes), 8);
}

#[test]
fn drawn_seeds_are_accepted_and_others_refused() {
    for tool in Profile::iter() {
        assert!(drawn_seeds(tool).all(|seed| tool.check_seed(seed).is_ok()));
    }
    let huge = "9".repeat(39).parse::<Seed>().unwrap_err();
    assert!(huge.to_string().contains("limit"));
    let refusal = |tool: Profile, seed| tool.check_seed(Seed(seed)).unwrap_err().to_string();
    assert_eq!(
        refusal(Profile::Jest, 1 << 31),
        "jest takes seeds from -2147483648 to 2147483647, not 2147483648"
    );
    assert!(refusal(Profile::Libtest, -1).contains("from 0 to 18446744073709551615"));
    assert!(refusal(Profile::Go, 1 << 63).contains("to 9223372036854775807"));
    assert!(refusal(Profile::Junit, -(1 << 63) - 1).contains("from -9223372036854775808"));
}

#[test]
fn commands_carry_the_runner_keys() {
    let command = |tool, runner: &str, tests: &[&str]| {
        let tests: Vec<_> = tests.iter().map(ToString::to_string).collect();
        let scenario = suite(tool, runner, &tests, &[]).parse().unwrap();
        runners::command_line(&scenario, Seed(5)).map(|words| words.join(" "))
    };
    let go = "order = 'shuffle'\ncount = 3\ncores = 2\nrace = true\nprocess_timeout = '1500ms'";
    assert_eq!(
        command(Profile::Go, go, &["-exec=x::TestA"]).unwrap(),
        "go test -shuffle=5 -count=3 -cpu=2 -race -timeout=1.5s ./-exec=x"
    );
    assert_eq!(
        command(Profile::Pytest, "processes = 3\nretries = 2", &["test_a"]).unwrap(),
        "pytest --randomly-seed=5 --numprocesses=3 --reruns=2"
    );
    // Orders that the tool cannot be told to take.
    assert_eq!(command(Profile::Go, "order = 'reverse'", &["a", "b"]), Err(NoCommand::Order));
    assert_eq!(command(Profile::Libtest, "", &["b", "a"]), Err(NoCommand::Order));
    assert_eq!(command(Profile::Rspec, "", &["A::B::x", "A::y"]), Err(NoCommand::Order));
    assert_eq!(command(Profile::Generic, "order = 'shuffle'", &["a"]), Err(NoCommand::Order));
}

#[test]
fn no_command_runs_a_namesake_that_is_left_out() {
    let has_command = |tool, tests: &[&str], only: &[&str]| {
        let tests: Vec<_> = tests.iter().map(ToString::to_string).collect();
        let scenario =
            suite(tool, &format!("only = {}", json!(only)), &tests, &[]).parse().unwrap();
        runners::command_line(&scenario, Seed(5))
            .map_err(|it| assert_eq!(it, NoCommand::Namesake))
            .is_ok()
    };
    let tests = ["a::x", "a::y", "b::x", "b::y"];
    for tool in [Profile::Go, Profile::Jest, Profile::Vitest] {
        assert!(!has_command(tool, &tests, &["a::x", "b::y"]), "{tool}");
        assert!(has_command(tool, &tests, &["a::x", "b::x"]), "{tool}");
        assert!(has_command(tool, &tests, &["a::x"]), "{tool}");
    }
    assert!(has_command(Profile::Playwright, &tests, &["a::x", "b::y"]));
    assert!(!has_command(Profile::Libtest, &tests, &["a::x"]));
    // To these tools, a space in a title looks like the end of a describe's.
    for tool in [Profile::Jest, Profile::Playwright] {
        assert!(!has_command(tool, &["f::cart::adds", "f::cart is empty"], &["f::cart"]), "{tool}");
    }
}

#[test]
fn a_command_says_which_releases_and_how_much_of_the_order_it_holds_for() {
    let tool = |tool, order: &str, tests: &[&str]| {
        let tests: Vec<_> = tests.iter().map(ToString::to_string).collect();
        runners::command_tool(
            &suite(tool, &format!("order = '{order}'"), &tests, &[]).parse().unwrap(),
        )
    };
    assert_eq!(tool(Profile::Pytest, "shuffle", &["a"]), "pytest with pytest-randomly 4 or 5");
    assert_eq!(tool(Profile::Pytest, "declared", &["a"]), "pytest");
    assert_eq!(tool(Profile::Jest, "shuffle", &["a::x", "b::x"]), "jest 30, within each file");
    assert_eq!(tool(Profile::Vitest, "shuffle", &["a::x", "b::x"]), "vitest 4 or 5");
    assert_eq!(tool(Profile::Vitest, "declared", &["a::x", "b::x"]), "vitest, within each file");
}

#[test]
fn a_long_command_is_left_to_replay_and_an_impossible_one_out() {
    let text = |tests: usize| {
        let tests: Vec<_> = (0..tests).map(|i| format!("test_{i}_{}", "x".repeat(1000))).collect();
        suite(Profile::Pytest, "order = 'reverse'", &tests, &[]) + "test_fails = 'expect false'"
    };
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    std::fs::write(&file, text(2)).unwrap();
    let path = file.path().to_str().unwrap();
    let run = flakesim(["run", path, "--runs", "1"]).stdout;
    assert!(run.contains("as a long command") && !run.contains("no:randomly"), "{run}");
    assert!(flakesim(["replay", path, "--seed", "1"]).stdout.contains("pytest -p no:randomly"));
    assert_eq!(
        runners::command_line(&text(1100).parse().unwrap(), Seed(1)),
        Err(NoCommand::TooLong)
    );
}

#[test]
fn diagnose_says_why_it_has_no_command() {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let says = |runner: &str, victim: &str, rest: &str, reason: NoCommand| {
        let text = format!(
            "resources.n = {{ initial = 0, scope = 'machine' }}\n[runner]\norder = 'shuffle'\n\
             processes = 1\n{runner}\n[tests]\n'a::x' = 'write n = 1'\n'{victim}' = 'expect n == 0'\n{rest}"
        );
        std::fs::write(&file, text).unwrap();
        let shown = flakesim(["diagnose", file.path().to_str().unwrap()]);
        assert!(shown.stdout.contains(&reason.to_string()), "{shown:?}");
    };
    says("profile = 'go'", "b::y", "'b::x' = ''", NoCommand::Namesake);
    says(
        "profile = 'go'",
        &format!("a::{}", "y".repeat(1 << 17)),
        "'a::z' = ''",
        NoCommand::TooLong,
    );
    says("profile = 'go'\nreal_orders = []", "a::y", "", NoCommand::UnknownOrder);
}
