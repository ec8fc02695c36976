//! Loading, sampling and replaying, on scenarios that each stretch the engine in one direction.

use divan::{Bencher, counter::ItemsCount};
use flakesim::{
    lab::replay::Replay,
    program::Program,
    render::Output,
    scenario::Scenario,
    sim::{Results, Seed, Simulator},
};
use std::{fmt, sync::Arc};

/// A kind of scenario at some size.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    size: usize,
    write: fn(usize) -> String,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.name, self.size)
    }
}

impl Shape {
    fn scenario(self) -> Arc<Scenario> {
        Arc::new((self.write)(self.size).parse().unwrap())
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn copies(size: usize, runner: &str, resource: &str, steps: &str) -> String {
    format!(
        "runner = {{ order = 'shuffle', {runner} }}\nresources.r = {resource}\ntests.t = {{ copies = {size}, steps = '{steps}' }}"
    )
}

fn shapes() -> impl Iterator<Item = Shape> {
    type Kind = (&'static str, usize, fn(usize) -> String);
    let kinds: [Kind; 13] = [
        ("tests", 5000, |size| {
            format!(
                "runner.order = 'shuffle'\nresources.r = 0\n[tests]\n{}",
                lines(size, |i| format!(
                    "'c{}::t{i}' = 'expect r != 3; write r = {}'",
                    i / 8,
                    i % 50
                ))
            )
        }),
        ("timed tests", 5000, |size| copies(size, "", "0", "work lognormal(5ms, 0.4)")),
        ("resources", 5000, |size| {
            let tests =
                lines(size, |i| format!("tests.t{i} = 'write r{i} += 1; expect r{i} == 1'"));
            format!(
                "runner.isolate = 'test'\n{}{tests}",
                lines(size, |i| format!("resources.r{i} = 0"))
            )
        }),
        ("hooked groups", 1000, |size| {
            let group = |i| {
                format!(
                    "groups.g{i} = {{ before_all = 'write r += 1', after_each = 'expect r > 0' }}\ntests.'g{i}::t' = {{ copies = 3, steps = '' }}"
                )
            };
            format!("runner.order = 'flat'\nresources.r = 0\n{}", lines(size, group))
        }),
        ("tasks", 5000, |size| {
            format!("tests.t = 'repeat {size} {{ spawn {{ sleep uniform(0s, 1s) }} }}; join'")
        }),
        ("leaked tasks", 5000, |size| copies(size, "", "0", "spawn { sleep 1h }; work 1ms")),
        ("seconds polled", 50, |size| {
            copies(4, "threads = 4", "false", &format!("wait r every 1ms timeout {size}s"))
        }),
        ("threads", 409, |size| {
            copies(
                10 * size,
                &format!("threads = {size}"),
                "0",
                "write r += 1; work exponential(5ms); expect r > 0",
            )
        }),
        ("processes", 409, |size| {
            copies(
                10 * size,
                &format!("processes = {size}, isolate = 'test', distribute = 'test'"),
                "0",
                "spawn { sleep 1h }; work exponential(5ms)",
            )
        }),
        ("held tests", 5000, |size| {
            copies(size, "profile = 'go', threads = 8, cores = 4", "0", "work 1ms")
                .replace("copies", "parallel = true, copies")
        }),
        ("keyed cells", 5000, |size| {
            copies(
                1,
                "",
                "{ initial = 0, keyed = true }",
                &format!("repeat {size} {{ write r[uniform(0, 1000000)] += 1 }}"),
            )
        }),
        ("locked tests", 5000, |size| copies(size, "threads = 16", "0", "lock r { work 1ms }")),
        ("race detector", 5000, |size| {
            copies(
                size,
                "race = true, threads = 4",
                "0",
                "spawn { lock r { write r += 1 } }; work exponential(1ms); join",
            )
        }),
    ];
    kinds
        .into_iter()
        .flat_map(|(name, size, write)| [size, 10 * size].map(|size| Shape { name, size, write }))
}

#[divan::bench(args = shapes(), sample_count = 5)]
fn load(bencher: Bencher, shape: Shape) {
    let text = (shape.write)(shape.size);
    bencher
        .counter(ItemsCount::new(shape.size))
        .bench_local(|| Program::compile(text.parse::<Scenario>().unwrap()));
}

#[divan::bench(args = shapes(), sample_count = 20)]
fn run(bencher: Bencher, shape: Shape) {
    let program = Program::compile(shape.scenario());
    let (mut simulator, mut results, mut seed) = (Simulator::new(&program), Results::default(), 0);
    bencher.counter(ItemsCount::new(shape.size)).bench_local(|| {
        seed += 1;
        results.clear();
        simulator.run(Seed(seed), &mut results).unwrap()
    });
}

#[divan::bench(args = shapes(), sample_count = 3)]
fn replay(bencher: Bencher, shape: Shape) {
    let scenario = shape.scenario();
    bencher
        .counter(ItemsCount::new(shape.size))
        .bench_local(|| Replay::of_loaded(scenario.clone().into(), Seed(0), &[]).unwrap().styled());
}
