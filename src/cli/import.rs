//! `flakesim import`

use super::{Result, Status, terminal};
use crate::real::import::Import;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Logs of `go test -json` and JUnit XML reports, or folders of them; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The scenario file to write
    #[arg(long, value_name = "FILE", default_value = "imported.toml")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut import = Import::of_files(&self.files)?;
        import.save(&self.out)?;
        terminal::show(&import, self.json)
    }
}
