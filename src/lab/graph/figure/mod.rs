//! The dependency graph, with roles and resources, and tests that stand alike folded together.

mod fold;

use super::{EdgeKind, Graph, Role, Source, text::through};
use crate::{
    render::{
        figure::{Figure, Ink, Link, Network, Node},
        format::{self, short},
    },
    scenario::{ResourceId, Scenario},
};
use fold::{Bundle, Class, EdgeStyle};
use std::collections::BTreeSet;

/// A box lists all its tests if their names are no longer than this together.
const MOST_LETTERS: usize = 52;

/// The tests that have a role, and what passes between them.
pub fn network(scenario: &Scenario, graph: &Graph) -> Figure {
    let classes = fold::classes(graph);
    let bundles = fold::bundles(graph, &classes);
    let link = |bundle: &Bundle| Link {
        from: bundle.from.clone(),
        to: bundle.to.clone(),
        verb: verb(bundle.style),
        through: resources(scenario, bundle),
        ink: match bundle.style.kind {
            EdgeKind::Pollutes => Ink::Red,
            EdgeKind::Cleans => Ink::Green,
            EdgeKind::SetsUp => Ink::Blue,
            EdgeKind::Races => Ink::Purple,
        },
        dashed: bundle.style.latent,
    };
    let network = Network {
        nodes: classes.iter().map(|class| node(scenario, class)).collect(),
        links: bundles.iter().map(link).collect(),
        meanings: ["affects", "would affect, with more threads, processes or passes"],
    };
    let evidence = match graph.exact {
        true => "exact".into(),
        false => format!("at least {} each", format::plural(graph.least_runs, "run")),
    };
    let tests = format::plural(graph.tests.len() as u64, "test");
    let remarks = if graph.gaps.is_empty() {
        ""
    } else {
        " The search was cut short, so arrows may be missing."
    };
    let subtitle = format!("{tests} in any order, with retries off; {evidence}.{remarks}");
    Figure::new(finding(scenario, graph, &classes, &bundles), subtitle, network)
}

fn label(role: &Role) -> String {
    // Its name would mislead where the cause is a die and not a clock.
    if *role == Role::Timing { "flaky alone".into() } else { role.to_string() }
}

fn node(scenario: &Scenario, Class { members, roles }: &Class) -> Node {
    let mut note = match (roles, members[0]) {
        (_, Source::Hook(..)) => "hook".into(),

        _ => roles.iter().map(label).collect::<Vec<_>>().join(", "),
    };
    let mut names: Vec<String> = members.iter().map(|member| member.name(scenario)).collect();
    if names.iter().map(|name| name.chars().count() + 2).sum::<usize>() <= MOST_LETTERS {
        names = vec![names.join(", ")];
    }
    let alike = names.split_off(1);
    if !alike.is_empty() {
        let more = format!("and {} more alike", format::count(alike.len() as u64));
        note = if note.is_empty() { more } else { format!("{more}: {note}") };
    }
    let ink = match roles.first() {
        Some(Role::Victim | Role::Brittle | Role::Timing | Role::Broken) => {
            (Ink::Amber, "can fail")
        }
        Some(Role::Polluter) => (Ink::Red, "breaks another"),
        Some(Role::Cleaner) => (Ink::Green, "undoes the damage"),
        Some(Role::Setter) => (Ink::Blue, "is needed first"),
        Some(Role::Racer) => (Ink::Purple, "races"),
        None => (Ink::Muted, "takes part"),
    };

    Node { name: names.remove(0), alike, note, ink }
}

fn verb(style: EdgeStyle) -> String {
    let verb = match (style.kind, style.leak) {
        (EdgeKind::Races, _) => "races on",
        (_, true) => "leaks a task into",
        (kind, false) => kind.verb(),
    };
    if style.joint { format!("only jointly {verb}") } else { verb.into() }
}

fn resources(scenario: &Scenario, bundle: &Bundle) -> String {
    let resources: Vec<ResourceId> = bundle.resources.iter().copied().collect();
    match &resources[..] {
        [first, rest @ ..] if rest.len() > 2 => {
            format!("{} and {} more", scenario[*first].name, rest.len())
        }
        few => through(scenario, few),
    }
}

fn finding(scenario: &Scenario, graph: &Graph, classes: &[Class], bundles: &[Bundle]) -> String {
    let who = |sources: BTreeSet<Source>| match (sources.first(), sources.len()) {
        (Some(only), 1) => short(&only.name(scenario)).to_owned(),
        (_, count) => format::plural(count as u64, "test"),
    };
    let members = |indices: &[usize]| -> Vec<Source> {
        indices.iter().flat_map(|&index| classes[index].members.clone()).collect()
    };
    let Some(first) = bundles.first() else {
        let alone: BTreeSet<Source> = graph
            .tests
            .iter()
            .filter(|node| !node.roles.is_empty() || node.fails_otherwise.is_some())
            .map(|node| Source::Test(node.test))
            .collect();
        return match alone.is_empty() {
            true => "No test was found to fail, alone or through another".into(),
            false => {
                format!("{} can fail alone, and no test was found to depend on another", who(alone))
            }
        };
    };
    let is_alike = |bundle: &&Bundle| {
        (bundle.style.kind, bundle.style.latent) == (first.style.kind, first.style.latent)
    };
    let alike: Vec<&Bundle> = bundles.iter().filter(is_alike).collect();
    let from: BTreeSet<Source> = alike.iter().flat_map(|bundle| members(&bundle.from)).collect();
    let to: BTreeSet<Source> = alike.iter().flat_map(|bundle| members(&bundle.to)).collect();
    let used: BTreeSet<ResourceId> =
        alike.iter().flat_map(|bundle| bundle.resources.iter().copied()).collect();
    let via = match used.first() {
        Some(&only) if used.len() == 1 => format!(" through {}", scenario[only].name),
        _ => String::new(),
    };
    if first.style.kind == EdgeKind::SetsUp {
        let verb = if to.len() == 1 { "depends" } else { "depend" };
        let setters = if from.len() == 1 { who(from) } else { "earlier tests".into() };
        return format!("{} {verb} on {setters}{via}", who(to));
    }
    let verb = match first.style.kind {
        EdgeKind::Cleans => "can save",
        _ if first.style.latent => "could break",
        _ if from != to && alike.iter().all(|bundle| bundle.style.joint) => "together can break",
        _ => "can break",
    };
    let target = match to.len() {
        1 if from == to => "itself".into(),
        _ if from == to => "each other".into(),
        _ => who(to),
    };
    format!("{} {verb} {target}{via}", who(from))
}
