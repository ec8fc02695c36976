//! The table of a suite's rates.

use super::Run;
use crate::{
    estimate::{Basis, Rate, TestRates},
    lab::rare,
    render::{
        describe, format,
        text::{
            Align::{Left, Right},
            BOLD, Cell, DIM, DOUBTFUL, MOST_ROWS, Table, heading, rate_cell, say, titled,
        },
    },
    runners,
    scenario::{Outcome, Scenario, TestId},
    sim::Seed,
};
use indexmap::IndexSet;

/// A line of the table: a test, several that fare alike, or the suite.
#[derive(Default)]
struct Row {
    name: Cell,
    rate: Option<Rate>,
    seconds: Option<f64>,
    first_seed: Option<Seed>,
    first_retry_seed: Option<Seed>,
    also: String,
}

/// The shown tests, or all that are worth a row, and how to replay a failure.
pub(super) fn rates(run: &Run) -> String {
    let (scenario, rows) = (&*run.input, rows(run));
    let (heading, backing) = match run.rates.basis {
        Basis::Sampled(sampling) => {
            (heading(scenario, &format::batch(sampling, "")), "95% interval")
        }
        Basis::Exact(_) => {
            let conditions = format::idealised_conditions(&scenario.runner);
            (titled(scenario.title.as_deref(), "exact rates", &conditions), "exactly")
        }
    };
    let advice = replay_advice(scenario, &run.input.words(), rows.iter());
    let timed = run.rates.suite.mean_seconds.is_some_and(|seconds| seconds > 0.0);
    let mut table = Table::new([
        ("test", Left),
        ("fails", Right),
        (backing, Left),
        ("mean time", Right),
        ("first seed", Left),
        ("also", Left),
    ]);
    for row in rows {
        let backing = match &row.rate {
            None => Cell::default(),
            Some(rate @ Rate::Sampled { .. }) => format::interval(rate).into(),
            Some(rate) => {
                format::fraction(rate).map_or(Cell::styled("see --json", DIM), Cell::from)
            }
        };
        let seconds = row.seconds.filter(|_| timed).map(format::seconds);
        let seed = row.first_seed.map(|seed| seed.to_string());
        let [seconds, seed] = [seconds, seed].map(|text| text.unwrap_or_default().into());
        let also = Cell::styled(row.also, DOUBTFUL);
        table.row([row.name, rate_cell(row.rate.as_ref()), backing, seconds, seed, also]);
    }
    format!("{heading}{table}{advice}")
}

/// The rare failures, the likeliest first; empty if there was no search.
pub(super) fn rare_failures(run: &Run) -> String {
    let tests = run.input.tests.iter().zip(&run.rates.tests);
    let tests = tests.filter_map(|(test, rates)| Some((vec![&*test.name], rates.rare.as_deref()?)));
    let mut tests: Vec<_> = tests.collect();
    tests.sort_by(|a, b| b.1.at_least.total_cmp(&a.1.at_least));
    rare::text::section(&["test"], tests.into_iter(), &run.input.words())
}

fn rows(run: &Run) -> Vec<Row> {
    let (scenario, rates, mut tests) = (&*run.input, &run.rates, run.tests());
    let fold = run.shown.is_none() && tests.len() > MOST_ROWS;
    let [quiet, absent] = [Outcome::Passed, Outcome::NotRun].map(|outcome| {
        tests.extract_if(.., |test| fold && rates.tests[test.index()].always(outcome)).count()
            as u64
    });
    let row = |id: TestId| {
        let test = &rates.tests[id.index()];
        Row {
            name: Cell::from(&scenario[id].name),
            rate: test.rate(),
            seconds: test.mean_seconds,
            first_seed: test.first_seed,
            first_retry_seed: test.first_retry_seed,
            also: also(scenario, id, test),
        }
    };
    let mut rows: Vec<_> = tests.into_iter().map(row).collect();
    let others = |count| format::plural(count, "other test");
    if quiet > 0 {
        let name = Cell::styled(format!("each of {}", others(quiet)), DIM);
        rows.push(Row { name, rate: Some(rates.basis.zero()), ..Row::default() });
    }
    if absent > 0 {
        rows.push(Row {
            name: Cell::styled(others(absent), DIM),
            also: "never ran".into(),
            ..Row::default()
        });
    }
    let is_unknown = rates.suite.rate.is_none() && rates.tests.iter().any(TestRates::ran);
    let also = match &rates.suite.unhandled {
        _ if is_unknown => "not known exactly".into(),
        rate if rate.is_zero() => String::new(),
        rate => format!("unhandled error {}", share(rate)),
    };
    rows.push(Row {
        name: Cell::styled("whole suite", BOLD),
        rate: rates.suite.rate.clone(),
        seconds: rates.suite.mean_seconds,
        first_seed: rates.suite.first_seed,
        first_retry_seed: None,
        also,
    });
    rows
}

/// What stands beside a test's rate: the outcomes that the rate alone would hide.
pub(super) fn also(scenario: &Scenario, id: TestId, test: &TestRates) -> String {
    use Outcome::*;
    if !test.ran() {
        return if scenario[id].skip { "skipped" } else { "never ran" }.into();
    }
    let mut notes = Vec::new();
    for outcome in [TimedOut, Crashed, PassedOnRetry, NotRun] {
        let rate = test.rate_of(outcome);
        if !rate.is_zero() {
            notes.push(format!("{} {}", describe::outcome(outcome), share(&rate)));
        }
    }
    if let Some(passes) = test.executions().filter(|it| scenario.runner.count > 1 && it.failed > 0)
    {
        let share = format::percent(passes.failed as f64 / passes.all as f64);
        notes.push(format!("fails {share} of passes"));
    }
    notes.join(", ")
}

fn share(rate: &Rate) -> String {
    match rate {
        Rate::Sampled { .. } => format::percent(rate.value()),
        _ if rate.is_one() => "always".into(),
        _ => format::rate(rate),
    }
}

/// How to replay the first failure in `rows`.
fn replay_advice<'a>(
    scenario: &Scenario,
    source: &[String],
    mut rows: impl Iterator<Item = &'a Row> + Clone,
) -> String {
    let failures = rows.clone().filter_map(|row| row.first_seed);
    let (seed, what) = match (failures.clone().next(), rows.find_map(|row| row.first_retry_seed)) {
        (Some(seed), _) => (seed, "a failure"),
        (None, Some(seed)) => (seed, "a failure that a retry hid"),
        (None, None) => return String::new(),
    };
    format!(
        "\nReplay {what}:\n  {}\n{}",
        format::replay_seed(source, seed),
        tool_commands(scenario, [seed].into_iter().chain(failures))
    )
}

/// The real tool's command for each of `seeds`. It repeats the order, but not the other draws.
fn tool_commands(scenario: &Scenario, seeds: impl Iterator<Item = Seed>) -> String {
    const MOST_COMMANDS: usize = 10;
    const LONGEST_COMMAND: usize = 1000;
    let commands: IndexSet<_> = IndexSet::<Seed>::from_iter(seeds)
        .into_iter()
        .take(MOST_COMMANDS + 1)
        .filter_map(|seed| runners::command_line(scenario, seed).ok())
        .collect();
    let (mut out, tool) = (String::new(), runners::command_tool(scenario));
    if commands.iter().any(|words| words.concat().len() > LONGEST_COMMAND) {
        return format!("`replay` prints the same order under {tool}, as a long command.\n");
    }
    match commands.len() {
        0 => {}
        1 => say!(out, "The same order under {tool}:"),
        _ => say!(out, "The order of each first seed under {tool}:"),
    }
    for command in commands.iter().take(MOST_COMMANDS) {
        say!(out, "  {}", format::command(command));
    }
    if commands.len() > MOST_COMMANDS {
        say!(out, "  and more, which --json lists");
    }
    out
}
