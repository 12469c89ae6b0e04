//! `[train]`.

use super::network::{numbered, pins_slices};
use super::section::Section;
use super::{MANY, errors};
use crate::design::errors::{ErrorKind, ErrorModel, ErrorSource};
use crate::design::{Network, Scheme};
use crate::engine::PhaseLimit;
use crate::error::Result;
use crate::objective::Loss;
use crate::train::{SliceUse, TrainSettings};
use crate::units::Dimension;

pub(super) const PHASE_LIMITS: [(&str, PhaseLimit); 3] =
    [("none", PhaseLimit::None), ("relu", PhaseLimit::Relu), ("sigmoid", PhaseLimit::Sigmoid)];

pub fn read(root: &Section, network: &Network, typical: &ErrorModel) -> Result<TrainSettings> {
    let section = root.child("train")?;
    section.allow(&[
        "epochs",
        "batch",
        "learning_rate",
        "samples_per_pixel",
        "validation_images",
        "distortion",
        "erasing",
        "cross_entropy",
        "temperature",
        "mse",
        "efficiency",
        "efficiency_goal",
        "smoothness",
        "phase_limit",
        "start",
        "initial_noise",
        "for_process",
        "layers",
        "errors",
    ])?;
    let defaults = TrainSettings::default();
    let weight = |key: &str, default: f64| {
        Ok::<_, crate::Error>(section.number(key, 0.0..=1e6)?.unwrap_or(default))
    };
    let loss = Loss {
        cross_entropy: weight("cross_entropy", defaults.loss.cross_entropy)?,
        temperature: section
            .number("temperature", 1e-3..=1e3)?
            .unwrap_or(defaults.loss.temperature),
        mse: weight("mse", defaults.loss.mse)?,
        efficiency: weight("efficiency", defaults.loss.efficiency)?,
        efficiency_goal: section
            .number("efficiency_goal", 1e-9..=1.0)?
            .unwrap_or(defaults.loss.efficiency_goal),
        smoothness: weight("smoothness", defaults.loss.smoothness)?,
    };
    if loss.cross_entropy + loss.mse + loss.efficiency == 0.0 {
        return Err(section.refuse(
            "cross_entropy",
            "is zero, and so are mse and efficiency; give one of them a weight",
        ));
    }
    if section.has("efficiency_goal") && loss.efficiency == 0.0 {
        return Err(section.refuse(
            "efficiency_goal",
            "does nothing while train.efficiency is zero; give that a weight, such as 0.5",
        ));
    }
    if loss.mse > 0.0 && network.readout.scheme == Scheme::Hybrid {
        return Err(section.refuse(
            "mse",
            "needs a detector for each class; remove it, or change detectors.readout",
        ));
    }
    if section.has("start") && root.has("import") {
        return Err(section.refuse("start", "and [import] both give the first masks; remove one"));
    }
    let for_process = section.flag("for_process")?.unwrap_or(defaults.for_process);
    let listed = section.child("errors")?;
    let errors = errors::read(&listed, network, typical, false)?;
    let needs_process = |source: &&ErrorSource| {
        source.size != 0.0
            && matches!(source.kind, ErrorKind::EtchDepth | ErrorKind::Overlay | ErrorKind::Base)
    };
    if let Some(source) = errors.sources.iter().find(needs_process).filter(|_| !for_process) {
        return Err(listed.refuse(
            source.kind.name(),
            "cannot be drawn with train.for_process = false, which leaves out the etches and the \
             base; remove for_process, or give this error a size of zero",
        ));
    }
    let layers = network.layers.len();
    let trained = numbered(&section, "layers", layers)?;
    if trained.as_ref().is_some_and(Vec::is_empty) && network.readout.scheme != Scheme::Hybrid {
        return Err(
            section.refuse("layers", "is empty; list the layers to train, or remove this key")
        );
    }
    let is_frozen =
        |layer: &usize| trained.as_ref().is_some_and(|trained| !trained.contains(layer));
    let frozen = Vec::from_iter((0..layers).filter(is_frozen));
    let slice_use = match (pins_slices(&root.child("optics")?)?, for_process) {
        (true, _) => SliceUse::Pinned,
        (false, true) => SliceUse::CoarseAtFirst,
        (false, false) => SliceUse::Never,
    };
    Ok(TrainSettings {
        frozen,
        slice_use,
        epochs: section.count("epochs", 1..=100_000)?.unwrap_or(defaults.epochs),
        batch: section.count("batch", 1..=MANY)?.unwrap_or(defaults.batch),
        learning_rate: section
            .number("learning_rate", 1e-9..=10.0)?
            .unwrap_or(defaults.learning_rate),
        samples_per_pixel: section.count("samples_per_pixel", 1..=network.samples_per_pixel)?,
        validation_images: section.count("validation_images", 0..=MANY)?,
        distortion: section.number("distortion", 0.0..=0.25)?.unwrap_or(defaults.distortion),
        erasing: section.number("erasing", 0.0..=1.0)?.unwrap_or(defaults.erasing),
        loss,
        phase_limit: section.choice("phase_limit", &PHASE_LIMITS)?.unwrap_or_default(),
        start: section.path("start")?,
        initial_noise: section
            .signed("initial_noise", Dimension::Angle)?
            .map_or(defaults.initial_noise, f64::abs),
        for_process,
        errors,
    })
}

#[cfg(test)]
mod tests {
    use crate::profile::Profile;

    #[test]
    fn an_error_that_training_cannot_draw_is_refused() {
        let with = |for_process: bool, errors: &str| {
            let keys =
                [format!("train.for_process={for_process}"), format!("train.errors={errors}")];
            Profile::built_in("lwir").unwrap().with(&keys.each_ref().map(String::as_str))
        };
        for (errors, key) in [
            ("{ etch_depth = '3 %' }", "etch_depth"),
            ("{ overlay = '1 um' }", "overlay"),
            ("{ base = '5 um' }", "base"),
            ("{ typical = true, etch_depth = 0 }", "overlay"),
        ] {
            let message = with(false, errors).unwrap_err().to_string();
            assert!(message.contains(&format!("train.errors.{key}: cannot be drawn")), "{message}");
            assert!(with(true, errors).is_ok());
        }
        let rest = "{ typical = true, etch_depth = 0, overlay = '0 um', base = '0 um' }";
        assert!(with(false, rest).is_ok());
    }
}
