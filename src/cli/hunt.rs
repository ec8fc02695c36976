//! `flakesim hunt`

use super::{Result, Status, options::duration, terminal};
use crate::{
    detect::NamedFinder,
    os::files,
    real::hunt::{Cut, GoPackage, Hunt, HuntError, OrderCommand, PytestSuite, RealSuite},
    sim::Seed,
};
use clap::value_parser;
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    runner: Runner,
    /// The test that fails [default: one that is seen to]
    #[arg(long, global = true, value_name = "TEST")]
    victim: Option<String>,
    /// The finder to run
    #[arg(long, global = true, value_name = "NAME", default_value_t)]
    algorithm: NamedFinder,
    /// The most runs in which to look for a failure
    #[arg(long, global = true, value_name = "N", default_value_t = Hunt::default().attempts, value_parser = value_parser!(u64).range(1..))]
    attempts: u64,
    /// The most probes after that
    #[arg(long, global = true, value_name = "N", default_value_t = Hunt::default().budget)]
    budget: u64,
    /// The limit on one run, such as 30s
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration, default_value = "10m")]
    timeout: Duration,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Runner {
    /// Hunt in a Go package
    Go {
        /// The package, as `go test` takes it
        #[arg(default_value = ".")]
        package: String,
        /// A value of -shuffle for which a test fails [default: search for one]
        #[arg(long, value_name = "S", allow_negative_numbers = true)]
        seed: Option<i64>,
        /// Flags for `go test`, such as -race or -tags
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Hunt in a pytest suite
    Pytest {
        /// The files or folders to collect [default: as pytest does]
        paths: Vec<String>,
        /// A value of --randomly-seed for which a test fails [default: search for an order]
        #[arg(long, value_name = "S", allow_negative_numbers = true)]
        seed: Option<Seed>,
        /// A file with the node ids of a failing run, one to a line
        #[arg(long, value_name = "FILE")]
        order: Option<PathBuf>,
        /// The Python that has pytest
        #[arg(long, value_name = "PROGRAM", default_value = "python3")]
        python: String,
        /// Options for pytest
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Hunt through a command that runs the tests listed in a file
    Command {
        /// A file with the suite's tests, one to a line, best in an order that fails
        #[arg(long, value_name = "FILE", requires = "victim")]
        order: PathBuf,
        /// The command. It gets a file of tests in place of {}, or else last, and exits with 0 if
        /// the last of them passed, 1 if it failed, and anything else if it cannot tell
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut suite = match self.open() {
            Err(error) if matches!(error.downcast_ref(), Some(HuntError::Interrupted)) => {
                return Ok(Status::Interrupted);
            }
            suite => suite?,
        };
        let hunt =
            Hunt { victim: self.victim.clone(), attempts: self.attempts, budget: self.budget };
        let report = hunt.run(&mut *suite, &mut self.algorithm.clone(), &mut |progress| {
            terminal::progress(&progress.styled());
        })?;
        let status = terminal::show(&report, self.json)?;
        Ok(match report.cut_short {
            Some(Cut::Interrupted) => Status::Interrupted,
            Some(Cut::Broken(_)) => Status::BadInput,
            Some(Cut::Budget) | None => status,
        })
    }

    fn open(&self) -> Result<Box<dyn RealSuite>> {
        Ok(match &self.runner {
            Runner::Go { package, seed, flags } => {
                Box::new(GoPackage::build(package, flags, *seed, self.timeout)?)
            }
            Runner::Pytest { paths, seed, order, python, flags } => {
                let mut suite = PytestSuite::collect(python, paths, flags, *seed, self.timeout)?;
                if let Some(order) = order {
                    suite.fails_in(&files::read(order)?)?;
                }
                Box::new(suite)
            }
            Runner::Command { order, command } => {
                Box::new(OrderCommand::new(command, &files::read(order)?, self.timeout)?)
            }
        })
    }
}
