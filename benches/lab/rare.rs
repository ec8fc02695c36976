//! The time to measure a rare flake to within a tenth, plain runs included.

use divan::Bencher;
use flakesim::{
    estimate::Sampling,
    lab::{Options, run::Run},
    scenario::Input,
};

const CASES: [&str; 9] = [
    "sleep",
    "pareto_load",
    "sum20",
    "max50",
    "chance3",
    "retries",
    "two_modes",
    "too_fast",
    "sleep_noise",
];

fn case(name: &str) -> String {
    let folder = env!("CARGO_MANIFEST_DIR");
    std::fs::read_to_string(format!("{folder}/tests/data/rare/{name}.toml")).unwrap()
}

/// On one thread, so that the time is the CPU time.
fn measure(bencher: Bencher, text: &str) {
    let (input, sampling): (Input, _) =
        (text.parse().unwrap(), Sampling { runs: 100_000, ..Sampling::default() });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    bencher.bench(|| {
        pool.install(|| {
            let options = Options::from(sampling);
            Run::sampled(input.clone(), &options).unwrap().with_rare_failures(&options)
        })
    });
}

#[divan::bench(args = CASES, sample_count = 3)]
fn alone(bencher: Bencher, name: &str) {
    measure(bencher, &case(name));
}

#[divan::bench(args = [100, 1_000], sample_count = 1)]
fn among_healthy_tests(bencher: Bencher, tests: usize) {
    let healthy: String =
        (1..=tests).map(|n| format!("h{n} = 'work lognormal({n}us, 0.5)'\n")).collect();
    measure(bencher, &case("sleep").replace("[tests]\n", &format!("[tests]\n{healthy}")));
}
