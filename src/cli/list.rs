//! `flakesim list`

use super::{Result, Status, terminal};
use crate::lab::lessons::Lessons;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        terminal::show(&Lessons::all()?, self.json)
    }
}
