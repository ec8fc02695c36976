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
//!
//! In a large suite, steps 2 to 4 work on an excerpt of the few tests that bear on a failure, and the
//! tests that are alike share one cure (`cures/suite.rs`).

mod case;
mod causes;
mod culprits;
mod cures;
mod experiments;
mod facts;
pub(super) mod json;
mod model;
mod outline;
pub(super) mod text;
mod tool;

pub(crate) use cures::{Proposal, SuiteTrials, Trials};
pub(crate) use experiments::Detail;
pub use model::*;

use super::{
    Error, Options,
    graph::{self, Dependencies, EdgeKind, Graph, Node, Role},
};
use crate::{
    estimate::Sampling,
    experiment::{Excerpt, Harness, Plan, ProbeError, Setup},
    render::Output,
    runners::Profile,
    scenario::{
        Input, Loaded, RunnerValue, Scenario, Setting, TestId, Type, analysis::Footprint,
        from_number, to_number,
    },
};
use causes::{Effort, FailingTest};
use experiments::Batches;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many times as long work takes on a busy machine.
pub(crate) const LOAD: u32 = 4;

/// The retries that are tried where the scenario has none.
pub(crate) const RETRIES: u32 = 2;

/// The executions that one experiment may take, summed over all findings of a small suite.
const WORK: u64 = 4_000_000;
/// Those for each finding of a large suite that is shown in full.
const WORK_IF_SHOWN: u64 = 30_000;
/// Those that the search for all facts may take, at least and for each test of the suite. One test
/// gets at most `WORK`.
const WORK_FOR_FACTS: u64 = 40_000_000;
const WORK_FOR_A_TEST: u64 = 25_000;
/// The tests that may be compiled to find real tools' commands, summed over all causes.
const TOOL_WORK: usize = 250_000;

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
        Self::in_detail(input, options, Detail::All)
    }

    pub(crate) fn in_detail(
        input: Input,
        options: &Options,
        detail: Detail,
    ) -> super::Result<Self> {
        let (document, input) = (input.document()?, input.load()?);
        let shown = input.shown(&options.show)?;
        let whole = &Excerpt::whole(&input.scenario, document);
        Self::search(&input, whole, options, shown.as_deref(), detail)
            .map_err(|fault| Error::in_probe(&input, *fault))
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
        suite: &Excerpt,
        &Options { sampling, progress, .. }: &Options,
        shown: Option<&[TestId]>,
        detail: Detail,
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
        let batches = (!failing_tests.is_empty()).then(|| Batches::run(&harness, sampling));
        let stray = experiments::stray_failure(&harness, sampling, batches.as_ref());
        let findings =
            batches.as_ref().map(|it| examine(&harness, suite, &failing_tests, it, detail));
        let (examined, findings) = (chosen.len(), findings.transpose()?.unwrap_or_default());
        let shown = shown.map(Vec::from);
        let mut diagnosis = Self { input: input.clone(), shown, graph, examined, findings, stray };

        progress.begin(diagnosis.findings.len() as u64, "tests to cure");
        if suite.is_large {
            SuiteTrials::new(suite, sampling).cure_all(&mut diagnosis.findings, progress);
        } else {
            Trials::for_diagnosis(suite, sampling).cure_all(&mut diagnosis.findings, progress);
        }
        let in_full: FxHashSet<_> = diagnosis.digest().iter().map(|(it, _)| it.test).collect();
        let (mut in_full, others): (Vec<_>, Vec<_>) =
            diagnosis.findings.iter_mut().partition(|finding| in_full.contains(&finding.test));
        if let Some(batches) = batches.as_ref().filter(|_| suite.is_large && detail == Detail::All)
        {
            for finding in &mut in_full {
                let [edges, _] = diagnosis.graph.edges_to(finding.test);
                experiments::measure(
                    &harness,
                    suite,
                    batches,
                    finding,
                    edges,
                    WORK_IF_SHOWN,
                    Detail::All,
                )?;
            }
        }
        if scenario.runner.profile != Profile::Generic {
            in_full.extend(others.into_iter().take(TOOL_WORK / scenario.tests.len()));
            let causes = in_full.into_par_iter().flat_map_iter(|finding| &mut finding.causes);
            causes.for_each(|cause| cause.tool = tool::command(scenario, &cause.reproduce));
        }
        Ok(diagnosis)
    }
}

impl Output for Diagnosis {
    fn styled(&self) -> String {
        text::diagnosis(&self.input, self)
    }
}

/// Finds the causes of each of `failing_tests`, and then their rates.
fn examine(
    harness: &Harness,
    whole: &Excerpt,
    failing_tests: &[FailingTest],
    batches: &Batches,
    detail: Detail,
) -> crate::experiment::Result<Vec<Finding>> {
    let effort = Effort::of(whole, failing_tests.len());
    let detail = if whole.is_large { Detail::Masks } else { detail };
    let work = WORK_FOR_FACTS.max(WORK_FOR_A_TEST * harness.scenario.tests.len() as u64);
    let examine = |harness: &Harness, failing: &FailingTest| {
        harness.budget.allow(harness.budget.left().min(WORK));
        let (test, causes) = (failing.node.test, failing.causes(harness, whole, effort)?);
        if causes.is_empty() {
            return Ok(None);
        }
        let mut finding = Finding {
            test,
            experiments: Vec::new(),
            causes,
            cure: None,
            rejected: Vec::new(),
            is_cut_short: false,
            untried_like: None,
            outline: harness.classes.class(test).outline,
        };
        let edges = failing.edges[0];
        harness.budget.separately(0, || {
            experiments::measure(harness, whole, batches, &mut finding, edges, effort.rate, detail)
        })?;
        Ok(Some(finding))
    };
    let findings = harness.in_parallel(failing_tests, "failing tests examined", work, examine);
    findings.into_iter().filter_map(Result::transpose).collect()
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
