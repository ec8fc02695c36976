//! Drawing figures, and sweeping against running each point by itself.

use divan::Bencher;
use flakesim::{
    estimate::Sampling,
    lab::{
        replay::Replay,
        sweep::{Chart, Dimension, Sweep},
    },
    program::Program,
    render::figure::Style,
    scenario::{Document, Lesson, Scenario},
    sim::Seed,
};

const SAMPLING: Sampling = Sampling { runs: 100, seed: Seed(0) };

fn lesson() -> Document {
    Lesson::find("sleep-vs-poll").unwrap().document().unwrap()
}

/// Twenty loads by as many pauses as give `points` in all.
fn grid(points: usize) -> Vec<Dimension> {
    let pauses = format!("params.pause=1ms..{}ms:1ms", points / 20);
    ["runner.load=1..20", &pauses].map(|over| over.parse().unwrap()).into()
}

fn sweep(points: usize) -> Sweep {
    Sweep::of(lesson().into(), grid(points), &SAMPLING.into()).unwrap()
}

fn suite(tests: usize) -> Scenario {
    let text = format!(
        "runner.order = 'shuffle'\nresources.r = 0\ntests.victim = 'expect r == 0'\n\
         tests.t = {{ copies = {tests}, steps = 'work 1ms; write r += 1' }}"
    );
    text.parse().unwrap()
}

#[divan::bench(args = [400, 4000], sample_count = 5)]
fn sweep_points(points: usize) -> Sweep {
    sweep(points)
}

#[divan::bench(args = [400, 4000], sample_count = 5)]
fn the_same_points_one_by_one(points: usize) {
    let grid = grid(points);
    for load in &grid[0].values {
        for pause in &grid[1].values {
            let mut document = lesson();
            document.set(&format!("runner.load={load}")).unwrap();
            document.set(&format!("params.pause={pause}")).unwrap();
            divan::black_box(
                SAMPLING.estimate(&Program::compile(document.check().unwrap())).unwrap(),
            );
        }
    }
}

#[divan::bench(args = [400, 4000], sample_count = 10)]
fn heat_map_svg(bencher: Bencher, points: usize) {
    let sweep = sweep(points);
    bencher.bench_local(|| sweep.figure(Chart::Rates).unwrap().to_svg(&Style::default()));
}

#[divan::bench(args = [400, 4000], sample_count = 5)]
fn heat_map_png(bencher: Bencher, points: usize) {
    let figure = sweep(points).figure(Chart::Rates).unwrap();
    bencher.bench_local(|| figure.to_png(&Style::default(), None));
}

#[divan::bench(args = [1000, 10_000], sample_count = 10)]
fn timeline_svg(bencher: Bencher, tests: usize) {
    let replay = Replay::of_loaded(std::sync::Arc::new(suite(tests)).into(), Seed(0), &[]).unwrap();
    bencher.bench_local(|| replay.figure().to_svg(&Style::default()));
}
