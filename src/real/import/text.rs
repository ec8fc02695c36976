//! What real logs showed.

use super::{Import, ObservedTest, Side, Suspect};
use crate::{
    render::{
        Output, describe, format,
        text::{
            Align::{Left, Right},
            Cell, DOUBTFUL, MOST_ROWS, Table, rate_cell, say,
        },
    },
    runners::Profile,
    scenario::Outcome,
    sim::Seed,
};

/// The most seeds in a list, and the most notes.
const MOST_SEEDS: usize = 6;
const MOST_NOTES: usize = 20;

impl Output for Import {
    fn styled(&self) -> String {
        let mut out = String::new();
        let run = if self.profile == Profile::Go { "package run" } else { "suite run" };
        let [runs, tests] = [(self.runs, run), (self.tests.len(), "test")]
            .map(|(count, noun)| format::plural(count as u64, noun));
        let seeds = match self.seeds.len() {
            0 => "no seed in the logs".into(),
            1 => format!("seed {}", seeds(&self.seeds)),
            _ => format!("seeds {}", seeds(&self.seeds)),
        };
        say!(out, "{tests} in {runs}; {} profile; {seeds}\n", self.profile);
        out += &rates(&self.tests);
        self.tests.iter().for_each(|test| leads(&mut out, test));
        if let Some(scenario) = &self.saved_as {
            let run = format::command(["flakesim", "run", scenario]);
            say!(
                out,
                "\nWrote a scenario with these names and durations. To see it fail at these rates:"
            );
            say!(out, "  {run} --variant observed");
            say!(out, "To model why, add what the tests share, and then:\n  {run}");
        }
        out
    }

    fn notes(&self) -> Vec<String> {
        let more = self.notes.len().checked_sub(MOST_NOTES).filter(|&more| more > 0);
        let first = self.notes.iter().take(MOST_NOTES).map(|note| format::inert(note).into_owned());
        first
            .chain(
                more.map(|more| format!("--json has {}", format::plural(more as u64, "more note"))),
            )
            .collect()
    }
}

fn rates(tests: &[ObservedTest]) -> String {
    let mut table = Table::new([
        ("test", Left),
        ("failed runs", Right),
        ("fails", Right),
        ("95% interval", Left),
        ("median time", Right),
        ("failing seeds", Left),
        ("also", Left),
    ]);
    let troubled = |test: &&ObservedTest| test.troubled_runs > 0;
    let shown: Vec<_> =
        tests.iter().filter(|test| tests.len() <= MOST_ROWS || troubled(test)).collect();
    for test in &shown {
        let rate = test.rate();
        table.row([
            (&test.name).into(),
            if test.runs > 0 {
                format!("{} of {}", test.failed_runs, test.runs).into()
            } else {
                Cell::default()
            },
            rate_cell(rate.as_ref()),
            rate.as_ref().map(format::interval).unwrap_or_default().into(),
            test.duration
                .map(|fit| format::seconds(fit.median_seconds.into()))
                .unwrap_or_default()
                .into(),
            seeds(&test.failing_seeds).into(),
            Cell::styled(also(test), DOUBTFUL),
        ]);
    }
    let mut out = if shown.is_empty() { String::new() } else { table.to_string() };
    if shown.len() < tests.len() {
        let noun = if shown.is_empty() { "test" } else { "other test" };
        say!(
            out,
            "{} never failed; --json has them all.",
            format::plural((tests.len() - shown.len()) as u64, noun)
        );
    }
    out
}

/// What a rate alone would hide.
fn also(test: &ObservedTest) -> String {
    let named = [Outcome::TimedOut, Outcome::Crashed, Outcome::PassedOnRetry]
        .map(|it| (describe::outcome(it).to_string(), test.count(it)));
    let absent = [
        ("skipped".into(), test.skipped),
        ("no result".into(), test.count(Outcome::NotRun) - test.skipped),
    ];
    let counts = named.into_iter().chain(absent).filter(|(_, count)| *count > 0);
    let mut notes: Vec<_> = counts.map(|(what, count)| format!("{what} ×{count}")).collect();
    if let Some(rate) =
        test.execution_rate().filter(|_| test.executions() > test.runs && test.failed_runs > 0)
    {
        // Passes that fail from the second on are not independent, so they get no interval.
        let share = if test.fails_when_repeated {
            String::new()
        } else {
            format!(": {}", format::rate(&rate))
        };
        notes.push(format!(
            "failed {} of {} passes{share}",
            test.failed_executions(),
            test.executions()
        ));
    }
    notes.join(", ")
}

fn leads(out: &mut String, test: &ObservedTest) {
    let name = format::inert(&test.name);
    if test.fails_when_repeated {
        say!(
            out,
            "\n{name} passes a process's first pass and fails every later one, as if state carried over."
        );
    }
    let Some(best) = test.suspects.first() else {
        return;
    };
    match best.is_significant() {
        true => say!(out, "\nThe failures of {name} go with the order:"),
        false => say!(
            out,
            "\nThe failures of {name} fit these orders, which in so few runs may be chance:"
        ),
    }
    for tie in test.suspects.chunk_by(|a, b| (a.side, a.there) == (b.side, b.there)) {
        for Suspect { name, tests, side, there, elsewhere, .. } in tie {
            let who = match (*tests, format::inert(name)) {
                (1, name) => name.into_owned(),
                (tests, name) if name.is_empty() => format::plural(tests as u64, "test"),
                (tests, name) => format!("{} of {name}", format::plural(tests as u64, "test")),
            };
            let place = if *side == Side::Before { "ran earlier" } else { "had not run" };
            let runs = format::plural(there.1.into(), "run");
            say!(
                out,
                "  {} of {runs} when {who} {place}, against {} of {}",
                there.0,
                elsewhere.0,
                elsewhere.1
            );
        }
        if tie[0].tied > tie.len() {
            say!(
                out,
                "  {} fit equally well, so any of them may be the one",
                format::plural(tie[0].tied as u64, "test")
            );
        }
    }
}

fn seeds(seeds: &[Seed]) -> String {
    let listed: Vec<_> = seeds.iter().take(MOST_SEEDS).map(Seed::to_string).collect();
    match seeds.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}
