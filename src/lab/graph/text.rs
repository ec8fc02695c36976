//! The dependency graph, as what acts on each test.

use super::{Edge, EdgeKind, GapKind, Graph, Node, Passing, Role, Safety, Source};
use crate::{
    experiment::Setup,
    render::{
        format::{self, list},
        text::{BAD, BOLD, DIM, DOUBTFUL, MOST_ROWS, heading, say},
    },
    scenario::{Loaded, ResourceId, Scenario, TestId},
};
use indexmap::IndexMap;

/// The most kinds of edge listed for one test.
const MOST_EDGES: usize = 12;
/// A longer order is left to the JSON.
const LONGEST_ORDER: usize = 12;

/// Each test that can fail with what acts on it, then what is safe and what the search rests on.
pub fn graph(input: &Loaded, graph: &Graph) -> String {
    let scenario = &**input;
    let tests = format::plural(graph.tests.len() as u64, "test");
    let mut out = heading(scenario, &format!("{tests} in any order, with retries off"));
    let suffers = |node: &&Node| !node.safe.alone || !graph.edges_to(node.test)[0].is_empty();
    let sufferers: Vec<_> = graph.tests.iter().filter(suffers).collect();
    for node in sufferers.iter().take(MOST_ROWS) {
        let roles: Vec<_> = node.roles.iter().map(ToString::to_string).collect();
        let name = format::inert(&scenario[node.test].name);
        say!(out, "{BOLD}{name}{BOLD:#}: {BAD}{}{BAD:#}", roles.join(", "));
        if let Some(plan) = &node.fails_alone {
            if node.roles.contains(&Role::Timing) {
                say!(out, "  fails alone in {}", format::rate(&node.alone));
            } else {
                say!(out, "  always fails alone");
            }
            say!(out, "    {DIM}{}{DIM:#}", plan.command(input));
        }
        if node.roles.contains(&Role::Broken) && scenario.tests.iter().any(|test| !test.selected) {
            say!(out, "  it may need a test that is not selected; `diagnose` tries those too");
        }
        out += &edges(input, graph.edges_to(node.test)[0]);
        say!(out);
    }
    match sufferers.len() {
        0 if graph.untraced() > 0 => say!(out, "No failure could be traced to its cause.\n"),
        0 => say!(out, "No test was found to fail, alone or through another.\n"),
        1..=MOST_ROWS => {}
        all => say!(out, "{}\n", more_tests(all - MOST_ROWS)),
    }

    let hidden: Vec<_> = graph.latent.chunk_by(|a, b| a.to == b.to).collect();
    for latent in hidden.iter().take(MOST_ROWS) {
        let name = format::inert(&scenario[latent[0].to].name);
        say!(out, "{BOLD}{name}{BOLD:#}: {DOUBTFUL}only under other settings{DOUBTFUL:#}");
        say!(out, "{}", edges(input, latent));
    }
    if hidden.len() > MOST_ROWS {
        say!(out, "{}\n", more_tests(hidden.len() - MOST_ROWS));
    }
    out + &advice(input, graph) + "\n" + &basis(scenario, graph)
}

pub(crate) fn more_tests(count: usize) -> String {
    let tests = format::plural(count as u64, "more test");
    format!("And {tests}: --show picks some, and --json lists all.")
}

/// A line and a witness for each set of edges that differ only in their sources.
fn edges(input: &Loaded, edges: &[Edge]) -> String {
    let scenario = &**input;
    let mut alike = IndexMap::<_, Vec<&Edge>>::new();
    for edge in edges {
        let key = (edge.kind, &edge.resources, &edge.against, edge.leak, &edge.witness.setup);
        alike.entry(key).or_default().push(edge);
    }
    let mut out = String::new();
    for edges in alike.values().take(MOST_EDGES) {
        let edge = edges[0];
        let who = culprits(scenario, edges.iter().map(|edge| &edge.from[..]), edge.to);
        let verb = match edge.kind {
            EdgeKind::Pollutes if edge.leak => "hit by a task left running by",
            EdgeKind::Pollutes => "polluted by",
            EdgeKind::Cleans => "cleaned up by",
            EdgeKind::SetsUp => "set up by",
            EdgeKind::Races => "races with",
        };
        let against = match edge.kind {
            EdgeKind::Cleans => {
                format!(" after {}", culprits(scenario, edge.against.chunks(1), edge.to))
            }
            _ => String::new(),
        };
        let through = through(scenario, &edge.resources);
        say!(out, "  {verb} {who}{against}, through {through}");
        say!(out, "    {DIM}{}{DIM:#}", edge.witness.command(input));
    }
    if alike.len() > MOST_EDGES {
        say!(out, "  and more, which --json lists");
    }
    out
}

/// Sets of sources, any of which is enough to act on `test`.
pub(crate) fn culprits<'a>(
    scenario: &Scenario,
    sets: impl ExactSizeIterator<Item = &'a [Source]>,
    test: TestId,
) -> String {
    let name = |source: &Source| {
        if *source == Source::Test(test) {
            "its own earlier pass".to_owned()
        } else {
            source.name(scenario)
        }
    };
    let sets = sets.map(|set| match set {
        [only] => name(only),
        all => format!("({} together)", list(all.iter().map(name), "and")),
    });
    list(sets, "or")
}

/// What an edge goes through.
pub(crate) fn through(scenario: &Scenario, resources: &[ResourceId]) -> String {
    match resources {
        [] => "timing alone".into(),
        _ => list(resources.iter().map(|&id| scenario[id].name.clone()), "and"),
    }
}

fn tests(scenario: &Scenario, tests: &[TestId], conjunction: &str) -> String {
    list(tests.iter().map(|&test| scenario[test].name.clone()), conjunction)
}

fn advice(input: &Loaded, graph: &Graph) -> String {
    let scenario = &**input;
    let safe = |is_safe: fn(Safety) -> bool| {
        let unsafe_nodes = graph.tests.iter().filter(|node| !is_safe(node.safe));
        let others: Vec<_> = unsafe_nodes.map(|node| node.test).collect();
        match others.len() {
            0 => "all".to_owned(),
            count if count == graph.tests.len() => "none".to_owned(),
            _ => format!("all but {}", tests(scenario, &others, "and")),
        }
    };
    let mut out = String::new();
    say!(out, "Safe alone:        {}", safe(|safety| safety.alone));
    say!(out, "Safe in parallel:  {}", safe(|safety| safety.parallel));
    say!(out, "Safe in any shard: {}", safe(|safety| safety.shard));
    let (verdict, plan) = match &graph.passing {
        Passing::Order(plan) => {
            let order = match plan.order.len() {
                _ if plan.order.is_sorted() => "as declared".to_owned(),
                ..=LONGEST_ORDER => {
                    let names = plan.order.iter().map(|&test| format::inert(&scenario[test].name));
                    names.collect::<Vec<_>>().join(", ")
                }
                _ => "there is one, which --json lists".to_owned(),
            };
            let serial = plan.setup != Setup::of(&scenario.runner);
            let flaky = graph.tests.iter().any(|node| node.roles.contains(&Role::Timing));
            let notes =
                [(serial, ", one at a time"), (flaky, ", but for the tests that are flaky alone")];
            let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1);
            (order + &notes.collect::<String>(), Some(plan))
        }
        Passing::Impossible(failing) => {
            (format!("none: {} fails in every order", tests(scenario, failing, "or")), None)
        }
        Passing::Unknown => ("none was found, and none was ruled out".to_owned(), None),
    };
    say!(out, "Passing order:     {verdict}");
    if let Some(plan) =
        plan.filter(|plan| plan.order.len() <= LONGEST_ORDER && !plan.order.is_sorted())
    {
        say!(out, "    {DIM}{}{DIM:#}", plan.command(input));
    }
    out
}

/// What the findings rest on, and where the search stopped.
pub(crate) fn basis(scenario: &Scenario, graph: &Graph) -> String {
    let mut out = String::new();
    if graph.exact {
        say!(out, "Exact: no draw or tie plays a part.");
    } else {
        // (1 - p)^n < e^(-pn), which is 1/1000 at p = ln(1000) / n.
        let visible = (libm::log(1000.0) / graph.least_runs as f64).min(1.0);
        let odds = (1.0 / graph.false_alarm.max(1e-6)) as u64;
        say!(
            out,
            "Sampled, on at least {} a question: a flake of {} or more, alone or in a pair, is missed\n\
             under 1 time in 1,000. The chance that any dependency is a false alarm is under 1 in {}.",
            format::plural(graph.least_runs, "seed"),
            format::percent(visible),
            format::count(odds)
        );
    }
    for gap in &graph.gaps {
        let (names, reason) = (tests(scenario, &gap.tests, "and"), gap_reason(gap.kind));
        say!(out, "{DOUBTFUL}Cut short{DOUBTFUL:#} for {names}: {reason}.");
    }
    out
}

/// Why edges may be missing.
pub(crate) fn gap_reason(kind: GapKind) -> &'static str {
    match kind {
        GapKind::Singles => "not every earlier test was tried",
        GapKind::Joint => "every single earlier test was tried, but not every set of several",
        GapKind::Cleaners => "not every cleaner was tried",
        GapKind::Races => "not every overlapping test was tried",
        GapKind::Listing => "there are more dependencies than are listed",
        GapKind::Unshrunk => "a joint cause may name more tests than it needs",
        GapKind::Unexplained => {
            "a failure among other tests could not be traced to any; more --runs may do it"
        }
        GapKind::Retries => {
            "a failure was seen only with retries on; another test's retry may cause it"
        }
        GapKind::Fault => "more threads, processes or passes met a limit or an arithmetic error",
    }
}
