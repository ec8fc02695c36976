//! `flakesim check`

use super::{
    Result, Status,
    options::{BatchArgs, Overrides, scenario_files},
    terminal,
};
use crate::{
    estimate::Sampling,
    lab::{check::Check, judge::Judgement},
    os::files,
};

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, folders of them, or names of built-in scenarios
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Judge PATH as a fix for the flake in this scenario, instead of checking its claims
    #[arg(long, value_name = "ORIGINAL")]
    against: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    batch: BatchArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let seed = self.batch.start()?;
        if let Some(original) = &self.against {
            let [path] = &self.paths[..] else {
                return Err("--against judges one file at a time".into());
            };
            let sampling = Sampling { seed, ..Sampling::default() };
            let judgement =
                Judgement::of(self.overrides.of(path)?, files::load(original)?, sampling)?;
            return terminal::show(&judgement, self.json);
        }
        let (mut status, mut all) = (Status::Done, Check::default());
        for file in scenario_files(&self.paths)? {
            // One bad file does not keep the others from being checked.
            let check = match self.overrides.of(&file) {
                Ok(input) => Check::of(input, seed),
                Err(error) => Check::refused(&file, &*error),
            };
            if !self.json {
                status = status.max(terminal::show(&check, false)?);
            }
            for error in check.errors() {
                terminal::error(error);
                status = Status::BadInput;
            }
            if self.json {
                all.results.extend(check.results);
            }
        }
        Ok(if self.json { status.max(terminal::show(&all, true)?) } else { status })
    }
}
