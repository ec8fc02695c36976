//! What a finder cannot see, since it takes every run to start from the same state.

use super::{
    Conclusion, Contrast, Evidence, Hunt, HuntError, HuntReport, Reproduction, session::Session,
};
use crate::detect::{NamedFinder, Test, Verdict};

/// A result has changed for good once the order that used to give it has been repeated at least so
/// often, and chance would explain that this seldom.
const SURE_CHANGE: (usize, f64) = (10, 0.001);
/// After so many repeats, this is enough.
const LIKELY_CHANGE: (usize, f64) = (100, 0.01);
/// The runs with and without the other modules after which a search among them is worth its cost.
const IMPORT_RUNS: usize = 2;
/// The runs that a command gets to show a result: for one that is sure, and at most.
const TRIES: (u64, u64) = (2, 30);

/// Whether `test` has had one result since some run on, even in an order that gave the other before.
/// If so, gives the tests that ran between the two results.
pub(in crate::real) fn lasting_change(
    session: &mut Session,
    test: Test,
) -> Result<Option<Vec<Test>>, HuntError> {
    let turns: Vec<_> = session.turns(test).collect();
    let Some(now) = turns.last().map(|turn| turn.failed) else {
        return Ok(None);
    };
    let Some(last) = turns.iter().rposition(|turn| turn.failed != now) else {
        return Ok(None);
    };
    let earlier: Vec<_> = turns.iter().filter(|turn| turn.failed != now).collect();
    let order = earlier.iter().map(|turn| turn.before).min_by_key(|before| before.len());
    let (order, earlier) = (order.unwrap_or_default().to_vec(), earlier.len());
    let (first, next) = (turns[last], turns[last + 1]);
    let mut between = session.known.runs[first.run].0[first.before.len()..].to_vec();
    session.known.runs[first.run + 1..next.run].iter().for_each(|run| between.extend(&run.0));
    between.extend(next.before);
    between.sort();
    between.dedup();

    let mut all = turns.len();
    for repeats in 1..=LIKELY_CHANGE.0 {
        match session.probe(&order, test)? {
            verdict if verdict == if now { Verdict::Failed } else { Verdict::Passed } => all += 1,
            _ => return Ok(None),
        }
        // That all those results would fall so early, were they dealt at random.
        let chance: f64 = (0..earlier).map(|i| (last + 1 - i) as f64 / (all - i) as f64).product();
        if [SURE_CHANGE, LIKELY_CHANGE].iter().any(|it| repeats >= it.0 && chance <= it.1) {
            return Ok(Some(between));
        }
    }
    Ok(None)
}

/// Why a test fails with no test before it.
pub(in crate::real) enum Alone {
    /// Nothing that is loaded with it matters.
    Unexplained,
    /// It has passed in a fresh process, and never in a fork.
    Forking,
    /// Modules are to blame, as this hunt among them found.
    Imports(Box<HuntReport>),
}

/// Compares `test`, which has failed alone, in fresh processes with and without the other modules.
pub(in crate::real) fn why_alone(session: &mut Session, test: Test) -> Result<Alone, HuntError> {
    let Some(mut modules) = session.ready_suite()?.imports(test) else {
        return Ok(Alone::Unexplained);
    };
    let all: Vec<_> = Test::all(modules.names().len()).collect();
    let own = all[all.len() - 1];
    for _ in 0..IMPORT_RUNS {
        if modules.run(&[own], None)?.outcome.verdict(own) != Verdict::Passed {
            return Ok(Alone::Unexplained);
        }
        if modules.run(&all, None)?.outcome.verdict(own) != Verdict::Failed {
            drop(modules);
            return is_forking_to_blame(session, test);
        }
    }
    drop(modules);
    Ok(hunt_imports(session, test)?.map_or(Alone::Unexplained, |it| Alone::Imports(it.into())))
}

fn is_forking_to_blame(session: &mut Session, test: Test) -> Result<Alone, HuntError> {
    while session.evidence(&[], test).passed() == 0 {
        if session.evidence(&[], test).runs >= 10 || session.probe(&[], test)? == Verdict::NotRun {
            return Ok(Alone::Forking);
        }
    }
    Ok(Alone::Unexplained)
}

/// A hunt for modules whose import makes `test` fail or pass, if it finds some.
pub(super) fn hunt_imports(
    session: &mut Session,
    test: Test,
) -> Result<Option<HuntReport>, HuntError> {
    let hunt = Hunt {
        victim: Some(session.name(test)),
        attempts: 3,
        budget: 60,
        alternatives: false,
        ..Hunt::default()
    };
    // These runs keep the rules that the suite has just been given.
    let Some(mut modules) = session.ready_suite()?.imports(test) else {
        return Ok(None);
    };
    let report = hunt.run(&mut *modules, &mut NamedFinder::default(), &mut |_| {})?;
    let conclusion = match report.conclusion {
        Conclusion::Polluted => Conclusion::Import,
        Conclusion::NeedsSetup => Conclusion::NeedsImport,
        _ => return Ok(None),
    };
    Ok(Some(HuntReport { conclusion, ..report }))
}

/// A command that was seen to make `test` fail after `failing`, and to let it pass after `passing`.
pub(in crate::real) fn confirm(
    session: &mut Session,
    test: Test,
    failing: &[Test],
    passing: Option<&[Test]>,
) -> Result<Option<Reproduction>, HuntError> {
    // Enough to expect five of a result that is not sure.
    let tries = |seen: u64, Evidence { runs, .. }| match seen {
        _ if seen == runs => TRIES.0,
        _ => (5 * runs / seen.max(1)).min(TRIES.1),
    };
    let with = session.evidence(failing, test);
    let without = passing.map(|before| session.evidence(before, test)).unwrap_or_default();
    let tries = tries(with.failed, with).max(tries(without.passed(), without));
    let order = |before: &[Test]| [before, &[test]].concat();
    let contrast = Contrast { failing: order(failing), passing: passing.map(order), tries };
    session.ready_suite()?.confirm(&contrast)
}
