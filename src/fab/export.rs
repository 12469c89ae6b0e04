//! Everything that goes to the shop.

use super::assembly::{Assembly, Brief};
use super::bitmap::{Bitmaps, transmittance};
use super::check::enforce;
use super::grey_file::write_grey;
use super::layer_file;
use super::litho::{Contacts, Masks, Metal};
use super::manifest::Manifest;
use super::objects::{Patch, object_patches};
use super::patchwork::Rect;
use super::print::Parts;
use crate::data::Images;
use crate::design::{Design, Encoding, Network, Parameter, Scheme};
use crate::error::{Error, Result};
use crate::files::{names_in, write_bytes, write_csv, write_json, write_npy};
use crate::process::{Fabrication, Process};
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;
use std::f32::consts::TAU;
use std::path::Path;

/// Writes the design's files into `dir`, which must be new or empty, and their manifest last.
/// `objects` may hold no image, and still name the classes.
pub fn export(
    design: &Design,
    fabrication: &Fabrication,
    objects: &Images,
    dir: &Path,
) -> Result<Assembly> {
    export_with_brief(design, fabrication, objects, &Brief::default(), dir)
}

/// As [`export`], with an assembly sheet that also holds `brief`.
pub fn export_with_brief(
    design: &Design,
    fabrication: &Fabrication,
    objects: &Images,
    brief: &Brief,
    dir: &Path,
) -> Result<Assembly> {
    let network = &design.network;
    enforce(network, fabrication)?;
    if let Some((name, _)) = design.parameters.0.iter().find(|p| p.1.iter().any(|v| !v.is_finite()))
    {
        return Err(Error::Failed(format!(
            "{name} has values that are not numbers; make the design again"
        )));
    }
    if !fabrication.insist {
        refuse_flattened(design)?;
    }
    let objects = objects.first(if takes_objects(network) { objects.len() } else { 0 });
    if !names_in(dir).is_empty() {
        return Err(Error::file(dir, "is not empty; export into a new folder"));
    }
    let contacts = Shop::new(design, fabrication, dir).write(&objects)?;
    let assembly = Assembly::new(design, fabrication, &objects, &contacts, brief);
    write_json(&dir.join("assembly.json"), &assembly)?;
    write_bytes(&dir.join("assembly.txt"), assembly.to_string())?;
    Manifest::write(dir)?;
    Ok(assembly)
}

/// Whether the detectors get a plate with an opening for each. A dense layer reads a camera.
pub(super) fn has_detector_plate(network: &Network) -> bool {
    network.classifies() && network.readout.scheme != Scheme::Hybrid
}

/// Whether an object in the input plane is what the network reads.
pub(super) fn takes_objects(network: &Network) -> bool {
    network.classifies() && network.input.encoding != Encoding::None
}

/// Refuses a layer whose pattern is lost between the levels of the process.
fn refuse_flattened(design: &Design) -> Result<()> {
    /// Radians. With less, a layer is one that training has left near its flat start.
    const PATTERN: f32 = 1.0;
    let is_flattened = |&layer: &usize| design.network.plate.flattens(design.phase(layer), PATTERN);
    match (0..design.network.layers.len()).find(is_flattened) {
        Some(layer) => Err(Error::Failed(format!(
            "layer {} has a pattern, but all its pixels round to one level, so the part would be \
             flat; check the masks' values, use more fabrication.levels or a finer step, or set \
             fabrication.insist = true",
            layer + 1
        ))),
        None => Ok(()),
    }
}

/// The writers that one process needs. Those that draw masks return their corner contacts.
struct Shop<'a> {
    design: &'a Design,
    folder: &'a Path,
    parts: Option<Parts<'a>>,
    masks: Option<Masks<'a>>,
    bitmaps: Option<Bitmaps<'a>>,
    /// For a process that does not print.
    metal: Metal<'a>,
}

impl<'a> Shop<'a> {
    fn new(design: &'a Design, fabrication: &'a Fabrication, folder: &'a Path) -> Self {
        let (network, process) = (&design.network, &fabrication.process);
        let parts = match process {
            Process::Print(printing) => Some(Parts { design, printing, folder }),
            _ => None,
        };
        let (masks, bitmaps) = (Masks::of(network, fabrication), Bitmaps::of(network, process));
        let metal = Metal::new(network, fabrication, folder);
        Self { design, folder, parts, masks, bitmaps, metal }
    }

    fn write(&self, objects: &Images) -> Result<Vec<Contacts>> {
        let network = &self.design.network;
        let layers = (0..network.layers.len()).into_par_iter().map(|layer| self.layer(layer));
        let objects = (0..objects.len()).into_par_iter().map(|index| {
            self.object(
                index + 1,
                &object_patches(network, objects.pixels.index_axis(Axis(0), index)),
            )
        });
        let mut contacts = layers.chain(objects).collect::<Result<Vec<_>>>()?.concat();
        if has_detector_plate(network) {
            contacts.extend(self.detector_plate()?);
        }
        self.the_rest()?;
        contacts.retain(|contacts| contacts.count > 0);
        Ok(contacts)
    }

    fn layer(&self, layer: usize) -> Result<Vec<Contacts>> {
        let (design, folder) = (self.design, self.folder);
        let path = |ending| folder.join(layer_file(layer, ending));
        if let Some(heights) = design.heights(layer) {
            write_npy(&path("_height.npy"), &heights.as_standard_layout())?;
        }
        if let Some(amplitude) = design.parameters.get(Parameter::Amplitude(layer)) {
            write_grey(&path("_amplitude.png"), &transmittance(amplitude), 16)?;
        }
        if let Some(scale) = design.parameters.get(Parameter::Scale(layer)) {
            write_numbers(&path("_S.csv"), &(scale / TAU))?;
            write_numbers(&path("_B.csv"), &(design.phase(layer) / TAU))?;
        }
        self.parts.iter().try_for_each(|parts| parts.layer(layer))?;
        self.bitmaps.iter().try_for_each(|bitmaps| bitmaps.write(design, layer, folder))?;
        self.masks.as_ref().map_or(Ok(Vec::new()), |masks| masks.write_layer(design, layer, folder))
    }

    fn object(&self, number: usize, patches: &Array2<Patch>) -> Result<Vec<Contacts>> {
        if let Some(parts) = &self.parts {
            return parts.object(number, patches).map(|()| Vec::new());
        }
        let mut masks = vec![patches.mapv(|patch| patch != Patch::Opaque)];
        if let Encoding::Phase(_) = self.design.network.input.encoding {
            masks.push(patches.mapv(|patch| patch == Patch::Clear));
        }
        self.metal.object(number, &masks)
    }

    fn detector_plate(&self) -> Result<Vec<Contacts>> {
        let network = &self.design.network;
        let detectors = network.readout.detectors.iter();
        if let Some(parts) = &self.parts {
            let openings: Vec<_> = detectors.map(|&window| Rect::of(network, window)).collect();
            return parts.detector_plate(&openings).map(|()| Vec::new());
        }
        let mut openings = Array2::from_elem(network.pixels, false);
        for window in detectors {
            let [rows, columns] = window.within(network.aperture());
            openings.slice_mut(s![rows, columns]).fill(true);
        }
        self.metal.detector_plate(openings)
    }

    fn the_rest(&self) -> Result<()> {
        for name in [Parameter::Weights, Parameter::Bias] {
            if let Some(values) = self.design.parameters.get(name) {
                write_numbers(&self.folder.join(format!("{name}.csv")), values)?;
            }
        }
        self.parts.iter().try_for_each(Parts::fixtures)?;
        self.bitmaps.iter().try_for_each(|bitmaps| bitmaps.write_sign_test(self.folder))?;
        self.masks.iter().try_for_each(|masks| masks.write_wafer(self.folder))
    }
}

fn write_numbers(path: &Path, values: &Array2<f32>) -> Result<()> {
    write_csv(path, values.rows().into_iter().map(|row| row.iter().map(f32::to_string).collect()))
}
