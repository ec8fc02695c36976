//! What about the order may decide a test's result, and how well the runs bear that out.

use super::log::{Log, Turn};
use crate::detect::{Test, Verdict};

/// Other tests can undo or repeat what a rule describes. So it is judged in three scopes, each with
/// this prior: on runs with no other test before the victim; on the direct ones, where only tests
/// that had failed before came first; and on all.
const SCOPES: [f64; 3] = [0.1, 0.3, 0.6];
const DIRECT: usize = 1;
/// Prior: the result is always as the guess says.
const EXACT: f64 = 0.85;

/// Something that holds for a test in some orders.
#[derive(Clone, PartialEq)]
pub(super) enum Rule {
    /// All these tests ran before it.
    After(Vec<Test>),
    /// Some test of its own group did.
    AfterMate,
}

/// A rule that a search has found for a test.
#[derive(Clone)]
pub(super) struct Guess {
    pub rule: Rule,
    /// Whether a test fails where the rule holds, or where it does not.
    pub harms: bool,
    pub owner: Test,
    /// The first run that had no part in picking it.
    pub since: usize,
}

/// Passes and failures.
type Counts = [u32; 2];

/// A test's results where a guess says that it passes and where it says that it fails, by scope.
#[derive(Clone, Copy, Default)]
pub(super) struct Table([[Counts; SCOPES.len()]; 2]);

impl Guess {
    /// Whether it could be about `test` too.
    pub fn covers(&self, test: Test, log: &Log) -> bool {
        match &self.rule {
            Rule::After(tests) => !tests.contains(&test),
            Rule::AfterMate => log.known.group(test) == log.known.group(self.owner),
        }
    }

    pub fn says_fails(&self, turn: &Turn, log: &Log) -> bool {
        let is_before =
            |&test: &Test| log.of(test).turn_in(turn.run).is_some_and(|it| it.place < turn.place);
        let holds = match &self.rule {
            Rule::After(tests) => tests.iter().all(is_before),
            Rule::AfterMate => turn.follows_mate,
        };
        holds == self.harms
    }

    /// The results of `test` from the run `since` on.
    pub fn table(&self, test: Test, since: usize, log: &Log) -> Table {
        let mut table = Table::default();
        let turns = log.of(test).turns.iter().rev().take_while(|turn| turn.run >= since);
        for turn in turns.filter(|turn| turn.verdict != Verdict::NotRun) {
            let says_fails = self.says_fails(turn, log);
            let own = match &self.rule {
                _ if says_fails != self.harms => 0,
                Rule::After(tests) => tests.len(),
                Rule::AfterMate => 1,
            };
            let narrowest = usize::from(turn.place > own) + usize::from(turn.sound_before > own);
            for counts in &mut table.0[usize::from(says_fails)][narrowest..] {
                counts[usize::from(turn.verdict == Verdict::Failed)] += 1;
            }
        }
        table
    }
}

impl Table {
    /// How much better the guess explains the results than the best fixed failure rate does.
    ///
    /// For a test that fails by chance alone, and a guess that was not picked for these results, this
    /// ever reaches `x` with a chance of at most 1/`x`, however the runs were chosen (Ville).
    pub fn evidence(&self) -> f64 {
        let [passing, failing] = self.0.map(|side| SCOPES.into_iter().zip(side));
        let pairs = passing.flat_map(|a| failing.clone().map(move |b| a.0 * b.0 * ratio(a.1, b.1)));
        pairs.sum()
    }

    /// How many results on one side and in one scope went against the guess.
    fn misses(&self, says_fails: bool, scope: usize) -> u32 {
        self.0[usize::from(says_fails)][scope][usize::from(!says_fails)]
    }

    fn count(&self, says_fails: bool, scope: usize) -> u32 {
        self.0[usize::from(says_fails)][scope].iter().sum()
    }

    /// Whether the direct results are all as the guess says or, if other failing tests may have
    /// interfered, those without any other test are.
    pub fn is_steady(&self) -> bool {
        [false, true].into_iter().all(|side| {
            self.misses(side, DIRECT) == 0 || (self.misses(side, 0) == 0 && self.count(side, 0) > 0)
        })
    }

    /// Whether all results are as the guess says.
    pub fn is_exact(&self) -> bool {
        self.misses(false, 2) + self.misses(true, 2) == 0
    }

    /// Whether it has passed where the guess says that it fails.
    pub fn is_undone(&self) -> bool {
        self.misses(true, 2) > 0
    }

    pub fn explains_a_failure(&self) -> bool {
        self.0[1][2][1] > 0
    }

    /// Whether it has yet to fail in a direct run, as the guess says it would.
    pub fn is_untried(&self) -> bool {
        self.count(true, DIRECT) == 0
    }

    /// The fewer of its direct results on the two sides.
    pub fn direct(&self) -> u32 {
        self.count(false, DIRECT).min(self.count(true, DIRECT))
    }

    /// Whether a failure is the result that it needs more, on the widest scopes that hold no miss.
    pub fn needs_failure(&self) -> bool {
        let clean = |side| (0..SCOPES.len()).rev().find(|&scope| self.misses(side, scope) == 0);
        let [passing, failing] =
            [false, true].map(|side| self.count(side, clean(side).unwrap_or(DIRECT)));
        self.is_untried() || failing < passing
    }

    /// Whether other failing tests have to stay out of its next run.
    pub fn needs_own_run(&self) -> bool {
        let side = self.needs_failure();
        self.misses(side, DIRECT) > 0 && self.misses(side, 0) == 0
    }
}

/// The likelihood of two rates, over their prior, against that of the one rate which fits best.
fn ratio(passing: Counts, failing: Counts) -> f64 {
    let [passed, failed] = [0, 1].map(|kind| f64::from(passing[kind] + failing[kind]));
    if passed == 0.0 || failed == 0.0 {
        return 0.0;
    }
    let all = passed + failed;
    let best = passed * libm::log(passed / all) + failed * libm::log(failed / all);
    // A side is as the guess says with half of the prior, and else has any rate.
    let side = |right: u32, wrong: u32| {
        let [right, wrong] = [right, wrong].map(f64::from);
        let any = libm::lgamma(right + 1.0) + libm::lgamma(wrong + 1.0)
            - libm::lgamma(right + wrong + 2.0);
        if wrong == 0.0 {
            libm::log(0.5 + 0.5 * libm::exp(any))
        } else {
            any - std::f64::consts::LN_2
        }
    };
    let scaled = |log: f64| libm::exp((log - best).min(200.0));
    let exact = if passing[1] + failing[0] == 0 { scaled(0.0) } else { 0.0 };
    EXACT * exact
        + (1.0 - EXACT) * scaled(side(passing[0], passing[1]) + side(failing[1], failing[0]))
}
