//! The course of a hunt: see the victim fail, let a finder ask why, and check its answer.

use super::{
    Conclusion, Cut, Evidence, HuntError, HuntReport, NamedSuspect, RealSuite, Setting, Trial,
    checks::{self, Alone},
    session::{FIRST_SILENCE, Session},
};
use crate::{
    detect::{Answer, FindTask, Finder, Finding, Known, Oracle, Outcome, Stop, Test, Verdict},
    scenario::did_you_mean,
};
use indexmap::IndexSet;

/// After so many runs in a row without a result, the suite is taken to be broken.
const MOST_WITHOUT_RESULT: u32 = 5;
/// The most runs in which to look for other causes.
const MOST_FOR_ALTERNATIVES: u64 = 150;

/// The settings of a hunt.
#[derive(Clone, Debug)]
pub struct Hunt {
    /// The test that fails. Without one, the hunt takes a test that it sees fail.
    pub victim: Option<String>,
    /// The most runs in which to look for a failure.
    pub attempts: u64,
    /// The most probes after that.
    pub budget: u64,
    /// Whether to go on to look for other causes.
    pub alternatives: bool,
    /// Logs, and what surrounds each run.
    pub setting: Setting,
}

impl Default for Hunt {
    fn default() -> Self {
        let setting = Setting::default();
        Self { victim: None, attempts: 200, budget: 1000, alternatives: true, setting }
    }
}

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// To see a failure.
    Search,
    /// To find its cause.
    Probe,
    /// To find other causes.
    Alternative,
}

/// A run that has just ended.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What it was for.
    pub phase: Phase,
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
        let named = self.victim.as_deref();
        let victim =
            named.map(|name| suite.victim(name).ok_or_else(|| unknown(name, suite.names())));
        let mut search = Search {
            report: HuntReport {
                finder: finder.name(),
                victim: self.victim.clone(),
                tests: suite.names().len(),
                ..HuntReport::default()
            },
            victim: victim.transpose()?,
            session: Session::new(suite, &self.setting)?,
            hunt: self,
            progress,
            phase: Phase::Search,
            without_result: 0,
        };
        match search.run(finder) {
            Ok(()) => {}
            Err(error @ HuntError::Interrupted) => search.report.cut_short = Some(error.into()),
            Err(error) if search.phase == Phase::Search => return Err(error),
            Err(error) => search.report.cut_short = Some(error.into()),
        }
        let Search { mut report, session, .. } = search;
        report.test_executions += session.test_executions;
        report.hangs = session.hangs.keys().filter_map(|&test| session.hang(test)).collect();
        report.reset = self.setting.reset.clone();
        Ok(report)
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

pub(super) struct Search<'a> {
    pub session: Session<'a>,
    pub victim: Option<Test>,
    pub phase: Phase,
    pub report: HuntReport,
    hunt: &'a Hunt,
    progress: &'a mut dyn FnMut(Progress),
    /// How many runs in a row have had no result.
    pub without_result: u32,
}

impl Search<'_> {
    fn run(&mut self, finder: &mut dyn Finder) -> Result<(), HuntError> {
        let Some(victim) = self.find_failure(self.hunt.attempts)? else {
            // It may still fail in a run that loads only its own module.
            if let Some(victim) = self.victim
                && let Some(found) = checks::hunt_imports(&mut self.session, victim)?
            {
                self.adopt(found);
            }
            return Ok(());
        };
        (self.victim, self.phase) = (Some(victim), Phase::Probe);
        self.report.victim.get_or_insert_with(|| self.session.name(victim));
        self.conclude(&Finding::default(), victim);

        if self.session.suite.imports(victim).is_some() && self.fails_alone(victim) {
            match checks::why_alone(&mut self.session, victim)? {
                Alone::Imports(found) => {
                    self.adopt(*found);
                    return Ok(());
                }
                Alone::Forking if self.session.start_afresh() => return self.run_again(finder),
                Alone::Forking | Alone::Unexplained => {}
            }
        }
        self.explain(finder, victim)
    }

    /// Has `finder` say why `victim` fails, checks that, and looks for other causes.
    fn explain(&mut self, finder: &mut dyn Finder, victim: Test) -> Result<(), HuntError> {
        let task = self.task(victim);
        let finding = finder.find(&task, self);
        let culprits = finding.answer.culprits().unwrap_or_default();
        // A classic finder may blame a test without having tried the victim alone, or after just it.
        for before in [&[], culprits] {
            if !culprits.is_empty()
                && self.session.evidence(before, victim).runs == 0
                && self.report.probes < self.hunt.budget
            {
                let _ = self.probe(before, victim);
            }
        }
        self.conclude(&finding, victim);
        if matches!(self.report.cut_short, Some(Cut::Interrupted | Cut::Broken(_))) {
            return Ok(());
        }
        if !self.check(&finding.answer, victim)? && self.session.start_afresh() {
            return self.run_again(finder);
        }
        if !self.hunt.alternatives || self.report.conclusion == Conclusion::OutlivesProcess {
            return Ok(());
        }
        // These runs hold tests that no run has had yet, and are not worth a long wait.
        (self.phase, self.session.first_silence) = (Phase::Alternative, Some(FIRST_SILENCE));
        let earlier_probes = self.report.alternative_probes;
        let Some(others) = finder.alternatives(&task, &finding.answer, self) else { return Ok(()) };
        // If a part of the answer does as well, chance misled the finder. It now has more runs to go by.
        let is_part = |set: &Vec<_>| set.iter().all(|test| culprits.contains(test));
        if others.sets.iter().any(is_part) && self.report.alternative_probes > earlier_probes {
            (self.phase, self.session.first_silence) = (Phase::Probe, None);
            (self.report.failing_culprits, self.report.state) = Default::default();
            return self.explain(finder, victim);
        }
        let sets = others.sets.iter().map(|set| self.session.names(set));
        self.report.alternatives = Some(sets.collect());
        self.report.more_alternatives = others.more;
        Ok(())
    }

    /// Starts again, with only the counts of what has been done.
    fn run_again(&mut self, finder: &mut dyn Finder) -> Result<(), HuntError> {
        let HuntReport { finder: name, victim, tests, search_runs, probes, .. } =
            std::mem::take(&mut self.report);
        self.report =
            HuntReport { finder: name, victim, tests, search_runs, probes, ..Default::default() };
        self.run(finder)
    }

    fn fails_alone(&mut self, victim: Test) -> bool {
        if self.session.evidence(&[], victim).runs == 0 {
            let _ = self.probe(&[], victim);
        }
        self.session.evidence(&[], victim).failed > 0
    }

    fn task(&self, victim: Test) -> FindTask {
        let failure = self.session.turns(victim).find(|turn| turn.failed);
        let (run, order) = failure.map(|turn| (turn.run, turn.before)).expect("it has failed");
        let ran = self.session.known.runs[run].0.iter().copied();
        let all: IndexSet<_> = ran.chain(self.session.tests()).collect();
        let after = all.into_iter().skip(order.len() + 1).collect();
        FindTask { order: order.into(), victim, after, budget: self.hunt.budget }
    }

    /// Takes the answer of a hunt among the suite's modules.
    fn adopt(&mut self, found: HuntReport) {
        let own = std::mem::take(&mut self.report);
        self.report = HuntReport {
            victim: own.victim,
            tests: own.tests,
            message: own.message,
            search_runs: own.search_runs,
            probes: own.probes + found.search_runs + found.probes,
            ..found
        };
    }

    pub fn trial(&mut self, order: &[Test]) -> Result<Trial, HuntError> {
        let trial = self.session.trial(order, self.victim)?;
        let report = &mut self.report;
        let count = match self.phase {
            Phase::Search => &mut report.search_runs,
            Phase::Probe => &mut report.probes,
            Phase::Alternative => &mut report.alternative_probes,
        };
        *count += 1;
        let (number, tests) = (*count, trial.order.len());
        let verdict = self.victim.map(|victim| trial.outcome.verdict(victim));
        let victim = report.victim.as_deref().zip(verdict);
        (self.progress)(Progress { phase: self.phase, number, tests, victim });

        if !verdict.map_or(trial.outcome.not_run.len() >= tests, |it| it == Verdict::NotRun) {
            self.without_result = 0;
            return Ok(trial);
        }
        report.probes_without_result += u64::from(self.phase == Phase::Probe);
        self.without_result += 1;
        if self.without_result < MOST_WITHOUT_RESULT {
            return Ok(trial);
        }
        let who = report.victim.as_deref().unwrap_or("the suite");
        Err(HuntError::Unusable(format!(
            "{who} had no result in {MOST_WITHOUT_RESULT} runs in a row. In the last, {}",
            trial.ending
        )))
    }

    /// Puts a finding in the report, with what the runs say of it.
    fn conclude(&mut self, finding: &Finding, victim: Test) {
        let (report, session) = (&mut self.report, &mut self.session);
        let culprits = finding.answer.culprits();
        report.conclusion = match finding.answer {
            Answer::Polluters(_) => Conclusion::Polluted,
            Answer::Setters(_) => Conclusion::NeedsSetup,
            Answer::AddUp(_) => Conclusion::AddUp,
            Answer::Nobody => Conclusion::Nobody,
            Answer::Undecided => Conclusion::Undecided,
        };
        report.culprits = culprits.map(|tests| session.names(tests));
        let with = culprits.filter(|tests| !tests.is_empty());
        report.with_culprits =
            with.map(|tests| session.evidence(tests, victim)).unwrap_or_default();
        report.alone = session.evidence(&[], victim);
        report.has_passed = Evidence::of(session.turns(victim)).passed() > 0;
        (report.confidence, report.ruled_out) = (finding.confidence, finding.ruled_out);
        let suspects = finding.suspects.iter();
        report.suspects = suspects
            .map(|it| NamedSuspect { name: session.name(it.test), blame: it.blame })
            .collect();
        report.message = session.messages.get(&victim).cloned();
        let failing =
            [super::verdict::failing_order(session, &finding.answer, victim), vec![victim]];
        report.reproduce = Some(session.suite.reproduction(&failing.concat()));
    }
}

impl Oracle for Search<'_> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        let HuntReport { probes, alternative_probes, .. } = self.report;
        let is_spent = probes + alternative_probes >= self.hunt.budget;
        // The answer stands without its alternatives.
        if self.report.cut_short.is_some()
            || (self.phase == Phase::Alternative
                && (is_spent || alternative_probes == MOST_FOR_ALTERNATIVES))
        {
            return Err(Stop);
        }
        let trial = if is_spent { Err(HuntError::Spent) } else { self.trial(order) };
        trial.map(|trial| trial.outcome).map_err(|error| {
            if self.phase != Phase::Alternative || matches!(error, HuntError::Interrupted) {
                self.report.cut_short = Some(error.into());
            }
            Stop
        })
    }

    fn known(&self) -> &Known {
        &self.session.known
    }
}
