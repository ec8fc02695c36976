//! The causes of one test's failures: what others do to it (`culprits`), and what it does to itself.

use super::{
    Cause, Fact, Kind, Mechanism, Tool, WORK,
    case::Case,
    cures::Proposer,
    facts::{self, Shown},
    outline::Outline,
};
use crate::{
    experiment::{Excerpt, Harness, Plan, Result},
    lab::graph::{Edge, EdgeKind, Node, Role, Source, failures_of, involved},
    scenario::{ResourceId, TestId},
};

/// The culprits whose steps a patch may change. Where most tests of a large suite fail, it is fewer.
const MOST_CULPRITS: usize = 200;
const FEWEST_CULPRITS: usize = 8;
/// The executions that the failing tests of a large suite share to find seeds, and the fewest
/// that each gets.
const WORK_FOR_SEEDS: [u64; 2] = [4_000_000, 1_000];
/// Those that they share for one rate.
const WORK_FOR_A_RATE: u64 = 100_000;

/// What each failing test gets.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The sets of culprits whose steps a patch may change.
    pub culprits: usize,
    /// The executions to find seeds at which it fails.
    pub seeds: u64,
    /// Those for one rate.
    pub rate: u64,
}

impl Effort {
    pub fn of(whole: &Excerpt, failing: usize) -> Self {
        if !whole.is_large {
            return Self { culprits: MOST_CULPRITS, seeds: u64::MAX, rate: WORK / failing as u64 };
        }
        let culprits =
            (4 * whole.scenario.tests.len() / failing).clamp(FEWEST_CULPRITS, MOST_CULPRITS);
        let ([shared, fewest], failing) = (WORK_FOR_SEEDS, failing as u64);
        Self { culprits, seeds: (shared / failing).max(fewest), rate: WORK_FOR_A_RATE / failing }
    }
}

/// What is known about a test before its causes are.
pub(super) struct FailingTest<'a> {
    pub node: &'a Node,
    /// The edges that lead to it, and the latent ones.
    pub edges: [&'a [Edge]; 2],
    /// A run in which it fails alone on a busy machine, or at another time of day.
    pub stressed: Option<&'a Plan>,
}

impl FailingTest<'_> {
    pub fn can_fail(&self) -> bool {
        let has_edges = self.edges.iter().any(|edges| !edges.is_empty());
        has_edges || self.node.fails_alone.is_some() || self.stressed.is_some()
    }

    /// Its causes, without their experiments.
    pub fn causes(&self, harness: &Harness, whole: &Excerpt, effort: Effort) -> Result<Vec<Cause>> {
        let Self { node, edges: [edges, latent], stressed } = *self;
        let finder = Finder { harness, excerpt: whole, test: node.test, effort };
        let alone = |plan: &Plan, excused: &[ResourceId]| {
            finder.among(&plan.order, |it| {
                it.alone(&it.excerpt.plan_inside(plan), &it.excerpt.resources_inside(excused))
            })
        };
        let mut causes = finder.with_others(edges, &[])?;
        let setter = edges.iter().find(|edge| edge.kind == EdgeKind::SetsUp);
        causes.extend(match (&node.fails_alone, setter, stressed) {
            (Some(plan), ..) if node.roles.contains(&Role::Timing) => alone(plan, &[])?,
            (Some(_), Some(setter), _) => alone(&setter.witness, &setter.resources)?,
            (Some(plan), None, _) | (None, _, Some(plan)) => alone(plan, &[])?,
            (None, _, None) => Vec::new(),
        });
        causes.extend(finder.with_others(latent, &causes)?);
        Ok(causes)
    }
}

/// Finds the causes of one test in an excerpt. Its ids are those inside, but for a cause's.
pub(super) struct Finder<'a> {
    pub harness: &'a Harness<'a>,
    pub excerpt: &'a Excerpt<'a>,
    pub test: TestId,
    pub effort: Effort,
}

impl<'a> Finder<'a> {
    /// The causes that `find` gives in an excerpt of `tests`, if the whole suite fails as they say.
    /// Otherwise, and in a small suite, those that it gives in the whole.
    pub fn among(
        &self,
        tests: &[TestId],
        find: impl Fn(&Finder) -> Result<Vec<Cause>>,
    ) -> Result<Vec<Cause>> {
        let in_excerpt = || {
            let excerpt = &self.excerpt.narrowed(tests)?;
            let harness = &self.harness.over(&excerpt.scenario);
            let mut causes =
                find(&Finder { harness, excerpt, test: excerpt.test_inside(self.test), ..*self })
                    .ok()?;
            for Cause { reproduce: Plan { order, setup, seed }, failure, .. } in &mut causes {
                let trace = self.harness.prober(setup).trace(order, *seed).ok()?;
                let in_whole = failures_of(&trace, self.test).next()?;
                if in_whole.event.time != failure.as_ref()?.event.time {
                    return None;
                }
                *failure = Some(in_whole.clone());
            }
            Some(causes).filter(|causes| !causes.is_empty())
        };
        let mut causes = in_excerpt().map_or_else(|| find(self), Ok)?;
        causes.iter_mut().for_each(|cause| cause.involved = tests.to_vec());
        Ok(causes)
    }

    /// A cause for each way in which the test fails at any seed of `plan`, but for failures that
    /// involve an `excused` resource.
    fn alone(&self, plan: &Plan, excused: &[ResourceId]) -> Result<Vec<Cause>> {
        let (mut causes, mut cases) = (Vec::new(), Vec::new());
        // It takes many runs to say that a test never passes.
        for case in Case::gather(self.harness, plan, self.test, excused, self.effort.seeds, true)? {
            cases.extend(facts::split(case)?);
        }
        let is_broken = plan.setup.runner.load == self.harness.scenario.runner.load
            && plan.setup.runner.cores == self.harness.scenario.runner.cores;
        cases.reverse();
        while let Some((case, stuck)) = cases.pop() {
            let mut found = facts::of(&case, stuck);
            if is_broken && case.passing.is_empty() && !self.harness.budget.is_spent() {
                let explanation = "This is no flake: the test, or the code that it checks, is wrong in every run.";
                found.push(Shown::stated(
                    &case,
                    Fact::AlwaysFails,
                    explanation.into(),
                    "It passes at no seed",
                ));
            }
            if found.is_empty() {
                found.push(self.unknown(&case));
            }
            let mut rest = case.failing.clone();
            rest.retain(|seed| !found[0].ended.contains(seed));
            if rest.len() >= 3 {
                cases.push((case.with_seeds(&rest)?, stuck));
            }
            let resources = Vec::from_iter(involved(&case.trace, self.test));
            let cause =
                self.cause(&case, own_mechanism(&case, &found), found, Vec::new(), &resources);
            let is_known = |known: &Cause| {
                known.evidence[0].change == cause.evidence[0].change
                    && known.proposals == cause.proposals
            };
            if !causes.iter().any(is_known) {
                causes.push(cause);
            }
        }
        Ok(causes)
    }

    fn unknown(&self, case: &Case) -> Shown {
        let (explanation, change) = if self.harness.budget.is_spent() {
            (
                "The cause is unknown, as the work ran out. Name this test with --show to give it more.",
                "Not every change was tried",
            )
        } else {
            (
                "The cause is unknown.",
                "No change to one step's speed, to one draw, to the clock or to the limits ends it",
            )
        };
        Shown::stated(case, Fact::Unknown, explanation.into(), change)
    }

    /// The cause that `facts` show. A patch may change the steps of `culprits`.
    pub fn cause(
        &self,
        case: &Case<'a>,
        mechanism: Mechanism,
        facts: Vec<Shown>,
        culprits: Vec<Vec<Source>>,
        resources: &[ResourceId],
    ) -> Cause {
        let excerpt = self.excerpt;
        let others = culprits.iter().flatten().filter_map(|it| it.test());
        let tests = [self.test].into_iter().chain(case.plan.order.iter().copied()).chain(others);
        let outline = &Outline::of(self.harness.scenario, tests);
        let proposer = Proposer { case, document: &excerpt.document, culprits, resources, outline };

        let deciding = facts.iter().find(|it| it.flip.is_some()).unwrap_or(&facts[0]);
        let deciding =
            deciding.flip.into_iter().flat_map(|it| [it.first, it.second]).chain(deciding.step);
        let in_code: Option<Vec<_>> =
            deciding.map(|step| proposer.code_at(outline.span(step))).collect();
        let blamed = proposer.blamed_code(&facts);
        let (is_code_at_fault, code) =
            (blamed.is_some(), blamed.or_else(|| in_code?.into_iter().next()));
        let mut culprits = Vec::new();
        if let (Mechanism::EarlyTeardown, Some(defer)) = (mechanism, facts[0].step) {
            culprits.push(vec![excerpt.owner_in_whole(outline.sites[defer].id.owner)]);
        }
        let has = |wanted: &[Fact]| facts.iter().any(|it| wanted.contains(&it.evidence.fact));
        let mut kinds = vec![mechanism.kind()];
        for (kind, applies) in [
            (Kind::Timing, mechanism == Mechanism::Starvation),
            (Kind::Hang, has(&[Fact::Hang, Fact::Missed, Fact::Never])),
            (Kind::Broken, has(&[Fact::AlwaysFails])),
        ] {
            if applies && !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let in_whole = |Shown { mut evidence, .. }| {
            evidence.control = evidence.control.map(|plan| excerpt.plan_in_whole(&plan));
            evidence
        };
        Cause {
            mechanism,
            kinds,
            explanation: explanation(&facts),
            code: code.map(|key| key.join(".")),
            is_code_at_fault,
            proposals: proposer.proposals(&facts),
            evidence: facts.into_iter().map(in_whole).collect(),
            culprits,
            reproduce: excerpt.plan_in_whole(&case.plan),
            involved: Vec::new(),
            seeds: case.failing.clone(),
            failure: Some(case.failure.clone()),
            resources: resources.iter().map(|&id| excerpt.resource_in_whole(id)).collect(),
            tool: Tool::None,
            experiments: Vec::new(),
            masked_by: Vec::new(),
            hidden_by: Vec::new(),
        }
    }
}

/// That of the first fact, and of the second if the first leaves a question open.
fn explanation(facts: &[Shown]) -> String {
    let is_open = matches!(facts[0].evidence.fact, Fact::Never | Fact::TooSlow | Fact::Clock);
    let reason = facts.get(1).filter(|it| is_open && it.evidence.fact == Fact::Draw);
    Vec::from_iter(facts[..1].iter().chain(reason).map(|it| &*it.evidence.explanation)).join(" ")
}

/// The mechanism of a failure that no other test has a part in.
fn own_mechanism(case: &Case, facts: &[Shown]) -> Mechanism {
    match facts[0].evidence.fact {
        Fact::Leak => Mechanism::LeftTask,
        Fact::Overlap => Mechanism::TaskRace,
        Fact::Order | Fact::Setup => Mechanism::EarlyTeardown,
        Fact::TooSlow => Mechanism::Deadline,
        Fact::Hang | Fact::Missed | Fact::Never => Mechanism::Hang,
        Fact::TooLate | Fact::TooEarly => {
            let in_task = |step| case.outline.task(step).is_some();
            let is_among_tasks =
                facts[0].flip.is_some_and(|it| in_task(it.first) && in_task(it.second));
            if is_among_tasks { Mechanism::TaskRace } else { Mechanism::Unawaited }
        }
        Fact::Clock => Mechanism::Clock,
        Fact::Draw => Mechanism::Draw,
        Fact::AlwaysFails => Mechanism::Broken,
        Fact::Unknown => Mechanism::Unknown,
    }
}
