//! The profile that a design was made with, and what has changed since.

use super::document::Document;
use super::section::Section;
use super::{Profile, data};
use crate::data::DataSettings;
use crate::error::Result;
use crate::process::Steps;
use crate::units::{show_length, significant};
use std::collections::{BTreeMap, BTreeSet};

const RELIEF: &str = "optics.relief";

/// Values by their dotted keys.
type Values = BTreeMap<String, String>;

/// A [resolved](Profile::resolved) profile, read without opening any file that it names.
#[derive(Clone, Debug)]
pub struct StoredProfile {
    values: Values,
    pub data: Option<DataSettings>,
}

/// What a changed key does to a design that was trained before the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The masks are for another set-up.
    Geometry,
    /// The masks still fit, but come from other images or other first masks.
    Source,
    /// The masks still fit, but training would now give others.
    Training,
    /// The masks still fit, but were trained for another material, process or sampling.
    Process,
}

/// A key whose value is not the one that a design was made with.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub key: String,
    pub was: Option<String>,
    pub now: Option<String>,
    pub reach: Reach,
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [was, now] = [&self.was, &self.now].map(|value| value.as_deref().unwrap_or("not set"));
        match was.len() + now.len() {
            ..60 if was != now => write!(out, "{} (was {was}, now {now})", self.key),
            _ => write!(out, "{}", self.key),
        }
    }
}

fn reach(key: &str) -> Option<Reach> {
    match key.split_once('.').unwrap_or((key, "")) {
        ("import", simulator) if simulator.starts_with("simulator") => None,
        ("optics", "samples_per_pixel" | "relief" | "slices")
        | ("input", "binarise" | "threshold" | "beam_power")
        | ("material", _) => Some(Reach::Process),
        (
            "fabrication",
            "process" | "preset" | "base" | "step" | "levels" | "coated" | "reversed",
        ) => Some(Reach::Process),
        ("optics" | "network" | "input" | "detectors", _) => Some(Reach::Geometry),
        ("data", "test_images") => None,
        ("data", "classes") => Some(Reach::Geometry),
        ("seed" | "train" | "import" | "data", _) => Some(Reach::Training),
        _ => None,
    }
}

impl StoredProfile {
    pub(crate) fn is_trained(&self) -> bool {
        self.values.contains_key("train.epochs")
    }

    /// The value of `key` without its quotes and brackets; empty if it is not set.
    pub fn shown(&self, key: &str) -> String {
        self.values.get(key).map_or(String::new(), |value| value.replace(['"', '\'', '[', ']'], ""))
    }

    /// The keys of the material and the process that bear on training, as [`shown`](Self::shown).
    pub(crate) fn process_values(&self) -> Values {
        let bears = |key: &&String| {
            reach(key) == Some(Reach::Process)
                && !key.starts_with("input.")
                && *key != "optics.samples_per_pixel"
        };
        self.values.keys().filter(bears).map(|key| (key.clone(), self.shown(key))).collect()
    }
}

impl Profile {
    /// Reads what a design holds as its profile. Paths are taken to lie beside this one.
    pub fn stored(&self, text: &str) -> Result<StoredProfile> {
        let document = Document::parse(text, self.document.path())?;
        Ok(StoredProfile {
            values: document.values(),
            data: data::read(&Section::root(&document))?,
        })
    }

    /// Whether `change` only follows this version's defaults for how finely the light is simulated.
    pub fn is_default_fidelity(&self, change: &Change) -> bool {
        [RELIEF, "optics.samples_per_pixel"].contains(&change.key.as_str())
            && !self.document.values().contains_key(&change.key)
    }

    /// What the material and the process come to, whichever file, name or preset gives them.
    pub fn plate_values(&self) -> Values {
        let plate = &self.network.plate;
        let mut values = Vec::new();
        if let Some(substance) = plate.substance {
            values.push((RELIEF, self.network.relief.name().to_owned()));
            values.push(("material.index", significant(substance.index, 7)));
            values.push(("material.extinction", significant(substance.extinction, 5)));
        }
        values.extend(plate.body.map(|_| ("fabrication.base", show_length(plate.base()))));
        values.extend(match plate.steps {
            Steps::Continuous => None,
            Steps::Height(step) => Some(("fabrication.step", show_length(step))),
            Steps::Levels(count) => Some(("fabrication.levels", count.to_string())),
        });
        values.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// How this profile differs from a design's, whose [`plate_values`](Self::plate_values) may be known.
    pub fn changes_since(
        &self,
        then: &StoredProfile,
        plate: Option<&Values>,
    ) -> Result<Vec<Change>> {
        let (mut was, mut now) = (then.values.clone(), self.stored(&self.resolved()?)?.values);
        // A default that the design does not have is that of a key which came after it.
        let written = self.document.values();
        now.retain(|key, _| was.contains_key(key) || written.contains_key(key));
        let mut values_now = self.plate_values();
        match plate {
            Some(plate) => was.extend(plate.clone()),
            // Version 0.1.0 stored no values, and knew only thin layers.
            None => {
                values_now.retain(|key, _| key == RELIEF);
                was.extend(values_now.keys().map(|key| (key.clone(), "thin".to_owned())));
            }
        }
        now.extend(values_now);
        // The source's power bears on training only through the detectors' noise.
        if !self.train.as_ref().is_some_and(|train| train.errors.has_noise()) {
            [&mut was, &mut now]
                .into_iter()
                .for_each(|values| drop(values.remove("input.beam_power")));
        }
        let changed = |key: &String| {
            let (was, now) = (was.get(key).cloned(), now.get(key).cloned());
            (was != now).then_some(Change { reach: reach(key)?, key: key.clone(), was, now })
        };
        let keys: BTreeSet<&String> = was.keys().chain(now.keys()).collect();
        Ok(keys.into_iter().filter_map(changed).collect())
    }
}
