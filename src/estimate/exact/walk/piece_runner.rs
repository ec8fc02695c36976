//! Runs one piece from one state, on the engine.

use super::suite::{Piece, SerialSuite};
use crate::{
    estimate::exact::{
        enumerate::Enumerator,
        fractions::{Fraction, Fractions, Shares},
        obstacle::{Reason, Result},
        paths::Paths,
    },
    program::Program,
    runners::Profile,
    scenario::{
        Action, Change, ExprKind, Group, GroupId, Isolate, Outcome, Place, ResourceId, Scenario,
        Script, Step, Test, TestId, Timers,
    },
    sim::{Results, Seed, Snapshot},
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// All that one piece leaves for the next.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    snapshot: Snapshot,
    /// The [marks](SerialSuite::lost_as) of the units that a crash has ended, sorted.
    lost: Vec<GroupId>,
    /// The depth of the open group whose `before_all` failed.
    broken: Option<usize>,
}

/// The suite, rewritten so that a run of one test is one piece.
pub(super) struct Programs {
    /// The tests without what runs between them; none if nothing does.
    tests: Option<Program>,
    /// A test for each hook and drawn start value.
    between: Program,
    stand_ins: FxHashMap<Piece, TestId>,
}

impl Programs {
    pub fn new(suite: &SerialSuite) -> Self {
        let original = suite.scenario;
        let mut scripts = Vec::new();
        let mut resources = original.resources.clone();
        for (id, resource) in (0..).map(ResourceId).zip(&mut resources) {
            if suite.is_drawn(id) {
                let (place, value) = (Place { resource: id, key: None }, resource.initial.clone());
                let action = Action::Write { place, change: Change::Set, value };
                let steps = vec![Step { action, span: resource.span, text: "".into() }];
                scripts.push((Piece::Draw(id), Script { steps, locals: Vec::new() }));
                resource.initial.kind = ExprKind::Const(0);
            }
        }
        let mut groups = original.groups.clone();
        if original.runner.isolate != Isolate::Test {
            for (id, Group { hooks, .. }) in original.group_ids().zip(&mut groups) {
                scripts.push((Piece::Open(id), std::mem::take(&mut hooks.before_all)));
                scripts.push((Piece::Close(id), std::mem::take(&mut hooks.after_all)));
            }
        }
        scripts.retain(|(_, script)| !script.steps.is_empty());

        let stand_ins = scripts.iter().map(|(piece, _)| *piece).zip((0..).map(TestId));
        let stand_ins: FxHashMap<_, _> = stand_ins.collect();
        let stand_in = |(_, script): (Piece, Script)| Test {
            name: String::new(),
            group: GroupId::ROOT,
            unit: GroupId::ROOT,
            script: script.into(),
            copy: 1,
            parallel: None,
            timeout: None,
            timers: Timers::Real,
            skip: false,
            selected: true,
        };
        let program = |resources, groups, tests, runner| {
            let (labels, sources) = (original.labels.clone(), original.sources.clone());
            let (title, about, exercise, claims) = Default::default();
            Program::plain(Scenario {
                title,
                about,
                exercise,
                resources,
                groups,
                tests,
                labels,
                code: Vec::new(),
                task_names: original.task_names.clone(),
                background_actors: 0,
                runner,
                claims,
                sources,
            })
        };
        Self {
            tests: (!scripts.is_empty()).then(|| {
                let (tests, runner) = (original.tests.clone(), original.runner.clone());
                program(resources.clone(), groups, tests, runner)
            }),
            between: program(
                resources,
                vec![Group::default()],
                scripts.into_iter().map(stand_in).collect(),
                Profile::Generic.defaults(),
            ),
            stand_ins,
        }
    }
}

pub(super) struct PieceRunner<'a> {
    suite: &'a SerialSuite<'a>,
    stand_ins: &'a FxHashMap<Piece, TestId>,
    tests: Enumerator<'a>,
    between: Enumerator<'a>,
}

/// How a script can end, with the chance of each way.
type Endings = BTreeMap<(Outcome, Snapshot), Fraction>;

impl<'a> PieceRunner<'a> {
    pub fn new(suite: &'a SerialSuite<'a>, programs: &'a Programs) -> Self {
        Self {
            suite,
            stand_ins: &programs.stand_ins,
            tests: Enumerator::new(programs.tests.as_ref().unwrap_or(suite.program)),
            between: Enumerator::new(&programs.between),
        }
    }

    /// How `test` fares in `state`.
    pub fn outcomes(
        &mut self,
        test: TestId,
        state: &State,
        fractions: &mut Fractions,
    ) -> Result<Shares> {
        Ok(Shares::always(match self.prevented(test, state) {
            Some(outcome) => outcome,
            None if !self.suite.summary(Piece::Test(test)).can_fail => Outcome::Passed,
            None => {
                let endings =
                    run(&mut self.tests, test, &state.snapshot, &[], fractions)?.into_iter();
                let shares =
                    endings.map(|((outcome, _), weight)| (weight, Shares::always(outcome)));
                return Ok(fractions.weighted_sum(shares));
            }
        }))
    }

    /// The outcome of `test`, if a crash or a failed `before_all` keeps it from running.
    fn prevented(&self, test: TestId, state: &State) -> Option<Outcome> {
        if state.lost.contains(&self.suite.lost_as(test)) {
            return Some(Outcome::NotRun);
        }
        state.broken.map(|_| Outcome::Failed)
    }

    /// The states that `piece` can leave, as far as `resources` go; one may come twice.
    pub fn successors(
        &mut self,
        piece: Piece,
        state: &State,
        resources: &[ResourceId],
        fractions: &mut Fractions,
    ) -> Result<Vec<(Fraction, State)>> {
        let (suite, mut state) = (self.suite, state.clone());
        let depth = |group| Some(suite.scenario.lineage(group).count());
        let alive = state.lost.is_empty();
        let between = |piece| self.stand_ins.get(&piece).copied();
        let script = match piece {
            Piece::Test(test) => self.prevented(test, &state).is_none().then_some(test),
            Piece::Draw(_) => between(piece),
            Piece::Open(_) => between(piece).filter(|_| alive && state.broken.is_none()),
            Piece::Close(group) => {
                state.broken.take_if(|broken| Some(*broken) == depth(group));
                between(piece).filter(|_| alive && state.broken.is_none())
            }
            Piece::Exit => {
                let snapshot = state.snapshot.without_process(suite.scenario);
                state = State { snapshot, ..State::default() };
                None
            }
            Piece::Recover if alive => None,
            Piece::Recover => {
                state.lost.clear();
                return self.successors(Piece::Open(GroupId::ROOT), &state, resources, fractions);
            }
        };
        let Some(script) = script else {
            return Ok(vec![(Fraction::ONE, state)]);
        };
        let engine = match piece {
            Piece::Test(_) => &mut self.tests,
            _ => &mut self.between,
        };
        let endings = run(engine, script, &state.snapshot, resources, fractions)?.into_iter();
        let successor = |((outcome, snapshot), weight)| {
            let (mut lost, mut broken) = (state.lost.clone(), state.broken);
            match (piece, outcome) {
                (Piece::Open(group), Outcome::Failed) => broken = depth(group),
                (Piece::Test(test), Outcome::Crashed) if suite.loses_units() => {
                    lost.push(suite.lost_as(test));
                    lost.sort_unstable();
                }
                _ => {}
            }
            (weight, State { snapshot, lost, broken })
        };
        Ok(endings.map(successor).collect())
    }
}

fn run(
    engine: &mut Enumerator,
    test: TestId,
    snapshot: &Snapshot,
    resources: &[ResourceId],
    fractions: &mut Fractions,
) -> Result<Endings> {
    let cost = 40 + engine.cost(&[test]) + 2 * snapshot.entries().len();
    let (simulator, mut endings) = (&mut engine.simulator, Endings::new());
    let once = |paths: &mut Paths, fractions: &mut Fractions| {
        let mut results = Results::default();
        let left = simulator.run_from(snapshot, &[test], Seed(0), paths, &mut results)?;
        fractions.effort.spend(cost + simulator.looped_steps() as usize, Reason::States)?;
        Ok((results.outcome(test), left.project(resources)))
    };
    engine.paths.explore(fractions, once, |ending, weight, fractions| {
        fractions.add_product(endings.entry(ending).or_default(), weight, Fraction::ONE)
    })?;
    Ok(endings)
}
