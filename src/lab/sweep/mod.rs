//! `sweep`: rates over a grid of settings.

mod figure;
mod json;
mod range;
mod text;

pub use range::Dimension;

use super::{Error, Options, Result, rare};
use crate::{
    estimate::{Rate, Rates, Sampling, SuiteRates, TestRates},
    program::Program,
    render::{
        Output,
        figure::{Figure, Measure},
    },
    scenario::{self, Document, Input, Loaded, Runner, Scenario, TestId, limits},
};
use indexmap::IndexSet;
use rayon::prelude::*;
use std::sync::Arc;

/// Points that are in memory at once, with their scenarios.
const BATCH: usize = 32;

/// What a figure of a [`Sweep`] shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Chart {
    /// Curves for one setting, a heat map for two.
    #[default]
    Rates,
    /// Each test's rate against the time that it takes, for one setting.
    Time,
}

fn refusal(reason: impl Into<String>) -> Error {
    Error::Request(reason.into())
}

fn too_many_points() -> Error {
    refusal(format!("past the limit of {} points in a sweep", limits::SWEEP_POINTS))
}

/// A batch of runs at each combination of some settings. Every batch has the same seeds, so that
/// neighbouring points differ by the setting and not by luck.
///
/// ```
/// use flakesim::lab::{Options, sweep::Sweep};
///
/// let input = "params.sides = 6\ntests.die = 'expect uniform(1, sides) != 1'".parse()?;
/// let sweep = Sweep::of(input, vec!["params.sides=1,1000".parse()?], &Options::default())?;
///
/// assert!(sweep.points[0].rate(None).unwrap().is_one());
/// assert!(sweep.points[1].rate(None).unwrap().value() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The scenario's title.
    pub title: Option<String>,
    /// The settings.
    pub dimensions: Vec<Dimension>,
    /// The batch at each point.
    pub sampling: Sampling,
    /// The tests that some point has, in order of appearing.
    pub tests: IndexSet<String>,
    /// Every combination; the last setting changes fastest.
    pub points: Vec<SweepPoint>,
    /// The overrides that the conditions do not state.
    changes: Vec<String>,
    /// The arguments that name the scenario in a command.
    source: Vec<String>,
}

/// The result of one combination of settings.
#[derive(Clone, Debug)]
pub struct SweepPoint {
    /// The value of each setting.
    pub values: Vec<String>,
    /// The conditions that these give.
    pub runner: Runner,
    /// The suite as a whole.
    pub suite: SuiteRates,
    tests: Vec<Option<TestRates>>,
}

impl SweepPoint {
    /// The result of a test, by its index in [`Sweep::tests`]; none if these settings lack it.
    pub fn test(&self, index: usize) -> Option<&TestRates> {
        self.tests.get(index)?.as_ref()
    }

    /// The failure rate of a `test`, or else of the suite; none if it never ran.
    pub fn rate(&self, test: Option<usize>) -> Option<Rate> {
        match test {
            Some(test) => self.test(test)?.rate(),
            None => self.suite.rate.clone(),
        }
    }

    /// The same to draw, which for a rare failure is its lower bound.
    fn measure(&self, test: Option<usize>) -> Option<Measure> {
        match test {
            Some(test) => Measure::of_test(self.test(test)?),
            None => self.suite.rate.as_ref().map(Measure::from),
        }
    }

    /// The mean time of a `test`, or else of the suite; none if it never ran.
    pub fn seconds(&self, test: Option<usize>) -> Option<f64> {
        test.map_or(self.suite.mean_seconds, |test| self.test(test)?.mean_seconds)
    }
}

impl Sweep {
    /// How many points a sweep over `dimensions` has.
    fn size(dimensions: &[Dimension]) -> Result<usize> {
        if !(1..=2).contains(&dimensions.len()) {
            return Err(refusal(
                "past the limit of two settings in a sweep, which needs at least one",
            ));
        }
        let keys: IndexSet<_> = dimensions.iter().map(|dimension| &dimension.key).collect();
        if keys.len() < dimensions.len() {
            return Err(refusal("a key is swept twice; list all its values in one --over"));
        }
        let size = dimensions
            .iter()
            .fold(1, |size, dimension| dimension.values.len().saturating_mul(size));
        (size <= limits::SWEEP_POINTS as usize).then_some(size).ok_or_else(too_many_points)
    }

    /// Sweeps `input` over one or two `dimensions`, and keeps the shown tests.
    pub fn of(input: Input, dimensions: Vec<Dimension>, options: &Options) -> Result<Self> {
        Self::new(&input, dimensions, options, false)
    }

    /// The same, and at each point it searches those tests for [rare failures](rare).
    pub fn with_rare_failures(
        input: Input,
        dimensions: Vec<Dimension>,
        options: &Options,
    ) -> Result<Self> {
        Self::new(&input, dimensions, options, true)
    }

    fn new(
        input: &Input,
        dimensions: Vec<Dimension>,
        options: &Options,
        finds_rare: bool,
    ) -> Result<Self> {
        let (size, document) = (Self::size(&dimensions)?, &input.document()?);
        let (sampling, shown) = (options.sampling, &options.show[..]);
        options.progress.begin(size as u64, "points");
        // Limits bite at the far end, which should not have to wait for all the rest.
        let (last, kept) = prepare(document, &dimensions, size - 1, shown)?;
        let mut sweep = Self {
            title: last.title,
            dimensions,
            sampling,
            tests: IndexSet::new(),
            points: Vec::new(),
            changes: input.overrides.summary(),
            source: input.words(),
        };
        for first in (0..size).step_by(BATCH) {
            if size * kept.len().max(sweep.tests.len()) > limits::SWEEP_RATES {
                return Err(refusal(format!(
                    "past the limit of {} points times tests in a sweep; name some tests with --show",
                    limits::SWEEP_RATES
                )));
            }
            let batch = (first..size.min(first + BATCH)).into_par_iter();
            let sampled = batch.map(|point| -> Result<Sampled> {
                let mut sampled = sweep.sample(document, point, shown)?;
                if finds_rare {
                    sweep.add_rare_failures(input, point, &mut sampled);
                }
                options.progress.advance(1);
                Ok(sampled)
            });
            for result in sampled.collect::<Vec<_>>() {
                sweep.push(result?);
            }
        }
        Ok(sweep)
    }

    /// The sweep as a chart, if it has what that chart shows.
    pub fn figure(&self, chart: Chart) -> Result<Figure> {
        let figure = match chart {
            Chart::Rates => figure::rates(self),
            Chart::Time if self.dimensions.len() > 1 => {
                return Err(refusal("--chart time draws one setting, but there are two"));
            }
            Chart::Time if !self.is_timed() => {
                return Err(refusal(
                    "--chart time has nothing to draw, because no test takes any simulated time",
                ));
            }
            Chart::Time => figure::trade_off(self),
        };
        Ok(figure.with_changes(&self.changes))
    }

    fn is_timed(&self) -> bool {
        self.points.iter().any(|point| point.seconds(None) > Some(0.0))
    }

    /// The tests that fail at some point, the one with the most failures first.
    pub fn failing(&self) -> Vec<usize> {
        let failures = |&test: &usize| -> u64 {
            self.points
                .iter()
                .filter_map(|point| point.test(test))
                .map(|test| {
                    test.failures().hits().unwrap_or(0).max(test.rare_failure().is_some().into())
                })
                .sum()
        };
        let mut tests: Vec<usize> =
            (0..self.tests.len()).filter(|test| failures(test) > 0).collect();
        tests.sort_by_cached_key(|test| std::cmp::Reverse(failures(test)));
        tests
    }

    /// The test that stands for the sweep: the only one kept, or the only one that fails.
    fn focus(&self) -> Option<usize> {
        match self.failing()[..] {
            [only] => Some(only),
            _ => (self.tests.len() == 1).then_some(0),
        }
    }

    fn sample(&self, document: &Document, point: usize, shown: &[String]) -> Result<Sampled> {
        let (scenario, kept) = prepare(document, &self.dimensions, point, shown)?;
        scenario.runner.profile.check_seed(self.sampling.seed)?;
        let program = Program::compile(scenario);
        let estimate = self.sampling.estimate(&program).map_err(|error| {
            let settings: Vec<_> = assignments(&self.dimensions, point).collect();
            Error::RunUnder(error.into(), format!("(with {})", settings.join(", ").escape_debug()))
        })?;
        Ok((program.scenario().clone(), kept, estimate))
    }

    fn add_rare_failures(
        &self,
        input: &Input,
        point: usize,
        (scenario, kept, rates): &mut Sampled,
    ) {
        let (name, overrides) = (input.file.name().into(), input.overrides.clone());
        let input = Loaded { scenario: scenario.clone(), name, overrides };
        let settings = assignments(&self.dimensions, point).flat_map(|it| ["--set".into(), it]);
        rare::measure(&input, &Vec::from_iter(settings), rates, kept, &self.sampling.into());
    }

    fn push(&mut self, (scenario, kept, estimate): Sampled) {
        let mut tests = Vec::new();
        for test in kept {
            let (index, _) = self.tests.insert_full(scenario[test].name.clone());
            tests.resize(self.tests.len(), None);
            tests[index] = Some(estimate.tests[test.index()].clone());
        }
        self.points.push(SweepPoint {
            values: values(&self.dimensions, self.points.len()).map(str::to_owned).collect(),
            runner: scenario.runner.clone(),
            suite: estimate.suite,
            tests,
        });
    }
}

impl Output for Sweep {
    fn styled(&self) -> String {
        text::points(self) + &text::rare_failures(self)
    }
}

/// A point's scenario, the tests to keep, and what its batch showed.
type Sampled = (Arc<Scenario>, Vec<TestId>, Rates);

fn values(dimensions: &[Dimension], point: usize) -> impl Iterator<Item = &str> {
    let mut stride: usize = dimensions.iter().map(|dimension| dimension.values.len()).product();
    dimensions.iter().map(move |Dimension { values, .. }| {
        stride /= values.len();
        values[point / stride % values.len()].as_str()
    })
}

fn assignments(dimensions: &[Dimension], point: usize) -> impl Iterator<Item = String> {
    let pairs = dimensions.iter().zip(values(dimensions, point));
    pairs.map(|(dimension, value)| format!("{}={value}", dimension.key))
}

/// The scenario at a point, and the tests to keep.
fn prepare(
    document: &Document,
    dimensions: &[Dimension],
    point: usize,
    shown: &[String],
) -> std::result::Result<(Scenario, Vec<TestId>), scenario::Error> {
    let mut document = document.clone();
    assignments(dimensions, point)
        .try_for_each(|assignment| document.set_flag("--over", &assignment))?;
    let scenario = document.check()?;
    let kept =
        if shown.is_empty() { scenario.test_ids().collect() } else { scenario.select(shown)? };
    Ok((scenario, kept))
}
