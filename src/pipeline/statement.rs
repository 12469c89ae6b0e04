//! A design's provenance in words, for its pages and its assembly sheet.

use super::{Pipeline, StoredDesign};
use crate::error::Result;
use crate::profile::Change;

/// A longer value, such as the corners of many detectors, is left to the profile's listing.
const LONGEST_VALUE: usize = 200;

fn in_words(change: &Change) -> String {
    let [was, now] = [&change.was, &change.now]
        .map(|value| value.as_deref().unwrap_or("not set").replace('"', ""));
    match was != now && was.len().max(now.len()) <= LONGEST_VALUE {
        true => format!("{} (in training {was}, here {now})", change.key),
        false => change.key.clone(),
    }
}

impl StoredDesign {
    /// What the layers were taken to be made of.
    fn trained_plate(&self) -> String {
        let (settings, plate) = (&self.provenance.settings, &self.provenance.plate);
        if settings.shown("train.for_process") == "false" {
            return "lossless layers of any height".to_owned();
        }
        let mut values = settings.process_values();
        values.extend(plate.clone().unwrap_or_default());
        let values = Vec::from_iter(values.iter().map(|(key, value)| format!("{key} = {value}")));
        let is_looked_up =
            ["material.name", "material.file"].map(|key| !settings.shown(key).is_empty());
        match values.join(", ") {
            none if none.is_empty() => "ideal layers".to_owned(),
            some if plate.is_none() && is_looked_up.contains(&true) => {
                format!("{some} (the material's values at the time were not recorded)")
            }
            some => some,
        }
    }

    /// What the design was trained for, and on which images.
    pub(super) fn origin(&self) -> Vec<String> {
        let (shown, name) = (|key| self.provenance.settings.shown(key), &self.identity[..8]);
        if !self.provenance.is_trained() {
            let files = shown("import.files");
            return vec![format!("Design {name} was imported from {files}, and not trained here.")];
        }
        let count = self.provenance.seen.as_ref().map(|seen| format!("{} images of ", seen.count));
        let first = [shown("import.files"), shown("train.start")].concat();
        vec![
            format!(
                "Design {name} was trained for a wavelength of {}, a pitch of {} and air-equivalent gaps of {}, with {}.",
                shown("optics.wavelength"),
                shown("optics.pitch"),
                shown("optics.gaps"),
                self.trained_plate()
            ),
            format!(
                "It was trained on {}{} for {}, with seed {}{}.",
                count.unwrap_or_default(),
                shown("data.source"),
                crate::units::counted(self.history.len(), "epoch"),
                shown("seed"),
                if first.is_empty() { first } else { format!(", starting from {first}") }
            ),
        ]
    }

    /// What is not as it was in training, if anything is not.
    fn departures(&self) -> Option<String> {
        let changes = Vec::from_iter(self.changes.iter().map(in_words)).join("; ");
        (!changes.is_empty()).then(|| {
            format!(
                "The masks were trained before this changed: {changes}. --retrain trains for it."
            )
        })
    }

    /// Where the parts will not be the ones that were meant.
    pub(super) fn cautions(&self) -> Vec<String> {
        self.departures().into_iter().chain(self.wrapped.clone()).collect()
    }
}

impl Pipeline<'_> {
    /// What any page with figures of this design must say first.
    pub(super) fn provenance_warnings(&self) -> Result<Vec<String>> {
        Ok([self.stored_design()?.cautions(), self.test_set()?.warnings.clone()].concat())
    }
}
