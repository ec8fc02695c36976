//! The states that a slice can be in, and what each piece does to them.

use super::{
    backward::Table,
    piece_runner::{PieceRunner, State},
    slice::Slice,
    suite::Piece,
};
use crate::{
    estimate::exact::{
        fractions::{Fraction, Fractions, Interner, Shares},
        obstacle::{Reason, Result},
        orders::Node,
    },
    scenario::{TestId, analysis::sorted_set},
};
use std::collections::{BTreeMap, VecDeque};

/// Every state that some order reaches, and perhaps more. The first is the one that a run starts
/// in.
pub(super) struct States {
    states: Interner<State>,
    /// A row is empty if no order runs the piece in that state.
    tables: BTreeMap<Piece, Table>,
}

impl States {
    /// Applies the pieces in `tree` to the start state and to all that follow, in any order.
    ///
    /// That would never end for a counter. So each state keeps, for each resource, the fewest
    /// computed writes that lead to it, and no path takes more of them than the tree has.
    pub fn explore(
        slice: &Slice,
        tree: &Node,
        piece_runner: &mut PieceRunner,
        fractions: &mut Fractions,
    ) -> Result<Self> {
        let mut counts = BTreeMap::new();
        count(slice, tree, &mut counts);
        let mut most = vec![0u32; slice.resources.len()];
        let mut pieces = Vec::new();
        for (piece, count) in counts {
            let writes = slice.suite.summary(piece).writes.iter();
            let computed = writes.filter(|write| !write.constant);
            let counted = sorted_set(
                computed.filter_map(|write| slice.resources.binary_search(&write.resource).ok()),
            );
            counted.iter().for_each(|&at| most[at] += count);
            fractions.effort.spend(2 * count as usize, Reason::States)?;
            pieces.push((piece, counted, Table::new()));
        }

        let mut states = Interner::from_iter([State::default()]);
        let (mut fewest, mut pending) = (vec![vec![0; most.len()]], VecDeque::from([0]));
        while let Some(from) = pending.pop_front() {
            for (piece, counted, table) in &mut pieces {
                fractions.effort.spend(12 + most.len(), Reason::States)?;
                let mut used = fewest[from].clone();
                counted.iter().for_each(|&at| used[at] += 1);
                if counted.iter().any(|&at| used[at] > most[at]) {
                    continue;
                }
                table.resize(table.len().max(from + 1), Vec::new());
                if table[from].is_empty() {
                    let mut row = BTreeMap::new();
                    let successors = piece_runner.successors(
                        *piece,
                        &states[from],
                        &slice.resources,
                        fractions,
                    )?;
                    for (weight, state) in successors {
                        let (to, new) = states.insert_full(state);
                        if new {
                            fewest.push(used.clone());
                            pending.push_back(to);
                        }
                        fractions.add_product(row.entry(to).or_default(), weight, Fraction::ONE);
                    }
                    table[from] = row.into_iter().collect();
                }
                for &(to, _) in &table[from] {
                    let mut lowered = false;
                    for (least, &used) in fewest[to].iter_mut().zip(&used) {
                        lowered |= used < *least;
                        *least = used.min(*least);
                    }
                    if lowered {
                        pending.push_back(to);
                    }
                }
            }
        }
        let tables = pieces.into_iter().map(|(piece, _, table)| (piece, table));
        Ok(Self { states, tables: tables.collect() })
    }

    /// The table of `piece`. Where it is never run, any row will do.
    pub fn take_table(&mut self, piece: Piece) -> Table {
        let mut table = self.tables.remove(&piece).expect("every piece is explored");
        table.resize(self.states.len(), Vec::new());
        for (state, row) in table.iter_mut().enumerate().filter(|(_, row)| row.is_empty()) {
            row.push((state, Fraction::ONE));
        }
        table
    }

    /// How `test` fares in each state.
    pub fn outcomes(
        &self,
        test: TestId,
        piece_runner: &mut PieceRunner,
        fractions: &mut Fractions,
    ) -> Result<Vec<Shares>> {
        fractions.effort.spend(self.states.len(), Reason::States)?;
        let states = self.states.iter();
        states.map(|state| piece_runner.outcomes(test, state, fractions)).collect()
    }
}

/// Counts how often each piece occurs in `node`.
fn count(slice: &Slice, node: &Node, counts: &mut BTreeMap<Piece, u32>) {
    let pieces = match node {
        Node::Test(test) => slice.piece(*test).into_iter().collect(),
        Node::Group(group, members) => {
            members.iter().for_each(|member| count(slice, member, counts));
            let around = slice.around(*group);
            [around.before, around.after].concat()
        }
    };
    for piece in pieces {
        *counts.entry(piece).or_default() += 1;
    }
}
