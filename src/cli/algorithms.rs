//! The options that `bisect`, `arena` and `generate` share.

use super::{
    Result,
    options::{duration, up_to},
};
use crate::arena::{Condition, Flake, external::External};
use std::time::Duration;

/// The most probes in one case.
const MAX_BUDGET: u64 = 100_000;

#[derive(clap::Args)]
pub struct Patience {
    /// How long an external program may be silent
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    timeout: Duration,
}

impl Patience {
    pub fn start(&self, command: &str) -> Result<External> {
        Ok(External::start(command, self.timeout)?)
    }
}

#[derive(clap::Args)]
pub struct Budget {
    /// The most probes for one failure
    #[arg(long = "budget", value_name = "N", default_value_t = 1000, value_parser = up_to(MAX_BUDGET))]
    pub probes: u64,
}

/// Each option changes its own condition or, if that is not among those chosen, all that it can.
#[derive(clap::Args)]
pub struct Noise {
    /// How often the pollution takes, in `intermittent` [default: 50%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    takes: Option<f64>,
    /// How often the victim fails for no reason, in `noisy` [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    background: Option<f64>,
    /// How many polluters are needed together, in `joint` [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..))]
    together: Option<u8>,
}

impl Noise {
    pub fn flakes(&self, chosen: &[Condition]) -> Result<Vec<Flake>> {
        if self.together.is_some() && !chosen.contains(&Condition::Joint) {
            return Err("--together changes only the `joint` condition".into());
        }
        let flake = |&condition: &Condition| {
            let (usual, reaches) =
                (Flake::new(condition), |own| condition == own || !chosen.contains(&own));
            Flake {
                condition,
                takes: self
                    .takes
                    .filter(|_| usual.culprits > 0 && reaches(Condition::Intermittent))
                    .unwrap_or(usual.takes),
                background: self
                    .background
                    .filter(|_| reaches(Condition::Noisy))
                    .unwrap_or(usual.background),
                culprits: self
                    .together
                    .filter(|_| condition == Condition::Joint)
                    .map_or(usual.culprits, usize::from),
            }
        };
        Ok(chosen.iter().map(flake).collect())
    }
}

/// Reads `0.05` or `5%`.
pub fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let number =
        text.strip_suffix('%').map_or(text.into(), |percent| format!("{}e-2", percent.trim()));
    number
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a share from 0 to 1, such as 0.05 or 5%")
}
