//! Whether the victim's failure rate climbs by many small steps.
//!
//! It runs none, a quarter, half, three quarters and all of some tests. If no quarter adds half of
//! the rise, no one test does.

use super::{
    LAST_WORD,
    evidence::Evidence,
    noise::{GRID, Noise, POINTS, Tally, least_effect},
};
use crate::detect::{Stop, Test};

/// The probability at which the answer is that the tests add up.
const SURE: f64 = 0.96;
/// The probability at which that is given up.
const HOPELESS: f64 = 0.02;
/// Fewer tests than this are not many.
const FEWEST: usize = 8;
/// The probes between two looks at the results: each length, and the cheap ones more often.
const ROUND: [usize; 14] = [0, 1, 2, 3, 4, 1, 2, 0, 1, 2, 3, 4, 1, 2];

/// The most rounds in one attempt.
const ROUNDS: usize = 30;
/// The fewest runs of all the tests that can show a gradual climb.
const LEAST_RUNS: u32 = 20;

pub(super) enum Climb {
    /// These tests add up, with this probability.
    Gradual(Vec<Test>, f64),
    /// A large step lies within these tests.
    Steep(Vec<Test>),
    Unclear,
}

pub(super) fn climb(tests: &[Test], evidence: &mut Evidence) -> Result<Climb, Stop> {
    if tests.len() < FEWEST {
        return Ok(Climb::Steep(tests.to_vec()));
    }
    // The last tests, so that a cleaner undoes the same ones at every length.
    let last = |quarters: usize| &tests[tests.len() - tests.len() * quarters / 4..];
    let mut tallies: [Tally; 5] =
        std::array::from_fn(|quarters| evidence.tally(|before| before == last(quarters)));
    let mut noise = Noise::default();
    for _ in 0..ROUNDS {
        let round = ROUND.into_iter().try_for_each(|quarters| {
            evidence.probe(last(quarters).to_vec()).map(|failed| tallies[quarters].count(failed))
        });
        let Shapes { gradual, steep, flat } = Shapes::of(tallies, &mut noise);
        let confidence = gradual / (gradual + flat + steep.iter().sum::<f64>());
        if confidence >= if round.is_ok() { SURE } else { LAST_WORD }
            && tallies[4].total() >= LEAST_RUNS
        {
            return Ok(Climb::Gradual(tests.to_vec(), confidence));
        }
        round?;
        if confidence < HOPELESS {
            return match (0..4).max_by(|&a, &b| steep[a].total_cmp(&steep[b])) {
                Some(quarter) if steep[quarter] < flat => Ok(Climb::Unclear),
                Some(quarter @ 1..) => Ok(Climb::Steep(last(quarter + 1).to_vec())),
                // The first quarter may hold so many small steps that the rate has no room left.
                _ => climb(last(1), evidence),
            };
        }
    }
    Ok(Climb::Unclear)
}

/// The posterior weights of the ways in which the rate can climb.
#[derive(Default)]
struct Shapes {
    gradual: f64,
    /// By the quarter that adds half of the rise or more.
    steep: [f64; 4],
    flat: f64,
}

impl Shapes {
    fn of(tallies: [Tally; 5], noise: &mut Noise) -> Self {
        let (curves, grid) = (noise.curves(tallies), &*GRID);
        let mut shapes = Self::default();
        for low in (0..POINTS).filter(|&low| curves[0].height[low] > 1e-4) {
            let level = curves.iter().map(|curve| curve.height[low]).product::<f64>();
            shapes.flat += 0.2 * grid.lone_prior[low] * level;
            for high in (least_effect(low)..POINTS).filter(|&high| curves[4].height[high] > 1e-4) {
                let ends = grid.low_prior[low] * curves[0].height[low] * curves[4].height[high];
                let points: [usize; 9] = std::array::from_fn(|eighths| {
                    let rise = (grid.rate[high] - grid.rate[low]) * eighths as f64 / 8.0;
                    grid.nearest(grid.rate[low] + rise)
                });
                shapes.add_rises(ends / POINTS as f64, |quarters, eighths| {
                    curves[quarters].height[points[eighths]]
                });
            }
        }
        shapes
    }

    /// Adds the 165 ways to deal the eighths of one rise to four quarters. `fit` tells how well the
    /// results after some quarters fit some eighths.
    fn add_rises(&mut self, weight: f64, fit: impl Fn(usize, usize) -> f64) {
        for first in 0..=8 {
            for second in first..=8 {
                for third in second..=8 {
                    let steps = [first, second - first, third - second, 8 - third];
                    let prior = match steps {
                        [2, 2, 2, 2] => 0.3,
                        [3, 2, 2, 1] => 0.1,
                        _ if steps.contains(&8) => 0.03,
                        // The survey has found no one test that adds half, so only several together could.
                        _ if steps.iter().any(|step| (4..6).contains(step)) => 0.0003,
                        _ => 0.003,
                    };
                    let weight = weight * prior * fit(1, first) * fit(2, second) * fit(3, third);
                    match steps.iter().position(|&step| step >= 4) {
                        Some(quarter) => self.steep[quarter] += weight,
                        None => self.gradual += weight,
                    }
                }
            }
        }
    }
}
