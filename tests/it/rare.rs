//! `--rare`, against rates that have a closed form.

use crate::support::{data, flakesim};
use flakesim::{
    estimate::{Rare, Sampling},
    lab::{Options, run::Run},
    scenario::Input,
    sim::Seed,
};
use serde_json::{Value, json};

fn path(name: &str) -> String {
    data("rare").join(name).with_extension("toml").to_str().unwrap().into()
}

/// The result for the test `t`.
fn rare_in(text: &str, runs: u64, seed: i128) -> Rare {
    let options = Options { show: vec!["t".into()], ..Sampling { runs, seed: Seed(seed) }.into() };
    let input: Input = text.parse().unwrap();
    let run = Run::sampled(input, &options).unwrap().with_rare_failures(&options);
    *run.rates.tests.into_iter().find_map(|test| test.rare).unwrap()
}

fn replay_fails(file: &str, arguments: &Value, test: &str) -> bool {
    let arguments = arguments.as_array().expect("a replay").iter().map(|it| it.as_str().unwrap());
    let replay = flakesim(["replay", "--json", file].into_iter().chain(arguments)).json();
    replay["failed"].as_array().unwrap().contains(&json!(test))
}

/// `SEEDS=100 cargo test rare::bounds -- --nocapture` tries more, and prints a row for each case.
#[test]
fn bounds_hold_and_reachable_rates_are_found() {
    let seeds: u32 = std::env::var("SEEDS").map_or(2, |count| count.parse().unwrap());
    let truths = std::fs::read_to_string(data("rare/truth.json")).unwrap();
    let (truths, mut wrong) = (serde_json::from_str::<Value>(&truths).unwrap(), Vec::new());
    for (name, truth) in truths.as_object().unwrap() {
        let (rate, text) =
            (truth["rate"].as_f64().unwrap(), std::fs::read_to_string(path(name)).unwrap());
        let results: Vec<_> = (0..seeds).map(|seed| rare_in(&text, 100_000, seed.into())).collect();
        let count =
            |wanted: &dyn Fn(&Rare) -> bool| results.iter().filter(|it| wanted(it)).count() as u32;
        let settled = count(&|it| it.found_rate.is_some());
        let close =
            count(&|it| it.found_rate.is_some_and(|found| (found / rate - 1.0).abs() < 0.1));
        let held = count(&|it| it.at_least <= rate && rate <= it.at_most);
        let replays = count(&|it| it.replay.is_some());
        println!(
            "{name:17} settled {settled:3}, within 10% {close:3}, in bounds {held:3}, replays {replays:3}"
        );
        let most = seeds - seeds / 20;
        let is_right = match truth["reachable"] == true {
            true => close >= most && replays == seeds,
            false => rate > 0.0 || settled + replays == 0,
        };
        if held < most || !is_right {
            wrong.push((name, results[0].clone()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_replay_fails_its_test_and_jobs_change_nothing() {
    for file in crate::support::files_in(&data("rare"), "toml") {
        let file = file.to_str().unwrap();
        let run = |jobs| {
            flakesim(["run", file, "--rare", "--json", "--runs", "3000", "--jobs", jobs]).json()
        };
        let result = run("1");
        assert_eq!(result, run("3"), "{file}");
        for test in
            result["tests"].as_array().unwrap().iter().filter(|it| it["rare"]["when"].is_string())
        {
            let name = test["name"].as_str().unwrap();
            assert!(replay_fails(file, &test["rare"]["replay"], name), "{file}: {test}");
        }
    }
}

#[test]
fn other_kinds_of_draw_and_of_suite_match_their_closed_forms() {
    // The normal tail at ln(20) / 0.5.
    let tail = 1.039_798e-9;
    let job = "spawn { work lognormal(5ms, 0.5); write done = true }; sleep 100ms; expect done";
    let done = "resources.done = { initial = false, scope = 'test' }";
    let cases = [
        ("tests.t = 'read n = 0; repeat 30 { if chance(50%) { read n = n + 1 } }; expect n < 30'".into(), 0.5_f64.powi(30)),
        ("tests.t = 'read n = 0; repeat 12 { read n = n + uniform(1, 6) }; expect n < 72'".into(), 6_f64.powi(-12)),
        ("tests.t = 'expect chance(99.9999999%)'".into(), 1e-9),
        (format!("tests.t = 'expect not ({})'", ["pick(1, 7, 3, 4, 5) == 7"; 6].join(" and ")), 5_f64.powi(-6)),
        ("resources.x = { initial = 'exponential(1.0)', scope = 'test' }\ntests.t = 'expect x < 20'".into(), (-20_f64).exp()),
        ("runner.timer_delay = 'exponential(1ms)'\ntests.t = 'read a = now; sleep 1ms; expect now - a < 21ms'".into(), (-20_f64).exp()),
        // The polluter runs first in half of the runs.
        ("runner.order = 'shuffle'\nresources.x = 0\n[tests]\nt = 'expect x == 0'\np = 'if chance(0.000001%) { write x = 1 }'".into(), 0.5e-8),
        (format!("{done}\nrunner.count = 3\ntests.t = '{job}'"), 3.0 * tail),
        (format!("{done}\nrunner.profile = 'minitest'\ntests.'C::other' = 'work 1ms'\ntests.t = '{job}'"), tail),
        (format!("{done}\n[tests]\nt = '{job}'\nh = {{ copies = 100, steps = 'work lognormal(1ms, 0.5)' }}"), tail),
        // The engine takes back a task's first draw if it is zero, as two in five of these are.
        (format!("{done}\ntests.t = 'spawn {{ sleep normal(1ms, 4ms); write done = true }}; sleep 25ms; expect done'"), 9.865_876e-10),
    ];
    for (text, rate) in cases {
        let rare = rare_in(&text, 20_000, 0);
        let is_close = rare.found_rate.is_some_and(|found| (found / rate - 1.0).abs() < 0.1);
        assert!(
            is_close && rare.at_least <= rate && rare.replay.is_some(),
            "{text}\n{rate}: {rare:?}"
        );
    }
}

#[test]
fn a_common_flake_keeps_its_plain_rate() {
    let run =
        flakesim(["run", &path("sleep"), "--rare", "--json", "--set", "params.pause=5ms"]).json();
    let test = &run["tests"][0];
    assert_eq!(
        [&test["rare"]["found_rate"], &test["rare"]["at_least"]],
        [&test["rate"], &test["low"]]
    );
}

#[test]
fn a_sweep_and_a_comparison_replay_their_own_settings() {
    let file = &*path("sleep");
    let sweep =
        flakesim(["sweep", file, "--rare", "--json", "--over", "params.pause=60ms,100ms"]).json();
    let rare = |point: usize| &sweep["points"][point]["tests"][0]["rare"];
    assert!(rare(0)["at_least"].as_f64().unwrap() > 100.0 * rare(1)["at_least"].as_f64().unwrap());
    assert!((0..2).all(|point| replay_fails(file, &rare(point)["replay"], "t")));

    let comparison = flakesim(["compare", file, "--rare", "--json", "--runs", "2000"]).json();
    for variant in comparison["variants"].as_array().unwrap() {
        assert!(replay_fails(file, &variant["tests"][0]["rare"]["replay"], "t"), "{variant}");
    }
}

#[test]
fn a_comparison_gives_the_rate_that_a_tempting_fix_leaves() {
    let tempting = ["--variant", "tempting", "--runs", "2500"];
    let text = std::fs::read_to_string(path("sleep")).unwrap().replace("\"100ms\"", "\"10ms\"");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sleep.toml");
    std::fs::write(&file, text + "[variants.tempting]\nparams.pause = '100ms'\n").unwrap();
    let file = file.to_str().unwrap();
    let compare = |more: &[&str]| flakesim([&["compare", file], &tempting[..], more].concat());

    let left = &compare(&["--json"]).json()["variants"][1]["rare_failure"];
    assert!((2e-11..1.04e-9).contains(&left["at_least"].as_f64().unwrap()), "{left}");
    assert!(replay_fails(file, &left["replay"], "t"));
    assert!(compare(&[]).stdout.contains("only hides it; fails at least 1 in "));

    let plot = folder.path().join("figure.svg");
    compare(&["--rare", "--plot", plot.to_str().unwrap()]);
    let svg = std::fs::read_to_string(plot).unwrap();
    assert!(svg.contains("log scale") && svg.contains("at least 1 in 1.1 billion"), "{svg}");
}

#[test]
fn a_draw_that_must_differ_between_turns_has_a_replay() {
    let folder = tempfile::tempdir().unwrap();
    for steps in [
        "read n = 0; while chance(50%) { read n = n + 1 }; expect n < 30",
        "read n = 0; repeat 30 { if chance(10%) { read n = n + 1 } }; expect n != 15",
        "read n = 0; while exponential(1.0) > 2.0 { read n = n + 1 }; expect n < 10",
    ] {
        let (text, file) = (format!("tests.t = '{steps}'"), folder.path().join("turns.toml"));
        std::fs::write(&file, &text).unwrap();
        let replay = json!(rare_in(&text, 10_000, 0).replay);
        assert!(replay_fails(file.to_str().unwrap(), &replay, "t"), "{steps}");
    }
}

#[test]
fn a_rare_failure_refutes_a_claim_of_zero() {
    let check = |name: &str, claim: &str| {
        flakesim([
            "check",
            "--json",
            &path(name),
            "--set",
            &format!("claims.t='{claim}'"),
            "--set",
            "params.pause=100ms",
        ])
    };
    assert_eq!([check("zero", "0").status, check("sleep", "<0.01%").status], [0, 0]);
    let refuted = check("sleep", "0");
    let result: Value = serde_json::from_str(&refuted.stdout).unwrap();
    assert_eq!(refuted.status, 1);
    assert!(replay_fails(
        &path("sleep"),
        &result["results"][0]["claims"][0]["rare"]["replay"],
        "t"
    ));
}
