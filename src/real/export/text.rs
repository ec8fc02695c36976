//! What an export wrote: a summary for the terminal, and the note that goes with the suite.

use super::{Export, SCENARIO_FILE, Target};
use crate::{
    estimate::Rate,
    render::{
        format,
        page::markdown::escape,
        text::{
            Align::{Left, Right},
            Cell, MOST_ROWS, Table, heading, plain, say,
        },
    },
    scenario::Order,
};

/// The predicted rates, and how to see them for real.
pub fn summary(export: &Export) -> String {
    let mut files = format::plural(export.files.len() as u64, "file");
    let mut command = format::command(export.command());
    if export.target == Target::Vitest {
        command = format!("npm install && {command}");
    }
    if let Some(folder) = &export.folder {
        files = format!("Wrote {files}");
        command = format!("{} && {command}", format::command(["cd", folder]));
    }
    let mut out = heading(&export.scenario, &files);
    say!(out, "{}\nRun it:\n  {command}", rates(export));
    out
}

/// Markdown for whoever is handed the suite.
pub fn readme(export: &Export, about: Option<&str>) -> String {
    let scenario = &export.scenario;
    let indented = |text: &str| {
        let lines = text.lines().map(|line| format!("    {}", format::inert(line)));
        lines.map(|line| line.trim_end().to_owned() + "\n").collect::<String>()
    };
    let mut out = String::new();
    say!(out, "# {}\n", escape(scenario.title.as_deref().unwrap_or("A flaky suite")));
    for paragraph in about.unwrap_or_default().split("\n\n").filter(|it| !it.trim().is_empty()) {
        say!(out, "{}\n", escape(&paragraph.trim().replace('\n', " ")));
    }
    let needs = match export.target {
        Target::Go => "Go 1.22 or later",
        Target::Pytest => "Python 3.9 or later and `pip install pytest pytest-randomly`",
        Target::Vitest => "Node.js 24 or later, and after `npm install`",
    };
    say!(out, "## Run it\n\nWith {needs}:\n\n{}", indented(&format::command(export.command())));
    if scenario.runner.order == Order::Shuffle {
        say!(
            out,
            "Other seeds give other orders. A seed fixes only the order: timing and random draws are real.\n"
        );
    }
    let conditions = escape(&format::conditions(&scenario.runner));
    say!(out, "## What to expect\n\nSimulated: {conditions}.\n");
    say!(out, "{}", indented(&plain(&rates(export))));
    let source = [SCENARIO_FILE.to_owned()];
    say!(
        out,
        "`{SCENARIO_FILE}` is the same suite as a flakesim scenario. To see why a test fails:\n"
    );
    out + &indented(&format::replay_seed(&source, export.seed))
}

fn rates(export: &Export) -> String {
    let mut table = Table::new([
        ("test", Left),
        ("fails", Right),
        ("95% interval", Left),
        ("was", Left),
        ("and failed", Right),
    ]);
    let percent = |rate: &Option<Rate>| {
        rate.as_ref().map_or("-".into(), |rate| format::percent(rate.value()))
    };
    let all = &export.predictions;
    let shown: Vec<_> =
        all.iter().filter(|test| all.len() <= MOST_ROWS || test.first_seed.is_some()).collect();
    for test in &shown {
        let interval = test.rate.as_ref().map(format::interval).unwrap_or_default();
        let (now, before) = (percent(&test.rate), percent(&test.original_rate));
        table.row(
            [test.name.clone(), now, interval, test.original_name.clone(), before].map(Cell::from),
        );
    }
    let mut out = table.to_string();
    if shown.len() < all.len() {
        let others = format::plural((all.len() - shown.len()) as u64, "other test");
        say!(out, "No simulated run failed {others}.");
    }
    if let Some(rate) = &export.unhandled {
        let (share, interval) = (format::percent(rate.value()), format::interval(rate));
        say!(out, "An unhandled error fails {share} of runs ({interval}), but no test.");
    }
    out
}
