//! The cells of all live scopes.

use super::Fault;
use crate::{
    program::Cell,
    scenario::{Word, limits},
};
use rustc_hash::FxHashMap;

/// An index into [`Memory::words`].
pub(super) type Address = u32;

/// Where the cells of each scope start for some task, indexed by scope.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Bases(pub [Address; 3]);

impl Bases {
    #[inline(always)]
    pub fn of(&self, cell: Cell) -> Address {
        self.0[cell.scope as usize] + cell.slot
    }

    #[inline(always)]
    pub fn word<'w>(&self, words: &'w mut [Word], cell: Cell) -> &'w mut Word {
        words.get_mut(self.of(cell) as usize).expect("a cell has a word")
    }
}

/// The machine's cells come first; each worker and each job slot then owns a region for good.
#[derive(Default)]
pub(super) struct Memory {
    pub words: Vec<Word>,
    /// Those of the running task.
    pub bases: Bases,
    /// For each keyed resource, the keys that differ from its start value.
    tables: FxHashMap<Address, FxHashMap<Word, Word>>,
    keys: usize,
}

impl Memory {
    /// Adds a region.
    pub fn grow(&mut self, cells: usize) -> Address {
        let base = self.words.len();
        self.words.resize(base + cells, 0);
        base as Address
    }

    #[inline]
    pub fn get(&self, address: Address, key: Option<Word>) -> Word {
        let changed = key.and_then(|key| self.tables.get(&address)?.get(&key));
        *changed.unwrap_or(&self.words[address as usize])
    }

    #[inline]
    pub fn set(&mut self, address: Address, key: Option<Word>, value: Word) -> Result<(), Fault> {
        let cell = &mut self.words[address as usize];
        let Some(key) = key else {
            *cell = value;
            return Ok(());
        };
        let table = self.tables.entry(address).or_default();
        if value == *cell {
            self.keys -= usize::from(table.remove(&key).is_some());
        } else {
            self.keys += usize::from(table.insert(key, value).is_none());
        }
        if self.keys > limits::ITEMS as usize { Err(Fault::KeyedCells) } else { Ok(()) }
    }

    /// The keys that differ from the start value, in no order.
    pub fn changed_keys(&self, address: Address) -> impl Iterator<Item = Word> {
        self.tables.get(&address).into_iter().flat_map(|table| table.keys().copied())
    }

    pub fn count(&self, address: Address) -> usize {
        self.tables.get(&address).map_or(0, FxHashMap::len)
    }

    pub fn clear_table(&mut self, address: Address) {
        if let Some(table) = self.tables.get_mut(&address) {
            self.keys -= table.len();
            // Clearing costs the capacity, so a table that was once large must not stay so.
            table.clear();
            table.shrink_to(64);
        }
    }

    #[inline]
    pub fn clear_tables(&mut self) {
        if self.keys > 0 {
            self.tables.values_mut().for_each(FxHashMap::clear);
            self.keys = 0;
        }
    }
}
