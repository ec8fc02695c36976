//! What a scan found.

use super::{
    Scanner,
    model::{Kind, Subject, Symptom},
};
use crate::{
    os::update::Update,
    real::hunt::{
        Conclusion, Cut, Evidence, HuntError, Reproduction, State, verdict::leaks_by_failing,
    },
};
use indexmap::IndexSet;
use serde::Serialize;
use std::{path::Path, time::Duration};

/// The end of a scan, however it came about.
#[derive(Clone, Debug, Serialize)]
pub struct ScanReport {
    /// The failing tests whose role is known, in declared order.
    pub tests: Vec<ScannedTest>,
    /// The other tests that failed.
    pub unsettled: Vec<Unsettled>,
    /// How many tests the suite has.
    pub suite_size: usize,
    /// How many of them had no result in any run, as when they are skipped.
    pub without_result: usize,
    /// The runs that the findings rest on.
    pub runs: u64,
    /// The tests executed in all runs.
    pub test_executions: u64,
    /// How many shuffles at the end showed nothing new.
    pub quiet_shuffles: u64,
    /// How long it took, in real seconds.
    pub seconds: f64,
    /// Why it ended early, if it did.
    pub cut_short: Option<Cut>,
    /// The command that came before each run.
    pub reset: Option<String>,
    /// How the scenario fares on the real runs.
    pub replayed: Replayed,
    /// The file that the scenario was written to.
    pub saved_as: Option<String>,
    /// The text of a scenario that behaves like the suite.
    #[serde(skip)]
    pub scenario: String,
}

/// A test that failed.
#[derive(Clone, Debug, Serialize)]
pub struct ScannedTest {
    /// Its name.
    pub name: String,
    /// How it fails.
    pub role: Role,
    /// Minimal sets of polluters or setters, each in the order in which it has to run.
    pub causes: Vec<Vec<String>>,
    /// Whether those name modules, whose import is to blame.
    pub by_import: bool,
    /// Whether its causes are setters: it fails without them.
    pub needs_causes: bool,
    /// The tests that were seen to undo or prevent a cause.
    pub cleaners: Vec<String>,
    /// The tests of its causes that themselves fail on the way, and did no harm where they passed.
    pub failing_culprits: Vec<String>,
    /// What its causes leave changed; none if the runner cannot tell.
    pub state: Option<Vec<State>>,
    /// What it said when it last failed.
    pub message: Option<String>,
    /// If it has hung: the longest that it was given.
    pub hang_seconds: Option<f64>,
    /// If its role is to hang: the runs in which it failed otherwise, which the other fields leave out.
    pub other_failures: usize,
    /// The role and the causes of those failures, if they are known.
    pub also_fails: Option<Box<ScannedTest>>,
    /// Its results in all runs.
    pub results: Evidence,
    /// Those with no test before it.
    pub alone: Evidence,
    /// A command that was seen to make it fail; none if the runner's own did not.
    pub reproduce: Option<Reproduction>,
}

/// How a test fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// After certain other tests.
    Victim,
    /// Unless certain other tests run first.
    Brittle,
    /// It has not ended in some run.
    Hangs,
    /// At times, even alone.
    Flaky,
    /// In every run.
    Broken,
}

/// A test that failed for no known reason.
#[derive(Clone, Debug, Serialize)]
pub struct Unsettled {
    /// Its name.
    pub name: String,
    /// Why nothing more is known.
    pub reason: Doubt,
    /// What it said when it last failed.
    pub message: Option<String>,
    /// Its results in all runs.
    pub results: Evidence,
}

/// Why a test's role is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// The scan ended before its search did.
    NotReached,
    /// Its search found no cause.
    NoCauseFound,
    /// Its result changed for good during the scan, so some state outlives the process.
    OutlivesProcess,
}

/// The scenario's results in the orders of the real runs.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Replayed {
    /// The runs.
    pub runs: u64,
    /// Those in which every test that had a result got the same one.
    pub right: u64,
    /// How many tests were not compared, since they fail by chance.
    pub tests_left_aside: usize,
}

impl ScanReport {
    /// Refuses a file that [`save`](Self::save) would refuse, so that no scan is made in vain.
    pub fn check_path(path: &Path) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Ok(Update::scenario(path, "").check()?)
    }

    /// Writes the scenario to `path`, unless a file there has been edited or is the user's own.
    pub fn save(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Update::scenario(path, &self.scenario).apply()?;
        self.saved_as = Some(path.to_string_lossy().into());
        Ok(())
    }

    /// The tests, each followed by its [other failures](ScannedTest::also_fails).
    pub(super) fn findings(&self) -> impl Iterator<Item = &ScannedTest> {
        self.tests.iter().flat_map(|test| [test].into_iter().chain(test.also_fails.as_deref()))
    }
}

impl Scanner<'_> {
    pub(super) fn report(&self, cut: Option<Cut>, took: Duration) -> Result<ScanReport, HuntError> {
        let (mut tests, mut unsettled, session) = (Vec::new(), Vec::new(), &self.session);
        for test in self.failing() {
            let [hang, failure] = [true, false].map(|is_hang| Symptom { test, is_hang });
            let results = failure.results(session);
            let explained = self.role(failure).map(|role| self.scanned(failure, role));
            // One hang that did not come again may have been a stall of the machine.
            if hang.stops(session).len() > usize::from(results.failed > 0) {
                tests.push(ScannedTest {
                    other_failures: results.failed as usize,
                    also_fails: explained
                        .ok()
                        .map(|it| ScannedTest { hang_seconds: None, ..it }.into()),
                    ..self.scanned(hang, Role::Hangs)
                });
                continue;
            }
            match explained {
                Ok(scanned) => tests.push(scanned),
                Err(reason) => {
                    let (name, message) =
                        (session.name(test), session.messages.get(&test).cloned());
                    unsettled.push(Unsettled { name, reason, message, results });
                }
            }
        }
        let (scenario, replayed) = self.scenario()?;
        let has_result = self.has_result();
        Ok(ScanReport {
            tests,
            unsettled,
            suite_size: has_result.len(),
            without_result: has_result.iter().filter(|it| !**it).count(),
            runs: (session.known.runs.len() - session.logged) as u64,
            test_executions: session.test_executions,
            quiet_shuffles: self.quiet_shuffles,
            seconds: took.as_secs_f64(),
            cut_short: cut,
            reset: self.scan.setting.reset.clone(),
            replayed,
            saved_as: None,
            scenario,
        })
    }

    /// By test: whether it has passed or failed in some run.
    pub(super) fn has_result(&self) -> Vec<bool> {
        let mut results = vec![0_isize; self.session.suite.names().len()];
        for (order, outcome) in &self.session.known.runs[self.session.logged..] {
            order.iter().for_each(|test| results[test.index()] += 1);
            outcome.not_run.iter().for_each(|test| results[test.index()] -= 1);
        }
        results.into_iter().map(|count| count > 0).collect()
    }

    fn role(&self, symptom: Symptom) -> Result<Role, Doubt> {
        let subject = self.subjects.get(&symptom).ok_or(Doubt::NotReached)?;
        let is_dependent = !subject.causes.is_empty() || self.is_scouted(symptom);
        match &subject.kind {
            Kind::Victim if is_dependent => Ok(Role::Victim),
            Kind::Brittle if is_dependent => Ok(Role::Brittle),
            Kind::Victim | Kind::Brittle if subject.set_aside.is_empty() => Err(Doubt::NotReached),
            Kind::Victim | Kind::Brittle => Err(Doubt::NoCauseFound),
            Kind::Imports(found) if found.conclusion == Conclusion::Import => Ok(Role::Victim),
            Kind::Imports(_) => Ok(Role::Brittle),
            Kind::Flaky => Ok(Role::Flaky),
            Kind::Broken if self.has_passed(symptom) => Err(Doubt::NotReached),
            Kind::Broken => Ok(Role::Broken),
            Kind::Lasting => Err(Doubt::OutlivesProcess),
        }
    }

    fn scanned(&self, symptom: Symptom, role: Role) -> ScannedTest {
        let (session, test, unknown) = (&self.session, symptom.test, Subject::new(Kind::Victim));
        let subject = self.subjects.get(&symptom).unwrap_or(&unknown);
        let mut causes: Vec<_> = subject.causes.iter().collect();
        causes.sort_by_key(|cause| (cause.tests.len(), &cause.tests));
        let mut cleaners: Vec<_> =
            causes.iter().flat_map(|it| &it.cleaners).map(|it| it.0).collect();
        cleaners.sort();
        cleaners.dedup();
        let leaking = causes.iter().filter(|_| subject.harms() == Some(true)).flat_map(|cause| {
            cause.tests.iter().filter(|&&it| leaks_by_failing(session, it, &cause.tests, test))
        });
        let leaking: IndexSet<_> = leaking.map(|&it| session.name(it)).collect();
        let states = causes.iter().filter_map(|it| self.states.get(&it.tests)?.as_ref());
        let state = states.map(IndexSet::<&State>::from_iter).reduce(|all, own| &all | &own);
        let mut scanned = ScannedTest {
            name: session.name(test),
            role,
            causes: causes.iter().map(|cause| session.names(&cause.tests)).collect(),
            by_import: false,
            needs_causes: subject.harms() == Some(false),
            cleaners: session.names(&cleaners),
            failing_culprits: Vec::from_iter(leaking),
            state: state.map(|state| state.into_iter().cloned().collect()),
            message: session.messages.get(&test).cloned(),
            hang_seconds: session.hangs.get(&test).map(|hangs| hangs.seconds),
            other_failures: 0,
            also_fails: None,
            results: symptom.results(session),
            alone: symptom.after(&[], session),
            reproduce: subject.reproduce.clone(),
        };
        if let Kind::Imports(found) = &subject.kind {
            scanned.causes = Vec::from_iter(found.culprits.clone());
            (scanned.by_import, scanned.reproduce) = (true, found.reproduce.clone());
            (scanned.needs_causes, scanned.alone) = (role == Role::Brittle, found.alone);
        }
        scanned
    }
}
