//! Making some draws give unusual values, and how much likelier that makes a run.

use crate::{
    experiment::Outcomes,
    program::ConstDistribution,
    runners::Profile,
    scenario::{Distribution, TestId, Type, Word, edit::Draw, to_number},
    sim::{self, Fault, Seed, Simulator, Steered, Steering, Stream},
};
use rustc_hash::FxHashSet;

/// A whole number with at most so many values counts as a choice among them.
const MOST_CHOICES: Word = 8;
/// Later draws of a run are left alone, which ends a loop that a tilt would keep going.
const MOST_OCCURRENCES: usize = 5_000;
/// On a thrifty bench, a run counts as one more for each so many draws in it.
const DRAWS_PER_RUN: usize = 200;

/// What a tilted draw gives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Aim {
    /// Values whose normal score, which is standard in a plain run, has this mean and deviation.
    Score { mean: f64, deviation: f64 },
    /// The choice with this index; 1 is true for a `chance`.
    Choice(u64),
}

/// A draw that goes for an aim in a share of the times that it is made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tilt {
    pub draw: u32,
    pub share: f64,
    pub aim: Aim,
}

/// One time that a draw was made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrence {
    pub draw: u32,
    /// For a `pick`, the index.
    pub value: Word,
    pub place: Place,
    pub was_tilted: bool,
}

/// Where a value lies in its distribution.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Score(f64),
    Choice { index: u64, chance: f64 },
}

impl Place {
    /// About the logarithm of how unlikely it is.
    pub fn cost(self) -> f64 {
        match self {
            Self::Score(score) => score * score / 2.0,
            Self::Choice { chance, .. } => -libm::log(chance),
        }
    }
}

impl Aim {
    /// How much likelier `place` is under this aim than in a plain run.
    pub fn ratio(self, place: Place) -> f64 {
        match (self, place) {
            (Self::Score { mean, deviation }, Place::Score(score)) => {
                let own = (score - mean) / deviation;
                libm::exp((score * score - own * own) / 2.0) / deviation
            }
            (Self::Choice(aim), Place::Choice { index, chance }) if index == aim => 1.0 / chance,
            // A choice that cannot come up is left to chance.
            (Self::Choice(_), Place::Choice { chance: 1.0, .. }) => 1.0,
            _ => 0.0,
        }
    }

    /// Tells apart the ways in which one draw can be tilted.
    pub fn direction(self) -> u64 {
        match self {
            Self::Score { mean, .. } => (mean > 0.0).into(),
            Self::Choice(index) => index,
        }
    }
}

impl Tilt {
    pub fn ratio(&self, place: Place) -> f64 {
        1.0 - self.share + self.share * self.aim.ratio(place)
    }
}

/// The tilt of `draw` among `tilts`, which are sorted by draw.
pub(super) fn index_of(tilts: &[Tilt], draw: u32) -> Option<usize> {
    tilts.binary_search_by_key(&draw, |tilt| tilt.draw).ok()
}

/// If `draw` is a choice: among how many, and the index of its rarest or last.
pub(super) fn choices(draw: &Draw) -> Option<(u64, u64)> {
    let count = match draw.parts() {
        (Distribution::Chance, [chance]) => {
            let is_likely = chance.constant().is_some_and(|it| to_number(it) > 0.5);
            return Some((2, (!is_likely).into()));
        }
        (Distribution::Pick, options) => options.len() as Word,
        (Distribution::Uniform, [low, high]) if draw.expr.ty == Type::Integer => {
            let span = high.constant()?.checked_sub(low.constant()?);
            span.filter(|&span| span < MOST_CHOICES)? + 1
        }
        _ => return None,
    };
    Some((count as u64, count as u64 - 1))
}

/// What decides a tilted run, with its tilts.
#[derive(Clone, Copy)]
pub(super) struct Dice {
    pub seed: Seed,
    /// Some tools have too few seeds to give each run its own.
    salt: u64,
}

/// Makes tilted runs, and tells whether one test fails in them.
pub(super) struct Bench<'a, 'p> {
    pub simulator: &'a mut Simulator<'p>,
    pub outcomes: &'a mut Outcomes,
    pub draws: &'a [Draw],
    pub profile: Profile,
    pub test: TestId,
    /// Whether the test can be run without the others.
    pub is_independent: bool,
    /// Whether long runs count for more, which makes a loop on `chance` cheaper and less sure.
    pub is_thrifty: bool,
    pub random: Stream,
    /// Those of the last run, of the draws that were watched.
    pub occurrences: Vec<Occurrence>,
    pub keys: FxHashSet<u64>,
    /// The runs so far, and those of them that went on to a limit on steps.
    pub runs: u64,
    pub endless_runs: u64,
}

impl Bench<'_, '_> {
    pub fn dice(&mut self) -> Dice {
        Dice { seed: self.profile.pick_seed(self.random.word()), salt: self.random.word() }
    }

    /// Whether the test fails. It does not if the run meets a limit or an arithmetic error. The draws
    /// of `tilts` are watched, and so are those in `watched`, which is sorted.
    pub fn fails(&mut self, dice: Dice, tilts: &[Tilt], watched: &[u32]) -> bool {
        let Self { draws, occurrences, keys, outcomes, .. } = self;
        occurrences.clear();
        keys.clear();
        outcomes.clear();
        let mut tilter = Tilter { draws, tilts, watched, salt: dice.salt, occurrences, keys };
        let alone = [self.test];
        let tests = self.is_independent.then_some(&alone[..]);
        let ran = self.simulator.run_with(tests, dice.seed, &mut Steered(&mut tilter), *outcomes);
        self.runs += 1;
        if self.is_thrifty {
            self.runs += (occurrences.len() / DRAWS_PER_RUN) as u64;
        }
        if let Err(error) = &ran {
            self.endless_runs +=
                u64::from(matches!(error.fault, Fault::AttemptSteps | Fault::RunSteps));
        }
        ran.is_ok() && outcomes.of(self.test).outcome.is_failure()
    }
}

struct Tilter<'a> {
    draws: &'a [Draw],
    tilts: &'a [Tilt],
    watched: &'a [u32],
    salt: u64,
    occurrences: &'a mut Vec<Occurrence>,
    keys: &'a mut FxHashSet<u64>,
}

impl Steering for Tilter<'_> {
    fn draw(&mut self, draw: u32, key: u64, known: &ConstDistribution, ty: Type) -> Option<Word> {
        let tilt = index_of(self.tilts, draw).map(|index| &self.tilts[index]);
        let mut random = Stream::new(key, self.salt, draw.into());
        let key = random.word();
        if tilt.is_none() && self.watched.binary_search(&draw).is_err()
            || self.occurrences.len() >= MOST_OCCURRENCES && !self.keys.contains(&key)
        {
            return None;
        }
        let (luck, fraction, score) =
            (random.fraction(), random.fraction(), sim::normal(&mut random));
        let aim = tilt.filter(|tilt| luck < tilt.share).map(|tilt| tilt.aim);
        let forced = aim.map(Aim::direction);
        let (value, place) = match (known, choices(&self.draws[draw as usize])) {
            (&ConstDistribution::Chance(chance), _) => {
                let forced = forced.filter(|_| 0.0 < chance && chance < 1.0);
                let index = forced.unwrap_or((fraction < chance).into());
                let chance = if index == 1 { chance } else { 1.0 - chance };
                (index as Word, Place::Choice { index, chance })
            }
            (&ConstDistribution::Between { low, .. }, Some((count, _))) => {
                let index = forced.unwrap_or((fraction * count as f64) as u64);
                (low + index as Word, Place::Choice { index, chance: 1.0 / count as f64 })
            }
            _ => {
                let score = match aim {
                    Some(Aim::Score { mean, deviation }) => mean + deviation * score,
                    _ => score,
                };
                (sim::at_score(known, ty, score), Place::Score(score))
            }
        };
        // The engine may take a draw back and make it again.
        if self.keys.insert(key) {
            self.occurrences.push(Occurrence { draw, value, place, was_tilted: aim.is_some() });
        }
        Some(value)
    }
}
