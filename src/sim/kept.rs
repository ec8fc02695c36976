//! The limits on a run's memory. Sizes are estimated from counts, and never measured, so that a
//! run meets a limit on every machine or on none.

use super::{Choices, Fault, Observer, Run, error::Result};
use crate::scenario::limits;

/// What a run can keep too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Kept {
    /// Cells and locals, by how many processes and tests the runner's settings allow at once.
    #[strum(to_string = "the resources and locals of the tests that can run at once")]
    Cells,
    /// The locals of live tasks, and the cells of the tests that they have outlived.
    #[strum(to_string = "the locals and resources of its live tasks")]
    Tasks,
    /// Cleanups, queues, locks, signals and all that the race detector knows.
    #[strum(to_string = "its cleanups, queues, locks, signals and race detector")]
    Tables,
    /// Where each value came from.
    #[strum(to_string = "the history that a replay needs")]
    History,
}

/// An entry in a table, with what it points to and the table's spare room.
pub(super) const ENTRY_BYTES: usize = 200;

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Checks [`Kept::Tables`], after counting `more_bytes` that are kept until the run ends.
    pub(super) fn check_tables(&mut self, more_bytes: usize) -> Result<()> {
        let state = &mut self.state;
        state.kept_bytes += more_bytes;
        let race = state.race.as_ref().map_or(0, |race| race.entries());
        let entries = state.signals.len() + state.locks.len() + race;
        if state.kept_bytes + entries * ENTRY_BYTES > limits::RUN_BYTES {
            return Err(Fault::Memory(Kept::Tables).into());
        }
        Ok(())
    }
}
