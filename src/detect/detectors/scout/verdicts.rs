//! Which tests the runs have shown to depend on the order, and which need more repeats.

use super::{
    log::Log,
    rule::{Guess, Rule, Table},
};
use crate::detect::{Test, Verdict};

/// The evidence at which a test is reported on its own results, if no test seems to fail by chance.
const ENOUGH: f64 = 1000.0;
/// The least evidence at which one is reported among many that follow one proven rule.
const LEAST: f64 = 8.0;
/// A guess is dropped once it has this many direct results on each side and still less evidence.
const TRIAL: [(u32, f64); 3] = [(4, 0.05), (12, 0.5), (40, ENOUGH)];

/// A test, and the guess that explains it best.
#[derive(Clone)]
pub(super) struct Standing {
    pub test: Test,
    pub guess: usize,
    /// The results that count.
    pub table: Table,
    /// The factor by which they fall short of a report: none at 1 or less.
    pub short: f64,
    /// Whether it also has to wait for another test to prove the guess.
    pub waits: bool,
    /// Whether no result straight after the rule's tests, or without them, has gone against it.
    pub is_steady: bool,
}

impl Standing {
    pub fn is_shown(&self) -> bool {
        self.short <= 1.0 && !self.waits
    }
}

/// A test that may follow a guess.
struct Follower {
    /// Its place among the failing tests.
    place: usize,
    /// All its results, and those that had no part in picking the guess.
    all: Table,
    fresh: Table,
}

/// The standing of each test that has failed and that some guess may explain. The test that is to
/// prove a guess for others gets a second standing for that.
pub(super) fn standings(guesses: &[Guess], log: &Log) -> Vec<Standing> {
    let followers: Vec<_> = guesses.iter().map(|guess| followers(guess, log)).collect();
    let bar = Bar::of(guesses, &followers, log);
    let mut best: Vec<Option<Standing>> = vec![None; log.failing.len()];
    let mut proofs = Vec::new();
    for (guess, followers) in followers.iter().enumerate() {
        let steady = followers.iter().filter(|it| it.all.is_steady());
        let steady: Vec<_> = steady.map(|it| log.failing[it.place]).collect();
        // Tests that fail together for a shared reason, such as load, all fit a rule that fits one
        // of them by chance. So one of them has to prove it on fresh runs.
        let is_owner = |it: &Follower| log.failing[it.place] == guesses[guess].owner;
        let merit = |it: &&Follower| it.fresh.evidence() + f64::from(is_owner(it));
        let Some(leader) = followers.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))) else {
            continue;
        };
        let mut proof = leader.fresh.evidence();
        if bar.is_quiet() {
            proof *= contrasts(&steady, &guesses[guess], log);
        }
        let standing = |it: &Follower, table: Table, short: f64, waits| {
            let (test, is_steady) = (log.failing[it.place], it.all.is_steady());
            Standing { test, guess, table, short, waits, is_steady }
        };
        proofs.push(standing(leader, leader.fresh, shortfall(proof, bar.enough), true));
        for follower in followers {
            let own = shortfall(follower.fresh.evidence(), bar.enough);
            let shared = shortfall(follower.all.evidence(), bar.among(steady.len()));
            let standing =
                if own <= shared.max(1.0) || steady.len() < 2 || !follower.all.is_steady() {
                    standing(follower, follower.fresh, own, false)
                } else {
                    standing(follower, follower.all, shared, proof < bar.enough)
                };
            let rank = |it: &Standing| (!it.is_shown(), !it.is_steady, it.short);
            let best = &mut best[follower.place];
            if best.as_ref().is_none_or(|best| rank(&standing) <= rank(best)) {
                *best = Some(standing);
            }
        }
    }
    let mut best: Vec<_> = best.into_iter().flatten().collect();
    proofs.retain(|proof| best.iter().any(|it| it.guess == proof.guess && it.waits));
    best.append(&mut proofs);
    best
}

/// The factor by which `evidence` falls short of `enough`. One result of each kind is soon had, so
/// none counts as a little.
pub(super) fn shortfall(evidence: f64, enough: f64) -> f64 {
    enough / evidence.max(0.5)
}

/// How much evidence a report needs in this suite.
struct Bar {
    /// That of a test by itself.
    enough: f64,
    /// How many tests have failed, and how many of those have also passed and follow no guess.
    failing: usize,
    unexplained: usize,
    /// Whether some test has been seen to fail by chance.
    has_noise: bool,
}

impl Bar {
    fn of(guesses: &[Guess], followers: &[Vec<Follower>], log: &Log) -> Self {
        let mut is_steady = vec![false; log.failing.len()];
        for follower in followers.iter().flatten() {
            is_steady[follower.place] |= follower.all.is_steady();
        }
        let unexplained = (log.failing.iter().zip(is_steady))
            .filter(|&(&test, is_steady)| !is_steady && log.of(test).passed > 0)
            .count();
        // A wider guess is only a long shot, so it is no sign of noise if it fails.
        let found = || guesses.iter().zip(followers).filter(|it| it.0.rule != Rule::AfterMate);
        let dropped = found().filter(|it| it.1.is_empty()).count();
        let is_upset = |(guess, _): (&Guess, _)| !guess.table(guess.owner, 0, log).is_steady();
        let has_noise =
            log.failing.iter().any(|&test| log.of(test).is_flaky_alone()) || found().any(is_upset);
        // Each test that may be flaky is a try at a false alarm, under each guess that came to nothing.
        let tries = if has_noise { log.failing.len() - 1 } else { unexplained };
        Self {
            enough: ENOUGH * (1 + tries * (1 + dropped)) as f64,
            failing: log.failing.len(),
            unexplained,
            has_noise,
        }
    }

    fn is_quiet(&self) -> bool {
        5 * self.unexplained <= self.failing
    }

    /// That of one of so many `tests` which follow a proven rule. The more they are, the less likely
    /// it is that one more which looks like them is only flaky, unless others are.
    fn among(&self, tests: usize) -> f64 {
        let tests = tests.max(1) as f64;
        match (self.has_noise, self.unexplained) {
            (true, _) => self.enough,
            (false, 1..) => self.enough / tests,
            (false, 0) => (self.enough / (tests * tests * tests)).max(LEAST),
        }
    }
}

/// The failing tests that the guess may explain: its owner until it is dropped, and any other that
/// has failed as it says and has not gone against it.
fn followers(guess: &Guess, log: &Log) -> Vec<Follower> {
    let each = log.failing.iter().enumerate().filter(|it| guess.covers(*it.1, log)).filter_map(
        |(place, &test)| {
            let all = guess.table(test, 0, log);
            if guess.owner != test && !(all.is_steady() && all.explains_a_failure()) {
                return None;
            }
            let fresh = guess.table(test, guess.since, log);
            let is_dropped = TRIAL
                .iter()
                .any(|&(results, least)| fresh.direct() >= results && fresh.evidence() < least);
            (!is_dropped).then_some(Follower { place, all, fresh })
        },
    );
    each.collect()
}

/// The evidence from fresh runs in which some of `tests` passed and others failed, each as the guess
/// says. No reason that they share could bring that about.
fn contrasts(tests: &[Test], guess: &Guess, log: &Log) -> f64 {
    let is_contrast = |&run: &usize| {
        let turns = tests.iter().filter_map(|&test| log.of(test).turn_in(run));
        let mut kinds: Vec<_> = turns
            .map(|turn| (guess.says_fails(turn, log), turn.verdict))
            .map(|(says, verdict)| (says, verdict == Verdict::Failed))
            .collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds == [(false, false), (true, true)]
    };
    libm::exp2((guess.since..log.known.runs.len()).filter(is_contrast).count().min(100) as f64)
}
