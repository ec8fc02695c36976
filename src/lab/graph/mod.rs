//! Which test depends on which, found by running them.
//!
//! Every edge rests on two runs with one seed that end differently. Take this suite:
//!
//! ```toml
//! a1     = "write n += 1"
//! a2     = "write n += 1"
//! resets = "reset n"
//! other  = "write m = 1"
//! checks = "expect n < 2"
//! ```
//!
//! 1. The harness puts `a1` and `a2`, whose steps are the same, in one class. `suite` runs one test of
//!    each class alone. All pass.
//! 2. `writers` finds what can reach `checks`. It reads `n`, which two classes write: *adds* and
//!    *resets*. So `other` is never run with it.
//! 3. `chains` runs ever longer chains of those classes before it. After *adds* it passes, but `n` is
//!    1, which is a new state, so that chain grows. After *adds, resets* `n` is 0, as with no test
//!    at all, so that one is dropped. After *adds, adds* it fails.
//! 4. `order` turns that chain into tests: `a1` and `a2` together pollute `checks`. It then searches
//!    again from the polluted state, and finds that `resets` cleans it. `blame` compares the traces
//!    of each two runs, and names `n`.
//! 5. `passes` runs a test several times over, if it reads what it writes and can fail. None does.
//! 6. `overlap` runs `rivals` in pairs, `crowds` starves a test of cores, and `mixed_runs` looks for what
//!    no pair shows. These tests take no time, so running them at once adds nothing.
//! 7. `passing` finds an order in which all pass. `roles` and `safety` say what each test is.

mod blame;
mod chains;
mod crowds;
mod dot;
mod figure;
mod findings;
pub(super) mod json;
mod mixed_runs;
mod model;
mod odd_outcomes;
mod order;
mod overlap;
mod passes;
mod passing;
mod rivals;
mod roles;
mod safety;
mod state;
mod suite;
pub(super) mod text;
mod widths;
mod writers;

pub(crate) use blame::{failures_of, involved};
pub use model::*;

use super::{Error, Options};
use crate::{
    estimate::{Progress, Sampling},
    experiment::{FALSE_ALARM, Harness, Plan, ProbeError, Result, Setup},
    render::{Output, figure::Figure},
    scenario::{Input, Loaded, Scenario},
};
use findings::Findings;

use suite::MeasuredSuite;

/// A scenario with its graph.
#[derive(Clone, Debug)]
pub struct Dependencies {
    /// What was searched.
    pub input: Loaded,
    /// What was found, as far as it touches the shown tests.
    pub graph: Graph,
}

impl Dependencies {
    /// Searches `input`.
    pub fn of(input: Input, options: &Options) -> super::Result<Self> {
        let input = input.load()?;
        let shown = input.shown(&options.show)?;
        let mut graph = Graph::search(&input, options.sampling, options.progress)
            .map_err(|fault| Error::in_probe(&input, *fault))?;
        if let Some(shown) = &shown {
            graph.narrow(shown);
        }
        Ok(Self { input, graph })
    }

    /// The graph as a drawing.
    pub fn figure(&self) -> Figure {
        figure::network(&self.input, &self.graph).with_changes(&self.input.overrides.summary())
    }

    /// The graph in Graphviz's language.
    pub fn dot(&self) -> String {
        dot::graph(&self.input, &self.graph)
    }

    /// What that language has no place for.
    pub fn dot_note(&self) -> Option<&'static str> {
        let note = "the search was cut short; the output without --dot says where";
        (!self.graph.gaps.is_empty()).then_some(note)
    }
}

impl Output for Dependencies {
    fn styled(&self) -> String {
        text::graph(&self.input, &self.graph)
    }
}

impl Graph {
    /// Searches `scenario`. Where chance plays a part, a test gets up to `sampling.runs` runs alone,
    /// and as many with each test that can affect it.
    ///
    /// ```
    /// use flakesim::{estimate::Sampling, lab::graph::{EdgeKind, Graph, Role}, scenario::Scenario};
    ///
    /// let scenario: Scenario = r#"
    ///     resources.dirty = false
    ///     tests = { victim = "expect not dirty", polluter = "write dirty = true" }
    /// "#.parse()?;
    /// let graph = Graph::of(&scenario, Sampling::default())?;
    ///
    /// assert_eq!(graph.edges[0].kind, EdgeKind::Pollutes);
    /// assert_eq!(graph.tests[0].roles, [Role::Victim]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of(
        scenario: &Scenario,
        sampling: Sampling,
    ) -> std::result::Result<Self, Box<ProbeError>> {
        Self::search(scenario, sampling, &())
    }

    pub(crate) fn search(
        scenario: &Scenario,
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let harness = &Harness::new(scenario, sampling, progress);
        let work = stage_work(harness);
        let mut suite = MeasuredSuite::new(harness, work)?;
        let (mut findings, mut latent) = (Findings::default(), Findings::default());

        let at_other_times = suite.failing_at_other_times(harness, work);
        latent.unaided.extend(at_other_times.into_iter().map(|plan| (plan.order[0], plan)));
        let writers_of = &order::search(&suite, harness, work, &mut findings)?;
        passes::search(&suite, harness, work, [&mut findings, &mut latent])?;
        overlap::search(&suite, harness, work, [&mut findings, &mut latent])?;
        crowds::search(&suite, harness, work, [&mut findings, &mut latent])?;
        let mixed = mixed_runs::search(&suite, harness, work, [&mut findings, &mut latent])?;

        let prober = &harness.prober(&Setup::of(&scenario.runner).serial());
        let (passing, failed_alone) =
            passing::search(&suite, prober, &findings, writers_of, work / 4)?;
        for &test in mixed.failed_alone.iter().chain(&failed_alone) {
            suite.measure_again(harness, test)?;
        }

        let suite = &suite;
        let together = roles::together(suite, &findings);
        let latent_edges = latent.take_edges(&findings);
        let edges = findings.take_edges(&Findings::default());

        let safety = safety::of(
            suite,
            [&findings, &latent],
            [&edges, &latent_edges],
            &mixed.subjects,
            &together,
        );
        let mut failing = suite.failing_runs(harness, work)?.into_iter().peekable();
        let nodes = suite.tests.iter().zip(roles::roles(suite, &edges)).zip(safety);
        let tests = nodes.map(|((&test, roles), safe)| Node {
            test,
            roles,
            alone: suite.alone(test).rate(),
            fails_alone: failing.next_if(|plan| plan.order == [test]),
            fails_otherwise: findings.unaided.remove(&test).or(latent.unaided.remove(&test)),
            safe,
        });
        let (tests, tally) = (tests.collect(), harness.budget.take_tally());
        Ok(Self {
            sampling,
            tests,
            edges,
            latent: latent_edges,
            together,
            passing,
            gaps: findings.into_gaps(latent),
            width: suite.width,
            mixed_runs: mixed.runs,
            exact: tally.least_runs.is_none(),
            least_runs: harness.seeds.rounded(tally.least_runs.unwrap_or(u64::MAX)),
            false_alarm: tally.comparisons as f64 * FALSE_ALARM,
        })
    }
}

/// The executions that each stage of the search may take. A large suite gets a twentieth of those
/// that `run` makes. A small one, whose `run` is over at once, gets a second or two.
fn stage_work(harness: &Harness) -> u64 {
    let (runs, tests) = (harness.seeds.runs, harness.classes.tests.len() as u64);
    (runs.max(10_000) * tests / 20).max(runs.max(500) * 500_000 / (250 + tests))
}

/// For each test that can fail alone under `setup`, a run in which it does.
pub(crate) fn failing_alone(
    scenario: &Scenario,
    setup: &Setup,
    sampling: Sampling,
) -> Result<Vec<Plan>> {
    let changed = setup.apply(scenario);
    let harness = Harness::new(&changed, sampling, &());
    let work = stage_work(&harness);
    MeasuredSuite::new(&harness, work)?.failing_runs(&harness, work)
}
