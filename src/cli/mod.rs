//! The command line: arguments in, a library call, bytes out.

mod algorithms;
mod arena;
mod bisect;
mod check;
mod compare;
mod completions;
mod diagnose;
mod export;
mod fix;
mod generate;
mod graph;
mod hunt;
mod import;
mod list;
mod options;
mod plot;
mod replay;
mod report;
mod run;
mod scan;
mod schema;
mod show;
mod suite;
mod sweep;
mod terminal;

use crate::os::{child, orphans::Orphans};
use clap::{Parser, Subcommand};
use std::{
    io::{Write, stdout},
    process::ExitCode,
};

/// A deterministic simulation lab for flaky tests.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = "Start with: flakesim run sleep-vs-poll")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Each command's arguments are in a file of their own, and have a method `run`.
macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty),)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        impl Command {
            fn run(&self) -> Result<Status> {
                match self {
                    $(Self::$name(arguments) => arguments.run(),)*
                }
            }
        }
    };
}

commands! {
    /// List the built-in scenarios
    List(list::Args),
    /// Print a built-in scenario, to start your own from
    Show(show::Args),
    /// Estimate how often each test fails, and find a seed that shows it
    Run(run::Args),
    /// Show what happened in one run, and why each test failed
    Replay(replay::Args),
    /// Check that scenario files are valid and that their claims hold
    Check(check::Args),
    /// Find which test depends on which, and through what
    Graph(graph::Args),
    /// Find the cause of each flake by experiment, and a cure that has been tested
    Diagnose(diagnose::Args),
    /// Patch a scenario so that its tests no longer flake
    Fix(fix::Args),
    /// Set a scenario against its variants: does a fix work, what does it cost, what proves it?
    Compare(compare::Args),
    /// Show how the rates move with one or two settings
    Sweep(sweep::Args),
    /// Write a page for each scenario, with its figures and their data
    Report(report::Args),
    /// Watch one algorithm hunt the culprit of a failure
    Bisect(bisect::Args),
    /// Score detection algorithms against known truth
    #[command(subcommand)]
    Arena(arena::Args),
    /// Write a random scenario with planted flakes, and its answer
    Generate(generate::Args),
    /// Print the JSON Schema of scenario files, for editors
    Schema(schema::Args),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
    /// Write a scenario as a real Go, pytest or Vitest suite with the same flake
    Export(export::Args),
    /// Read real logs: observed rates, leads, and a scenario to start from
    Import(import::Args),
    /// Find the tests that make another one fail, in a real suite
    Hunt(hunt::Args),
    /// Find every order-dependent test of a real suite, with its causes
    Scan(scan::Args),
}

/// How a command ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    /// It did its job, which may be to find flakes.
    Done = 0,
    /// Something that it was asked to verify does not hold.
    Refuted = 1,
    BadInput = 2,
    /// As shells report Ctrl-C.
    Interrupted = child::INTERRUPTED_STATUS as isize,
}

type Error = Box<dyn std::error::Error + Send + Sync>;
type Result<T> = std::result::Result<T, Error>;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // A write past `ulimit -f` then fails as on a full disk, and does not kill the process.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::SIGXFSZ).thread_block();
    let result = match Cli::try_parse() {
        Ok(Cli { command: command @ (Command::Hunt(_) | Command::Scan(_)) }) => {
            // A real suite may start daemons.
            let _orphans = Orphans::adopt();
            command.run()
        }
        Ok(cli) => cli.command.run(),
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            terminal::written(help.print().and_then(|()| stdout().flush())).map(|()| Status::Done)
        }
    };
    let status = result.unwrap_or_else(|error| {
        terminal::error(&*error);
        if child::interrupted() { Status::Interrupted } else { Status::BadInput }
    });
    ExitCode::from(status as u8)
}
