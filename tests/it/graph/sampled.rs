//! Dependencies that take chance, time or several tests to show.

use super::{edges, graph_of, spell};
use flakesim::lab::graph::{GapKind, Role};

const NOTHING: [&str; 0] = [];

#[test]
fn a_rare_polluter_is_found_behind_a_common_flake() {
    let found = edges(
        "resources.dirty = false
         tests.polluter = 'if chance(0.5%) { write dirty = true }'
         tests.victim = 'expect chance(80%); expect not dirty'",
    );
    assert_eq!(found, ["polluter pollutes victim via dirty"]);
}

/// Each writer shifts the others' draws, so single seeds differ all the time while no rate does.
#[test]
fn noise_raises_no_false_alarm() {
    let tests = (0..8).map(|index| {
        format!("tests.t{index} = 'if seen == {index} {{ read x = chance(50%) }}; read ok = chance(70%); write seen = {}; expect ok'\n", (index + 1) % 8)
    });
    let (scenario, graph) = graph_of(&format!("resources.seen = 0\n{}", tests.collect::<String>()));
    assert_eq!(spell(&scenario, &graph.edges), NOTHING);
    assert!(graph.tests.iter().all(|node| node.roles == [Role::Timing]));
    assert!(graph.false_alarm > 0.0 && graph.false_alarm < 1e-6);
}

#[test]
fn sharing_under_a_lock_is_harmless() {
    let steps = |guard| {
        format!(
            "runner.threads = 2\nresources = {{ x = 0, key = {{ initial = 0, keyed = true }} }}
             tests.t.copies = 2
             tests.t.steps = 'lock key[{guard}] {{ write x = copy; work uniform(0s, 1ms); expect x == copy }}'"
        )
    };
    assert_eq!(edges(&steps("0")), NOTHING);
    assert!(edges(&steps("copy")).contains(&"t_2 races t_1 via x".into()));
}

#[test]
fn three_tests_can_race_where_no_two_do() {
    let found = edges(
        "runner.threads = 3\nresources.free = 2
         tests.a = 'write free -= 1; work 2ms; write free += 1'
         tests.b = 'write free -= 1; work 3ms; write free += 1'
         tests.c = 'work 1ms; expect free > 0'",
    );
    assert_eq!(found, ["a+b races c via free"]);
}

#[test]
fn a_test_can_starve_another_of_cores() {
    let found = edges(
        "runner = { threads = 2, cores = 1 }
         tests.hog = 'work 1s'
         tests.quick = { steps = 'work 50ms', timeout = '60ms' }",
    );
    assert_eq!(found, ["hog races quick via "]);
}

#[test]
fn a_brittle_test_can_have_a_polluter_too() {
    let found = edges(
        "resources = { ready = false, dirty = false }
         tests = { t = 'expect ready; expect not dirty', s = 'write ready = true', p = 'write dirty = true' }",
    );
    assert_eq!(found, ["p pollutes t via dirty", "s sets_up t via ready"]);
}

#[test]
fn an_open_group_pollutes_only_where_groups_interleave() {
    let text = |order| {
        format!(
            "runner.order = '{order}'\nresources.x = 0
         groups.g = {{ before_all = 'write x = 1', after_all = 'write x = 0' }}
         tests = {{ 'g::a' = 'work 1ms', 'g::b' = '', v = 'expect x == 0' }}"
        )
    };
    assert_eq!(edges(&text("shuffle")), NOTHING);
    assert_eq!(edges(&text("flat")), ["groups.g.before_all pollutes v via x"]);
}

#[test]
fn a_race_that_one_thread_hides_gives_no_role() {
    let (scenario, graph) = graph_of(
        "resources.x = 0
         tests = { a = 'write x = 1; work 2ms; write x = 0', b = 'work 1ms; expect x == 0' }",
    );
    assert_eq!(spell(&scenario, &graph.latent), ["a races b via x"]);
    assert!(
        graph.edges.is_empty()
            && graph
                .tests
                .iter()
                .all(|node| node.roles.is_empty() && node.safe.parallel == Some(false))
    );
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let (_, graph) = graph_of(
        "resources.n = 0
         tests = { adds = { steps = 'write n += 1', copies = 2000 }, checks = 'expect n < 5000' }",
    );
    assert_eq!(graph.gaps.iter().map(|gap| gap.kind).collect::<Vec<_>>(), [GapKind::Joint]);
}

#[test]
fn every_member_of_a_large_joint_cause_is_a_polluter() {
    let (_, graph) = graph_of(
        "resources.n = 0
         tests = { checks = 'expect n < 20', adds = { steps = 'write n += 1', copies = 60 } }",
    );
    assert!(graph.edges.iter().all(|edge| edge.from.len() == 20));
    assert!(graph.tests[1..].iter().all(|node| node.roles == [Role::Polluter]));
    assert_eq!(graph.gaps[0].kind, GapKind::Listing);
}

#[test]
fn a_cause_too_large_to_shrink_is_still_named() {
    let (_, graph) = graph_of(
        "resources.n = 0
         tests.adds = { steps = 'write n += 1', copies = 6000 }
         tests.checks = { steps = 'expect n < 5900', copies = 2 }",
    );
    assert_eq!(graph.tests[6000].roles, [Role::Victim]);
    assert!(graph.gaps.iter().any(|gap| gap.kind == GapKind::Unshrunk));
    assert_eq!(
        graph.tests[6001].safe.parallel,
        Some(false),
        "no work is left for it, but it was seen to fail"
    );
}
