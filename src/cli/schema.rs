//! `flakesim schema`

use super::{Result, Status, terminal};
use crate::scenario::schema;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(&self) -> Result<Status> {
        terminal::print_json(&schema())?;
        Ok(Status::Done)
    }
}
