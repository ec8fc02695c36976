//! The dependency graph, as what acts on each test.

use super::{Alike, Edge, EdgeKind, GapKind, Graph, Node, Passing, Role, Safety, Source};
use crate::{
    experiment::{Plan, Setup, Width},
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
    let suffers = |node: &&Node| {
        !node.alone.is_zero()
            || node.fails_otherwise.is_some()
            || !graph.edges_to(node.test)[0].is_empty()
    };
    let sufferers: Vec<_> = graph.tests.iter().filter(suffers).collect();
    for node in sufferers.iter().take(MOST_ROWS) {
        let roles: Vec<_> = node.roles.iter().map(ToString::to_string).collect();
        let name = format::inert(&scenario[node.test].name);
        let roles = if roles.is_empty() { "can fail".into() } else { roles.join(", ") };
        say!(out, "{BOLD}{name}{BOLD:#}: {BAD}{roles}{BAD:#}");
        if node.alone.is_one() && node.alone.fraction().is_some() {
            say!(out, "  always fails alone");
        } else if !node.alone.is_zero() {
            say!(out, "  fails alone in {}", format::rate(&node.alone));
        } else if let Some(Plan { setup, .. }) = &node.fails_otherwise {
            let when = if setup.runner.clock != scenario.runner.clock {
                "at some times of day"
            } else if setup.is_parallel() {
                "when tests run in parallel"
            } else {
                "over several passes"
            };
            say!(out, "  fails by itself {when}");
        }
        if let Some(plan) = node.fails_alone.as_ref().or(node.fails_otherwise.as_ref()) {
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
        0 if !graph.latent.is_empty() => {
            say!(out, "No test was found to fail with these settings.\n")
        }
        0 => say!(out, "No test was found to fail, alone or through another.\n"),
        1..=MOST_ROWS => {}
        all => say!(out, "{}\n", more_tests(all - MOST_ROWS)),
    }

    let hidden: Vec<_> = graph.latent.chunk_by(|a, b| a.to == b.to).collect();
    for latent in hidden.iter().take(MOST_ROWS) {
        let name = format::inert(&scenario[latent[0].to].name);
        say!(
            out,
            "{BOLD}{name}{BOLD:#}: {DOUBTFUL}can fail with more threads, processes or passes{DOUBTFUL:#}"
        );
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
        let mut who = culprits(scenario, edges.iter().map(|edge| &edge.from[..]), edge.to);
        let others: usize = edges.iter().map(|edge| unlisted(&edge.alike, edge.to)).sum();
        if others > 0 {
            let others = format::plural(others as u64, "similar test");
            who += &if edge.alike_are_proved() {
                format!(" or any of {others}")
            } else {
                format!(" (one is enough, so {others} were not all tried)")
            };
        }
        let verb = match edge.kind {
            EdgeKind::Pollutes if edge.leak => "hit by a task left running by",
            EdgeKind::Pollutes => "polluted by",
            EdgeKind::Cleans => "cleaned up by",
            EdgeKind::SetsUp => "set up by",
            EdgeKind::Races => "races with",
        };
        let against = match edge.kind {
            EdgeKind::Cleans => {
                let polluters = culprits(scenario, edge.against.chunks(1), edge.to);
                match unlisted(&edge.against_alike, edge.to) {
                    0 => format!(" after {polluters}"),
                    others => format!(
                        " after {polluters} or any of {}",
                        format::plural(others as u64, "similar test")
                    ),
                }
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

/// How many tests of `alike` an edge to `test` does not name.
pub(super) fn unlisted(alike: &Option<Alike>, test: TestId) -> usize {
    alike.as_ref().map_or(0, |it| it.len() - 1 - usize::from(it.binary_search(&test).is_ok()))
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
    let mut out = String::new();
    let mut safe = |label: &str, verdict: fn(Safety) -> Option<bool>, tried: &str| {
        let [safe, not_safe, unknown] = [Some(true), Some(false), None].map(|wanted| {
            let nodes = graph.tests.iter().filter(|node| verdict(node.safe) == wanted);
            nodes.map(|node| node.test).collect::<Vec<_>>()
        });
        let names = |some: &[TestId]| tests(scenario, some, "and");
        match (&safe[..], &not_safe[..], &unknown[..]) {
            (_, [], []) => say!(out, "{label:19}all{tried}"),
            ([], _, []) => say!(out, "{label:19}none"),
            (_, _, []) => say!(out, "{label:19}all but {}{tried}", names(&not_safe)),
            ([], ..) => say!(out, "{label:19}none for certain"),
            _ => say!(out, "{label:19}{}{tried}", names(&safe)),
        }
        if !unknown.is_empty() {
            if !not_safe.is_empty() {
                say!(out, "{:19}{}", "  not safe:", names(&not_safe));
            }
            say!(out, "{DOUBTFUL}{:19}{DOUBTFUL:#}{}", "  not fully tried:", names(&unknown));
        }
    };
    let tried = match graph.width {
        Width { threads: 1, processes: 1 } => String::new(),
        Width { threads: 1, processes } => format!(" (tried with up to {processes} processes)"),
        Width { threads, processes: 1 } => format!(" (tried with up to {threads} threads)"),
        Width { threads, processes } if threads == processes => {
            format!(" (tried with up to {threads} threads or processes)")
        }
        Width { threads, processes } => {
            format!(" (tried with up to {threads} threads or {processes} processes)")
        }
    };
    safe("Safe alone:", |safety| safety.alone, "");
    safe("Safe in parallel:", |safety| safety.parallel, &tried);
    safe("Safe in any shard:", |safety| safety.shard, "");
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
        say!(out, "Exact: chance plays no part in these results.");
    } else {
        say!(
            out,
            "Where chance plays a part, each test that was not found to fail ran at least {}\n\
             alone, and as often with each test that can affect it. That finds a flake of {} or more\n\
             999 times in 1,000; a rarer one can be missed.",
            format::plural(graph.least_runs, "time"),
            format::percent(graph.smallest_sure_flake()),
        );
    }
    if let Some(runs) = graph.mixed_runs {
        let orders = format::plural(runs, "random order");
        say!(out, "Tests that can affect one another also ran all together, in at least {orders}.");
    }
    if graph.false_alarm > 0.0 {
        let odds = format::count((1.0 / graph.false_alarm.max(1e-6)) as u64);
        say!(out, "The chance that any dependency above is just bad luck is under 1 in {odds}.");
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
        GapKind::Races => "not every test that could run beside it was fully tried",
        GapKind::Passes => "later passes were not tried often enough",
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
