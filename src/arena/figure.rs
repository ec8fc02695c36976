//! The figures of `bisect` and `arena`.

use super::{Bisection, DetectorBoard, FinderBoard, Grade, Score, Share};
use crate::{
    detect::{Test, Verdict},
    estimate::Rate,
    render::{
        figure::{
            Axis, Figure, HeatMap, Ink, Measure, Naming, Plot, Point, Scale, Series, Strip, Strips,
            Unit,
        },
        format::{percent, plural},
    },
};

/// The most culprits that a figure points out.
const MOST_MARKED: usize = 4;

/// The probes of one hunt, with the true culprits pointed out.
pub fn bisection(Bisection { algorithm, case, hunt, probes }: &Bisection, origin: &str) -> Figure {
    let rows = probes.iter().map(|probe| {
        let mut places: Vec<_> = probe
            .order
            .iter()
            .filter(|&&test| test != case.victim())
            .map(|test| test.index())
            .collect();
        places.sort_unstable();
        Strip {
            ran: places
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| run[0]..run[0] + run.len())
                .collect(),
            failed: (probe.verdict != Verdict::NotRun).then_some(probe.verdict == Verdict::Failed),
        }
    });
    let named = hunt.finding.answer.culprits().unwrap_or_default();
    let culprits = if hunt.grade == Grade::Correct {
        named.to_vec()
    } else {
        case.causes().into_iter().next().unwrap_or_default()
    };
    let mark = |test: Test, role: &str, ink| {
        let name = case.name(test);
        let label = if name.starts_with(role) { name.into() } else { format!("{role}: {name}") };
        (test.index(), label, ink)
    };
    let blamed = named
        .iter()
        .filter(|test| !culprits.contains(test))
        .map(|&test| mark(test, "blamed", Ink::Red));
    let marked = culprits
        .iter()
        .map(|&test| mark(test, "culprit", Ink::Text))
        .chain(blamed)
        .take(MOST_MARKED);
    let marked = marked.chain([mark(case.victim(), "victim", Ink::Muted)]).collect();
    let how = if hunt.grade == Grade::Wrong { "wrongly concludes" } else { "concludes" };
    let (answer, probes) = (
        crate::arena::transcript::answer(case, &hunt.finding.answer),
        plural(hunt.probes, "probe"),
    );
    let title = match hunt.grade {
        Grade::Undecided => format!("After {probes}, {algorithm} {answer}"),
        _ => format!("After {probes}, {algorithm} {how} that {answer}"),
    };
    Figure::new(title, origin, Strips { tests: case.tests(), marked, rows: rows.collect() })
}

/// Which figure to draw of a [`FinderBoard`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum FinderView {
    /// A table of the share that is correct, by algorithm and condition.
    Correct,
    /// The same for the share that is wrong.
    Wrong,
    /// Correctness against probes, over all conditions.
    Cost,
}

/// One view of the finders' scores.
pub fn finders(board: &FinderBoard, view: FinderView) -> Figure {
    let names = board.rounds[0].scores.iter().map(|(name, _)| name.as_str());
    let rows: Vec<(&str, Vec<&Score>)> = names
        .enumerate()
        .map(|(row, name)| (name, board.rounds.iter().map(|round| &round.scores[row].1).collect()))
        .collect();
    let scope = match &board.rounds[..] {
        [round] => format!("With {}", crate::arena::text::source(&round.source)),
        rounds => format!("{} conditions", rounds.len()),
    };
    let subtitle = format!("{scope}. {}.", crate::arena::text::finder_basis(board));
    let table = |title: &str, share: fn(&Score) -> Rate| HeatMap {
        column_title: "Condition".into(),
        columns: board.rounds.iter().map(|round| round.source.name()).collect(),
        row_title: "Algorithm".into(),
        rows: rows.iter().map(|(name, _)| (*name).into()).collect(),
        value: Axis::new(title, Unit::Share),
        cells: rows
            .iter()
            .flat_map(|(_, scores)| scores)
            .map(|score| Some(Measure::from(&share(score))))
            .collect(),
    };
    let each = if board.rounds.len() > 1 { " in its worst condition" } else { "" };
    match view {
        FinderView::Correct => {
            let (name, least) = best(&rows, |scores| {
                scores.iter().map(|score| score.correct().value()).fold(1.0, f64::min)
            });
            Figure::new(
                format!("{name} is right in {} of cases{each}", percent(least)),
                subtitle,
                table("Correct", Score::correct),
            )
        }
        FinderView::Wrong => {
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
        FinderView::Cost => {
            let (name, correct) = best(&rows, |scores| pooled(scores).y.value);
            let series = rows.iter().map(|(name, scores)| Series::new(*name, vec![pooled(scores)]));
            let probes = Axis::new("Mean probes per case", Unit::Number).scaled(Scale::Log);
            let plot = Plot::new(probes, Axis::new("Correct", Unit::Share), series.collect());
            let cost = rows.iter().find(|row| row.0 == name).map_or(0.0, |row| pooled(&row.1).x);
            Figure::new(
                format!(
                    "{name} is right in {} of cases, at {cost:.0} probes a case",
                    percent(correct)
                ),
                subtitle,
                plot,
            )
        }
    }
}

/// The finder with the highest `merit`, and of equals the one with the fewest probes.
fn best<'a>(rows: &[(&'a str, Vec<&Score>)], merit: impl Fn(&[&Score]) -> f64) -> (&'a str, f64) {
    let ranked = rows.iter().map(|(name, scores)| (*name, merit(scores), pooled(scores).x));
    let best = ranked.max_by(|a, b| a.1.total_cmp(&b.1).then(b.2.total_cmp(&a.2)));
    best.map(|(name, merit, _)| (name, merit)).expect("a board has a finder")
}

/// Probes and correctness over the cases of all conditions.
fn pooled(scores: &[&Score]) -> Point {
    let cases: u64 = scores.iter().map(|score| score.cases).sum();
    let lost: u64 = scores.iter().map(|score| score.lost.len() as u64).sum();
    let probes: f64 = scores.iter().map(|score| score.probes.value * score.cases as f64).sum();
    Point::new(probes / cases as f64, &Rate::sampled(cases - lost, cases))
}

/// Detection against orders.
pub fn detectors(board: &DetectorBoard) -> Figure {
    let point = |&(orders, Share { value, low, high }): &(u64, Share)| {
        Point::new(orders as f64, Measure { value, low, high })
    };
    let series = board
        .scores
        .iter()
        .map(|(name, score)| Series::new(name, score.curve.iter().map(point).collect()));
    let orders = Axis::new("Orders allowed per file", Unit::Count).scaled(Scale::Log);
    let plot = Plot {
        naming: Naming::Margin,
        ..Plot::new(orders, Axis::new("Detected", Unit::Share), series.collect())
    };
    let best = board.scores.iter().max_by(|(_, a), (_, b)| {
        a.detected.value.total_cmp(&b.detected.value).then(b.orders.total_cmp(&a.orders))
    });
    let (name, score) = best.expect("a board has a detector");
    let title = format!(
        "{name} detects {} with a mean of {} orders",
        percent(score.detected.value),
        Unit::Number.write(score.orders)
    );
    Figure::new(title, format!("{}.", crate::arena::text::detector_basis(board)), plot)
}
