//! One search, probe by probe.

use super::{Bisection, Case};
use crate::{
    arena::Grade,
    detect::{Answer, Effect, Test, Verdict},
    render::{
        format::{self, inert, plural},
        text::{
            Align::{Left, Right},
            BAD, BOLD, Cell, DIM, DOUBTFUL, GOOD, Table, say,
        },
    },
    scenario::to_seconds,
};

/// The widest strip, in characters.
const STRIP: usize = 64;
/// A longer transcript loses its middle.
const MOST_ROWS: usize = 60;
/// How many tests a sentence names.
const MOST_NAMES: usize = 5;

/// The transcript, the answer and the truth.
pub(super) fn transcript(bisection: &Bisection) -> String {
    let Bisection { case, played, algorithm, origin, .. } = bisection;
    let mut out = String::new();
    let (victim, earlier) = (inert(case.name(case.victim())), case.victim().index());
    say!(out, "{BOLD}{victim}{BOLD:#} failed as test {} of {}", earlier + 1, case.tests());
    say!(out, "{DIM}{}{DIM:#}\n", inert(origin));
    if !bisection.probes.is_empty() {
        say!(out, "{}", probes(bisection));
    }

    say!(
        out,
        "{}: {BOLD}{}{BOLD:#}",
        inert(algorithm),
        inert(&answer(case, &played.finding.answer))
    );
    if let Some(effect) = played.finding.ruled_out {
        let alone = bisection.probes.iter().filter(|(order, _)| order.len() == 1);
        let failed = alone.clone().filter(|(_, verdict)| *verdict == Verdict::Failed).count();
        match alone.count() as u64 {
            0 => say!(out, "{}", ruled_out(effect)),
            probes => {
                let probes = plural(probes, "probe");
                say!(out, "Alone it failed {failed} of {probes}. {}", ruled_out(effect))
            }
        }
    }
    if let Some(confidence) = played.finding.confidence {
        say!(out, "Confidence: {} by its own model.", format::confidence(confidence));
    }
    if !played.finding.suspects.is_empty() {
        let suspects = played
            .finding
            .suspects
            .iter()
            .map(|suspect| format::suspect(case.name(suspect.test), suspect.blame));
        say!(out, "Still suspected: {}.", inert(&some(suspects, ", ")));
    }
    let causes = case.causes();
    let truth = match causes.len() {
        0 if case.is_innocent() => "no other test is to blame".into(),
        0 => "other tests change its failure rate, though no few of them stand out".into(),
        // The list need not be complete.
        1 => format!("one cause is {}", names(case, &causes[0])),
        _ => format!("causes include {}", some(causes.iter().map(|it| names(case, it)), "; ")),
    };
    match played.grade {
        Grade::Correct => say!(out, "That is {GOOD}correct{GOOD:#}."),
        Grade::Wrong => say!(out, "That is {BAD}wrong{BAD:#}: {}.", inert(&truth)),
        Grade::Undecided => say!(out, "In truth, {}.", inert(&truth)),
    }
    let time = format::seconds(to_seconds(played.nanos));
    say!(
        out,
        "Cost: {}, {}, {time} of simulated time; {} with the launches.",
        plural(played.probes, "probe"),
        plural(played.test_executions, "test execution"),
        format::seconds(played.cost)
    );
    if let Some((found, probes)) = &bisection.alternatives {
        let sets: Vec<_> = found.sets.iter().map(|set| names(case, set)).collect();
        say!(
            out,
            "{} That took {}.",
            inert(&alternatives(&sets, found.more)),
            plural(*probes, "more probe")
        );
    }
    out
}

/// What "no test is to blame" rests on.
pub(crate) fn ruled_out(effect: Effect) -> String {
    let [any, lasting] =
        [effect.at_most, effect.at_most_lasting].map(|it| (100.0 * it).ceil().max(1.0) as u64);
    let mut text = format!(
        "No one test moves its failure rate by {} or more (95%)",
        plural(lasting, "percentage point")
    );
    if any > lasting {
        text += &format!(", or by {any} if other tests undo what it does");
    }
    text + "."
}

/// What a search for other causes found, given their names.
pub(crate) fn alternatives(sets: &[String], more: bool) -> String {
    match (sets, more) {
        ([], _) => "No other cause showed without that one.".into(),
        (_, false) => format!("Each of these would do as well: {}.", sets.join(", ")),
        (_, true) => {
            format!("Each of these would do as well: {}, and it seems others.", sets.join(", "))
        }
    }
}

/// An answer as a clause.
pub(super) fn answer(case: &Case, answer: &Answer) -> String {
    let victim = case.name(case.victim());
    match answer {
        Answer::Polluters(tests) => format!("{victim} fails because of {}", names(case, tests)),
        Answer::Setters(tests) => format!("{victim} depends on {}", names(case, tests)),
        Answer::AddUp(tests) => {
            format!("many of {} add up to make {victim} fail", plural(tests.len() as u64, "test"))
        }
        Answer::Nobody => format!("no other test is to blame for {victim}"),
        Answer::Undecided => format!("could not tell why {victim} fails"),
    }
}

fn names(case: &Case, tests: &[Test]) -> String {
    some(tests.iter().map(|&test| case.name(test).to_owned()), " + ")
}

fn some(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_NAMES);
    let more = (more > 0).then(|| format!("{more} more"));
    items.take(MOST_NAMES).chain(more).collect::<Vec<_>>().join(separator)
}

fn probes(Bisection { case, probes, .. }: &Bisection) -> String {
    let mut table = Table::new([("probe", Right), ("ran", Left), ("victim", Left), ("with", Left)]);
    let repeats: Vec<_> = probes.chunk_by(|a, b| a == b).collect();
    let hidden = MOST_ROWS * 3 / 4..repeats.len().saturating_sub(MOST_ROWS / 4);
    let mut last = 0;
    for (row, same) in repeats.iter().enumerate() {
        let (first, (order, verdict)) = (last + 1, &same[0]);
        last += same.len();
        if hidden.contains(&row) {
            if row == hidden.start {
                table.row(["…".into()]);
            }
            continue;
        }
        let others: Vec<_> = order.iter().filter(|&&test| test != case.victim()).collect();
        table.row([
            if first == last { first.to_string() } else { format!("{first}-{last}") }.into(),
            strip(case, order).into(),
            match verdict {
                Verdict::Passed => Cell::styled("passed", GOOD),
                Verdict::Failed => Cell::styled("failed", BAD),
                Verdict::NotRun => Cell::styled("not run", DOUBTFUL),
            },
            match others[..] {
                [] => "no other test".into(),
                [&only] => case.name(only).into(),
                _ => plural(others.len() as u64, "test").into(),
            },
        ]);
    }
    let some = if case.tests() > STRIP { ", ▒ some ran" } else { "" };
    let cut = if hidden.is_empty() { "" } else { " --json lists every probe." };
    format!(
        "{table}{DIM}Tests stand as in the failing run: █ ran{some}, V the victim, which a probe runs last.{cut}{DIM:#}\n"
    )
}

/// The tests of the failing run from left to right, dark where the probe ran them.
fn strip(case: &Case, order: &[Test]) -> String {
    let mut ran = vec![false; case.tests()];
    order.iter().for_each(|test| ran[test.index()] = true);
    let shade = |tests: &[bool]| match (tests.contains(&true), tests.contains(&false)) {
        (true, true) => '▒',
        (true, false) => '█',
        (false, _) => '·',
    };
    let (each, victim) = (case.tests().div_ceil(STRIP), case.victim().index());
    ran[..victim]
        .chunks(each)
        .map(shade)
        .chain(['V'])
        .chain(ran[victim + 1..].chunks(each).map(shade))
        .collect()
}
