//! The finders' leaderboard as a figure.

use super::{Leaderboard, text};
use crate::{
    arena::Score,
    estimate::Rate,
    render::{
        figure::{Axis, Figure, HeatMap, Measure, Plot, Point, Scale, Series, Unit},
        format::{percent, plural, seconds},
    },
};

/// Which figure to draw of a [`Leaderboard`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Chart {
    /// A table of the share that is correct, by algorithm and condition.
    Correct,
    /// The same for the share that is wrong.
    Wrong,
    /// Correctness against cost, over all conditions.
    Cost,
}

impl Leaderboard {
    /// The scores as a figure: by default the share that is correct, or the cost for one source.
    pub fn figure(&self, chart: Option<Chart>) -> Figure {
        let names = self.rounds[0].scores.iter().map(|(name, _)| name.as_str());
        let rows: Vec<(&str, Vec<&Score>)> = names
            .enumerate()
            .map(|(row, name)| {
                (name, self.rounds.iter().map(|round| &round.scores[row].1).collect())
            })
            .collect();
        let scope = match &self.rounds[..] {
            [round] => format!("With {}", round.source.describe()),
            rounds => format!("{} conditions", rounds.len()),
        };
        let subtitle = format!("{scope}. {}. A launch costs {}.", text::basis(self), self.launch);
        let table = |title: &str, share: fn(&Score) -> Rate| HeatMap {
            column_title: "Condition".into(),
            columns: self.rounds.iter().map(|round| round.source.name()).collect(),
            row_title: "Algorithm".into(),
            rows: rows.iter().map(|(name, _)| (*name).into()).collect(),
            value: Axis::new(title, Unit::Share),
            cells: rows
                .iter()
                .flat_map(|(_, scores)| scores)
                .map(|score| Some(Measure::from(&share(score))))
                .collect(),
        };
        let each = if self.rounds.len() > 1 { " in its worst condition" } else { "" };
        match chart.unwrap_or(if self.rounds.len() > 1 { Chart::Correct } else { Chart::Cost }) {
            Chart::Correct => {
                let (name, least) = best(&rows, |scores| {
                    scores.iter().map(|score| score.correct().value()).fold(1.0, f64::min)
                });
                Figure::new(
                    format!("{name} is right in {} of cases{each}", percent(least)),
                    subtitle,
                    table("Correct", Score::correct),
                )
            }
            Chart::Wrong => {
                let misled = rows
                    .iter()
                    .filter(|(_, scores)| scores.iter().any(|score| score.wrong().value() > 0.1))
                    .count();
                let title = format!(
                    "{misled} of {} can be misled into a wrong answer more than one time in ten",
                    plural(rows.len() as u64, "finder")
                );
                Figure::new(title, subtitle, table("Wrong", Score::wrong))
            }
            Chart::Cost => {
                let (name, correct) = best(&rows, |scores| pooled(scores).y.value);
                let series =
                    rows.iter().map(|(name, scores)| Series::new(*name, vec![pooled(scores)]));
                let costs = Axis::new("Mean cost per case", Unit::Seconds).scaled(Scale::Log);
                let plot = Plot::new(costs, Axis::new("Correct", Unit::Share), series.collect());
                let cost =
                    rows.iter().find(|row| row.0 == name).map_or(0.0, |row| pooled(&row.1).x);
                Figure::new(
                    format!(
                        "{name} is right in {} of cases, at {} a case",
                        percent(correct),
                        seconds(cost)
                    ),
                    subtitle,
                    plot,
                )
            }
        }
    }
}

/// The finder with the highest `merit`, and of equals the one with the least cost.
fn best<'a>(rows: &[(&'a str, Vec<&Score>)], merit: impl Fn(&[&Score]) -> f64) -> (&'a str, f64) {
    let ranked = rows.iter().map(|(name, scores)| (*name, merit(scores), pooled(scores).x));
    let best = ranked.max_by(|a, b| a.1.total_cmp(&b.1).then(b.2.total_cmp(&a.2)));
    best.map(|(name, merit, _)| (name, merit)).expect("a board has a finder")
}

/// Cost and correctness over the cases of all conditions.
fn pooled(scores: &[&Score]) -> Point {
    let cases: u64 = scores.iter().map(|score| score.cases).sum();
    let lost: u64 = scores.iter().map(|score| score.lost.len() as u64).sum();
    let cost: f64 = scores.iter().map(|score| score.cost.value * score.cases as f64).sum();
    Point::new(cost / cases as f64, &Rate::sampled(cases - lost, cases))
}
