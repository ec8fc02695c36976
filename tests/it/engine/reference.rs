//! Sample files, good and bad, and real suites with known rates.

use crate::support::{data, files_in, flakesim, java_suites};
use serde_json::Value;
use statrs::distribution::{Binomial, DiscreteCDF};

#[test]
fn the_claims_of_every_sample_hold() {
    for folder in ["cases", "inputs/semantics", "inputs/accept"].into_iter().map(data) {
        let check = flakesim(["check", folder.to_str().unwrap()]);
        assert_eq!(check.status, 0, "{}{}", check.stdout, check.stderr);
    }
}

#[test]
fn every_bad_file_is_refused_by_name() {
    let folder = data("inputs/refuse");
    for file in files_in(&folder, "toml") {
        let text = std::fs::read_to_string(&file).unwrap();
        let word = text.lines().next().unwrap().strip_prefix("# names: ").unwrap();
        let run = flakesim(["run", file.to_str().unwrap()]);
        assert!(
            run.status == 2 && run.stderr.lines().next().unwrap().contains(word),
            "{}: {run:?}",
            file.display()
        );
    }
}

/// Each of the 466 rates may be in a tail of 10⁻⁶, so all pass together 999 times in 1,000.
#[test]
#[ignore = "needs the Java suites"]
fn java_suites_sample_to_their_exact_rates() {
    const RUNS: u64 = 20_000;
    let folder = java_suites();
    let mut compared = 0;
    for file in files_in(&folder, "toml") {
        let truth: Value =
            serde_json::from_str(&std::fs::read_to_string(file.with_extension("json")).unwrap())
                .unwrap();
        for (order, key) in [("shuffle", "grouped"), ("flat", "flat")] {
            let run = flakesim([
                "run",
                file.to_str().unwrap(),
                "--order",
                order,
                "--runs",
                &RUNS.to_string(),
                "--json",
            ])
            .json();
            for test in run["tests"].as_array().unwrap() {
                let (name, failed) =
                    (test["name"].as_str().unwrap(), test["outcomes"]["failed"].as_u64().unwrap());
                let Some(fraction) = truth["rates"][name][key].as_str() else {
                    assert_eq!(test["outcomes"]["passed"], RUNS, "{name}");
                    continue;
                };
                let rate = num_traits::ToPrimitive::to_f64(
                    &fraction.parse::<num_rational::BigRational>().unwrap(),
                )
                .unwrap();
                let binomial = Binomial::new(rate, RUNS).unwrap();
                let tail = binomial.cdf(failed).min(binomial.sf(failed.saturating_sub(1)));
                assert!(
                    tail > 1e-6,
                    "{name} under {order}: {failed} in {RUNS}, against {fraction}"
                );
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 2 * 233);
}
