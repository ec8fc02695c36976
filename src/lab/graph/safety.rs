//! What can safely be done with each test, as far as that was tried.

use super::{
    Edge, EdgeKind, GapKind, Safety, findings::Findings, mixed_runs::Subject, roles::Lists,
    suite::MeasuredSuite,
};
use crate::{
    experiment::Setup,
    scenario::{Parallelism, RunnerValue, TestId, analysis::any},
};

/// What speaks against calling a test safe. Each later one weighs more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    #[default]
    None,
    Untried,
    Unsafe,
}

/// The ways of running a test. A test that fails in one also fails in each later one.
#[derive(Clone, Copy)]
enum Way {
    Alone,
    InShard,
    InParallel,
}

/// For each test and way, what speaks against it.
struct Doubts(Vec<[Doubt; 3]>);

impl Doubts {
    /// Notes a doubt that `test` passes in this way.
    fn from(&mut self, way: Way, test: TestId, doubt: Doubt) {
        self.0[test.index()][way as usize..]
            .iter_mut()
            .for_each(|known| *known = doubt.max(*known));
    }

    fn only(&mut self, way: Way, test: TestId, doubt: Doubt) {
        let known = &mut self.0[test.index()][way as usize];
        *known = doubt.max(*known);
    }
}

/// The safety of each of the suite's tests. `findings` and `edges` are those under the scenario's own
/// settings, and then the latent ones.
pub(super) fn of(
    suite: &MeasuredSuite,
    findings: [&Findings; 2],
    edges: [&[Edge]; 2],
    subjects: &[Subject],
    together: &[Vec<TestId>],
) -> Vec<Safety> {
    let mut doubts = Doubts(vec![Default::default(); suite.scenario.tests.len()]);
    let ways = [Way::InShard, Way::InParallel];
    for ((findings, way), is_own) in findings.into_iter().zip(ways).zip([true, false]) {
        for &test in &suite.tests {
            for link in findings.links(test) {
                if link.from != [test] {
                    doubts.from(way, test, Doubt::Unsafe);
                } else if is_own {
                    doubts.from(Way::Alone, test, Doubt::Unsafe);
                }
            }
            for gap in findings.gaps_of(test) {
                match gap {
                    GapKind::Unexplained => doubts.from(way, test, Doubt::Unsafe),
                    GapKind::Passes if is_own => doubts.from(Way::Alone, test, Doubt::Untried),
                    GapKind::Passes | GapKind::Cleaners | GapKind::Unshrunk => {}
                    GapKind::Singles
                    | GapKind::Joint
                    | GapKind::Races
                    | GapKind::Listing
                    | GapKind::Fault
                    | GapKind::Retries => doubts.from(way, test, Doubt::Untried),
                }
            }
        }
        for (&test, plan) in &findings.unaided {
            let is_wider = !is_own && plan.setup.is_parallel();
            doubts.from(if is_wider { Way::InParallel } else { Way::Alone }, test, Doubt::Unsafe);
        }
    }
    for same in &suite.identical {
        let fails_alone = suite.alone(same.members[0]).can_fail();
        let mut worst = [if fails_alone { Doubt::Unsafe } else { Doubt::None }; 3];
        for test in &same.members {
            worst = std::array::from_fn(|way| worst[way].max(doubts.0[test.index()][way]));
        }
        same.members.iter().for_each(|test| doubts.0[test.index()] = worst);
    }

    // A test that passes can still be the cause of another's failure.
    let mut lists = Lists::default();
    for edge in edges
        .into_iter()
        .flatten()
        .filter(|it| it.kind != EdgeKind::Cleans && it.witness.order.len() > 1)
    {
        edge.tests().for_each(|test| doubts.only(Way::InParallel, test, Doubt::Unsafe));
        let doubt = if edge.alike_are_proved() { Doubt::Unsafe } else { Doubt::Untried };
        lists
            .new_tests(&edge.alike, edge.kind)
            .iter()
            .for_each(|&test| doubts.only(Way::InParallel, test, doubt));
    }
    together.iter().flatten().for_each(|&test| doubts.only(Way::InShard, test, Doubt::Unsafe));
    for test in never_overlapped(suite, subjects) {
        doubts.only(Way::InParallel, test, Doubt::Untried);
    }

    let safety = |test: &TestId| {
        let [alone, shard, parallel] = doubts.0[test.index()].map(|doubt| match doubt {
            Doubt::None => Some(true),
            Doubt::Untried => None,
            Doubt::Unsafe => Some(false),
        });
        Safety { alone, parallel, shard }
    };
    suite.tests.iter().map(safety).collect()
}

/// The tests for which threads could matter, but whose marks kept a fair trial from being made.
fn never_overlapped(suite: &MeasuredSuite, subjects: &[Subject]) -> Vec<TestId> {
    let (scenario, runner) = (suite.scenario, &suite.scenario.runner);
    let threaded = Setup::of(runner).serial().with(RunnerValue::Threads(2));
    let has_threads = suite.width.threads > 1;
    let is_untried = |&test: &TestId| {
        let mut groups = scenario.lineage(scenario[test].group);
        let mark = scenario[test].parallel.or_else(|| groups.find_map(|it| scenario[it].parallel));
        // A mark would move the test past the `defer` of its group, which `parallel = "all"` does not.
        let follows_defer = runner.parallel == Parallelism::Marked
            && scenario[test].parallel.is_none()
            && !suite.class(test).flow.reads.is_empty()
            && (scenario.lineage(scenario[test].group))
                .any(|it| any(&scenario[it].hooks.before_all.steps, |step| step.defers()));
        follows_defer || mark == Some(false)
    };
    let exposed = subjects.iter().filter(|it| has_threads && it.needs_runs(scenario, &threaded));
    exposed.flat_map(|it| &it.tests).copied().filter(is_untried).collect()
}
