//! Generated scenarios, against answers that share no code with the exact methods.

use super::compile;
use crate::{
    engine::arbitrary,
    serial_suites::{Mix, keeps_groups, permutations, suite},
};
use flakesim::{
    estimate::{Method, OutOfReach, Rate, Rates, Sampling, TestRates},
    program::Program,
    scenario::{Order, Outcome},
    sim::{Results, Seed, Simulator},
};
use num_rational::BigRational;
use strum::VariantArray;

/// The share of each outcome of each test.
type Shares = Vec<Vec<BigRational>>;

/// `CASES` in the environment multiplies the number of cases, for a longer search.
fn cases(usual: u64) -> u64 {
    usual * std::env::var("CASES").map_or(1, |factor| factor.parse().unwrap())
}

fn shares(exact: &Rates) -> Shares {
    let of = |test: &TestRates| {
        let outcomes = Outcome::VARIANTS.iter();
        outcomes.map(|&outcome| test.rate_of(outcome).fraction().unwrap().clone()).collect()
    };
    exact.tests.iter().map(of).collect()
}

/// The tests' shares and the suite's rate over all orders, which must decide the outcomes.
fn brute_force(program: &Program) -> (Shares, Rate) {
    let scenario = program.scenario();
    let all: Vec<_> = scenario.test_ids().collect();
    let mut orders = match &scenario.runner.order {
        Order::Declared => vec![all.clone()],
        Order::Reverse => vec![all.iter().rev().copied().collect()],
        Order::List(tests) => vec![tests.clone()],
        Order::Flat | Order::Shuffle => permutations(&all),
    };
    orders.retain(|order| scenario.runner.order != Order::Shuffle || keeps_groups(scenario, order));
    let (mut simulator, mut counts, mut red) =
        (Simulator::new(program), vec![[0; 6]; all.len()], 0);
    for (seed, order) in (0..).zip(&mut orders) {
        order.retain(|&test| scenario[test].selected);
        let mut results = Results::default();
        simulator.run_order(order, Seed(seed), &mut results).unwrap();
        red += usize::from(
            results.process_died || results.unhandled_failure || !results.failed().is_empty(),
        );
        for &test in &all {
            counts[test.index()][results.outcome(test) as usize] += 1;
        }
    }
    let share = |count: usize| BigRational::new(count.into(), orders.len().into());
    let tests = counts.iter().map(|counts| counts.map(share).to_vec());
    (tests.collect(), Rate::Exact(share(red)))
}

#[test]
fn both_methods_agree_with_brute_force() {
    for (mix, least_walked) in [(Mix::State, 0.5), (Mix::Runner, 0.4)] {
        let (mut walked, mut flaky) = (0.0, 0.0);
        for number in 0..cases(600) {
            let text = suite(number, mix);
            let program = compile(&text);
            let runner = &program.scenario().runner;
            let walk = Rates::exact_by(&program, Method::Walk).ok();
            // Brute force tries one seed for each order, which settles no ties between tests.
            let serial = runner.threads == 1 && runner.processes == 1;
            let enumeration = serial.then(|| Rates::exact_by(&program, Method::Enumeration));
            let enumeration = enumeration.and_then(|result| {
                let excused = |error: &OutOfReach| error.to_string().contains("continuous");
                result.inspect_err(|error| assert!(excused(error), "{error}\n{text}")).ok()
            });
            let (tests, suite) = brute_force(&program);
            for exact in walk.iter().chain(&enumeration) {
                assert_eq!(shares(exact), tests, "by {:?}:\n{text}", exact.basis);
                assert!(exact.suite.rate.iter().all(|rate| *rate == suite), "{text}");
            }
            if walk.is_some() {
                walked += 1.0;
                flaky += f64::from(tests.iter().flatten().any(|share| !share.is_integer()));
            }
        }
        println!("walked {walked} suites, of which {flaky} were flaky");
        assert!(walked > least_walked * cases(600) as f64, "walked {walked}");
        assert!(flaky > walked / 6.0, "{flaky} of {walked} were flaky");
    }
}

#[test]
fn the_methods_agree_on_draws() {
    let mut compared = 0;
    for number in 0..cases(200) {
        let text = suite(number, Mix::Chance);
        let program = compile(&text);
        if program.scenario().tests.len() <= 5
            && let Ok(walk) = Rates::exact_by(&program, Method::Walk)
            && let Ok(enumeration) = Rates::exact_by(&program, Method::Enumeration)
        {
            assert_eq!(shares(&walk), shares(&enumeration), "{text}");
            compared += 1;
        }
    }
    assert!(compared > cases(50), "compared {compared}");
}

/// By Hoeffding's bound, 4,000 runs miss by 0.05 with chance 4 × 10⁻⁹, in each of some 10⁴ comparisons.
#[test]
fn exact_rates_agree_with_sampling_on_any_scenario() {
    let mut reached = 0;
    for number in 0..cases(150) {
        let text = arbitrary::scenario(number);
        let program = compile(&text);
        let sampling = Sampling { runs: 4000, seed: Seed(0) };
        if program.scenario().tests.len() > 3 {
            continue;
        }
        let Ok(exact) = Rates::exact(&program) else {
            continue;
        };
        let estimate = sampling.estimate_with(&program, Simulator::with_fair_shuffle, &());
        for (exact, sampled) in exact.tests.iter().zip(estimate.expect(&text).tests) {
            for &outcome in Outcome::VARIANTS {
                let (truth, seen) =
                    (exact.rate_of(outcome).value(), sampled.rate_of(outcome).value());
                let tolerance = if truth == 0.0 { 0.0 } else { 0.05 };
                assert!((truth - seen).abs() <= tolerance, "{outcome}: {truth}, {seen}\n{text}");
            }
        }
        reached += 1;
    }
    assert!(reached > cases(10), "reached {reached}");
}
