//! `flakesim import`

use super::{Result, Status, terminal};
use crate::{
    os::update::Update,
    real::import::{ImportError, Logs},
};
use std::{collections::HashSet, fs::File, io, path::PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Logs of `go test -json` and JUnit XML reports; - is standard input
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
        let mut logs = Logs::default();
        // Overlapping globs name a file twice, which is still one run.
        let mut seen = HashSet::new();
        for path in
            self.files.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or(path.into())))
        {
            let file = path.display().to_string();
            match File::open(path) {
                _ if file == "-" => logs.read("standard input", io::stdin().lock())?,
                Ok(opened) => logs.read(&file, opened)?,
                Err(cause) => return Err(ImportError::Unreadable { file, cause }.into()),
            }
        }
        let import = logs.finish()?;
        Update::scenario(&self.out, &import.scenario).apply()?;
        let out = self.out.to_string_lossy();
        match self.json {
            true => terminal::print_json(&crate::real::import::json::observed(&import, &out))?,
            false => terminal::print(&crate::real::import::text::observed(&import, &out))?,
        }
        crate::real::import::text::notes(&import).for_each(|note| terminal::note(&note));
        Ok(Status::Done)
    }
}
