//! Other people's masks, in and out.

mod draft;
mod families;
mod inspection;
mod misread;
mod planes;
mod plausible;
mod select;
mod settings;
#[cfg(test)]
mod tests;
mod values;
mod wrapped;
mod write;

pub use families::Role;
pub use inspection::{Inspection, Listed, inspect};
pub(crate) use select::{expand_files, glob};
pub use settings::{
    AmplitudeSettings, AmplitudeValues, ImportSettings, LayerAxis, Orientation, Values,
};
pub(crate) use wrapped::wrap_warning;
pub(crate) use write::write_masks;

use crate::design::{Network, Parameter, Parameters};
use crate::error::{Error, Result};
use planes::{Plane, Request};

/// The parameters of `network` with the imported masks in them.
pub fn parameters(settings: &ImportSettings, network: &Network) -> Result<Parameters> {
    let complex = settings.values == Values::Complex;
    let request =
        Request { files: &settings.files, keys: &settings.keys, section: "import", complex };
    let masks = planes::read(&request, settings, network, false)?;
    let mut parameters = Parameters::neutral(network);
    for (layer, phase) in values::phases(&masks, settings, &network.plate)?.into_iter().enumerate()
    {
        misread::check_phase(&masks[layer], settings)?;
        parameters[Parameter::Phase(layer)] = phase;
    }
    let Some(amplitude) = &settings.amplitude else {
        return Ok(parameters);
    };
    let separate: Vec<Plane>;
    let planes = if amplitude.files.is_empty() {
        &masks
    } else {
        let (files, keys) = (&amplitude.files, &amplitude.keys);
        let request = Request { files, keys, section: "import.amplitude", complex: false };
        separate = planes::read(&request, settings, network, true)?;
        &separate
    };
    for (layer, plane) in planes.iter().enumerate() {
        if !network.layers[layer].amplitude {
            return Err(Error::Invalid(format!(
                "layer {} has no amplitude, but the import brings one; to take the phases alone, \
                 set amplitude = false under [import]",
                layer + 1
            )));
        }
        let values = values::amplitude(plane, amplitude)?;
        if settings.check_range {
            misread::check_amplitude(plane, &values, amplitude)?;
        }
        parameters[Parameter::Amplitude(layer)] = values;
    }
    Ok(parameters)
}
