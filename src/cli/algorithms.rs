//! The options that `bisect`, `arena` and `generate` share.

use super::options::{duration, up_to};
use crate::arena::{Algorithm, External, Launch, Noise};
use crate::scenario::{parse_duration, to_seconds};
use std::time::Duration;

/// The most probes in one case.
const MAX_BUDGET: u64 = 100_000;

#[derive(clap::Args)]
pub struct ExternalArgs {
    /// How long an external program may be silent
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    timeout: Duration,
}

impl ExternalArgs {
    /// The algorithms that are `built_in`, and then the programs.
    pub fn after<B: Copy, T: ?Sized>(
        &self,
        built_in: &[B],
        commands: &[String],
    ) -> Vec<Algorithm<B, T>> {
        let programs = commands.iter().map(|command| self.program(command));
        built_in.iter().copied().map(Algorithm::BuiltIn).chain(programs).collect()
    }

    pub fn program<B, T: ?Sized>(&self, command: &str) -> Algorithm<B, T> {
        Algorithm::External(External::new(command, self.timeout))
    }
}

#[derive(clap::Args)]
pub struct Budget {
    /// The most probes for one failure
    #[arg(long = "budget", value_name = "N", default_value_t = 1000, value_parser = up_to(MAX_BUDGET))]
    pub probes: u64,
}

#[derive(clap::Args)]
pub struct LaunchArgs {
    /// What a run costs besides its tests: a number of typical tests, or a duration such as 2s
    #[arg(long, value_name = "N", default_value = "10", value_parser = launch)]
    pub launch: Launch,
}

fn launch(text: &str) -> Result<Launch, &'static str> {
    match (text.parse::<f64>(), parse_duration(text)) {
        (Ok(tests @ 0.0..=1e9), _) => Ok(Launch::Tests(tests.abs())),
        (Err(_), Ok(nanos @ 0..)) => Ok(Launch::Seconds(to_seconds(nanos as u128))),
        _ => Err("expected a number of typical tests, such as 10, or a duration, such as 2s"),
    }
}

#[derive(clap::Args)]
pub struct NoiseArgs {
    /// How often the pollution takes, in `intermittent` [default: 50%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    takes: Option<f64>,
    /// How often the victim fails for no reason, in `noisy` [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    background: Option<f64>,
    /// How many polluters are needed together, in `joint` [default: 2] or `leaks` [default: 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..))]
    together: Option<u8>,
}

impl NoiseArgs {
    pub fn values(&self) -> Noise {
        Noise { takes: self.takes, background: self.background, together: self.together }
    }
}

/// Reads `0.05` or `5%`.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let number =
        text.strip_suffix('%').map_or(text.into(), |percent| format!("{}e-2", percent.trim()));
    number
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a share from 0 to 1, such as 0.05 or 5%")
}
