//! `flakesim generate`

use super::{
    Result, Status,
    algorithms::Noise,
    options::{one_of, up_to},
    terminal,
};
use crate::{
    arena::{Condition, Recipe},
    os::update::{Proof, Update},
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
    #[arg(long, value_name = "N", value_parser = up_to(Recipe::MAX_FLAKES as u64))]
    flakes: Option<u64>,
    #[command(flatten)]
    noise: Noise,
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
        use Condition::*;
        let (kinds, usual) = match &self.kinds[..] {
            [] => (&[Single, Joint, Brittle, Cleaners][..], 2),
            kinds => (kinds, kinds.len()),
        };
        let flakes = Recipe::draw(
            &self.noise.flakes(kinds)?,
            self.flakes.map_or(usual, |flakes| flakes as usize),
            self.seed,
        );
        let groups = self.groups.unwrap_or(self.tests.isqrt());
        let mystery = Recipe { tests: self.tests, groups, flakes, seed: self.seed }.generate()?;

        let answer =
            self.answer.clone().or(self.out.as_ref().map(|out| out.with_extension("answer.json")));
        if answer.is_some() && answer == self.out {
            return Err("the scenario and its answer need separate files".into());
        }
        let outputs =
            [(&self.out, mystery.text.clone()), (&answer, crate::arena::json::answer(&mystery))];
        let proof = if self.force { Proof::Named } else { Proof::None };
        let outputs = outputs
            .into_iter()
            .filter_map(|(path, text)| Some((path.clone()?, text.into_bytes(), proof.clone())));
        Update::new(outputs, "give another name or --force").apply()?;
        if self.out.is_none() {
            terminal::print(&mystery.text)?;
        }
        terminal::note(&match answer {
            Some(path) => format!("the answer is in {}", path.display()),
            None => "the answer is not shown; --answer FILE writes it".into(),
        });
        Ok(Status::Done)
    }
}
