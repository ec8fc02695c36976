//! Finders on generated cases, and the choice of a probe in a large suite.

use divan::{Bencher, counter::ItemsCount};
use flakesim::{
    arena::{self, Condition, Flake, Generated, Suite, Trials, generate::Options},
    detect::{Budgeted, DetectorKind, FindTask, Finder, NamedFinder, Outcome, Test},
};

/// Generates 1,000 cases and plays them on one thread.
fn thousand_cases(bencher: Bencher, finder: &str, condition: Condition, tests: usize) {
    let mut finder: NamedFinder = finder.parse().unwrap();
    bencher.counter(ItemsCount::new(1000_u32)).bench_local(|| {
        let generated = Generated::new(Flake::new(condition), tests).unwrap();
        let cases: Vec<_> = (0..1000).map(|seed| generated.case(seed).unwrap()).collect();
        arena::score(&cases, &mut finder, 1000).unwrap()
    });
}

#[divan::bench(args = [128, 1280], sample_count = 3)]
fn ddmin_single(bencher: Bencher, tests: usize) {
    thousand_cases(bencher, "ddmin", Condition::Single, tests);
}

#[divan::bench(args = [128, 1280], sample_count = 3)]
fn ddmin_joint(bencher: Bencher, tests: usize) {
    thousand_cases(bencher, "ddmin", Condition::Joint, tests);
}

#[divan::bench(args = [128, 1280], sample_count = 3)]
fn bayes_single(bencher: Bencher, tests: usize) {
    thousand_cases(bencher, "bayes", Condition::Single, tests);
}

/// 1,000 probes that settle nothing: three culprits, a faint effect and a background.
#[divan::bench(args = [500, 5000, 50_000], sample_count = 3)]
fn bayes_choosing(bencher: Bencher, tests: u32) {
    let victim = Test(tests);
    let task =
        FindTask { order: (0..tests).map(Test).collect(), victim, after: Vec::new(), budget: 1000 };
    let hunt = || {
        let mut probes = 0;
        let rule = |order: &[Test]| {
            probes += 1;
            let polluted =
                [7, 3, 2].iter().all(|part| order.binary_search(&Test(tests / part)).is_ok());
            let fails = probes % 23 == 0 || (polluted && probes % 4 == 0);
            Ok(Outcome { failed: Vec::from_iter(fails.then_some(victim)), not_run: Vec::new() })
        };
        let mut oracle = Budgeted::new(rule, task.budget);
        NamedFinder::default().find(&task, &mut oracle);
        oracle.probes
    };
    bencher.counter(ItemsCount::new(hunt())).bench_local(hunt);
}

fn options(tests: usize) -> Options {
    let flakes = [Condition::Single, Condition::Joint, Condition::Brittle, Condition::Cleaners]
        .map(Flake::new);
    Options { tests, groups: tests.isqrt(), flakes: flakes.into(), seed: 0 }
}

#[divan::bench(args = [100, 1000], sample_count = 3)]
fn generate(tests: usize) -> String {
    options(tests).generate().unwrap().text
}

#[divan::bench(args = [100, 1000], sample_count = 3)]
fn random_grouped(bencher: Bencher, tests: usize) {
    let suites = [Suite::new(generate(tests).parse().unwrap()).unwrap()];
    let trials = Trials::default();
    bencher.bench_local(|| {
        arena::score_detector(&suites, &mut DetectorKind::RandomGrouped, trials).unwrap()
    });
}
