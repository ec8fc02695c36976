//! `arena finders`: how often each finder is right, and at what cost.
//!
//! ```
//! use flakesim::{arena::{Condition, Flake, finders::*}, render::Output};
//!
//! let source = Source::Generated(Flake::new(Condition::Joint), 32);
//! let options = Options { cases: Some(10), ..Options::default() };
//! let board = Leaderboard::of(vec![source], options)?;
//! assert!(board.text().contains("ddmin"));
//! # Ok::<(), flakesim::arena::Error>(())
//! ```

mod figure;
mod json;
pub(super) mod score;
mod source;
pub(super) mod text;

pub use figure::Chart;
pub use source::Source;

use super::{Algorithm, Error, Launch, Score, bisect::Bisection, shortfall};
use crate::{
    detect::{Finder, NamedFinder},
    estimate::Progress,
    render::{Output, format::inert},
    sim::Seed,
};

/// A finder to score.
pub type FinderAlgorithm = Algorithm<NamedFinder, dyn Finder>;

/// Who plays, and how many cases.
pub struct Options<'a> {
    /// The finders; none for all that are built in.
    pub algorithms: Vec<FinderAlgorithm>,
    /// Cases per planted flake, by default 1,000, or per victim of the scenarios, by default 20.
    pub cases: Option<u64>,
    /// The probes allowed in a case.
    pub budget: u64,
    /// What each probe costs besides its tests.
    pub launch: Launch,
    /// What the cases' seeds are drawn from.
    pub seed: Seed,
    /// The share of cases that every row must get right.
    pub min_correct: f64,
    /// What to tell as the work goes on.
    pub progress: &'a dyn Progress,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let algorithms = Vec::new();
        Self {
            algorithms,
            cases: None,
            budget: 1000,
            launch: Launch::default(),
            seed: Seed(0),
            min_correct: 0.0,
            progress: &(),
        }
    }
}

/// The same finders, in the same order, on the cases of each source.
#[derive(Clone, Debug)]
pub struct Leaderboard {
    /// At least one round, with at least one finder.
    pub rounds: Vec<Round>,
    budget: u64,
    launch: Launch,
    seed: Seed,
    min_correct: f64,
}

/// Finders on the cases of one source.
#[derive(Clone, Debug)]
pub struct Round {
    /// Where the cases came from.
    pub source: Source,
    /// Each finder's name and score.
    pub scores: Vec<(String, Score)>,
}

impl Leaderboard {
    /// Lets every finder play the cases of each of `sources`.
    pub fn of(sources: Vec<Source>, options: Options) -> Result<Self, Error> {
        let Options { mut algorithms, cases, budget, launch, seed, min_correct, progress } =
            options;
        if sources.is_empty() || cases == Some(0) {
            return Err(Error::Request("there are no cases to play".into()));
        }
        if algorithms.is_empty() {
            algorithms.extend(NamedFinder::lineup().map(Algorithm::BuiltIn));
        }
        progress.begin((sources.len() * algorithms.len()) as u64, "rows");
        let mut rounds = Vec::new();
        for source in sources {
            let (mut cases, mut scores) = (source.cases(cases, seed)?, Vec::new());
            cases.iter_mut().for_each(|case| case.launch = launch);
            for algorithm in &mut algorithms {
                let score = match &mut *algorithm {
                    Algorithm::BuiltIn(finder) => score::score_in_parallel(&cases, finder, budget),
                    other => score::score(&cases, other.finder(), budget),
                };
                scores.push((algorithm.finder().name(), score?));
                algorithm.check()?;
                progress.advance(1);
            }
            rounds.push(Round { source, scores });
        }
        Ok(Self { rounds, budget, launch, seed, min_correct })
    }

    /// Every row, with its source.
    fn rows(&self) -> impl Iterator<Item = (&Source, &String, &Score)> {
        self.rounds
            .iter()
            .flat_map(|round| round.scores.iter().map(|(name, score)| (&round.source, name, score)))
    }

    fn shortfalls(&self) -> impl Iterator<Item = String> {
        self.rows().filter_map(|(source, name, score)| {
            let row = format!("{name} on {}", source.name());
            shortfall(&row, score.correct().value(), self.min_correct)
        })
    }
}

impl Output for Leaderboard {
    fn styled(&self) -> String {
        text::tables(self)
    }

    fn notes(&self) -> Vec<String> {
        let left_out = self.rounds.iter().flat_map(|round| match &round.source {
            Source::Generated(..) => &[][..],
            Source::Scenarios(victims, _) => &victims.never_failed,
        });
        let note =
            |name: &String| format!("`{}` is left out: no shuffle made it fail", inert(name));
        left_out.map(note).chain(self.shortfalls()).collect()
    }

    fn holds(&self) -> bool {
        self.shortfalls().next().is_none()
    }
}

/// Plays only the case of a leaderboard that has this `seed`.
pub fn play_one(sources: &[Source], seed: u64, mut options: Options) -> Result<Bisection, Error> {
    let ([source], 0..=1) = (sources, options.algorithms.len()) else {
        return Err(Error::Request("--case plays one algorithm on one case: give one --condition, or the same scenarios, and at most one --algorithm or --external".into()));
    };
    let algorithm = options.algorithms.pop().unwrap_or(Algorithm::BuiltIn(NamedFinder::default()));
    let origin = format!("Case {seed} of {}: {}", source.name(), source.describe());
    let mut case = source.case(seed)?;
    case.launch = options.launch;
    Bisection::play(case, origin, algorithm, options.budget)
}
