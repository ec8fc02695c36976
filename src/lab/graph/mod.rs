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
//! 1. `suite` puts `a1` and `a2`, whose steps are the same, in one class, and runs one test of each
//!    class alone. All pass.
//! 2. `writers` finds what can reach `checks`. It reads `n`, which two classes write: *adds* and
//!    *resets*. So `other` is never run with it.
//! 3. `chains` runs ever longer chains of those classes before it. After *adds* it passes, but `n` is
//!    1, which is a new state, so that chain grows. After *adds, resets* `n` is 0, as with no test
//!    at all, so that one is dropped. After *adds, adds* it fails.
//! 4. `order` turns that chain into tests: `a1` and `a2` together pollute `checks`. It then searches
//!    again from the polluted state, and finds that `resets` cleans it. `blame` compares the traces
//!    of each two runs, and names `n`.
//! 5. `overlap` would run tests that share something in pairs, and `whole_runs` would look for what
//!    no pair shows. These tests take no time, so they cannot overlap.
//! 6. `passing` finds an order in which all pass, and `roles` says what each test is.

mod blame;
mod chains;
mod dot;
mod figure;
mod findings;
pub(super) mod json;
mod model;
mod order;
mod overlap;
mod passing;
mod roles;
mod state;
mod suite;
pub(super) mod text;
mod whole_runs;
mod writers;

pub(crate) use blame::{failures_of, involved};
pub use model::*;

use super::{Error, Options};
use crate::{
    estimate::Sampling,
    experiment::{FALSE_ALARM, Harness, Plan, ProbeError, Result, Setup},
    render::{Output, figure::Figure},
    scenario::{Input, Loaded, Scenario},
};
use findings::Findings;
use overlap::{Overlap, Rivals};
use passing::Planner;
use suite::IndexedSuite;
use whole_runs::WholeRuns;

/// The threads or processes tried where the scenario has one: for pairs, and for whole runs.
const WIDTHS: [u32; 2] = [2, 4];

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
        let mut graph =
            Graph::of(&input, options.sampling).map_err(|fault| Error::in_probe(&input, *fault))?;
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
    /// Searches `scenario`. Where chance plays a part, each question gets `sampling.runs` seeds.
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
        let (harness, own) = (Harness::new(scenario, sampling), Setup::of(&scenario.runner));
        let Harness { seeds, budget, .. } = &harness;
        let (once, serial) = (harness.prober(&own.serial_once()), harness.prober(&own.serial()));
        let suite = IndexedSuite::new(&harness, once.setup())?;
        // The executions that each stage of the search may take.
        let work =
            2_000 * seeds.runs.max(500) + seeds.runs.max(10_000) / 10 * suite.tests.len() as u64;
        let (mut findings, mut latent) = (Findings::default(), Findings::default());

        let writers_of = order::search(&suite, &once, work, &mut findings)?;
        order::repeat(&suite, &harness, work, [&mut findings, &mut latent])?;
        search_overlaps(&suite, &harness, work, [&mut findings, &mut latent])?;

        let planner = Planner {
            suite: &suite,
            prober: &serial,
            findings: &findings,
            writers_of: &writers_of,
        };
        let passing = planner.plan(work)?;
        let together = roles::together(&suite, &findings);
        latent.forget(&findings);
        let (edges, latent_edges) = (findings.edges(), latent.edges());
        (latent.gaps().iter()).for_each(|gap| findings.gap(gap.kind, &gap.tests));
        let gaps = findings.gaps();
        let tests = roles::nodes(&suite, &once, [&edges, &latent_edges], &together, &gaps)?;
        if suite.classes.iter().any(|class| !class.alone.certain) {
            budget.sampled(seeds.runs);
        }
        Ok(Self {
            sampling,
            tests,
            edges,
            latent: latent_edges,
            together,
            passing,
            gaps,
            exact: budget.least_runs.get().is_none(),
            least_runs: budget.least_runs.get().unwrap_or(seeds.runs),
            false_alarm: budget.comparisons.get() as f64 * FALSE_ALARM,
        })
    }
}

/// For each test that can fail alone under `setup`, a run in which it does.
pub(crate) fn failing_alone(
    scenario: &Scenario,
    setup: &Setup,
    sampling: Sampling,
) -> Result<Vec<Plan>> {
    let harness = Harness::new(scenario, sampling);
    let (suite, prober) = (IndexedSuite::new(&harness, setup)?, harness.prober(setup));
    let failing = suite.tests.iter().filter(|&&test| suite.class(test).alone.can_fail());
    failing.filter_map(|&test| roles::failing_run(&prober, test).transpose()).collect()
}

/// Tries pairs and then whole runs: under the scenario's own settings, then under wider ones.
fn search_overlaps(
    suite: &IndexedSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let scenario = suite.scenario;
    let own = Setup::of(&scenario.runner);
    let (once, serial) = (&*harness.prober(&own.serial_once()), &*harness.prober(&own.serial()));
    let mut wider = Vec::new();
    for overlap in [Overlap::Leak, Overlap::Processes, Overlap::Threads] {
        let Some((setup, is_own)) = overlap.setup(suite, WIDTHS[0]) else {
            continue;
        };
        let rivals = Rivals::new(suite, once.program(), overlap);
        if rivals.targets().is_empty() {
            continue;
        }
        let prober = harness.prober(&setup);
        if is_own {
            rivals.search(&prober, once, work, findings)?;
        } else if let Err(error) = rivals.search(&prober, once, work / 2, latent) {
            latent.gap(GapKind::Fault, &error.plan.order);
        } else {
            wider.extend(overlap.setup(suite, WIDTHS[1]));
        }
    }

    let eventful = |&test| {
        let mut footprints = once.program().footprints(test);
        footprints.any(|steps| steps.takes_time() || steps.draws || steps.spawns || steps.crashes)
            || whole_runs::interleaves(scenario) && suite.class(test).placement.tracked.is_some()
    };
    let predictable =
        own == *once.setup() && !findings.has_gaps() && !suite.tests.iter().any(eventful);
    if suite.tests.len() > 1 && !predictable {
        let prober = harness.prober(&own);
        WholeRuns { suite, prober: &prober, serial, known: None }.run(work, findings)?;
    }
    for (setup, _) in wider.into_iter().filter(|_| suite.tests.len() > 2) {
        let prober = harness.prober(&setup);
        let survey = WholeRuns { suite, prober: &prober, serial: once, known: Some(findings) };
        if let Err(error) = survey.run(work / 2, latent) {
            latent.gap(GapKind::Fault, &error.plan.order);
        }
    }
    Ok(())
}
