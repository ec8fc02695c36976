//! `flakesim generate`

use super::{
    Result, Status,
    algorithms::NoiseArgs,
    options::{one_of, up_to},
    terminal,
};
use crate::{
    arena::{Condition, generate::Options},
    os::update::{Proof, Update},
    render::Output,
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// How many tests
    #[arg(long, value_name = "N", default_value_t = 30)]
    tests: usize,
    /// How many groups; 0 for none [default: the square root of the tests]
    #[arg(long, value_name = "N")]
    groups: Option<usize>,
    /// The kinds of flake to plant [default: two of single, joint, brittle and cleaners]
    #[arg(long, alias = "kind", value_name = "KIND,…", value_delimiter = ',', value_parser = one_of::<Condition>())]
    kinds: Vec<Condition>,
    /// How many flakes to draw from the kinds [default: one of each that is given]
    #[arg(long, value_name = "N", value_parser = up_to(Options::MAX_FLAKES as u64))]
    flakes: Option<u64>,
    #[command(flatten)]
    noise: NoiseArgs,
    /// Picks the scenario
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the scenario to FILE, and not to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the answer to FILE [default: beside --out, as NAME.answer.json]
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    /// Replace files that hold something else
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let Self { tests, seed, .. } = *self;
        let count = self.flakes.map(|count| count as usize);
        let flakes = Options::draw(&self.kinds, count, self.noise.values(), seed)?;
        let groups = self.groups.unwrap_or(tests.isqrt());
        let generated = Options { tests, groups, flakes, seed }.generate()?;

        let answer =
            self.answer.clone().or(self.out.as_ref().map(|out| out.with_extension("answer.json")));
        if answer.is_some() && answer == self.out {
            return Err("the scenario and its answer need separate files".into());
        }
        let outputs = [(&self.out, generated.text()), (&answer, generated.json())];
        let proof = if self.force { Proof::Named } else { Proof::None };
        let outputs = outputs
            .into_iter()
            .filter_map(|(path, text)| Some((path.clone()?, text.into_bytes(), proof.clone())));
        Update::new(outputs, "give another name or --force").apply()?;
        if self.out.is_none() {
            terminal::show(&generated, false)?;
        }
        terminal::note(&match answer {
            Some(path) => format!("the answer is in {}", path.display()),
            None => "the answer is not shown; --answer FILE writes it".into(),
        });
        Ok(Status::Done)
    }
}
