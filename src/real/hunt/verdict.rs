//! Checking a finder's answer against the real suite, and adding what else its runs show.

use super::{Conclusion, HuntError, NamedSuspect, checks, search::Search, session::Session};
use crate::detect::{Answer, Test, Verdict};

/// A search that ends undecided after fewer probes has not seen enough to suspect lasting state.
const FEWEST_PROBES: u64 = 20;

/// The tests after which the victim is to be shown failing.
pub(super) fn failing_order(session: &Session, answer: &Answer, victim: Test) -> Vec<Test> {
    if let Answer::Polluters(tests) = answer {
        return tests.clone();
    }
    let failures = session.turns(victim).filter(|turn| turn.failed).map(|turn| turn.before);
    failures.min_by_key(|before| before.len()).unwrap_or_default().into()
}

impl Search<'_> {
    /// False if culprits were named, and fresh processes do not bear them out.
    pub(super) fn check(&mut self, answer: &Answer, victim: Test) -> Result<bool, HuntError> {
        let (report, session) = (&mut self.report, &mut self.session);
        let has_just_failed = session.turns(victim).next_back().is_some_and(|turn| turn.failed);
        // State that lasts can pass for the effect of whichever tests were being tried.
        let may_last = match answer {
            Answer::Polluters(_) | Answer::AddUp(_) => has_just_failed,
            Answer::Setters(_) => !has_just_failed,
            Answer::Nobody => true,
            Answer::Undecided => report.probes >= FEWEST_PROBES,
        };
        if may_last && let Some(between) = checks::lasting_change(session, victim)? {
            let names = session.names(&between).into_iter();
            report.suspects = names.map(|name| NamedSuspect { name, blame: None }).collect();
            report.conclusion = Conclusion::OutlivesProcess;
            (report.culprits, report.confidence, report.ruled_out) = (None, None, None);
            (report.with_culprits, report.reproduce) = (Default::default(), None);
            return Ok(true);
        }

        let failing = failing_order(session, answer, victim);
        let passing = match answer {
            Answer::Polluters(_) => Some(&[][..]),
            Answer::Setters(tests) => Some(&tests[..]),
            Answer::AddUp(_) | Answer::Nobody | Answer::Undecided => None,
        };
        let Some(command) = checks::confirm(session, victim, &failing, passing)? else {
            if let Some(command) = &mut report.reproduce {
                command.caveat = Some("When this command was tried, it did not show that.".into());
            }
            return Ok(passing.is_none());
        };
        report.reproduce = Some(command);
        if let Answer::Polluters(tests) = answer {
            let leaking = tests.iter().filter(|&&it| leaks_by_failing(session, it, tests, victim));
            report.failing_culprits = leaking.map(|&test| session.name(test)).collect();
        }
        if let Answer::Polluters(tests) | Answer::Setters(tests) = answer {
            report.state = session.ready_suite()?.state_after(tests)?;
        }
        Ok(true)
    }
}

/// Whether `culprit` has failed in every run of just the `cause`, and the victim has passed after it
/// where it passed.
pub(in crate::real) fn leaks_by_failing(
    session: &Session,
    culprit: Test,
    cause: &[Test],
    victim: Test,
) -> bool {
    let mut has_passed = false;
    for turn in session.turns(victim).filter(|turn| turn.before.contains(&culprit)) {
        match session.known.runs[turn.run].1.verdict(culprit) {
            Verdict::Failed => {}
            Verdict::Passed if !turn.failed && turn.before != cause => has_passed = true,
            Verdict::Passed if turn.failed && turn.before.len() > cause.len() => {}
            Verdict::Passed | Verdict::NotRun => return false,
        }
    }
    has_passed
}
