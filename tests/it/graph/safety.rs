//! What the graph calls safe and what it promises to find, against brute force.

use crate::serial_suites::{keeps_groups, permutations};
use flakesim::{
    estimate::Sampling,
    experiment::Setup,
    lab::graph::{EdgeKind, Graph},
    program::Program,
    scenario::{Order, RunnerValue, Scenario, TestId},
    sim::{Results, Seed, Simulator},
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use std::collections::BTreeSet;

/// `|` separates choices. Draws have few values, so that a failure is either impossible or common.
const RUNNERS: &str = "|||threads = 2|threads = 3|processes = 2|count = 2|cores = 1|cores = 2\nthreads = 3|\
    profile = 'go'|profile = 'go'\nthreads = 2|profile = 'pytest'|profile = 'jest'|profile = 'nextest'|\
    race = true\nthreads = 2|order = 'flat'|process_timeout = '40ms'";
const TIMES: &str = "1ms|2ms|3ms|12ms|pick(1ms, 4ms)|uniform(1, 3) * 1ms";
const HOOKS: &str = "||||before_each = 'reset R'|after_each = 'reset R'|after_all = 'reset R'|\
    before_all = 'write R = 1; defer { reset R }'|before_all = 'work T'";
const BODIES: &str = "work T|sleep T|expect R == 0|work T; expect R == 0|expect R < 2; work T|\
    write R = 1; work T; expect R == 1; reset R|work T; write R = 1; work T; reset R|\
    write R += 1; defer { write R -= 1 }; work T; expect R < 3|work T; write R = 1; reset R|\
    lock m { write R = 2; work T; expect R == 2; reset R }|lock m { work T; expect R == 0 }|\
    lock m { write R = 1; work T; defer { reset R } }|lock m { work T; lock a { } }|\
    lock a { work T; lock m { } }|write R = 1|reset R; work T|work T; write b = a|\
    spawn { work T; write own = 1 }; wait own == 1 timeout 15ms|spawn { sleep T; write R = 0 }|\
    spawn { sleep T; write R = 1; sleep T; reset R }; join|work T; if R > 1 { crash }|\
    read t = now; work T; expect now - t < 14ms|expect worker < 2|wait R == 0 timeout 2ms";

struct Writer(ChaCha8Rng);

impl Writer {
    fn pick(&mut self, choices: &'static str) -> &'static str {
        choices.split('|').nth(self.0.next_u32() as usize % choices.split('|').count()).unwrap()
    }

    /// One of `choices`, with one resource for each `R` and a time for each `T`.
    fn steps(&mut self, choices: &'static str) -> String {
        let text = self.pick(choices).replace('R', self.pick("a|a|a|b|disk|rows[1]|rows[2]"));
        text.split('T')
            .map(String::from)
            .reduce(|all, rest| all + self.pick(TIMES) + &rest)
            .unwrap()
    }
}

/// Two to five timed tests that share a little, and mostly pass.
fn suite(number: u64) -> String {
    let mut writer = Writer(ChaCha8Rng::seed_from_u64(number));
    let mut text = format!(
        "[runner]\n{}\n[resources]\na = 0\nb = 0\nm = 0\nown = {{ initial = 0, scope = 'test' }}
         disk = {{ initial = 0, scope = 'machine' }}\nrows = {{ initial = 0, keyed = true }}\n",
        writer.pick(RUNNERS)
    );
    for index in 0..2 + number % 4 {
        let group = if index == 0 { "u" } else { writer.pick("u|u|v|w") };
        let keys =
            writer.pick("||||parallel = true|parallel = true|parallel = false|timeout = '20ms'");
        text +=
            &format!("[tests.'{group}::t{index}']\nsteps = '{}'\n{keys}\n", writer.steps(BODIES));
    }
    text + &format!("[groups.u]\n{}\n", writer.steps(HOOKS))
}

/// The tests that fail under `setup` in any order of any set of tests, at any of a few seeds.
fn failing(scenario: &Scenario, setup: &Setup) -> BTreeSet<TestId> {
    let (program, mut failing) = (Program::compile(setup.apply(scenario)), BTreeSet::new());
    let (mut simulator, mut results) = (Simulator::new(&program), Results::default());
    for mask in 1..1u32 << scenario.tests.len() {
        let set: Vec<_> = scenario.test_ids().filter(|test| mask >> test.0 & 1 == 1).collect();
        let is_possible =
            |order: &Vec<_>| scenario.runner.order == Order::Flat || keeps_groups(scenario, order);
        for order in permutations(&set).into_iter().filter(is_possible) {
            for seed in 1_000_000..1_000_004 {
                results.clear();
                simulator.run_order(&order, Seed(seed), &mut results).unwrap();
                failing.extend(results.failed());
            }
        }
    }
    failing
}

/// `SUITES=5000 cargo test graph::safety` tries more.
#[test]
fn a_safe_test_passes_in_every_shard_and_at_every_width() {
    let suites = std::env::var("SUITES").map_or(120, |count| count.parse().unwrap());
    let (mut verdicts, mut wrong) = ([0; 3], Vec::new());
    for text in (0..suites).map(suite) {
        let scenario: Scenario = text.parse().unwrap();
        let graph = Graph::of(&scenario, Sampling::default()).unwrap();
        let own = Setup::of(&scenario.runner);
        let threads = (2..=graph.width.threads).map(RunnerValue::Threads);
        let wider = threads.chain((2..=graph.width.processes).map(RunnerValue::Processes));
        let in_shard = failing(&scenario, &own);
        let mut in_parallel = in_shard.clone();
        in_parallel.extend(wider.flat_map(|width| failing(&scenario, &own.with(width))));
        for node in &graph.tests {
            for (safe, failing) in
                [(node.safe.shard, &in_shard), (node.safe.parallel, &in_parallel)]
            {
                verdicts[safe.map_or(2, usize::from)] += 1;
                if safe == Some(true) && failing.contains(&node.test) {
                    wrong.push(format!(
                        "{} is {:?} in\n{text}",
                        scenario[node.test].name, node.safe
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} of {verdicts:?}:\n{}", wrong.len(), wrong.join("\n"));
    let [not_safe, safe, unknown] = verdicts;
    assert!(safe > 2 * suites && not_safe > suites / 2 && unknown < safe / 10, "{verdicts:?}");
}

#[test]
fn a_test_with_only_its_own_state_is_never_polluted() {
    let bodies = "spawn { write n = uniform(0, 4) }; join; wait n > 0|expect chance(70%); write n += 1; expect n == 1|\
        spawn { work T; write n = 1 }; sleep T; expect n == 1|write n += 1; if chance(20%) { crash }|\
        spawn { write n = 1 }; spawn { write n = 2 }; join; expect n == 1|work T; expect n == 0; write n = 1";
    let mut flaky = 0;
    for number in 0..60 {
        let mut writer = Writer(ChaCha8Rng::seed_from_u64(number));
        let runner = writer.pick(
            "|count = 3|profile = 'go'|profile = 'vitest'|profile = 'junit'\ncount = 2|threads = 2",
        );
        let tests: String = (0..=number % 3)
            .map(|index| format!("'u{index}::t' = '{}'\n", writer.steps(bodies)))
            .collect();
        let text = format!(
            "[runner]\n{runner}\n[resources]\nn = {{ initial = 0, scope = 'test' }}\n[tests]\n{tests}"
        );
        let graph =
            Graph::of(&text.parse().unwrap(), Sampling { runs: 2000, seed: Seed(0) }).unwrap();
        let mut edges = graph.edges.iter().chain(&graph.latent);
        assert!(edges.all(|edge| edge.kind != EdgeKind::Pollutes), "{:?} in\n{text}", graph.edges);
        flaky += graph.tests.iter().filter(|node| !node.alone.is_zero()).count();
    }
    assert!(flaky > 60, "{flaky}");
}

/// Each of 2,000 flakes of exactly the promised size is missed with a chance under 1 in 1,000, so
/// more than 9 are missed less than 1 time in 20,000.
#[test]
fn a_flake_of_the_promised_size_is_found_as_often_as_promised() {
    let kinds = [
        "'t#' = 'expect # > 0; expect not chance(P)'",
        "'t#' = { steps = 'work #us; if chance(P) { sleep 30s }', timeout = '5s' }",
        "'p#' = 'if chance(P) { write r# = 1 }'\n't#' = 'expect r# == 0'",
        "'p#' = 'if chance(P) { write r# = 1 }; work 2ms; reset r#'\n't#' = 'work 1ms; expect r# == 0'",
    ];
    let graph_of = |kind: &str, share: f64, seed| {
        let each = |text: &str| {
            (1..=250).map(|n| text.replace('#', &n.to_string()) + "\n").collect::<String>()
        };
        let tests = each(&kind.replace('P', &share.to_string()));
        let scenario: Scenario =
            format!("[resources]\n{}[tests]\n{tests}", each("r# = 0")).parse().unwrap();
        (Graph::of(&scenario, Sampling { runs: 2000, seed: Seed(seed) }).unwrap(), scenario)
    };
    let mut missed = 0;
    for (kind, seed) in kinds.into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        let promised = graph_of(kind, 1e-12, seed).0.smallest_sure_flake();
        let (graph, scenario) = graph_of(kind, promised, seed);
        assert!(promised < 0.02, "{kind}: {promised}");
        let victims =
            || graph.tests.iter().filter(|node| scenario[node.test].name.starts_with('t'));
        missed += victims().filter(|node| node.safe.parallel != Some(false)).count();
    }
    assert!(missed <= 9, "{missed}");
}
