//! Why each test fails and what cures it, both found by experiment. Take this test:
//!
//! ```toml
//! saves = "spawn { work uniform(1ms, 9ms); write done = true }; sleep 4ms; expect done"
//! ```
//!
//! 1. The [`Graph`] says that no other test bears on it, and has a run in which it fails alone.
//! 2. `case` gathers more seeds at which it fails in the same step.
//! 3. `facts` runs those again with one thing changed. All pass with a faster `work`, so the task is
//!    too late. The two records of one seed show that `write done` must come before `expect done`.
//! 4. `cures` proposes patches for that fact, such as a `wait` in place of the `sleep`. Each is made in
//!    the file's text, loaded again and simulated, until one passes the judge.
//! 5. `experiments` varies the runner's settings, to say what only hides the flake.

mod case;
mod causes;
mod cures;
mod experiments;
mod facts;
pub(super) mod json;
mod model;
mod outline;
pub(super) mod text;
mod tool;

pub(crate) use cures::{Proposal, Trials};
pub use model::*;

use super::{
    Error, Options,
    graph::{self, Dependencies, EdgeKind, Graph, Node, Role},
};
use crate::{
    estimate::Sampling,
    experiment::{Harness, Plan, ProbeError, Setup},
    render::Output,
    runners::Profile,
    scenario::{
        Document, Input, Loaded, RunnerValue, Scenario, Setting, TestId, Type, analysis::Footprint,
        from_number, to_number,
    },
};
use causes::FailingTest;

use experiments::Batches;
use rustc_hash::FxHashMap;

/// How many times as long work takes on a busy machine.
pub(crate) const LOAD: u32 = 4;

/// The retries that are tried where the scenario has none.
pub(crate) const RETRIES: u32 = 2;

/// The executions that one experiment may take, summed over all findings.
const WORK: u64 = 4_000_000;
/// Those that the search for all facts may take. One test gets at most `WORK`.
const WORK_FOR_FACTS: u64 = 40_000_000;
/// The runs that the judge gets for each patch.
const REVIEW_RUNS: u64 = 2_000;
/// The tests that may be compiled to find real tools' commands, summed over all causes.
const TOOL_WORK: usize = 5_000_000;

impl Diagnosis {
    /// Diagnoses the shown tests of `input`.
    ///
    /// ```
    /// use flakesim::lab::{Options, diagnose::{Diagnosis, Fact}};
    ///
    /// let input = r#"tests.die = "expect uniform(1, 6) != 6""#.parse()?;
    /// let diagnosis = Diagnosis::of(input, &Options::default())?;
    ///
    /// assert_eq!(diagnosis.findings[0].facts(), [Fact::Draw]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of(input: Input, options: &Options) -> super::Result<Self> {
        let (document, input) = (input.document()?, input.load()?);
        let shown = input.shown(&options.show)?;
        let mut diagnosis = Self::search(&input, &document, options, shown.as_deref())
            .map_err(|fault| Error::in_probe(&input, *fault))?;
        let mut trials = Trials::new(&input, &document, options.sampling, REVIEW_RUNS);
        options.progress.begin(diagnosis.findings.len() as u64, "tests to cure");
        for finding in &mut diagnosis.findings {
            trials.cure(finding);
            options.progress.advance(1);
        }
        Ok(diagnosis)
    }

    /// The graph that it started from, as far as that touches the shown tests.
    pub fn dependencies(&self) -> Dependencies {
        let mut graph = self.graph.clone();
        if let Some(shown) = &self.shown {
            graph.narrow(shown);
        }
        Dependencies { input: self.input.clone(), graph }
    }

    fn search(
        input: &Loaded,
        document: &Document,
        &Options { sampling, progress, .. }: &Options,
        shown: Option<&[TestId]>,
    ) -> Result<Self, Box<ProbeError>> {
        let scenario = &**input;
        let graph = Graph::search(scenario, sampling, progress)?;
        let harness = Harness::new(scenario, sampling, progress);
        let (stressed, whole) = (stressed(&harness, sampling), unfiltered(scenario, &graph));
        let is_shown =
            |node: &&Node| shown.is_none_or(|shown| shown.binary_search(&node.test).is_ok());
        let chosen: Vec<_> = graph.tests.iter().filter(is_shown).collect();
        let failing_tests = chosen.iter().map(|node| {
            let whole = whole.as_ref().filter(|_| node.roles.contains(&Role::Broken));
            let mut edges = graph.edges_to(node.test);
            if let Some(whole) = whole {
                let [all, _] = whole.edges_to(node.test);
                let mut kinds = all.chunk_by(|a, b| a.kind == b.kind);
                edges[0] =
                    kinds.find(|edges| edges[0].kind == EdgeKind::SetsUp).unwrap_or_default();
            }
            let at_other_time = node
                .fails_otherwise
                .as_ref()
                .filter(|it| it.setup.runner.clock != scenario.runner.clock);
            FailingTest { node, edges, stressed: at_other_time.or(stressed.get(&node.test)) }
        });
        let failing_tests: Vec<_> = failing_tests.filter(FailingTest::can_fail).collect();
        let (examined, mut findings) = (chosen.len(), Vec::new());
        if !failing_tests.is_empty() {
            findings =
                examine(&harness, document, &failing_tests, &Batches::run(&harness, sampling))?;
        }
        let (shown, stray) = (shown.map(Vec::from), experiments::stray_failure(&harness, sampling));
        Ok(Self { input: input.clone(), shown, graph, examined, findings, stray })
    }
}

impl Output for Diagnosis {
    fn styled(&self) -> String {
        text::diagnosis(&self.input, self)
    }
}

fn examine<'a>(
    harness: &'a Harness<'a>,
    document: &'a Document,
    failing_tests: &[FailingTest],
    batches: &Batches,
) -> crate::experiment::Result<Vec<Finding>> {
    let scenario = harness.scenario;
    let work = WORK / failing_tests.len().max(1) as u64;
    let mut commands = match scenario.runner.profile {
        Profile::Generic => 0,
        _ => TOOL_WORK / scenario.tests.len(),
    };
    let (mut findings, mut for_facts) = (Vec::new(), WORK_FOR_FACTS);
    for failing in failing_tests {
        let test = failing.node.test;
        let allowed = for_facts.min(WORK);
        harness.budget.allow(allowed);
        let mut causes = failing.causes(harness, document)?;
        for_facts -= allowed - harness.budget.left();
        for cause in &mut causes {
            cause.experiments = experiments::vary(harness, cause, test, failing.edges[0], work)?;
            [cause.masked_by, cause.hidden_by] =
                experiments::masks(harness, cause, batches.is_green(test));
            if let Some(fewer) = commands.checked_sub(1) {
                (commands, cause.tool) = (fewer, tool::command(scenario, &cause.reproduce));
            }
        }
        if !causes.is_empty() {
            let experiments = batches.experiments(harness, test, work)?;
            let (cure, rejected) = (None, Vec::new());
            findings.push(Finding {
                test,
                experiments,
                causes,
                cure,
                rejected,
                is_cut_short: false,
            });
        }
    }
    Ok(findings)
}

/// The load of a busy machine.
fn busy() -> RunnerValue {
    RunnerValue::Load(Some(Setting::fixed(
        Type::Number,
        from_number(LOAD.into()),
        LOAD.to_string(),
    )))
}

/// Whether any of `tests`, or a hook around one, has steps that `has` accepts.
fn any_steps(
    harness: &Harness,
    tests: impl IntoIterator<Item = TestId>,
    has: fn(&Footprint) -> bool,
) -> bool {
    let prober = harness.prober(&Setup::of(&harness.scenario.runner));
    tests.into_iter().any(|test| prober.program().footprints(test).any(has))
}

/// The graph of all tests, if one that looks broken may need another that `only` or a shard left out.
fn unfiltered(scenario: &Scenario, graph: &Graph) -> Option<Graph> {
    let broken = graph.tests.iter().any(|node| node.roles.contains(&Role::Broken));
    if !broken || scenario.tests.iter().all(|test| test.selected) {
        return None;
    }
    let mut whole = scenario.clone();
    whole.tests.iter_mut().for_each(|test| test.selected = true);
    Graph::of(&whole, graph.sampling).ok()
}

/// For each test that fails alone under load or on one core, a run in which it does. A scenario
/// that states a load above 1 is taken at its word.
fn stressed(harness: &Harness, sampling: Sampling) -> FxHashMap<TestId, Plan> {
    let (scenario, runner) = (harness.scenario, &harness.scenario.runner);
    let any = |has: fn(&Footprint) -> bool| any_steps(harness, scenario.test_ids(), has);
    let is_light =
        |load: &Setting| load.value.constant().is_some_and(|load| to_number(load) <= 1.0);
    let alone = Setup::of(runner).serial_once();
    let stresses = [
        (runner.cores != Some(1) && any(|steps| steps.spawns))
            .then_some(alone.with(RunnerValue::Cores(Some(1)))),
        (runner.load.as_ref().is_none_or(is_light)).then_some(alone.with(busy())),
    ];
    let stresses = stresses.into_iter().flatten().filter(|_| any(|steps| steps.works));
    // A limit that only the stress reaches is no fault of the scenario.
    let plans = stresses.filter_map(|setup| graph::failing_alone(scenario, &setup, sampling).ok());
    plans.flatten().map(|plan| (plan.order[0], plan)).collect()
}
