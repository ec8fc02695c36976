//! Exact rates for a serial suite of any size.
//!
//! A run is a sequence of *pieces*: tests, and the hooks and restarts between them. Each test
//! depends on a *slice* of the resources, which few pieces write. The engine tabulates what those
//! do to the slice, and the walk goes backwards from the test through all their orders at once.
//!
//! # An example
//!
//! ```
//! # use flakesim::{estimate::{Method, Rates}, program::Program, scenario::Scenario};
//! let scenario: Scenario = r#"
//!     runner.order = "shuffle"
//!     resources = { rows = 0, log = 0 }
//!     [tests]
//!     victim = "expect rows < 2"
//!     adds = { steps = "write rows += 1", copies = 3 }
//!     cleans = "reset rows"
//!     others = { steps = "write log += 1", copies = 1000 }
//! "#.parse()?;
//! let rates = Rates::exact_by(&Program::compile(scenario), Method::Walk)?;
//! assert_eq!(rates.tests[0].failures().fraction().unwrap().to_string(), "3/10");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! 1. `slice.rs`: `victim` depends on `rows` alone. Only `adds` and `cleans` write it, so the 1,000
//!    `others` drop out. What is left of a uniform shuffle is still uniform.
//! 2. `states.rs`: the engine runs those two from each state, and finds that `rows` can be 0 to 3.
//!    Each gets a table from state to state. The *outcome by state* of `victim` is to fail from 2 up.
//! 3. `backward.rs`: of the five tests, what comes just before `victim`? Nothing, with chance 1/5:
//!    `rows` is 0, and it passes. `cleans`, with chance 1/5: it passes whatever came earlier, so the
//!    walk stops there. One of `adds`, with chance 3/5: it fails if `rows` ≥ 1 before that one.
//! 4. That still depends on the state, so the walk takes another step back, among the three tests
//!    left. Nothing (1/4) and `cleans` (1/4) pass. Another of `adds` (2/4) fails in every state.
//!
//! So `victim` fails in 3/5 × 2/4 = 3/10 of the runs, and none of the 1,005! orders was run.

mod backward;
mod idle;
mod piece_runner;
mod slice;
mod states;
mod suite;
mod summary;

use super::{
    enumerate::Enumerator,
    fractions::{Fractions, Shares},
    obstacle::Result,
    orders::{Node, Orders},
    serial::Serial,
};
use crate::scenario::{GroupId, Isolate, Outcome, TestId};
use backward::{Backward, OutcomeByState, Prefix, Segment};
use piece_runner::{PieceRunner, Programs};
use rustc_hash::FxHashMap;
use slice::Slice;
use states::States;
use std::collections::BTreeMap;
use suite::{Piece, SerialSuite};

/// The outcomes of every test, in declared order.
pub(super) fn shares(
    serial: &Serial,
    orders: &Orders,
    fractions: &mut Fractions,
) -> Result<Vec<Shares>> {
    let suite = SerialSuite::new(serial, orders)?;
    let runner = &suite.scenario.runner;
    let mut shares = vec![Shares::always(Outcome::NotRun); suite.scenario.tests.len()];
    let slices = slice::all(&suite, &mut fractions.effort)?;
    if runner.count > 1 && runner.isolate != Isolate::Test {
        let mut enumerator = Enumerator::new(&serial.program);
        for slice in &slices {
            enumerate_passes(slice, &mut enumerator, fractions, &mut shares)?;
        }
        return Ok(shares);
    }
    let programs = Programs::new(&suite);
    let mut piece_runner = PieceRunner::new(&suite, &programs);
    for slice in &slices {
        let tree = slice.tree(&slice.victims)?;
        let mut walk = Walk {
            states: States::explore(slice, &tree, &mut piece_runner, fractions)?,
            slice,
            piece_runner: &mut piece_runner,
            fractions,
            backward: Backward::default(),
            segments: FxHashMap::default(),
            pieces: FxHashMap::default(),
            by_state: FxHashMap::default(),
            shares: &mut shares,
        };
        walk.visit(&tree, Prefix::START)?;
    }
    Ok(shares)
}

/// Every pass of `count` repeats one order, which the walk forgets as it goes. So the engine runs
/// all orders of each test and the few that matter to it.
fn enumerate_passes(
    slice: &Slice,
    enumerator: &mut Enumerator,
    fractions: &mut Fractions,
    shares: &mut [Shares],
) -> Result<()> {
    let (suite, mut known) = (slice.suite, FxHashMap::default());
    for &victim in &slice.victims {
        // In a shuffle, tests of one group with the same steps fare alike.
        let alike = (suite.representative(victim), suite.scenario[victim].group);
        let writes_nothing = slice.members.binary_search(&victim).is_err();
        let key =
            (suite.orders.shuffled || slice.members.is_empty()).then_some((alike, writes_nothing));
        shares[victim.index()] = match key.and_then(|key| known.get(&key)) {
            Some(&shares) => shares,
            None => enumerator
                .totals(&slice.tree(&[victim])?, suite.orders.shuffled, fractions)?
                .shares(victim),
        };
        if let Some(key) = key {
            known.insert(key, shares[victim.index()]);
        }
    }
    Ok(())
}

/// Goes down the tree of one slice, and works out what can come before each test.
struct Walk<'a, 'b> {
    slice: &'a Slice<'b>,
    piece_runner: &'a mut PieceRunner<'b>,
    fractions: &'a mut Fractions,
    states: States,
    backward: Backward,
    segments: FxHashMap<GroupId, Option<Segment>>,
    pieces: FxHashMap<Piece, Option<Segment>>,
    /// For each representative test, how it fares in each state.
    by_state: FxHashMap<TestId, OutcomeByState>,
    shares: &'a mut [Shares],
}

impl Walk<'_, '_> {
    fn visit(&mut self, node: &Node, mut prefix: Prefix) -> Result<()> {
        let (group, members) = match node {
            Node::Test(test) => return self.visit_test(*test, prefix),
            Node::Group(group, members) => (*group, members),
        };
        for piece in self.slice.around(group).before {
            let segment = self.of_piece(piece);
            prefix = self.backward.after(prefix, segment);
        }
        let (segments, mut bag) = self.of_members(members);
        // Only units come in such numbers that this pays.
        if group == GroupId::ROOT && self.slice.suite.orders.shuffled {
            self.backward.drop_idle(prefix, &mut bag, &mut self.fractions.effort)?;
        }
        let mut prefixes = FxHashMap::default();
        for (member, segment) in members.iter().zip(segments) {
            if self.slice.suite.orders.shuffled {
                let prefix = *prefixes.entry(segment).or_insert_with(|| {
                    let others = self.backward.ahead_of(&bag, segment);
                    self.backward.after(prefix, others)
                });
                self.visit(member, prefix)?;
            } else {
                self.visit(member, prefix)?;
                prefix = self.backward.after(prefix, segment);
            }
        }
        Ok(())
    }

    fn visit_test(&mut self, test: TestId, prefix: Prefix) -> Result<()> {
        if self.slice.victims.binary_search(&test).is_err() {
            return Ok(());
        }
        let representative = self.slice.suite.representative(test);
        let outcome = match self.by_state.get(&representative) {
            Some(&outcome) => outcome,
            None => {
                let outcomes =
                    self.states.outcomes(representative, self.piece_runner, self.fractions)?;
                let outcome = self.backward.outcome_by_state(outcomes);
                *self.by_state.entry(representative).or_insert(outcome)
            }
        };
        self.shares[test.index()] = self.backward.outcome_after(prefix, outcome, self.fractions)?;
        Ok(())
    }

    /// What each member does, and how many of them do the same.
    fn of_members(&mut self, members: &[Node]) -> (Vec<Option<Segment>>, BTreeMap<Segment, u32>) {
        let segments: Vec<_> = members.iter().map(|member| self.of_node(member)).collect();
        let mut bag = BTreeMap::new();
        for &segment in segments.iter().flatten() {
            *bag.entry(segment).or_default() += 1;
        }
        (segments, bag)
    }

    /// What all of `node` does to the slice; none if nothing.
    fn of_node(&mut self, node: &Node) -> Option<Segment> {
        let (group, members) = match node {
            Node::Test(test) => return self.of_piece(self.slice.piece(*test)?),
            Node::Group(group, members) => (*group, members),
        };
        if let Some(&known) = self.segments.get(&group) {
            return known;
        }
        let (mut inside, bag) = self.of_members(members);
        if self.slice.suite.orders.shuffled {
            inside = vec![self.backward.shuffle(&bag)];
        }
        let around = self.slice.around(group);
        let mut parts: Vec<_> = around.before.iter().map(|&p| self.of_piece(p)).collect();
        parts.extend(inside);
        parts.extend(around.after.iter().map(|&piece| self.of_piece(piece)));
        let segment = self.backward.sequence(parts.into_iter().flatten().collect());
        self.segments.insert(group, segment);
        segment
    }

    fn of_piece(&mut self, piece: Piece) -> Option<Segment> {
        *self
            .pieces
            .entry(piece)
            .or_insert_with(|| self.backward.step(self.states.take_table(piece)))
    }
}
