//! Every order-dependent test of a real suite, with its causes, and a scenario that behaves alike.
//!
//! `explore` makes tests fail. `explain` then builds a `model` of each failing test from the
//! runs that the model so far gets wrong, with a `search` in each. Shuffles go on until they show
//! nothing new.
//!
//! ```no_run
//! use flakesim::real::{hunt::GoPackage, scan::Scan};
//! use std::time::Duration;
//!
//! let mut package = GoPackage::build("./shop", &[], None, Duration::from_secs(60))?;
//! for test in Scan::default().run(&mut package, &mut |_| {})?.tests {
//!     println!("{}: {:?}", test.name, test.causes);
//! }
//! # Ok::<(), flakesim::real::hunt::HuntError>(())
//! ```

mod explain;
mod explore;
mod figure;
mod model;
mod report;
mod scenario;
mod search;
#[cfg(test)]
mod tests;
mod text;

pub use report::{Doubt, Replayed, Role, ScanReport, ScannedTest, Unsettled};

use super::hunt::{
    HuntError, RealSuite, Setting, State,
    session::{FIRST_SILENCE, Session},
};
use crate::{detect::Test, runners::Profile};
use indexmap::IndexMap;
use model::{Subject, Symptom};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};

/// The settings of a scan.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The longest that it may take.
    pub time: Duration,
    /// It is done once so many shuffles in a row have shown nothing new.
    pub shuffles: u64,
    /// The runner that the scenario names.
    pub profile: Profile,
    /// Logs, and what surrounds each run.
    pub setting: Setting,
}

impl Default for Scan {
    fn default() -> Self {
        let (time, setting) = (Duration::from_secs(600), Setting::default());
        Self { time, shuffles: 40, profile: Profile::Generic, setting }
    }
}

impl Scan {
    /// Scans `suite`, and tells `progress` of each step in a line. An interrupt, the end of its time
    /// or a breakdown ends in a report too, once some test has run.
    pub fn run(
        &self,
        suite: &mut dyn RealSuite,
        progress: &mut dyn FnMut(&str),
    ) -> Result<ScanReport, HuntError> {
        let (start, mut session) = (Instant::now(), Session::new(suite, &self.setting)?);
        session.deadline = start.checked_add(self.time);
        session.first_silence = Some(FIRST_SILENCE);
        let mut scanner = Scanner {
            scan: self,
            session,
            progress,
            scouted: Vec::new(),
            hangs_repeated: Vec::new(),
            subjects: IndexMap::new(),
            followed: FxHashSet::default(),
            states: FxHashMap::default(),
            quiet_shuffles: 0,
        };
        let cut = match scanner.run() {
            Ok(()) => None,
            Err(error @ (HuntError::Interrupted | HuntError::Spent)) => Some(error.into()),
            Err(error) if scanner.subjects.is_empty() => return Err(error),
            Err(error) => Some(error.into()),
        };
        scanner.report(cut, start.elapsed())
    }
}

struct Scanner<'a> {
    scan: &'a Scan,
    session: Session<'a>,
    progress: &'a mut dyn FnMut(&str),
    /// The tests that `scout` has shown to depend on the order.
    scouted: Vec<Test>,
    /// The tests whose first hang has been tried again.
    hangs_repeated: Vec<Test>,
    /// The failures that have been looked into.
    subjects: IndexMap<Symptom, Subject>,
    /// The causes after which the rest of the suite has been run.
    followed: FxHashSet<Vec<Test>>,
    /// What each cause leaves changed, if the runner can tell.
    states: FxHashMap<Vec<Test>, Option<Vec<State>>>,
    /// The shuffles since the last that showed something new.
    quiet_shuffles: u64,
}

impl Scanner<'_> {
    fn run(&mut self) -> Result<(), HuntError> {
        self.open()?;
        self.scout()?;
        for round in 0.. {
            if self.explain_all()? {
                self.quiet_shuffles = 0;
            }
            while self.follow_a_cause()? {
                self.explain_all()?;
            }
            if self.quiet_shuffles >= self.scan.shuffles {
                break;
            }
            self.shuffle(round)?;
            self.quiet_shuffles += 1;
        }
        Ok(())
    }

    /// Drops what forks have shown and goes on in fresh processes. False if it was not forking.
    fn start_afresh(&mut self) -> Result<bool, HuntError> {
        if !self.session.start_afresh() {
            return Ok(false);
        }
        (self.progress)("Forking changes some results, so each run now gets a fresh process.");
        self.subjects.clear();
        self.followed.clear();
        self.states.clear();
        self.scouted.clear();
        self.hangs_repeated.clear();
        self.open()?;
        Ok(true)
    }
}
