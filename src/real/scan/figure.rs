//! A scan's findings as a graph: each cause is a path of boxes that ends at the tests it affects.
//!
//! A test gets a box for each part that it plays, so no arrow has to turn back.

use super::{Role, ScanReport, ScannedTest};
use crate::render::{
    figure::{Figure, Ink, Link, Network, Node},
    format::plural,
};
use indexmap::{IndexMap, IndexSet};

/// A box of two tests names both, unless the second has more letters than this.
const MOST_LETTERS: usize = 32;
const OTHER: (Ink, &str) = (Ink::Muted, "fails otherwise");

/// Causes that differ only in interchangeable tests: for each step, the tests of which any will do.
type Path<'a> = Vec<Vec<&'a str>>;

impl ScanReport {
    /// The graph of the failing tests and their causes.
    pub fn figure(&self) -> Figure {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for test in self.findings() {
            let key = (test.role, test.needs_causes, &test.causes, &test.cleaners);
            groups.entry(key).or_default().push(test);
        }
        let mut drawing = Drawing::new(self);
        groups.values().for_each(|tests| drawing.add_group(tests));
        let unsettled: Vec<_> = self.unsettled.iter().map(|test| &*test.name).collect();
        if !unsettled.is_empty() {
            let node = drawing.add_box(&unsettled, "and", OTHER);
            drawing.add_remark(node, "not explained");
        }

        let (tests, runs) = (plural(self.suite_size as u64, "test"), plural(self.runs, "real run"));
        let mut subtitle = format!("{tests}, as {runs} showed them.");
        if self.cut_short.is_some() || !self.unsettled.is_empty() {
            subtitle += " The scan left questions open, so arrows may be missing.";
        }
        Figure::new(self.title(&drawing), subtitle, drawing.network)
    }

    fn title(&self, drawing: &Drawing) -> String {
        let is_dependent = |test: &&ScannedTest| {
            matches!(test.role, Role::Victim | Role::Brittle) || !test.causes.is_empty()
        };
        let dependent: IndexSet<_> =
            self.findings().filter(is_dependent).map(|it| &it.name).collect();
        match dependent.len() {
            0 => "No test was found to depend on the order".into(),
            1 => format!("{} depends on the order", drawing.label(dependent[0])),
            count => format!("{} depend on the order", plural(count as u64, "test")),
        }
    }
}

struct Drawing<'a> {
    network: Network,
    /// The full names that have each last part.
    namesakes: IndexMap<&'a str, IndexSet<&'a str>>,
    /// The box at the end of each path, of setters or not.
    steps: IndexMap<(Path<'a>, bool), usize>,
}

impl<'a> Drawing<'a> {
    fn new(report: &'a ScanReport) -> Self {
        let own = |test: &'a ScannedTest| {
            test.causes.iter().flatten().chain(&test.cleaners).chain([&test.name])
        };
        let mut namesakes = IndexMap::<_, IndexSet<_>>::new();
        for name in
            report.findings().flat_map(own).chain(report.unsettled.iter().map(|it| &it.name))
        {
            namesakes.entry(last_part(name)).or_default().insert(&**name);
        }
        let network = Network { meanings: ["runs before", ""], ..Network::default() };
        Self { network, namesakes, steps: IndexMap::new() }
    }

    /// A name without its file and class, if that is enough to tell it from the others.
    fn label<'b>(&self, name: &'b str) -> &'b str {
        if self.namesakes[last_part(name)].len() == 1 { last_part(name) } else { name }
    }

    fn add_group(&mut self, tests: &[&'a ScannedTest]) {
        let (first, names) = (tests[0], Vec::from_iter(tests.iter().map(|test| &*test.name)));
        let ink = match first.role {
            Role::Victim | Role::Brittle => (Ink::Amber, "fails in some orders"),
            Role::Hangs => (Ink::Purple, "hangs"),
            Role::Flaky | Role::Broken => OTHER,
        };
        let affected = self.add_box(&names, "and", ink);
        let remark = match first.role {
            Role::Flaky => "flaky alone",
            Role::Broken => "always fails",
            _ if first.causes.is_empty() => "no cause known",
            Role::Hangs if tests.len() == 1 => "hangs",
            Role::Hangs => "they hang",
            _ => "",
        };
        self.add_remark(affected, remark);

        let (verb, ink) =
            if first.needs_causes { ("sets up", Ink::Blue) } else { ("breaks", Ink::Red) };
        let mut verb = if first.by_import { format!("its import {verb}") } else { verb.into() };
        // That the state changes is known, but not that it is what matters.
        let mut state = "";
        if let Some([only]) = first.state.as_deref() {
            verb += ", and changes";
            state = &only.name;
        }
        for path in paths(&first.causes) {
            let end = self.add_path(&path, first.needs_causes);
            self.add_link(end, affected, &verb, state, ink);
        }
        if !first.cleaners.is_empty() {
            let names = Vec::from_iter(first.cleaners.iter().map(String::as_str));
            let cleaners = self.add_box(&names, "or", (Ink::Green, "undoes the effect"));
            let verb = if first.needs_causes { "undoes the set-up of" } else { "saves" };
            self.add_link(cleaners, affected, verb, "", Ink::Green);
        }
    }

    /// Gives the box of its last step. Paths that begin alike share those boxes.
    fn add_path(&mut self, path: &[Vec<&'a str>], sets_up: bool) -> usize {
        let key = (path.to_vec(), sets_up);
        if let Some(&node) = self.steps.get(&key) {
            return node;
        }
        let ink = if sets_up { (Ink::Blue, "is needed first") } else { (Ink::Red, "pollutes") };
        let (last, earlier) = path.split_last().expect("a cause has a test");
        let previous = (!earlier.is_empty()).then(|| self.add_path(earlier, sets_up));
        let node = self.add_box(last, "or", ink);
        if let Some(previous) = previous {
            self.add_link(previous, node, "then", "", ink.0);
        }
        self.steps.insert(key, node);
        node
    }

    fn add_box(&mut self, names: &[&str], joiner: &str, ink: (Ink, &'static str)) -> usize {
        let mut alike = Vec::from_iter(names.iter().map(|name| self.label(name).to_owned()));
        let shortest = (0..alike.len()).min_by_key(|&at| alike[at].len());
        let name = alike.remove(shortest.expect("a box has a test"));
        let note = match &alike[..] {
            [] => String::new(),
            [other] if other.len() <= MOST_LETTERS => format!("{joiner} {other}"),
            others => format!("{joiner} {}", plural(others.len() as u64, "other")),
        };
        self.network.nodes.push(Node { name, alike, note, ink });
        self.network.nodes.len() - 1
    }

    fn add_remark(&mut self, node: usize, remark: &str) {
        let note = &mut self.network.nodes[node].note;
        if !note.is_empty() && !remark.is_empty() {
            *note += ": ";
        }
        *note += remark;
    }

    fn add_link(&mut self, from: usize, to: usize, verb: &str, through: &str, ink: Ink) {
        let (from, to, verb, through) = (vec![from], vec![to], verb.into(), through.into());
        self.network.links.push(Link { from, to, verb, through, ink, dashed: false });
    }
}

fn last_part(name: &str) -> &str {
    let function = name.split('[').next().unwrap_or_default();
    function.rfind("::").map(|at| &name[at + 2..]).filter(|it| !it.is_empty()).unwrap_or(name)
}

/// Folds together the causes that differ in one step, for each step in turn.
fn paths<'a>(causes: &'a [Vec<String>]) -> Vec<Path<'a>> {
    let single = |cause: &'a Vec<String>| cause.iter().map(|name| vec![&**name]).collect();
    let mut paths: Vec<Path> = causes.iter().map(single).collect();
    for step in 0..causes.iter().map(Vec::len).max().unwrap_or(0) {
        let mut by_rest = IndexMap::<Path, Vec<&str>>::new();
        for mut path in paths {
            let own = path.get_mut(step).map(std::mem::take).unwrap_or_default();
            by_rest.entry(path).or_default().extend(own);
        }
        let fold = |(mut path, tests): (Path<'a>, Vec<&'a str>)| {
            if let Some(place) = path.get_mut(step) {
                *place = tests;
            }
            path
        };
        paths = by_rest.into_iter().map(fold).collect();
    }
    paths
}
