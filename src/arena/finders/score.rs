//! A finder's record over many cases.

use crate::{
    arena::{Case, Grade, Played},
    detect::Finder,
    estimate::{Rate, Z},
    scenario::to_seconds,
    sim::RunError,
};
use rayon::prelude::*;

/// A mean, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// The mean of the sample.
    pub value: f64,
    /// Half the width of the interval; none for a sample of one.
    pub margin: Option<f64>,
}

impl Mean {
    pub(crate) fn of(sample: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let size = sample.len() as f64;
        let value = sample.clone().sum::<f64>() / size;
        let squares: f64 = sample.map(|each| (each - value) * (each - value)).sum();
        Self { value, margin: (size > 1.0).then(|| Z * (squares / (size - 1.0) / size).sqrt()) }
    }
}

/// How a finder did on some cases.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// How many cases there were.
    pub cases: u64,
    /// The seed and grade of each case that it did not get right.
    pub lost: Vec<(u64, Grade)>,
    /// Probes per case.
    pub probes: Mean,
    /// Test executions per case.
    pub test_executions: Mean,
    /// Simulated seconds per case.
    pub seconds: Mean,
    /// The same with the launches.
    pub cost: Mean,
}

impl Score {
    fn new(cases: &[Case], summaries: &[Summary]) -> Self {
        assert!(!cases.is_empty(), "a score needs at least one case");
        let grades = cases.iter().zip(summaries).map(|(case, it)| (case.seed, it.grade));
        let [probes, test_executions, seconds, cost] =
            [0, 1, 2, 3].map(|cost| Mean::of(summaries.iter().map(|it| it.costs[cost])));
        let lost = grades.filter(|&(_, grade)| grade != Grade::Correct).collect();
        Self { cases: cases.len() as u64, lost, probes, test_executions, seconds, cost }
    }

    /// The share of cases that it got right.
    pub fn correct(&self) -> Rate {
        Rate::sampled(self.cases - self.lost.len() as u64, self.cases)
    }

    /// The share in which it blamed the wrong tests, or wrongly nobody.
    pub fn wrong(&self) -> Rate {
        self.lost_as(Grade::Wrong)
    }

    /// The share in which it gave up or ran out of probes.
    pub fn undecided(&self) -> Rate {
        self.lost_as(Grade::Undecided)
    }

    fn lost_as(&self, grade: Grade) -> Rate {
        Rate::sampled(self.lost.iter().filter(|lost| lost.1 == grade).count() as u64, self.cases)
    }
}

/// A played case without its finding, which can be as large as the suite.
struct Summary {
    grade: Grade,
    costs: [f64; 4],
}

impl From<Played> for Summary {
    fn from(played: Played) -> Self {
        let seconds = to_seconds(played.nanos);
        Self {
            grade: played.grade,
            costs: [played.probes as f64, played.test_executions as f64, seconds, played.cost],
        }
    }
}

/// Plays `cases` in order, each with up to `budget` probes.
///
/// # Panics
/// If there are no cases, or a probe names a test twice or one that is not in its task.
pub fn score(cases: &[Case], finder: &mut dyn Finder, budget: u64) -> Result<Score, RunError> {
    let summaries = cases.iter().map(|case| case.play(finder, budget).map(Summary::from));
    Ok(Score::new(cases, &summaries.collect::<Result<Vec<_>, _>>()?))
}

/// As [`score`], on rayon's current pool, with a fresh copy of `finder` for each case.
pub fn score_in_parallel(
    cases: &[Case],
    finder: &(impl Finder + Clone + Sync),
    budget: u64,
) -> Result<Score, RunError> {
    let summaries: Vec<_> = cases
        .par_iter()
        .map(|case| case.play(&mut finder.clone(), budget).map(Summary::from))
        .collect();
    Ok(Score::new(cases, &summaries.into_iter().collect::<Result<Vec<_>, _>>()?))
}
