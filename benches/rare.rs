//! The CPU time that `run --rare` takes to measure a rare flake to within a tenth, against what plain
//! runs need in the faster of the other simulators.
//!
//! That simulator is timed on `sleep`, its quickest workload, and is not charged for the healthy tests.
//! Arguments are the cases to try: `cargo bench --bench rare -- sleep sum20`.

#[path = "common/process.rs"]
mod process;
#[path = "common/simulators.rs"]
mod simulators;

use process::measure;
use serde_json::Value;
use std::{path::Path, process::Command};

/// The estimate may be off by this share, at so many standard errors.
const ERROR: f64 = 0.1;
const Z: f64 = 1.96;
/// How many standard errors a settled `at_least` lies below `found_rate`.
const MARGIN: f64 = 2.576;
/// The default, and then more for as long as the estimate is not that sure.
const RUNS: [&str; 3] = ["10000", "30000", "100000"];
const HEALTHY_TESTS: usize = 1_000;

/// The estimate for the test `t`, and the CPU-seconds of all the commands that it took. They search
/// every test, since a user does not know which one is flaky.
fn estimate(scenario: &str) -> (Option<f64>, f64) {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rare.toml");
    std::fs::write(&file, scenario).unwrap();
    let mut seconds = 0.0;
    let rate = RUNS.into_iter().find_map(|runs| {
        let options = ["--rare", "--json", "--jobs", "1", "--runs", runs];
        let (json, cpu, _) = measure(
            Command::new(env!("CARGO_BIN_EXE_flakesim")).arg("run").arg(&file).args(options),
        );
        seconds += cpu;
        let result: Value = serde_json::from_str(&json).unwrap();
        let test = result["tests"].as_array().unwrap().iter().find(|it| it["name"] == "t").unwrap();
        let (rate, low) =
            (test["rare"]["found_rate"].as_f64()?, test["rare"]["at_least"].as_f64()?);
        ((1.0 - low / rate) * Z / MARGIN <= ERROR).then_some(rate)
    });
    (rate, seconds)
}

fn main() {
    let peers = simulators::build();
    let speed = |engine| {
        let result: Value = serde_json::from_str(&peers(&[engine, "sleep", "2000000"])).unwrap();
        result["runs_per_cpu_second"].as_f64().unwrap()
    };
    let read = |name: &str| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/rare");
        std::fs::read_to_string(folder.join(name)).unwrap()
    };
    let healthy: String =
        (1..=HEALTHY_TESTS).map(|n| format!("h{n} = 'work lognormal({n}us, 0.5)'\n")).collect();
    let named: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();

    // The peers are timed beside each case and their best counts, as noise only ever slows one.
    let (truths, mut peer) = (serde_json::from_str::<Value>(&read("truth.json")).unwrap(), 0f64);
    let mut rows = Vec::new();
    for (name, truth) in truths.as_object().unwrap() {
        let rate = truth["rate"].as_f64().unwrap();
        if truth["reachable"] == true && rate <= 1e-7 && (named.is_empty() || named.contains(name))
        {
            peer = peer.max(speed("odem")).max(speed("simcore"));
            let alone = read(&format!("{name}.toml"));
            let among = alone.replace("[tests]\n", &format!("[tests]\n{healthy}"));
            rows.push((name, rate, [estimate(&alone), estimate(&among)]));
        }
    }

    println!("The faster peer makes {:.1} million runs per CPU-second.\n", peer / 1e6);
    println!(
        "| case | true rate | peer, CPU-hours | alone: CPU-s | error | × sooner | among 1,000: CPU-s | error | × sooner |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    for (name, truth, estimates) in rows {
        let needed = (Z / ERROR).powi(2) * (1.0 - truth) / truth / peer;
        let [alone, among] = estimates.map(|(rate, seconds)| match rate {
            Some(rate) => {
                let error = 100.0 * (rate / truth - 1.0);
                format!("{seconds:.3} | {error:+.1}% | {:.1e}", needed / seconds)
            }
            None => format!("{seconds:.3} | unsettled | "),
        });
        println!("| `{name}` | {truth:.1e} | {:.1} | {alone} | {among} |", needed / 3600.0);
    }
}
