//! Inputs on which a graph is easily wrong, small and large.

use super::{
    graph_of,
    shapes::{SHAPES, shape},
    spell,
};
use crate::support::{data, flakesim};
use flakesim::{
    estimate::Sampling,
    lab::graph::{EdgeKind, GapKind, Graph, Passing, Role},
    program::Program,
    scenario::{Scenario, TestId},
    sim::Seed,
};
use serde_json::{Value, json};

fn path(name: &str) -> String {
    data("verdicts").join(name).with_extension("toml").to_str().unwrap().into()
}

fn graph_of_file(name: &str) -> (Scenario, Graph) {
    graph_of(&std::fs::read_to_string(path(name)).unwrap())
}

fn parallel(graph: &Graph) -> Vec<Option<bool>> {
    graph.tests.iter().map(|node| node.safe.parallel).collect()
}

/// The tests that fail when `witness` is replayed.
fn failed(source: &[&str], witness: &Value) -> Value {
    let witness: Vec<_> =
        witness.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    flakesim([&["replay", "--json"], source, &witness].concat()).json()["failed"].clone()
}

#[test]
fn a_second_pass_is_only_a_second_chance_to_fail() {
    for name in ["false-self-pollution", "once-queue"] {
        let (_, graph) = graph_of_file(name);
        let mut edges = graph.edges.iter().chain(&graph.latent);
        assert!(edges.all(|edge| edge.witness.order.len() > 1) && graph.gaps.is_empty(), "{name}");
    }
}

#[test]
fn a_flaky_test_can_still_pollute_its_fourth_pass() {
    let (_, graph) =
        graph_of("resources.n = 0\ntests.t = 'write n += 1; expect chance(90%); expect n != 4'");
    assert_eq!(
        graph.latent.iter().map(|it| it.witness.setup.runner.count).collect::<Vec<_>>(),
        [4]
    );
}

#[test]
fn unmarked_tests_are_tried_as_if_they_were_marked() {
    let file = path("go-parallel");
    let graph = flakesim(["graph", "--json", &file]).json();
    assert!(graph["tests"].as_array().unwrap().iter().all(|it| it["safe"]["parallel"] == false));
    assert_eq!(failed(&[&file], &graph["latent"][0]["witness"]), json!(["p::TestB"]));
}

#[test]
fn a_test_that_may_not_overlap_is_not_called_safe_in_parallel() {
    let (_, graph) = graph_of(
        "resources.x = 0
         tests.a = { steps = 'write x = 1; work 2ms; reset x', parallel = false }
         tests.b = 'work 1ms; expect x == 0'
         tests.c = { steps = 'work 1ms', parallel = false }",
    );
    assert_eq!(parallel(&graph), [None, Some(true), Some(true)]);
}

#[test]
fn a_runner_without_threads_is_tried_only_in_processes() {
    let text = std::fs::read_to_string(path("go-parallel")).unwrap();
    let (_, graph) = graph_of(&text.replace("\"go\"", "\"pytest\""));
    assert_eq!((graph.width.threads, graph.width.processes), (1, 2));
    assert_eq!(parallel(&graph), [Some(true); 2]);
}

#[test]
fn a_pool_is_tried_until_it_runs_dry_or_the_width_is_stated() {
    let (_, graph) = graph_of_file("pool");
    assert_eq!(parallel(&graph), [Some(false); 6]);
    assert!(graph.latent.iter().all(|edge| edge.witness.setup.runner.threads == 6));

    let text = std::fs::read_to_string(path("pool")).unwrap();
    let (_, graph) = graph_of(&text.replace("copies = 6", "copies = 40").replace("<= 5", "<= 8"));
    assert_eq!((graph.width.threads, &graph.latent[..].len()), (8, &0));
}

#[test]
fn a_victim_is_not_safe_in_a_shard_without_its_cleaner() {
    let (_, graph) = graph_of_file("shard");
    let shard: Vec<_> = graph.tests.iter().map(|node| node.safe.shard).collect();
    assert_eq!(shard, [Some(true), Some(true), Some(false)]);
}

#[test]
fn no_joint_cause_holds_a_cause() {
    let (scenario, graph) = graph_of_file("hog");
    assert_eq!(spell(&scenario, &graph.edges), [1, 2, 3].map(|n| format!("hog_{n} races v via ")));
    assert!(graph.latent.is_empty());
}

#[test]
fn a_rare_stall_is_found() {
    let (_, graph) = graph_of_file("rare-stall");
    let alone = &graph.tests[0].alone;
    assert!(alone.low() < 0.005 && 0.005 < alone.high(), "{alone:?}");
    assert_eq!(graph.tests[0].safe.alone, Some(false));
}

#[test]
fn a_fixed_clock_hides_nothing() {
    let file = path("local-date");
    let source = [&*file, "--set", "runner.clock=0s"];
    let graph = flakesim([&["graph", "--json"], &source[..]].concat()).json();
    let test = &graph["tests"][0];
    assert_eq!((&graph["exact"], &test["safe"]["alone"]), (&json!(false), &json!(false)));
    assert_eq!(failed(&source, &test["fails_otherwise"]), json!([test["name"]]));

    let fixed = flakesim([&["graph", "--json", "--variant", "fixed"], &source[..]].concat()).json();
    assert_eq!(
        (&fixed["exact"], &fixed["tests"][0]["safe"]["alone"]),
        (&json!(false), &json!(true))
    );
}

#[test]
fn a_hang_in_a_loop_is_measured_in_full() {
    let (_, graph) = graph_of_file("poll-loop");
    let alone = &graph.tests[0].alone;
    assert!(alone.low() < 0.1 && 0.1 < alone.high() && alone.high() < 0.11, "{alone:?}");
    assert_eq!(graph.gaps, []);
}

/// A second step in the loop keeps it a loop.
#[test]
fn a_loop_that_only_sleeps_ends_when_any_other_would() {
    let time = |more: &str| {
        let steps = format!(
            "spawn {{ sleep uniform(0s, 90ms); write done = true }}; while not done {{ sleep 7ms {more} }}"
        );
        let scenario: Scenario =
            format!("resources.done = false\ntests.t = '{steps}'").parse().unwrap();
        Sampling::default().estimate(&Program::compile(scenario)).unwrap().suite.mean_seconds
    };
    assert_eq!(time(""), time("; read x = 1"));
}

#[test]
fn one_test_without_the_lock_makes_all_unsafe() {
    let (_, graph) = graph_of(&shape("locked", 500));
    assert_eq!(parallel(&graph), [Some(true); 500]);

    let forgetful = "forgets = 'write db = 0; work lognormal(5ms, 0.5); expect db == 0'";
    let (_, graph) = graph_of(&(shape("locked", 500) + forgetful));
    assert_eq!(parallel(&graph), [Some(false); 501]);
}

/// In 2,000 runs of the file as it is, a safe test may time out only as a rarer flake than promised.
#[test]
fn tests_that_time_out_on_shared_cores_are_not_safe() {
    let (scenario, graph) = graph_of(&shape("cores", 500));
    let rates =
        Sampling { runs: 2000, seed: Seed(7) }.estimate(&Program::compile(scenario)).unwrap();
    let mut safe = 0;
    for (node, rates) in graph.tests.iter().zip(&rates.tests) {
        let rate = rates.failures();
        if rate.low() > graph.smallest_sure_flake() {
            assert_eq!(node.safe.parallel, Some(false), "{node:?} fails in {rate:?}");
        }
        safe += usize::from(node.safe.parallel == Some(true));
    }
    assert!(safe > 50 && graph.gaps.is_empty(), "{safe} are safe; {:?}", graph.gaps);
}

#[test]
fn no_large_shape_is_cut_short() {
    for (name, _) in SHAPES {
        let (_, graph) = graph_of(&shape(name, 1000));
        assert_eq!(graph.gaps.iter().map(|gap| gap.kind).collect::<Vec<GapKind>>(), [], "{name}");
        assert!(matches!(graph.passing, Passing::Order(_)), "{name}");
    }
}

#[test]
fn one_edge_stands_for_all_that_pollute_or_clean_alike() {
    let cleaners: String = (0..30).map(|n| format!("c{n} = 'work {n}ms; reset db'\n")).collect();
    let (scenario, graph) = graph_of(&(shape("polluters", 400) + &cleaners));
    let named = |wanted: &dyn Fn(&str) -> bool| -> Vec<TestId> {
        scenario.test_ids().filter(|&test| wanted(&scenario[test].name)).collect()
    };
    let polluters =
        named(&|name| name.starts_with('f') && name.ends_with(['1', '3', '5', '7', '9']));
    let cleaners = named(&|name| name.starts_with('c'));
    assert_eq!((graph.edges.len(), &graph.gaps[..]), (2 * 200, &[][..]));
    for edge in &graph.edges {
        let (alike, against) = (edge.alike.as_deref().unwrap(), edge.against_alike.as_deref());
        match edge.kind {
            EdgeKind::Cleans => assert_eq!((alike, against), (&cleaners[..], Some(&polluters[..]))),
            _ => assert_eq!((alike, against), (&polluters[..], None)),
        }
    }
    assert!(polluters.iter().all(|test| graph.tests[test.index()].roles == [Role::Polluter]));
}

#[test]
fn workers_that_take_whole_files_do_not_multiply_the_search_for_cleaners() {
    let steps = ["write db = 1", "write db = 0", "expect db == 0"];
    let tests = (0..900).map(|n| format!("'f{}::t{n}' = 'work {n}us; {}'\n", n / 3, steps[n % 3]));
    let head = "runner.processes = 4\nresources.db = 0\n[tests]\n".to_owned();
    let (_, graph) = graph_of(&(head + &String::from_iter(tests)));
    assert_eq!((graph.edges.len(), &graph.gaps[..]), (2 * 300, &[][..]));
    assert!(graph.edges.iter().all(|edge| edge.alike.as_deref().unwrap().len() == 300));
}

#[test]
fn a_large_graph_does_not_depend_on_the_jobs() {
    for name in ["shared", "cores"] {
        let file = super::file(&shape(name, 300));
        let graph =
            |jobs| flakesim(["graph", "--json", "--jobs", jobs, file.path().to_str().unwrap()]);
        assert!(graph("1").json() == graph("3").json(), "{name}");
    }
}
