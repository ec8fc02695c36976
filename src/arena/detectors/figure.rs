//! The detectors' leaderboard as a figure.

use super::{Leaderboard, text};
use crate::{
    arena::{Detection, Share},
    render::{
        figure::{Axis, Figure, Measure, Naming, Plot, Point, Scale, Series, Unit},
        format::percent,
    },
};

impl Leaderboard {
    /// Detection against cost.
    pub fn figure(&self) -> Figure {
        let point = |&(runs, Share { value, low, high }): &(u64, Share)| {
            Point::new(runs as f64, Measure { value, low, high })
        };
        let series = self
            .scores
            .iter()
            .map(|(name, score)| Series::new(name, score.curve.iter().map(point).collect()));
        let runs =
            Axis::new("Cost per file, in runs of its whole suite", Unit::Count).scaled(Scale::Log);
        let plot = Plot {
            naming: Naming::Margin,
            ..Plot::new(runs, Axis::new("Detected", Unit::Share), series.collect())
        };
        let best = self.scores.iter().max_by(|(_, a), (_, b)| {
            // Of those within a point of each other, the cheapest.
            let points = |it: &Detection| (100.0 * it.correct()).round();
            points(a).total_cmp(&points(b)).then(b.suite_runs.total_cmp(&a.suite_runs))
        });
        let (name, score) = best.expect("a board has a detector");
        let title = format!(
            "{name} detects {} at the cost of {} suite runs",
            percent(score.detected.value),
            Unit::Number.write(score.suite_runs)
        );
        Figure::new(
            title,
            format!("{}. A launch costs {}.", text::basis(self), self.trials.launch),
            plot,
        )
    }
}
