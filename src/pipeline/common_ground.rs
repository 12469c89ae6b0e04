//! What the designs of a comparison must share: their test images and their errors.

use crate::data::{self, DataSettings, Split};
use crate::design::Network;
use crate::design::errors::{ErrorKind, ErrorModel, Target};
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::progress::Progress;
use crate::tolerance::{Depth, Directions, Sweeping, ToleranceSettings};

/// What the first profile's study means for `profile`. Only errors of skip paths are left out where
/// there are none; any other that the design cannot take is refused, since dropping it would flatter.
fn shared_settings(first: &Profile, profile: &Profile, images: usize) -> Result<ToleranceSettings> {
    let (shared, network) = (&first.tolerance, &profile.network);
    let applies = |kind: ErrorKind| kind.target() != Target::Skip || !network.skips.is_empty();
    let errors = ErrorModel {
        sources: shared
            .errors
            .sources
            .iter()
            .filter(|source| applies(source.kind))
            .cloned()
            .collect(),
        beam_power: profile.tolerance.errors.beam_power.or(shared.errors.beam_power),
    };
    let mut sweeps = shared.sweeps.clone();
    let mut models = vec![errors.clone()];
    if let Sweeping::Listed(list) = &mut sweeps {
        list.retain(|sweep| applies(sweep.0));
        let sizes = list
            .iter()
            .flat_map(|(kind, sizes)| sizes.iter().map(|&size| errors.source_like(*kind, size)));
        models.extend(sizes.map(|source| errors.with([source])));
    }
    models.iter().try_for_each(|model| model.check(network)).map_err(|(kind, why)| {
        Error::Invalid(format!(
            "{} cannot take the errors of {}: {}: {why}",
            profile.name,
            first.name,
            kind.name()
        ))
    })?;
    let own = profile.tolerance.directions.as_ref().map(|directions| directions.layers.clone());
    let directions = shared.directions.clone().map(|directions| Directions {
        layers: own.unwrap_or(vec![network.layers.len() / 2]),
        ..directions
    });
    Ok(ToleranceSettings {
        errors,
        sweeps,
        directions,
        images: Some(images),
        sensitivity: Depth::None,
        map: None,
        budget: false,
        ..shared.clone()
    })
}

/// Whether two `[data]` sections give the same test images. One source may be read at two sizes.
fn same_test(first: &DataSettings, other: &DataSettings, progress: &dyn Progress) -> Result<bool> {
    if first == other {
        return Ok(true);
    }
    let (a, b) =
        (data::load(first, Split::Test, progress)?, data::load(other, Split::Test, progress)?);
    let same_pictures = first.source == other.source || a.pixels == b.pixels;
    Ok(same_pictures && a.labels == b.labels && a.class_names == b.class_names)
}

/// The study of each named design. It fails unless all can meet the first one's images and errors.
pub(super) fn studies(
    designs: &[(&str, &Profile)],
    progress: &dyn Progress,
) -> Result<Vec<ToleranceSettings>> {
    let (first_name, first) = designs[0];
    for &(name, other) in designs {
        let same = match (&first.data, &other.data) {
            (Some(first), Some(other)) => same_test(first, other, progress)?,
            (first, other) => first == other,
        };
        if !same {
            return Err(Error::Invalid(format!(
                "{first_name} and {name} are not tested on the same images, so their scores cannot be compared; give them the same data.source, data.classes, data.test_images and data.test_share"
            )));
        }
    }
    let usual = designs.iter().map(|design| &design.1.network).map(Network::usual_images).min();
    let images = first.tolerance.images.or(usual).unwrap_or(usize::MAX);
    designs.iter().map(|design| shared_settings(first, design.1, images)).collect()
}
