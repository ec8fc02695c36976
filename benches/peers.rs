//! The release command line against other simulators, per CPU-second. They are in `simulators/`.
//!
//! Arguments are layouts to try: `cargo bench --bench peers -- 0 7 23`.

#[path = "common/process.rs"]
mod process;
#[path = "common/simulators.rs"]
mod simulators;

use process::measure;
use serde_json::Value;
use std::{path::Path, process::Command};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
/// The engines take turns this often and the best of each counts, as noise only ever slows one.
const ROUNDS: usize = 40;
/// Each workload, and enough runs for flakesim to take about a fifth of a second. A shared machine is
/// seldom quiet for longer.
const WORKLOADS: [(&str, u64); 4] =
    [("sleep", 1_800_000), ("order-stepped", 720_000), ("parallel", 90_000), ("queue", 90_000)];

fn flakesim(scenario: &Path, runs: u64, jobs: u32) -> (Value, f64, f64) {
    let options = ["--json", "--runs", &runs.to_string(), "--jobs", &jobs.to_string()];
    let (json, cpu, wall) = measure(
        Command::new(env!("CARGO_BIN_EXE_flakesim")).arg("run").arg(scenario).args(options),
    );
    (serde_json::from_str(&json).unwrap(), cpu, wall)
}

fn main() {
    let peers = simulators::build();

    let mut layouts: Vec<_> =
        std::env::args().filter(|argument| argument.parse::<u32>().is_ok()).collect();
    if layouts.is_empty() {
        layouts = vec!["0".into(), "7".into(), "23".into()];
    }
    println!(
        "| layout | workload | runs per CPU-second | × faster peer | × hand-written loop | two cores |\n|--:|---|--:|--:|--:|--:|"
    );
    for layout in &layouts {
        let mut product = 1.0;
        for (workload, runs) in WORKLOADS {
            let scenario = Path::new(SCRATCH).join(format!("{workload}.toml"));
            std::fs::write(&scenario, peers(&["scenario", workload, layout])).unwrap();
            let [mut ours, mut peer, mut floor, mut one_core, mut two_cores] = [0f64; 5];
            for _ in 0..ROUNDS {
                let (result, cpu, wall) = flakesim(&scenario, runs, 1);
                (ours, one_core) = (ours.max(runs as f64 / cpu), one_core.max(1.0 / wall));
                two_cores = two_cores.max(1.0 / flakesim(&scenario, runs, 2).2);
                for engine in ["odem", "simcore", "floor"] {
                    let theirs: Value = serde_json::from_str(&peers(&[
                        engine,
                        workload,
                        &(runs / 6).to_string(),
                        layout,
                    ]))
                    .unwrap();
                    let gap = theirs["rate"].as_f64().unwrap()
                        - result["suite"]["rate"].as_f64().unwrap();
                    let greatest_error = (0.25 * (1.0 + 6.0) / runs as f64).sqrt();
                    assert!(
                        gap.abs() < 5.0 * greatest_error,
                        "{engine} simulates something else on {workload}: five standard errors apart"
                    );
                    let best = if engine == "floor" { &mut floor } else { &mut peer };
                    *best = best.max(theirs["runs_per_cpu_second"].as_f64().unwrap());
                }
            }
            product *= ours / peer;
            println!(
                "| {layout} | `{workload}` | {ours:.0} | {:.2} | {:.2} | {:.2} |",
                ours / peer,
                ours / floor,
                two_cores / one_core
            );
        }
        println!(
            "| {layout} | geometric mean | | {:.2} | | |",
            f64::powf(product, 1.0 / WORKLOADS.len() as f64)
        );
    }
}
