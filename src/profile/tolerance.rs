//! `[tolerance]`.

use super::network::numbered;
use super::section::{Section, length};
use super::{MANY, errors};
use crate::design::Network;
use crate::design::errors::{Axis, ErrorKind, ErrorModel, ErrorSource, Spread};
use crate::error::Result;
use crate::tolerance::{Compensators, Depth, Directions, Limits, Sweeping, ToleranceSettings};

pub fn read(
    root: &Section,
    network: &Network,
    typical: &ErrorModel,
    seed: u64,
) -> Result<ToleranceSettings> {
    let section = root.child("tolerance")?;
    section.allow(&[
        "trials",
        "interval",
        "images",
        "seed",
        "errors",
        "limits",
        "sensitivity",
        "sweeps",
        "directions",
        "map",
        "budget",
        "compensators",
        "scan_images",
        "scan_trials",
    ])?;
    let seed = section.count("seed", 0..=i64::MAX as usize)?.map_or(seed, |seed| seed as u64);
    let defaults = ToleranceSettings::new(
        seed,
        errors::read(&section.child("errors")?, network, typical, true)?,
    );
    let interval = section.number("interval", 1e-3..=0.5)?;
    let trials = section.count("trials", 1..=1_000_000)?.unwrap_or(if interval.is_some() {
        10_000
    } else {
        defaults.trials
    });
    let sizes = |key: &str| sizes(&section.child(key)?, network, &defaults.errors);
    let sweeps = match section.has_table("sweeps") {
        true => Sweeping::Listed(sizes("sweeps")?),
        false if section.flag("sweeps")? == Some(true) => Sweeping::All,
        false => Sweeping::Listed(Vec::new()),
    };
    let two = |_| section.refuse("map", "needs two errors, each with its sizes");
    let map =
        section.has("map").then(|| <[_; 2]>::try_from(sizes("map")?).map_err(two)).transpose()?;
    if let Some(axes) = &map {
        let largest = |(kind, sizes): &(ErrorKind, Vec<f64>)| {
            defaults.errors.source_like(*kind, sizes.iter().copied().fold(0.0, f64::max))
        };
        errors::check(
            &section.child("map")?,
            &defaults.errors.with(axes.iter().map(largest)),
            network,
        )?;
    }
    Ok(ToleranceSettings {
        trials,
        interval,
        images: section.count("images", 1..=MANY)?,
        scan_images: section.count("scan_images", 1..=MANY)?.unwrap_or(defaults.scan_images),
        scan_trials: section
            .count("scan_trials", 1..=100_000)?
            .unwrap_or(defaults.scan_trials.min(trials)),
        limits: limits(&section.child("limits")?, defaults.limits)?,
        sensitivity: section.flag("sensitivity")?.map_or(defaults.sensitivity, |wanted| {
            if wanted { Depth::Layers } else { Depth::None }
        }),
        sweeps,
        directions: directions(&section.child("directions")?, network)?,
        map,
        budget: section.flag("budget")?.unwrap_or(false),
        compensators: compensators(&section.child("compensators")?, network, &defaults.errors)?,
        ..defaults.clone()
    })
}

/// Errors by name, each with a list of sizes that its model holds for.
fn sizes(
    section: &Section,
    network: &Network,
    model: &ErrorModel,
) -> Result<Vec<(ErrorKind, Vec<f64>)>> {
    section.allow(&ErrorKind::NAMES.iter().map(|known| known.0).collect::<Vec<_>>())?;
    let mut lists = Vec::new();
    for &(name, kind) in ErrorKind::NAMES {
        let Some(sizes) =
            section.list(name, |value| errors::size(kind, value, section.wavelength))?
        else {
            continue;
        };
        for &size in &sizes {
            errors::check(section, &model.with([model.source_like(kind, size)]), network)?;
        }
        lists.push((kind, sizes));
    }
    Ok(lists)
}

fn limits(section: &Section, defaults: Limits) -> Result<Limits> {
    section.allow(&["accuracy", "overlap", "efficiency", "contrast", "yield"])?;
    Ok(Limits {
        accuracy: section.number("accuracy", 0.0..=1.0)?.or(section.number("overlap", 0.0..=1.0)?),
        efficiency: section.number("efficiency", 0.0..=1.0)?,
        contrast: section.number("contrast", -1.0..=1.0)?,
        wanted_yield: section.number("yield", 0.01..=0.999)?.unwrap_or(defaults.wanted_yield),
    })
}

fn directions(section: &Section, network: &Network) -> Result<Option<Directions>> {
    if !section.exists() {
        return Ok(None);
    }
    section.allow(&["layers", "distances"])?;
    let count = network.layers.len();
    let layers = match section
        .choice("layers", &[("all", Vec::from_iter(0..count)), ("central", vec![count / 2])])
    {
        Ok(named) => named,
        Err(_) => numbered(section, "layers", count)?,
    };
    let distances = section.list("distances", |value| length(value, section.wavelength))?;
    let distances =
        distances.ok_or_else(|| section.missing("distances", "[\"1 lambda\", \"2 lambda\"]"))?;
    let farthest =
        ErrorSource::new(ErrorKind::Lateral, distances.iter().copied().fold(0.0, f64::max));
    let moved = ErrorSource { spread: Spread::Fixed, axis: Some(Axis::X), ..farthest };
    ErrorModel::default()
        .with([moved])
        .check(network)
        .map_err(|(_, why)| section.refuse("distances", why))?;
    Ok(Some(Directions { layers: layers.unwrap_or(vec![count / 2]), distances }))
}

fn compensators(section: &Section, network: &Network, model: &ErrorModel) -> Result<Compensators> {
    section.allow(&["detectors", "refocus", "gain", "images"])?;
    let compensators = Compensators {
        detectors: section.length("detectors")?.unwrap_or(0.0),
        refocus: section.length("refocus")?.unwrap_or(0.0),
        gain: section.flag("gain")?.unwrap_or(false),
        images: section.count("images", 10..=100_000)?.unwrap_or(Compensators::default().images),
    };
    for (key, kind, travel) in [
        ("detectors", ErrorKind::DetectorLateral, compensators.detectors),
        ("refocus", ErrorKind::DetectorAxial, compensators.refocus),
    ] {
        let moved =
            model.with(model.sources.iter().cloned().chain([ErrorSource::new(kind, travel)]));
        moved.check(network).map_err(|(_, why)| section.refuse(key, why))?;
        if travel > 0.0 && network.gaps.last() == Some(&0.0) {
            return Err(section.refuse(
                key,
                "the detectors touch the last layer and move with it; remove this key",
            ));
        }
    }
    match section.keys().first() {
        Some(key) if compensators.any() && !network.classifies() => {
            Err(section.refuse(key, "compensators need calibration images; add [data]"))
        }
        _ => Ok(compensators),
    }
}
