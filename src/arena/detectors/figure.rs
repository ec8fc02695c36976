//! The detectors' leaderboard as a figure.

use super::{Leaderboard, text};
use crate::{
    arena::Share,
    render::{
        figure::{Axis, Figure, Measure, Naming, Plot, Point, Scale, Series, Unit},
        format::percent,
    },
};

impl Leaderboard {
    /// Detection against orders.
    pub fn figure(&self) -> Figure {
        let point = |&(orders, Share { value, low, high }): &(u64, Share)| {
            Point::new(orders as f64, Measure { value, low, high })
        };
        let series = self
            .scores
            .iter()
            .map(|(name, score)| Series::new(name, score.curve.iter().map(point).collect()));
        let orders = Axis::new("Orders allowed per file", Unit::Count).scaled(Scale::Log);
        let plot = Plot {
            naming: Naming::Margin,
            ..Plot::new(orders, Axis::new("Detected", Unit::Share), series.collect())
        };
        let best = self.scores.iter().max_by(|(_, a), (_, b)| {
            a.detected.value.total_cmp(&b.detected.value).then(b.orders.total_cmp(&a.orders))
        });
        let (name, score) = best.expect("a board has a detector");
        let title = format!(
            "{name} detects {} with a mean of {} orders",
            percent(score.detected.value),
            Unit::Number.write(score.orders)
        );
        Figure::new(title, format!("{}.", text::basis(self)), plot)
    }
}
