//! How long work reports on itself. The library never prints.

/// Receives messages and progress, possibly from several threads.
pub trait Progress: Sync {
    /// A line worth keeping on the screen.
    fn note(&self, _message: &str) {}
    /// `done` of the `total` units of `task` are finished.
    fn advance(&self, _task: &str, _done: u64, _total: u64) {}
}

/// Discards everything.
pub struct Silent;

impl Progress for Silent {}
