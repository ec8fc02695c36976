//! The variant `observed`, in which each test fails by chance, as often as it did in the logs.

use super::{ObservedTest, draft::work};
use crate::render::format::plural;
use std::fmt::Write;
use toml_writer::ToTomlKey;

const ABOUT: &str = "Each test fails as often as it did in the logs, by a draw of its own. \
    That shows what retries or a quarantine would do, but not why a test fails or which fail together.";

/// `retries` and `passes` tell whether the scenario's runner has any.
pub(super) fn variant<'a>(
    tests: impl Iterator<Item = &'a ObservedTest>,
    retries: bool,
    passes: bool,
) -> String {
    let mut text = format!("\n[variants.observed]\nabout = \"{ABOUT}\"\n");
    text += "runner.real_orders = []  # no order is behind these failures\n";
    if passes {
        text += "runner.count = 1  # the rates are those of whole runs, with all their passes\n";
    }
    text += "\n[variants.observed.tests]\n";
    for test in tests.filter(|test| test.troubled_runs > 0) {
        let first = fails(test.troubled_runs, test.runs, "run");
        let checks = match (retries, test.retries) {
            (false, _) => first,
            (true, 0) => format!(
                "if attempt == 1 {{ {first} }} else {{ expect false \"never retried in the logs\" }}"
            ),
            (true, _) => {
                let later = fails(test.failed_retries, test.retries, "further attempt");
                format!("if attempt == 1 {{ {first} }} else {{ {later} }}")
            }
        };
        let work = work(test).map(|step| step + "; ").unwrap_or_default();
        let _ = writeln!(text, "{} = '{work}{checks}'", test.name.to_toml_key());
    }
    text
}

fn fails(failed: u32, all: u32, noun: &str) -> String {
    format!("expect not chance({failed}/{all}) \"failed {failed} of {}\"", plural(all.into(), noun))
}
