//! Exact rates: the walk on suites that grow around the same few dependencies, and enumeration.

use divan::{Bencher, counter::ItemsCount};
use flakesim::{
    estimate::{Method, Rates},
    program::Program,
    scenario::Scenario,
};

const SIZES: [usize; 2] = [5_000, 50_000];

/// Walks a shuffled suite in groups of ten, in which all tests but a few take these `steps`.
fn walk(bencher: Bencher, size: usize, runner: &str, steps: &str) {
    let test = |index: usize| {
        let steps = match index {
            0 | 40 => "expect a == 0",
            1 | 70 | 71 => "write a = 1",
            2 | 72 | 90 => "reset a",
            10 => "expect a + n < 3",
            11 | 20 | 30 => "write n += 1",
            _ => steps,
        };
        format!("'g{}::t{index}' = '{steps}'\n", index / 10)
    };
    let tests: String = (0..size).map(test).collect();
    let text = format!("runner = {{ {runner} }}\nresources = {{ a = 0, n = 0 }}\n[tests]\n{tests}");
    measure(bencher.counter(ItemsCount::new(size)), &text, Method::Walk);
}

fn measure(bencher: Bencher, text: &str, method: Method) {
    let program = Program::compile(text.parse::<Scenario>().unwrap());
    bencher.bench_local(|| Rates::exact_by(&program, method).unwrap());
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn bystanders(bencher: Bencher, size: usize) {
    walk(bencher, size, "order = 'shuffle'", "");
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn timed_bystanders(bencher: Bencher, size: usize) {
    walk(bencher, size, "order = 'flat'", "work lognormal(5ms, 0.4)");
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn victims(bencher: Bencher, size: usize) {
    walk(bencher, size, "order = 'shuffle'", "expect a == 0");
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn cleaners(bencher: Bencher, size: usize) {
    walk(bencher, size, "order = 'shuffle'", "reset a");
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn isolated_units(bencher: Bencher, size: usize) {
    walk(bencher, size, "order = 'shuffle', isolate = 'unit'", "expect n == 0");
}

#[divan::bench(args = [10_000, 100_000], sample_count = 5)]
fn enumerated_paths(bencher: Bencher, paths: usize) {
    let text = format!(
        "resources.done = false\n\
         tests.t = 'spawn {{ sleep uniform(1, {}) * 1ms; write done = true }}; sleep uniform(1, 100) * 1ms; expect done'",
        paths / 100
    );
    measure(bencher.counter(ItemsCount::new(paths)), &text, Method::Enumeration);
}
