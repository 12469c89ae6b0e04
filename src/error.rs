//! The library's one error type.

use std::fmt::Display;
use std::path::Path;

/// What went wrong, in words that name the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The profile or the arguments ask for something impossible. Exit status 2.
    #[error("{0}")]
    Invalid(String),
    /// The work could not be done. Exit status 1.
    #[error("{0}")]
    Failed(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A failure to read or write `path`.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }
}

/// Names the file that another library's error is about.
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}
