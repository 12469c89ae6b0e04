//! `[tolerance.errors]` and `[train.errors]`.

use super::network::numbered;
use super::section::{Parsed, Section, quantity};
use crate::design::Network;
use crate::design::errors::{Axis, ErrorKind, ErrorModel, ErrorSource, Spread, Target};
use crate::error::Result;
use crate::process::Fabrication;
use crate::units::Dimension;
use toml_edit::Value;

/// The process's typical errors, or without a process a quarter of a pixel, a hundredth of a gap
/// and a tenth of a radian. Those that the design has no room for are made smaller.
pub fn typical(network: &Network, fabrication: Option<&Fabrication>) -> Vec<ErrorSource> {
    let shortest =
        network.gaps.iter().copied().filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(0.0);
    let sizes = fabrication.map_or_else(
        || vec![("lateral", network.pitch / 4.0), ("gap", shortest / 100.0), ("phase", 0.1)],
        |fabrication| fabrication.typical_errors(&network.plate, network.pitch),
    );
    let fitted = |(name, size): (&str, f64)| {
        let kind = ErrorKind::NAMES.iter().find(|known| known.0 == name)?.1;
        let source = ErrorSource::new(kind, size);
        // A quarter of the room, since several errors can close one gap together.
        let room = ErrorModel::default().with([source.clone()]).largest_scale(network, 4.0);
        let closes =
            matches!(kind, ErrorKind::Axial | ErrorKind::Gap | ErrorKind::Base | ErrorKind::Tilt);
        Some(source.scaled((if closes { room / 4.0 } else { room }).min(1.0)))
            .filter(|source| source.size > 0.0)
    };
    sizes.into_iter().filter_map(fitted).collect()
}

/// One size of an error, as it is held inside.
pub(super) fn size(kind: ErrorKind, value: &Value, wavelength: Option<f64>) -> Parsed<f64> {
    match quantity(value, kind.dimension(), wavelength)? {
        time if kind == ErrorKind::ShotNoise && time <= 0.0 => Err("give a time above zero".into()),
        fill if kind == ErrorKind::FillFactor && !(0.0..=1.0).contains(&fill) => {
            Err("give a share up to 1, such as \"93 %\"".into())
        }
        written => Ok(kind.size_of(written)),
    }
}

fn source(table: &Section, kind: ErrorKind, network: &Network) -> Result<ErrorSource> {
    let list = format!("{}s", kind.target().noun());
    let optional = [
        (list.as_str(), kind.target() != Target::Bench),
        ("axis", kind.has_axes()),
        ("correlation", kind == ErrorKind::Roughness),
    ];
    table.allow(
        &["size", "distribution"]
            .into_iter()
            .chain(optional.iter().filter(|key| key.1).map(|key| key.0))
            .collect::<Vec<_>>(),
    )?;
    let given = table.read("size", |value| size(kind, value, table.wavelength))?;
    let bare = ErrorSource::new(
        kind,
        given.ok_or_else(|| table.missing("size", kind.dimension().example()))?,
    );
    Ok(ErrorSource {
        spread: table.choice("distribution", &Spread::NAMES)?.unwrap_or(bare.spread),
        only: numbered(table, &list, kind.target().count(network).max(1))?,
        axis: table.choice("axis", &[("x", Axis::X), ("y", Axis::Y)])?,
        correlation: table.positive("correlation", Dimension::Length)?,
        ..bare
    })
}

/// The errors of `section`, for the source of `typical`. `typical = true` adds its errors of the kinds
/// that the section does not name.
pub fn read(
    section: &Section,
    network: &Network,
    typical: &ErrorModel,
    typical_by_default: bool,
) -> Result<ErrorModel> {
    if section.has("power") {
        return Err(section.refuse(
            "power",
            "was the power behind the object, which is far less than the source's; remove it, and give the source's as beam_power under [input]",
        ));
    }
    section.allow(
        &ErrorKind::NAMES.iter().map(|known| known.0).chain(["typical"]).collect::<Vec<_>>(),
    )?;
    let mut model = typical.with([]);
    for &(name, kind) in ErrorKind::NAMES {
        let sources = match section.tables(name) {
            Some(tables) => {
                tables.iter().map(|table| source(table, kind, network)).collect::<Result<_>>()?
            }
            None => Vec::from_iter(section.read(name, |value| {
                Ok(ErrorSource::new(kind, size(kind, value, section.wavelength)?))
            })?),
        };
        if sources.iter().any(|source| {
            source.size < 0.0 && (source.spread != Spread::Fixed || !kind.is_signed())
        }) {
            return Err(section.refuse(
                name,
                "only a fixed error that can go either way may be negative; remove the sign",
            ));
        }
        model.sources.extend(sources);
    }
    if section.flag("typical")?.unwrap_or(typical_by_default && model.is_empty()) {
        model.sources.extend(
            typical.sources.iter().filter(|source| !section.has(source.kind.name())).cloned(),
        );
    }
    check(section, &model, network)?;
    Ok(model)
}

/// Refuses `model` under the key of the error to blame.
pub(super) fn check(section: &Section, model: &ErrorModel, network: &Network) -> Result<()> {
    model.check(network).map_err(|(kind, why)| section.refuse(kind.name(), why))
}
