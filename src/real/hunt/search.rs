//! The course of a hunt: see the victim fail, then let a finder ask why.

use super::{Conclusion, Cut, Evidence, HuntError, HuntReport, NamedSuspect, RealSuite, Trial};
use crate::{
    detect::{Answer, FindTask, Finder, Finding, Known, Oracle, Outcome, Stop, Test, Verdict},
    runners::GoOrders,
    scenario::did_you_mean,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// After so many runs in a row without a result, the suite is taken to be broken.
const MOST_WITHOUT_RESULT: u32 = 5;

/// With no victim named, a test that fails in every run is taken after so many. Until then, one
/// that has also passed is the better choice.
const RUNS_FOR_A_BETTER_VICTIM: u64 = 8;

/// A real runner takes about as long to start as a hundred quick tests do to run.
const LAUNCH: f64 = 100.0 * Known::INSTANT;

/// The settings of a hunt.
#[derive(Clone, Debug)]
pub struct Hunt {
    /// The test that fails. Without one, the hunt takes a test that it sees fail.
    pub victim: Option<String>,
    /// The most runs in which to look for a failure.
    pub attempts: u64,
    /// The most probes after that.
    pub budget: u64,
}

impl Default for Hunt {
    fn default() -> Self {
        Self { victim: None, attempts: 50, budget: 1000 }
    }
}

/// A run that has just ended.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// Whether the hunt is still looking for a failure.
    pub searching: bool,
    /// Its number among the runs of that phase, from 1.
    pub number: u64,
    /// How many tests it held.
    pub tests: usize,
    /// The victim and how it fared, once there is one.
    pub victim: Option<(&'a str, Verdict)>,
}

impl Hunt {
    /// Hunts in `suite`. An interrupt or a breakdown ends in a report too, once a run has failed.
    pub fn run(
        &self,
        suite: &mut dyn RealSuite,
        finder: &mut dyn Finder,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<HuntReport, HuntError> {
        let victim = self
            .victim
            .as_deref()
            .map(|name| suite.victim(name).ok_or_else(|| unknown(name, suite.names())));
        let mut session = Session {
            report: HuntReport {
                finder: finder.name(),
                victim: self.victim.clone(),
                tests: suite.names().len(),
                ..HuntReport::default()
            },
            victim: victim.transpose()?,
            suite,
            progress,
            budget: self.budget,
            searching: true,
            without_result: 0,
            evidence: FxHashMap::default(),
            shortest_failure: Vec::new(),
            known: Known { launch: LAUNCH, ..Known::NOTHING.clone() },
        };
        match session.find_failure(self.attempts) {
            Ok(Some(task)) => {
                session.searching = false;
                let finding = finder.find(&task, &mut session);
                let others = finder.alternatives(&task, &finding.answer, &mut session);
                session.conclude(finding, task.victim);
                if let Some(others) = others {
                    let name = |test: &Test| session.suite.names()[test.index()].clone();
                    let sets = others.sets.iter().map(|set| set.iter().map(name).collect());
                    session.report.alternatives = Some(sets.collect());
                    session.report.more_alternatives = others.more;
                }
            }
            Ok(None) => {}
            Err(HuntError::Interrupted) => session.report.cut_short = Some(Cut::Interrupted),
            Err(error) => return Err(error),
        }
        Ok(session.report)
    }
}

fn unknown(name: &str, names: &[String]) -> HuntError {
    let example = || {
        format!(
            "its tests have names such as `{}`",
            names.first().map_or("", String::as_str).escape_debug()
        )
    };
    let advice = did_you_mean(name, names.iter().map(String::as_str)).unwrap_or_else(example);
    HuntError::UnknownVictim { name: name.escape_debug().to_string(), advice }
}

struct Session<'a> {
    suite: &'a mut dyn RealSuite,
    progress: &'a mut dyn FnMut(Progress),
    report: HuntReport,
    victim: Option<Test>,
    budget: u64,
    searching: bool,
    /// How many runs in a row have had no result.
    without_result: u32,
    /// The victim's results after each list of tests.
    evidence: FxHashMap<Vec<Test>, Evidence>,
    /// The shortest order that has ended in its failure.
    shortest_failure: Vec<Test>,
    /// Every run so far.
    known: Known,
}

impl Session<'_> {
    fn find_failure(&mut self, attempts: u64) -> Result<Option<FindTask>, HuntError> {
        let given = self.suite.failing_order();
        if let (Some(order), Some(victim)) = (&given, self.victim)
            && !order.contains(&victim)
        {
            return Err(HuntError::Unusable("the victim is not in the order given".into()));
        }
        let mut passed = FxHashSet::default();
        // Each test that has failed, with the first order in which it did.
        let mut failures = IndexMap::<Test, Rc<[Test]>>::new();
        for attempt in 0..attempts {
            let order = given.clone().unwrap_or_else(|| self.candidate(attempt));
            let Trial { order, outcome, .. } = self.trial(&order)?;
            let order = Rc::<[Test]>::from(order);
            for &test in
                outcome.failed.iter().filter(|&&test| self.victim.is_none_or(|it| it == test))
            {
                failures.entry(test).or_insert_with(|| order.clone());
            }
            let not_passed: FxHashSet<_> = outcome.failed.iter().chain(&outcome.not_run).collect();
            passed.extend(order.iter().copied().filter(|test| !not_passed.contains(test)));
            let settled =
                self.victim.is_some() || attempt + 1 >= RUNS_FOR_A_BETTER_VICTIM.min(attempts);
            let flaky = failures.iter().find(|(test, _)| passed.contains(*test));
            if let Some((&victim, order)) =
                flaky.or(failures.first().filter(|_| settled || given.is_some()))
            {
                return Ok(Some(self.task(victim, order, given)));
            }
        }
        Ok(None)
    }

    /// The orders to try: as declared; with the victim last, which any polluter precedes; the victim
    /// alone, which no setter does; and then shuffles, since a cleaner may have stood in the way.
    fn candidate(&self, attempt: u64) -> Vec<Test> {
        let tests = self.suite.names().len();
        let mut order: Vec<_> = match (attempt, self.victim) {
            (0, _) | (1, Some(_)) => Test::all(tests).collect(),
            (_, Some(victim)) if attempt % 4 == 2 => vec![victim],
            _ => GoOrders::new().of(attempt as i64, tests).iter().copied().map(Test).collect(),
        };
        if attempt % 2 == 1 {
            order.sort_by_key(|&test| Some(test) == self.victim);
        }
        order
    }

    fn task(&mut self, victim: Test, failing: &[Test], given: Option<Vec<Test>>) -> FindTask {
        let failing = super::through(failing, Some(victim));
        if self.victim.replace(victim).is_none() {
            self.report.victim = Some(self.suite.names()[victim.index()].clone());
            self.record(failing, true);
        }
        let mut seen: FxHashSet<_> = failing.iter().copied().collect();
        let all = given.into_iter().flatten().chain(Test::all(self.suite.names().len()));
        let after = all.filter(|&test| seen.insert(test)).collect();
        FindTask { order: failing[..failing.len() - 1].into(), victim, after, budget: self.budget }
    }

    fn trial(&mut self, order: &[Test]) -> Result<Trial, HuntError> {
        let trial = self.suite.run(order, self.victim)?;
        self.known.runs.push((trial.order.clone(), trial.outcome.clone()));
        let report = &mut self.report;
        let count = if self.searching { &mut report.search_runs } else { &mut report.probes };
        *count += 1;
        let number = *count;
        let executed = trial.order.len().saturating_sub(trial.outcome.not_run.len());
        report.test_executions += executed as u64;
        let verdict = self.victim.map(|victim| trial.outcome.verdict(victim));
        let victim = report.victim.as_deref().zip(verdict);
        (self.progress)(Progress {
            searching: self.searching,
            number,
            tests: trial.order.len(),
            victim,
        });

        if verdict.map_or(executed == 0, |verdict| verdict == Verdict::NotRun) {
            report.probes_without_result += u64::from(!self.searching);
            self.without_result += 1;
            if self.without_result == MOST_WITHOUT_RESULT {
                let who = report.victim.as_deref().unwrap_or("the suite");
                let what = format!(
                    "{who} had no result in {MOST_WITHOUT_RESULT} runs in a row. In the last, {}",
                    trial.ending
                );
                return Err(HuntError::Unusable(what));
            }
        } else {
            self.without_result = 0;
            if let Some(verdict) = verdict {
                self.record(super::through(&trial.order, self.victim), verdict == Verdict::Failed);
            }
        }
        Ok(trial)
    }

    /// `order` ends with the victim.
    fn record(&mut self, order: &[Test], failed: bool) {
        let evidence = self.evidence.entry(order[..order.len() - 1].into()).or_default();
        evidence.runs += 1;
        evidence.failed += u64::from(failed);
        if failed && (self.shortest_failure.is_empty() || order.len() < self.shortest_failure.len())
        {
            self.shortest_failure = order.into();
        }
    }

    fn conclude(&mut self, finding: Finding, victim: Test) {
        let culprits = finding.answer.culprits();
        // A classic finder may blame a test without having tried the victim alone, or after just it.
        for before in [&[], culprits.unwrap_or_default()] {
            if culprits.is_some_and(|it| !it.is_empty())
                && !self.evidence.contains_key(before)
                && self.report.probes < self.budget
            {
                let _ = self.probe(before, victim);
            }
        }
        let failing = match &finding.answer {
            Answer::Polluters(tests) => [tests, &[victim][..]].concat(),
            _ => self.shortest_failure.clone(),
        };
        let report = &mut self.report;
        report.reproduce = Some(self.suite.reproduction(&failing));
        let name = |test: &Test| self.suite.names()[test.index()].clone();
        let evidence = |before: &[Test]| self.evidence.get(before).copied().unwrap_or_default();
        report.conclusion = match finding.answer {
            Answer::Polluters(_) => Conclusion::Polluted,
            Answer::Setters(_) => Conclusion::NeedsSetup,
            Answer::AddUp(_) => Conclusion::AddUp,
            Answer::Nobody => Conclusion::Nobody,
            Answer::Undecided => Conclusion::Undecided,
        };
        report.culprits = culprits.map(|tests| tests.iter().map(name).collect());
        report.with_culprits =
            culprits.filter(|tests| !tests.is_empty()).map(evidence).unwrap_or_default();
        report.alone = evidence(&[]);
        (report.confidence, report.ruled_out) = (finding.confidence, finding.ruled_out);
        report.suspects = finding
            .suspects
            .iter()
            .map(|it| NamedSuspect { name: name(&it.test), blame: it.blame })
            .collect();
    }
}

impl Oracle for Session<'_> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        let cut = match self.report.cut_short.take() {
            Some(cut) => cut,
            None if self.report.probes == self.budget => Cut::Budget,
            None => match self.trial(order) {
                Ok(trial) => return Ok(trial.outcome),
                Err(HuntError::Interrupted) => Cut::Interrupted,
                Err(error) => Cut::Broken(error.to_string()),
            },
        };
        self.report.cut_short = Some(cut);
        Err(Stop)
    }

    fn known(&self) -> &Known {
        &self.known
    }
}
