//! `flakesim export`

use super::{
    Result, Status,
    options::{ScenarioArgs, one_of},
    terminal,
};
use crate::{
    os::update::{Maker, Update},
    real::export::{Export, File, Target},
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The test runner to write the suite for
    #[arg(long, value_name = "RUNNER", value_parser = one_of::<Target>())]
    to: Target,
    /// The folder to write it in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let scenario = std::sync::Arc::unwrap_or_clone(self.scenario.input()?.load()?.scenario);
        let mut export = Export::new(&scenario, self.to)?;
        let note = crate::real::export::text::note(&export, scenario.about.as_deref());
        export.files.push(File::new("README.md", note));
        let wanted =
            export.files.iter().map(|file| (file.path.clone(), file.text.clone().into_bytes()));
        Update::folder(&self.out, wanted.collect(), Maker::Export).apply()?;
        terminal::print(&match self.json {
            true => crate::real::export::json::summary(&export),
            false => crate::real::export::text::summary(&export, &self.out.to_string_lossy()),
        })?;
        Ok(Status::Done)
    }
}
