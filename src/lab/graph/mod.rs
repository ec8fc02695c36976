//! Which test depends on which, found by running them.
//!
//! Each test runs alone, then after the states that others can leave for it, then beside those that
//! it shares something with. Whole runs catch what is left. Every edge rests on two runs with one
//! seed that end differently.

mod blame;
mod cast;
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
mod survey;
pub(super) mod text;

pub(crate) use blame::{failures_of, involved};
pub use model::*;

use super::{Error, Options};
use crate::{
    estimate::Sampling,
    experiment::{self, Bench, Lab, Meter, Plan, ProbeError, Result, Setup},
    render::{Output, figure::Figure},
    scenario::{Input, Loaded, Scenario},
};
use findings::Findings;
use overlap::{Meeting, Rivals};
use passing::Planner;
use suite::Suite;
use survey::Survey;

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
        let own = Setup::of(&scenario.runner);
        let (lab, meter) = (Lab::new(scenario, own.serial().passes(1)), Meter::new(sampling));
        let once = lab.bench(&meter);
        let suite = Suite::new(scenario, &lab, sampling)?;
        // The executions that each stage of the search may take.
        let work =
            2_000 * meter.runs.max(500) + meter.runs.max(10_000) / 10 * suite.tests.len() as u64;
        let (mut findings, mut latent) = (Findings::default(), Findings::default());

        let casts = order::search(&suite, &once, work, &mut findings)?;
        order::repeat(&suite, &once, work, [&mut findings, &mut latent])?;
        let serial = once.under(scenario, own.serial());
        search_overlaps(&suite, [&once, &serial], work, [&mut findings, &mut latent])?;

        let planner = Planner { suite: &suite, bench: &serial, findings: &findings, casts: &casts };
        let passing = planner.plan(work)?;
        let together = roles::together(&suite, &findings);
        latent.forget(&findings);
        let (edges, latent_edges) = (findings.edges(), latent.edges());
        (latent.gaps().iter()).for_each(|gap| findings.gap(gap.kind, &gap.tests));
        let gaps = findings.gaps();
        let tests = roles::nodes(&suite, &once, [&edges, &latent_edges], &together, &gaps)?;
        if suite.families.iter().any(|family| !family.alone.certain) {
            meter.sampled(meter.runs);
        }
        Ok(Self {
            sampling,
            tests,
            edges,
            latent: latent_edges,
            together,
            passing,
            gaps,
            exact: meter.least_runs.get().is_none(),
            least_runs: meter.least_runs.get().unwrap_or(meter.runs),
            false_alarm: meter.comparisons.get() as f64 * experiment::LEVEL,
        })
    }
}

/// For each test that can fail alone under `setup`, a run in which it does.
pub(crate) fn failing_alone(
    scenario: &Scenario,
    setup: Setup,
    sampling: Sampling,
) -> Result<Vec<Plan>> {
    let lab = Lab::new(scenario, setup);
    let (suite, bench) = (Suite::new(scenario, &lab, sampling)?, lab.bench(&Meter::new(sampling)));
    let failing = suite.tests.iter().filter(|&&test| suite.family(test).alone.can_fail());
    failing.filter_map(|&test| roles::failing_run(&bench, test).transpose()).collect()
}

/// Tries pairs and then whole runs: under the scenario's own settings, then under wider ones.
fn search_overlaps(
    suite: &Suite,
    [once, serial]: [&Bench; 2],
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let scenario = suite.scenario;
    let mut wider = Vec::new();
    for meeting in [Meeting::Leak, Meeting::Processes, Meeting::Threads] {
        let Some((setup, is_own)) = meeting.setup(suite, WIDTHS[0]) else {
            continue;
        };
        let rivals = Rivals::new(suite, &once.lab, meeting);
        if rivals.contests().is_empty() {
            continue;
        }
        let bench = once.under(scenario, setup);
        if is_own {
            rivals.search(&bench, once, work, findings)?;
        } else if let Err(error) = rivals.search(&bench, once, work / 2, latent) {
            latent.gap(GapKind::Fault, &error.plan.order);
        } else {
            wider.extend(meeting.setup(suite, WIDTHS[1]));
        }
    }

    let own = Setup::of(&scenario.runner);
    let eventful = |&test| {
        let mut footprints = once.lab.program.footprints(test);
        footprints.any(|steps| steps.takes_time() || steps.draws || steps.spawns || steps.crashes)
            || survey::interleaves(scenario) && suite.family(test).seat.stage.is_some()
    };
    let predictable =
        own == once.lab.setup && !findings.has_gaps() && !suite.tests.iter().any(eventful);
    if suite.tests.len() > 1 && !predictable {
        let bench = once.under(scenario, own);
        Survey { suite, bench: &bench, serial, known: None }.run(work, findings)?;
    }
    for (setup, _) in wider.into_iter().filter(|_| suite.tests.len() > 2) {
        let bench = once.under(scenario, setup);
        let survey = Survey { suite, bench: &bench, serial: once, known: Some(findings) };
        if let Err(error) = survey.run(work / 2, latent) {
            latent.gap(GapKind::Fault, &error.plan.order);
        }
    }
    Ok(())
}
