//! The graph against brute force over every order of every set of tests.

use crate::serial_suites::{Mix, permutations, suite};
use flakesim::{
    estimate::Sampling,
    experiment::{Basis, Plan},
    lab::graph::{Edge, EdgeKind, Graph, Passing, Source},
    program::Program,
    scenario::{Document, Outcome, Scenario, TestId},
    sim::{Results, Seed, Simulator, Trace},
};

const FEW_RUNS: Sampling = Sampling { runs: 200, seed: Seed(0) };

struct Brute<'p> {
    simulator: Simulator<'p>,
    tests: Vec<TestId>,
}

impl Brute<'_> {
    fn results(&mut self, order: &[TestId]) -> Results {
        let mut results = Results::default();
        self.simulator.run_order(order, Seed(0), &mut results).unwrap();
        results
    }

    /// Whether `test` runs after `order`, and fails or passes as `fails` says.
    fn ends(&mut self, order: &[TestId], test: TestId, fails: bool) -> bool {
        let outcome = self.results(&[order, &[test]].concat()).outcome(test);
        outcome != Outcome::NotRun && outcome.is_failure() == fails
    }

    /// The smallest sets of other tests with an order after which `test` ends that way.
    fn smallest_sets(&mut self, test: TestId, fails: bool) -> Vec<Vec<TestId>> {
        let mut found: Vec<Vec<TestId>> = Vec::new();
        for mask in (1..1u32 << self.tests.len()).filter(|mask| mask >> test.0 & 1 == 0) {
            let set: Vec<_> =
                self.tests.iter().copied().filter(|other| mask >> other.0 & 1 == 1).collect();
            if !found.iter().any(|known| known.iter().all(|other| set.contains(other)))
                && permutations(&set).iter().any(|order| self.ends(order, test, fails))
            {
                found.push(set);
            }
        }
        found
    }
}

/// Whether `source` is `test`, or a hook that runs with it.
fn stands_for(scenario: &Scenario, source: Source, test: TestId) -> bool {
    match source {
        Source::Test(other) => other == test,
        Source::Hook(group, _) => scenario[group].tests.contains(&test.0),
    }
}

fn covers(scenario: &Scenario, edge: &Edge, set: &[TestId]) -> bool {
    set.iter().all(|&test| edge.from.iter().any(|&source| stands_for(scenario, source, test)))
        && edge
            .from
            .iter()
            .all(|&source| set.iter().any(|&test| stands_for(scenario, source, test)))
}

#[test]
fn edges_and_passing_orders_match_brute_force() {
    let (mut joint, mut hooks, mut cleaners, mut impossible, mut unknown) = (0, 0, 0, 0, 0);
    for number in 0..600 {
        // Otherwise any test of another unit can split a unit's process, which is no dependency.
        let text = suite(number, Mix::State).replace("'unit'\ndistribute = 'test'", "'unit'");
        let scenario: Scenario = text.parse().unwrap();
        let (graph, program) = (
            Graph::of(&scenario, Sampling { runs: 1000, ..FEW_RUNS }).unwrap(),
            Program::plain(scenario.clone()),
        );
        let tests: Vec<_> = scenario.test_ids().collect();
        let mut brute = Brute { simulator: Simulator::new(&program), tests: tests.clone() };
        // Tests that wait for a lock in parallel can tie.
        assert!(
            (graph.exact || text.contains("lock")) && graph.gaps.is_empty(),
            "{:?} in\n{text}",
            graph.gaps
        );

        for &test in &tests {
            let harms = brute.ends(&[], test, false);
            let kind = if harms { EdgeKind::Pollutes } else { EdgeKind::SetsUp };
            let of_kind =
                |kind| graph.edges_to(test)[0].iter().filter(move |edge| edge.kind == kind);
            let sets = brute.smallest_sets(test, harms);
            for set in &sets {
                assert!(
                    of_kind(kind).any(|edge| covers(&scenario, edge, set)),
                    "{set:?} {kind} {test:?} is missing in\n{text}"
                );
                joint += usize::from(set.len() > 1);
            }
            // The others need a later test to keep a group open; their witnesses are checked below.
            for edge in of_kind(kind).filter(|edge| edge.witness.order.last() == Some(&test)) {
                let mut set = edge.witness.order.clone();
                set.retain(|&other| other != test);
                set.sort_unstable();
                assert!(sets.contains(&set), "{edge:?} is not among {sets:?} in\n{text}");
                hooks += usize::from(edge.from.iter().any(|source| source.test().is_none()));
            }
            for polluter in sets.iter().filter(|set| harms && set.len() == 1).map(|set| set[0]) {
                for &other in tests.iter().filter(|&&other| other != test && other != polluter) {
                    if brute.ends(&[polluter, other], test, false) {
                        let undoes = |edge: &Edge| {
                            edge.against
                                .iter()
                                .any(|&source| stands_for(&scenario, source, polluter))
                        };
                        let listed = of_kind(EdgeKind::Cleans)
                            .any(|edge| covers(&scenario, edge, &[other]) && undoes(edge));
                        assert!(listed, "{other:?} cleans {test:?} after {polluter:?} in\n{text}");
                        cleaners += 1;
                    }
                }
            }
        }

        for edge in &graph.edges {
            assert_eq!(edge.evidence, Basis::Exact, "{text}");
            let [with, without] = [&edge.witness, &edge.control]
                .map(|plan| brute.results(&plan.order).outcome(edge.to).is_failure());
            assert!(with == edge.kind.harms() && without != with, "{edge:?} in\n{text}");
        }
        let mut passes = |order: &Vec<TestId>| brute.results(order).failed().is_empty();
        match &graph.passing {
            Passing::Order(plan) => {
                assert!(plan.order.len() == tests.len() && passes(&plan.order), "{text}")
            }
            Passing::Impossible(_) => {
                assert_eq!(permutations(&tests).into_iter().find(passes), None, "{text}");
                impossible += 1;
            }
            Passing::Unknown => unknown += 1,
        }
    }
    let seen = [joint, hooks, cleaners, impossible];
    assert!(seen.iter().all(|&count| count > 50) && unknown == 0, "{seen:?}, {unknown} unknown");
}

/// How `test` ends when the printed arguments for `plan` are applied to the scenario's text.
fn replay(text: &str, scenario: &Scenario, plan: &Plan, test: TestId) -> Outcome {
    let mut document = Document::parse("suite.toml", text).unwrap();
    let arguments = plan.arguments(&std::sync::Arc::new(scenario.clone()).into());
    let (sets, seed) = arguments.split_at(arguments.len() - 2);
    sets.chunks(2).for_each(|set| document.set(&set[1]).unwrap());
    let trace = Trace::record(document.check().unwrap(), seed[1].parse().unwrap());
    trace.unwrap().results.outcome(test)
}

#[test]
fn every_witness_replays() {
    let mut replayed = 0;
    for number in 0..140 {
        let text = suite(number, Mix::Chance);
        let Ok(scenario) = text.parse::<Scenario>() else {
            continue;
        };
        let graph = Graph::of(&scenario, FEW_RUNS).unwrap();
        for edge in graph.edges.iter().chain(&graph.latent) {
            let [with, without] =
                [&edge.witness, &edge.control].map(|plan| replay(&text, &scenario, plan, edge.to));
            let (failing, passing) =
                if edge.kind.harms() { (with, without) } else { (without, with) };
            assert!(failing.is_failure() && passing == Outcome::Passed, "{edge:?} in\n{text}");
            replayed += 1;
        }
        for node in &graph.tests {
            let alone =
                node.fails_alone.as_ref().map(|plan| replay(&text, &scenario, plan, node.test));
            assert!(alone.is_none_or(Outcome::is_failure), "{node:?} in\n{text}");
        }
    }
    assert!(replayed > 200, "{replayed}");
}
