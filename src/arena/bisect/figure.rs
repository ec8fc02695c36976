//! A strip for each probe.

use super::{Bisection, text};
use crate::{
    arena::Grade,
    detect::{Answer, Test, Verdict},
    render::{
        figure::{Figure, Ink, Strip, Strips},
        format::plural,
    },
};

/// The most culprits that a figure points out.
const MOST_MARKED: usize = 4;

impl Bisection {
    /// The probes, with the true culprits pointed out.
    pub fn figure(&self) -> Figure {
        let Self { algorithm, case, played, probes, origin, .. } = self;
        let rows = probes.iter().map(|(order, verdict)| {
            let mut places: Vec<_> = order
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
                failed: (*verdict != Verdict::NotRun).then_some(*verdict == Verdict::Failed),
            }
        });
        let named = match &played.finding.answer {
            Answer::AddUp(_) => &[],
            answer => answer.culprits().unwrap_or_default(),
        };
        let culprits = if played.grade == Grade::Correct {
            named.to_vec()
        } else {
            case.causes().into_iter().next().unwrap_or_default()
        };
        let mark = |test: Test, role: &str, ink| {
            let name = case.name(test);
            let label =
                if name.starts_with(role) { name.into() } else { format!("{role}: {name}") };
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
        let how = if played.grade == Grade::Wrong { "wrongly concludes" } else { "concludes" };
        let (answer, probes) =
            (text::answer(case, &played.finding.answer), plural(played.probes, "probe"));
        let title = match played.grade {
            Grade::Undecided => format!("After {probes}, {algorithm} {answer}"),
            _ => format!("After {probes}, {algorithm} {how} that {answer}"),
        };
        Figure::new(title, origin, Strips { tests: case.tests(), marked, rows: rows.collect() })
    }
}
