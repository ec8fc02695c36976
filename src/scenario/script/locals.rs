//! A script's locals, and which of them are surely set at the step being read.

use crate::scenario::{Local, LocalId, Type};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

/// Locals in the order in which they became set.
pub type LocalSet = IndexSet<LocalId, FxBuildHasher>;

#[derive(Default)]
pub struct Locals<'a> {
    /// Those of the whole script, with the code that it calls.
    pub all: Vec<Local>,
    /// Those that the text being read can name.
    visible: IndexMap<&'a str, LocalId, FxBuildHasher>,
    pub set: LocalSet,
}

impl<'a> Locals<'a> {
    pub fn get(&self, name: &str) -> Option<(LocalId, Type)> {
        let &local = self.visible.get(name)?;
        Some((local, self.all[local.0 as usize].ty))
    }

    /// Marks a local as set. Its first assignment fixes its type.
    pub fn assign(&mut self, name: &'a str, ty: Type) -> LocalId {
        let local = *self.visible.entry(name).or_insert_with(|| {
            self.all.push(Local { name: name.to_owned(), ty });
            LocalId(self.all.len() as u32 - 1)
        });
        self.set.insert(local);
        local
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.visible.keys().copied()
    }
}
