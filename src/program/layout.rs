//! Where each resource lives among the cells of its scope.

use super::Cell;
use crate::scenario::{
    Resource, ResourceId, Scenario, Scope, Word,
    analysis::{Footprint, Footprints, sorted_set},
};

/// A resource takes one cell. If its start value is drawn, a second keeps that for `reset`. A keyed
/// resource's cell holds its start value, and its keys live in a table. A queue's cell only gives
/// it an address.
#[derive(Debug)]
pub(crate) struct Layout {
    cells: Vec<Cell>,
    starts: [StartCells; 3],
}

/// The cells of one scope as it begins.
#[derive(Debug, Default)]
pub(crate) struct StartCells {
    /// The start values; only the length counts for the test scope.
    pub words: Vec<Word>,
    /// The resources that need more than a copy of `words`: the drawn, the keyed and queues.
    pub special: Vec<ResourceId>,
}

impl Layout {
    pub(super) fn new(scenario: &Scenario, footprints: &Footprints, share_slots: bool) -> Self {
        let cells = scenario.resources.iter().map(|it| Cell { slot: 0, scope: it.scope }).collect();
        let mut layout = Self { cells, starts: Default::default() };
        let private =
            if share_slots { private_resources(scenario, footprints) } else { Vec::new() };
        let mut is_private = vec![false; scenario.resources.len()];
        private.iter().flatten().for_each(|id| is_private[id.index()] = true);

        for (id, resource) in
            (0..).map(ResourceId).zip(&scenario.resources).filter(|(id, _)| !is_private[id.index()])
        {
            let cells = &mut layout.starts[resource.scope as usize];
            layout.cells[id.index()].slot = cells.words.len() as u32;
            let start = resource.initial.constant();
            cells.words.extend(std::iter::repeat_n(start.unwrap_or(0), width(resource)));
            if start.is_none() || !resource.is_one_value() {
                cells.special.push(id);
            }
        }

        // Resources of different tests can share slots, which keeps a test's cells few.
        let frame = &mut layout.starts[Scope::Test as usize].words;
        let common = frame.len();
        for resources in private {
            let mut slot = common;
            for id in resources {
                layout.cells[id.index()].slot = slot as u32;
                slot += width(&scenario[id]);
            }
            frame.resize(frame.len().max(slot), 0);
        }
        layout
    }

    #[inline]
    pub fn cell(&self, resource: ResourceId) -> Cell {
        self.cells[resource.index()]
    }

    #[inline]
    pub fn start_of(&self, scope: Scope) -> &StartCells {
        &self.starts[scope as usize]
    }
}

fn width(resource: &Resource) -> usize {
    if resource.initial.constant().is_some() { 1 } else { 2 }
}

/// For each test body, the test-scoped resources that nothing else names.
fn private_resources(scenario: &Scenario, footprints: &Footprints) -> Vec<Vec<ResourceId>> {
    let named = |footprint: &Footprint| {
        sorted_set(footprint.names().filter(|&id| scenario[id].scope == Scope::Test))
    };
    let mut bodies: Vec<_> =
        footprints.bodies.iter().map(named).filter(|named| !named.is_empty()).collect();
    let mut users = vec![0u32; scenario.resources.len()];
    let in_hooks = footprints.hooks.iter().flat_map(named);
    bodies.iter().flatten().copied().chain(in_hooks).for_each(|id| users[id.index()] += 1);
    bodies.iter_mut().for_each(|named| named.retain(|id| users[id.index()] == 1));
    bodies
}
