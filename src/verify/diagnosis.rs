//! Why imported masks do worse in real physics than in their author's simulator.

use super::idealised;
use crate::data::Images;
use crate::design::Design;
use crate::engine::{Engine, Scene};
use crate::error::Result;
use crate::optics::{Boundary, Kernel, Simulator};
use crate::score::Scorer;
use crate::units::show_share;
use serde::{Deserialize, Serialize};

/// A loss of accuracy beyond this is more than sampling and rounding usually explain.
const MUCH_WORSE: f64 = 0.03;

/// One of the author's assumptions, and the accuracy when it alone is dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shortcut {
    pub name: String,
    pub accuracy_without: f64,
}

/// Imported masks in their author's simulator and as the profile describes them. For a beam, each
/// accuracy is the overlap with the field that the author saw, and only the propagation is questioned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub source_accuracy: f64,
    pub source_efficiency: f64,
    /// In real physics, before any repair.
    pub imported_accuracy: f64,
    /// The most harmful first; empty unless the real result is much worse.
    pub shortcuts: Vec<Shortcut>,
}

impl Diagnosis {
    /// `real` is the accuracy of `imported` as it stands.
    pub fn new(
        engine: &Engine,
        imported: &Design,
        simulator: Simulator,
        images: Option<&Images>,
        real: f64,
    ) -> Result<Self> {
        let (ideal, network) = (idealised(imported), &imported.network);
        let seen = Scene { simulator, ..Scene::nominal(&ideal) };
        let score = |design: &Design, simulator: Simulator| {
            let scorer = match images {
                Some(images) => Scorer::classify(&design.network, images, usize::MAX),
                None => Scorer::reproduce(engine, &seen)?,
            };
            scorer.score(engine, &Scene { simulator, ..Scene::nominal(design) })
        };
        let source = score(&ideal, simulator)?;
        let real =
            if images.is_some() { real } else { score(&ideal, Simulator::default())?.accuracy };
        let (open, exact) = (
            Simulator { boundary: Boundary::Open, ..simulator },
            Simulator { kernel: Kernel::Exact, ..simulator },
        );
        let flat = ideal.varied(|ideal| ideal.samples_per_pixel = network.samples_per_pixel);
        let built = ideal.varied(|ideal| ideal.plate = network.plate);
        let deep = imported.varied(|deep| deep.plate = network.plate.without_body().lossless());
        let boundary = match simulator.boundary {
            Boundary::Periodic => "the unpadded FFT, which wraps light around the aperture",
            _ => "the padding, which is too small to keep light from wrapping around",
        };
        let dropped = [
            (open != simulator, boundary, &ideal, open),
            (exact != simulator, "the paraxial kernel", &ideal, exact),
            (
                flat != ideal,
                "taking each pixel as one point instead of a flat square",
                &flat,
                simulator,
            ),
            (built != ideal, "leaving out the material and the process", &built, simulator),
            (network.slices().is_some(), "taking each relief as thin", &deep, simulator),
        ];
        let (questioned, mut shortcuts) =
            (if images.is_some() { dropped.len() } else { 2 }, Vec::new());
        if source.accuracy - real > MUCH_WORSE {
            for (_, name, design, simulator) in
                dropped.into_iter().take(questioned).filter(|shortcut| shortcut.0)
            {
                let accuracy_without = score(design, simulator)?.accuracy;
                shortcuts.push(Shortcut { name: name.to_owned(), accuracy_without });
            }
        }
        shortcuts.sort_by(|a, b| a.accuracy_without.total_cmp(&b.accuracy_without));
        Ok(Self {
            source_accuracy: source.accuracy,
            source_efficiency: source.efficiency,
            imported_accuracy: real,
            shortcuts,
        })
    }

    /// As [`warning`](Self::warning), for masks that shape a beam.
    pub fn beam_warning(&self) -> Option<String> {
        Some(format!(
            "In real physics the imported masks give another field than in their author's simulator: the two overlap by {}. The shortcut most to blame is {}.",
            show_share(self.imported_accuracy),
            self.shortcuts.first()?.name
        ))
    }

    /// What the user must read first, if the masks would not work as their author found.
    pub fn warning(&self) -> Option<String> {
        let worst = self.shortcuts.first()?;
        Some(format!(
            "The imported masks score {} in their author's simulator but {} in real physics. The shortcut most to blame is {}: without it alone they score {}.",
            show_share(self.source_accuracy),
            show_share(self.imported_accuracy),
            worst.name,
            show_share(worst.accuracy_without)
        ))
    }
}
