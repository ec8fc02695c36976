//! Whether `bayes` is as right as it says, on scenarios that mix every mechanism at random.

use flakesim::{
    arena::{Grade, Suite},
    detect::NamedFinder,
    sim::Seed,
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use rayon::prelude::*;
use std::ops::Range;

struct Random(ChaCha8Rng);

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / 2_f64.powi(32)
    }

    fn count(&mut self, low: usize, high: usize) -> usize {
        self.between(low as f64, high as f64 + 1.0) as usize
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.between(0.0, 1.0) < chance
    }

    /// Adds `step` to so many of `tests` that do not write `resource` yet.
    fn give(&mut self, tests: &mut [String], count: usize, step: &str, resource: &str) {
        let write = format!("write {resource}");
        let mut free: Vec<_> = (0..tests.len()).filter(|&it| !tests[it].contains(&write)).collect();
        for _ in 0..count.min(free.len()) {
            tests[free.swap_remove(self.count(0, free.len() - 1))] += &format!("{step}; ");
        }
    }
}

/// Adds one mechanism on `resource` to `tests`, and returns the victim's steps for it.
fn mechanism(random: &mut Random, resource: &str, tests: &mut [String]) -> String {
    let (size, add) = (tests.len(), format!("write {resource} += 1"));
    let takes = if random.chance(0.6) { 1.0 } else { random.between(0.3, 1.0) };
    let cleaners = if random.chance(0.5) { 0 } else { random.count(1, size / 3) };
    let few = random.count(1, 3);
    let (culprits, step, cleaners, holds) = match random.count(0, 6) {
        0 | 1 => (few, add, cleaners, format!("{resource} == 0")),
        2 => (few, add, cleaners, format!("{resource} > 0")),
        3 => {
            let together = random.count(2, 3);
            (together, add, cleaners.min(1), format!("{resource} < {together}"))
        }
        4 => {
            let step = format!("if chance({:.2}) {{ {add} }}", random.between(0.1, 0.4));
            (random.count(3, 6), step, cleaners.min(2), format!("{resource} == 0"))
        }
        5 => {
            let leaks = random.count(size / 6, size / 3).max(4);
            (leaks, add, 0, format!("{resource} < {}", random.count(2, (leaks / 2).min(12))))
        }
        _ => {
            let each = random.between(0.25, 0.7) / size as f64;
            (size, add, 0, format!("not chance({resource} * {each:.6})"))
        }
    };
    random.give(tests, culprits, &step, resource);
    random.give(tests, cleaners, &format!("write {resource} = 0"), resource);
    format!("if chance({takes:.2}) {{ expect {holds} }}; ")
}

/// A victim with none, one or two mechanisms, with or without background failures, among tests whose
/// durations may be very uneven.
fn scenario(seed: u64) -> String {
    let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
    let mut tests = vec![String::new(); random.count(15, 150)];
    let mechanisms = [0, 1, 1, 1, 1, 1, 2, 2][random.count(0, 7)];
    let mut victim: String =
        ["a", "b"][..mechanisms].iter().map(|it| mechanism(random, it, &mut tests)).collect();
    if mechanisms == 0 || random.chance(0.4) {
        let most = if mechanisms == 0 { 0.7 } else { 0.2 };
        victim += &format!("expect not chance({:.3}); ", random.between(0.02, most));
    }
    let (slow, groups) = (if random.chance(0.3) { 0.05 } else { 0.0 }, random.count(1, 12));
    let mut text = "runner.order = 'shuffle'\nresources = { a = 0, b = 0 }\n[tests]\n".to_owned();
    let place = random.count(0, tests.len());
    tests.insert(place, victim);
    for (index, steps) in tests.iter().enumerate() {
        let name = if index == place { "victim".into() } else { format!("t{index}") };
        let millis = random.between(5.0, 50.0) * if random.chance(slow) { 500.0 } else { 1.0 };
        let group = index * groups / tests.len();
        text += &format!("'g{group}::{name}' = '{steps}work {millis:.0}ms'\n");
    }
    text
}

/// The confidence and grade of ten cases of each scenario, if its victim can be made to fail.
fn play(seeds: Range<u64>) -> Vec<(Option<f64>, Grade)> {
    let cases = seeds.into_par_iter().flat_map_iter(|seed| {
        let suite = Suite::new(scenario(seed).parse().unwrap()).unwrap();
        let scenario = suite.scenario();
        let victim = scenario.test_ids().find(|&it| scenario[it].name.ends_with("victim")).unwrap();
        let cases =
            (0..10).map_while(move |case| suite.case(victim, Seed((10 * seed + case).into())).ok());
        cases.map(|(case, _)| case.play(&mut NamedFinder::default(), 1000).unwrap())
    });
    cases.map(|played| (played.finding.confidence, played.grade)).collect()
}

/// The manual's figures are those of `SCENARIOS=520 cargo test --release calibrated -- --nocapture`.
/// `FIRST_SEED` picks other scenarios.
#[test]
fn bayes_is_calibrated_on_mixed_mechanisms() {
    let [first, scenarios] = [("FIRST_SEED", 7_000_000), ("SCENARIOS", 4)]
        .map(|(name, usual)| std::env::var(name).map_or(usual, |it| it.parse().unwrap()));
    let played = play(first..first + scenarios);
    let answered = played.iter().filter(|it| it.1 != Grade::Undecided).count();
    println!("{answered} of {} cases answered", played.len());
    let right = [0.99..1.1, 0.95..0.99, 0.85..0.95, 0.0..0.85].map(|confidences| {
        let given: Vec<_> =
            played.iter().filter(|it| it.0.is_some_and(|it| confidences.contains(&it))).collect();
        let right = given.iter().filter(|it| it.1 == Grade::Correct).count();
        println!("confidence {confidences:?}: {right} of {} right", given.len());
        right as f64 / given.len() as f64
    });
    assert!(played.len() as u64 >= 9 * scenarios && answered as f64 >= 0.9 * played.len() as f64);
    assert!(right[0] >= 0.99, "{right:?}");
}
