//! The arguments that `hunt` and `scan` share: a real suite, and how to run it.

use super::{Result, Status, options::duration};
use crate::{
    os::files,
    real::{
        hunt::{Cut, GoPackage, HuntError, OrderCommand, PytestSuite, RealSuite, Setting},
        import::LoggedRun,
    },
    runners::Profile,
    sim::Seed,
};
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct SuiteArgs {
    #[command(subcommand)]
    pub runner: Runner,
    /// A log of `go test -json` or a JUnit XML report, whose orders and results to start from
    #[arg(long = "from", global = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// A shell command to run before each run, to clear files or rows that tests leave behind
    #[arg(long, global = true, value_name = "COMMAND")]
    reset: Option<String>,
    /// The limit on one run, such as 30s
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration, default_value = "10m")]
    timeout: Duration,
    /// The silence after which a test is taken to hang [default: 10 times the slowest test, at least 3s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    hang_after: Option<Duration>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Subcommand)]
pub enum Runner {
    /// In a Go package
    Go {
        /// The package, as `go test` takes it
        #[arg(default_value = ".")]
        package: String,
        /// A value of -shuffle for which a test fails [default: search for an order]
        #[arg(long, value_name = "S", allow_negative_numbers = true)]
        seed: Option<i64>,
        /// Flags for `go test`, such as -race or -tags
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// In a pytest suite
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
        /// Start a fresh process for every run, instead of forking one that has collected the tests
        #[arg(long)]
        no_fork: bool,
        /// Options for pytest
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Through a command that runs the tests listed in a file
    Command {
        /// A file with the suite's tests, one to a line, best in an order that fails
        #[arg(long, value_name = "FILE")]
        order: PathBuf,
        /// The command. It gets a file of tests in place of {}, or else last, and exits with 0 if
        /// the last of them passed, 1 if it failed, and anything else if it cannot tell
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
}

impl SuiteArgs {
    pub fn setting(&self) -> Result<Setting> {
        let logs = if self.logs.is_empty() { Vec::new() } else { LoggedRun::of_files(&self.logs)? };
        Ok(Setting { logs, reset: self.reset.clone(), hang_after: self.hang_after })
    }

    pub fn profile(&self) -> Profile {
        match self.runner {
            Runner::Go { .. } => Profile::Go,
            Runner::Pytest { .. } => Profile::Pytest,
            Runner::Command { .. } => Profile::Generic,
        }
    }

    /// Builds or collects the suite; none if the user interrupts that.
    pub fn open(&self) -> Result<Option<Box<dyn RealSuite>>> {
        match self.suite() {
            Err(error) if matches!(error.downcast_ref(), Some(HuntError::Interrupted)) => Ok(None),
            suite => suite.map(Some),
        }
    }

    fn suite(&self) -> Result<Box<dyn RealSuite>> {
        Ok(match &self.runner {
            Runner::Go { package, seed, flags } => {
                Box::new(GoPackage::build(package, flags, *seed, self.timeout)?)
            }
            Runner::Pytest { paths, seed, order, python, no_fork, flags } => {
                let mut suite = PytestSuite::collect(python, paths, flags, *seed, self.timeout)?;
                if let Some(order) = order {
                    suite.fails_in(&files::read(order)?)?;
                }
                if *no_fork {
                    suite.never_fork();
                }
                Box::new(suite)
            }
            Runner::Command { order, command } => {
                Box::new(OrderCommand::new(command, &files::read(order)?, self.timeout)?)
            }
        })
    }
}

/// How a search ends that would have had `status`, had it not been cut short.
pub fn status_after(cut: Option<&Cut>, status: Status) -> Status {
    match cut {
        Some(Cut::Interrupted) => Status::Interrupted,
        Some(Cut::Broken(_)) => Status::BadInput,
        Some(Cut::Budget) | None => status,
    }
}
