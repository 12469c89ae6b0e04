//! What tells one study from another, on any machine.

use serde::{Deserialize, Serialize};

/// The version, and checksums of all that a study's result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub(super) version: String,
    pub(super) design: String,
    pub(super) images: String,
    pub(super) settings: String,
}

impl Identity {
    /// What `other` has that this study has not, in words; `None` for the same study.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let parts = [
            (self.version != other.version, "another version of d2fab"),
            (self.design != other.design, "another design, material or process"),
            (self.images != other.images, "other images"),
            (self.settings != other.settings, "another seed or [tolerance] section"),
        ];
        let differing: Vec<&str> = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
        (!differing.is_empty()).then(|| differing.join(" and "))
    }
}
