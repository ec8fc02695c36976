//! Hearing how far a long job has got.

/// Is told of work as it is done, from any thread.
pub trait Progress: Sync {
    /// A stage of `total` pieces of work begins. `unit` names them, as in `runs`.
    fn begin(&self, total: u64, unit: &'static str);

    /// `done` more pieces are finished.
    fn advance(&self, done: u64);
}

/// Hears nothing.
impl Progress for () {
    fn begin(&self, _: u64, _: &'static str) {}

    fn advance(&self, _: u64) {}
}
