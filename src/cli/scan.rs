//! `flakesim scan`

use super::{
    Result, Status,
    options::duration,
    plot::PlotArgs,
    suite::{SuiteArgs, status_after},
    terminal,
};
use crate::{
    os::child,
    real::scan::{Scan, ScanReport},
};
use std::{path::PathBuf, time::Duration};

// Every option may also follow the runner's name.
#[derive(clap::Args)]
#[command(mut_args = |arg: clap::Arg| arg.global(true))]
pub struct Args {
    /// The longest that the scan may take, once the suite is built
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "10m")]
    time: Duration,
    /// Stop once so many shuffles in a row have shown nothing new
    #[arg(long, value_name = "N", default_value_t = Scan::default().shuffles, value_parser = clap::value_parser!(u64).range(1..))]
    shuffles: u64,
    /// Write a scenario that behaves like the suite
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let (profile, setting) = (self.suite.profile(), self.suite.setting()?);
        let scan = Scan { time: self.time, shuffles: self.shuffles, profile, setting };
        self.out.iter().try_for_each(|path| ScanReport::check_path(path))?;
        let Some(mut suite) = self.suite.open()? else {
            return Ok(Status::Interrupted);
        };
        let mut report = scan.run(&mut *suite, &mut terminal::progress)?;
        child::clear_interrupt();
        // The findings are shown even if the file cannot be written.
        let saved = self.out.iter().try_for_each(|path| report.save(path));
        terminal::show(&report, self.suite.json)?;
        saved?;
        let status = self.plot.save(|| report.figure())?;
        Ok(status_after(report.cut_short.as_ref(), status))
    }
}
