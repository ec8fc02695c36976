//! Runs one piece from one state, on the engine.

use super::suite::{Piece, Suite};
use crate::{
    estimate::exact::{
        enumerate::Enumerator,
        ledger::{Fraction, Ledger, Shares},
        obstacle::{Reach, Reason},
        paths::Paths,
    },
    program::Program,
    runners::Profile,
    scenario::{
        Action, Change, ExprKind, Group, GroupId, Isolate, Outcome, Place, ResourceId, Scenario,
        Script, Step, Test, TestId,
    },
    sim::{Results, Seed, World},
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// All that one piece leaves for the next.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    world: World,
    /// The [marks](Suite::lost_as) of the units that a crash has ended, sorted.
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
    pub fn new(suite: &Suite) -> Self {
        let original = suite.scenario;
        let mut scripts = Vec::new();
        let mut resources = original.resources.clone();
        for (id, resource) in (0..).map(ResourceId).zip(&mut resources) {
            if suite.is_drawn(id) {
                let draw = Step {
                    action: Action::Write {
                        place: Place { resource: id, key: None },
                        change: Change::Set,
                        value: resource.initial.clone(),
                    },
                    span: resource.span,
                    text: "".into(),
                };
                let (steps, locals) = (vec![draw], Vec::new());
                scripts.push((Piece::Draw(id), Script { steps, locals }));
                resource.initial.kind = ExprKind::Const(0);
            }
        }
        let mut groups = original.groups.clone();
        if original.runner.isolate != Isolate::Test {
            for (id, Group { hooks, .. }) in (0..).map(GroupId).zip(&mut groups) {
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
            skip: false,
            selected: true,
        };
        let program = |resources, groups, tests, runner| {
            Program::plain(Scenario {
                title: None,
                about: None,
                resources,
                groups,
                tests,
                labels: original.labels.clone(),
                runner,
                claims: Vec::new(),
                sources: original.sources.clone(),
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

pub(super) struct Bench<'a> {
    suite: &'a Suite<'a>,
    stand_ins: &'a FxHashMap<Piece, TestId>,
    tests: Enumerator<'a>,
    between: Enumerator<'a>,
}

/// How a script can end, with the chance of each way.
type Endings = BTreeMap<(Outcome, World), Fraction>;

impl<'a> Bench<'a> {
    pub fn new(suite: &'a Suite<'a>, programs: &'a Programs) -> Self {
        Self {
            suite,
            stand_ins: &programs.stand_ins,
            tests: Enumerator::new(programs.tests.as_ref().unwrap_or(suite.program)),
            between: Enumerator::new(&programs.between),
        }
    }

    /// How `test` fares in `state`.
    pub fn outcomes(&mut self, test: TestId, state: &State, ledger: &mut Ledger) -> Reach<Shares> {
        Ok(Shares::always(match self.prevented(test, state) {
            Some(outcome) => outcome,
            None if !self.suite.effect(Piece::Test(test)).can_fail => Outcome::Passed,
            None => {
                let endings = run(&mut self.tests, test, &state.world, &[], ledger)?.into_iter();
                let shares =
                    endings.map(|((outcome, _), weight)| (weight, Shares::always(outcome)));
                return Ok(ledger.blend(shares));
            }
        }))
    }

    fn prevented(&self, test: TestId, state: &State) -> Option<Outcome> {
        let lost = state.lost.contains(&self.suite.lost_as(test));
        (lost.then_some(Outcome::NotRun)).or(state.broken.map(|_| Outcome::Failed))
    }

    /// The states that `piece` can leave, as far as `resources` go; one may come twice.
    pub fn successors(
        &mut self,
        piece: Piece,
        state: &State,
        resources: &[ResourceId],
        ledger: &mut Ledger,
    ) -> Reach<Vec<(Fraction, State)>> {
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
                state = State {
                    world: state.world.without_process(suite.scenario),
                    ..State::default()
                };
                None
            }
            Piece::Recover if alive => None,
            Piece::Recover => {
                state.lost.clear();
                return self.successors(Piece::Open(GroupId::ROOT), &state, resources, ledger);
            }
        };
        let Some(script) = script else {
            return Ok(vec![(Fraction::ONE, state)]);
        };
        let engine = match piece {
            Piece::Test(_) => &mut self.tests,
            _ => &mut self.between,
        };
        let endings = run(engine, script, &state.world, resources, ledger)?.into_iter();
        let successor = |((outcome, world), weight)| {
            let (mut lost, mut broken) = (state.lost.clone(), state.broken);
            match (piece, outcome) {
                (Piece::Open(group), Outcome::Failed) => broken = depth(group),
                (Piece::Test(test), Outcome::Crashed) if suite.loses_units() => {
                    lost.push(suite.lost_as(test));
                    lost.sort_unstable();
                }
                _ => {}
            }
            (weight, State { world, lost, broken })
        };
        Ok(endings.map(successor).collect())
    }
}

fn run(
    engine: &mut Enumerator,
    test: TestId,
    world: &World,
    resources: &[ResourceId],
    ledger: &mut Ledger,
) -> Reach<Endings> {
    let cost = 40 + engine.cost(&[test]) + 2 * world.entries().len();
    let (simulator, mut endings) = (&mut engine.simulator, Endings::new());
    let once = |paths: &mut Paths, ledger: &mut Ledger| {
        let mut results = Results::default();
        let left = simulator.run_from(world, &[test], Seed(0), paths, &mut results)?;
        ledger.spend(cost + simulator.looped_steps() as usize, Reason::States)?;
        Ok((results.outcome(test), left.project(resources)))
    };
    engine.paths.explore(ledger, once, |ending, weight, ledger| {
        ledger.accrue(endings.entry(ending).or_default(), weight, Fraction::ONE)
    })?;
    Ok(endings)
}
