//! `flakesim show`

use super::{Result, Status, terminal};
use crate::scenario::Lesson;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `flakesim list`
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        terminal::show(Lesson::named(&self.name)?, self.json)
    }
}
