//! The graph and the diagnosis of large suites.

use crate::{
    inputs::suite,
    shapes::{SHAPES, shape},
};
use divan::Bencher;
use flakesim::{
    estimate::Sampling,
    lab::{diagnose::Diagnosis, graph::Graph},
    program::Program,
    scenario::{Input, Scenario},
};

#[divan::bench(args = [5_000, 50_000], sample_count = 5)]
fn graph(bencher: Bencher, tests: usize) {
    let scenario: Scenario = suite(tests).parse().unwrap();
    bencher.bench(|| Graph::of(&scenario, Sampling::default()).unwrap());
}

#[divan::bench(args = [5_000, 50_000], sample_count = 5)]
fn diagnose(bencher: Bencher, tests: usize) {
    let input: Input = suite(tests).parse().unwrap();
    bencher
        .with_inputs(|| input.clone())
        .bench_values(|input| Diagnosis::of(input, &Default::default()).unwrap());
}

/// On one thread, so that the time is the CPU time. It should stay under that of `run_of_shape`, and
/// grow at most 13 times with ten times the tests.
#[divan::bench(consts = [5_000, 50_000], args = SHAPES.map(|it| it.0), sample_count = 3)]
fn graph_of_shape<const TESTS: usize>(bencher: Bencher, name: &str) {
    let (scenario, pool): (Scenario, _) = (shape(name, TESTS).parse().unwrap(), one_thread());
    bencher.bench(|| pool.install(|| Graph::of(&scenario, Sampling::default()).unwrap()));
}

#[divan::bench(args = SHAPES.map(|it| it.0), sample_count = 1)]
fn run_of_shape(bencher: Bencher, name: &str) {
    let (scenario, pool): (Scenario, _) = (shape(name, 5_000).parse().unwrap(), one_thread());
    let program = Program::compile(scenario);
    bencher.bench(|| pool.install(|| Sampling::default().estimate(&program).unwrap()));
}

fn one_thread() -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap()
}
