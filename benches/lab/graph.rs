//! The graph and the diagnosis of large suites with the same few dependencies.

use crate::inputs::suite;
use divan::Bencher;
use flakesim::{
    estimate::Sampling,
    lab::{diagnose::Diagnosis, graph::Graph},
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
