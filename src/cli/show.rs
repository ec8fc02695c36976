//! `flakesim show`

use super::{Result, Status, terminal};
use crate::lab::lessons::LessonText;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `flakesim list`
    name: String,
    /// Leave out the explanation, the claims and the variants, which give the answer away
    #[arg(long)]
    exercise: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        terminal::show(&LessonText::new(&self.name, self.exercise)?, self.json)
    }
}
