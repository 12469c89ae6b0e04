//! The assembly sheet, as tables of text that any page can print.

use super::bitmap::Bitmaps;
use super::check::{Severity, check};
use super::litho::{Contacts, Masks};
use super::patchwork::Rect;
use super::print::spacer_thickness;
use super::{layer_file, notes::notes, relief_depth};
use crate::data::Images;
use crate::design::{Activation, Design, Network, Parameter, Scheme};
use crate::process::{Fabrication, Printing, Process};
use crate::table::{Table, facts, table};
use crate::units::{Dimension, show_length, show_share, significant};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How to put the exported parts together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assembly {
    /// What the design was made for, and which settings differ now, in whole sentences.
    #[serde(default)]
    pub provenance: Vec<String>,
    /// Those with no rows are left out.
    pub tables: Vec<Table>,
    /// Whole sentences.
    pub notes: Vec<String>,
}

/// What the sheet says that a design does not know of itself.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Brief {
    /// Whole sentences on what it was made for.
    pub provenance: Vec<String>,
    /// The source's, in watts.
    pub beam_power: Option<f64>,
    pub tolerances: Option<Table>,
}

/// A distance along the beam, to about a hundredth of the pixels' depth of focus.
fn settable(metres: f64, network: &Network) -> String {
    let focus = (network.pitch.powi(2) / network.wavelength()).max(network.wavelength());
    let step = 10f64.powf((focus.min(metres.abs().max(focus / 100.0)) / 100.0).log10().floor());
    exact((metres / step).round() * step)
}

/// A depth to cut or print, to four figures, in the unit that suits `like`.
pub(super) fn depth_like(metres: f64, like: f64) -> String {
    exact_like(significant(metres, 4).parse().unwrap_or(metres), like)
}

/// A length that someone will set or cut to, so with more figures than usual.
pub(super) fn exact(metres: f64) -> String {
    exact_like(metres, metres)
}

/// The same in the unit that suits `like`, so that a column has one unit.
fn exact_like(metres: f64, like: f64) -> String {
    let (name, size) = Dimension::Length.unit_for(like);
    format!("{} {name}", significant((metres * 1e12).round() / 1e12 / size + 0.0, 6))
}

impl Assembly {
    pub(super) fn new(
        design: &Design,
        fabrication: &Fabrication,
        objects: &Images,
        contacts: &[Contacts],
        brief: &Brief,
    ) -> Self {
        let (network, process) = (&design.network, &fabrication.process);
        let class =
            |label: usize| objects.class_names.get(label).cloned().unwrap_or(label.to_string());
        let object = |(index, &label): (usize, &usize)| {
            let ending = if let Process::Print(_) = process { "stl" } else { "gds" };
            [format!("object_{}.{ending}", index + 1), class(label)]
        };
        let doubtful =
            check(network, fabrication).into_iter().filter(|f| f.severity != Severity::Ok);
        let masks = Masks::of(network, fabrication);
        let mut tables = vec![
            layers(network, process),
            spacings(network, process),
            beam(network, brief.beam_power),
            etches(network, masks.as_ref().filter(|_| matches!(process, Process::BinaryMasks(_)))),
            corner_contacts(contacts, false),
            corner_contacts(contacts, true),
            dice(network, masks.as_ref()),
            windows(network, class),
            other_optics(design),
            table("Test objects", ["File", "Class"], objects.labels.iter().enumerate().map(object)),
            table(
                "Near the limits of the process",
                ["Rule", "This design", "Limit"],
                doubtful.map(|finding| [finding.rule, finding.measured, finding.limit]),
            ),
        ];
        tables.splice(2..2, brief.tolerances.clone());
        tables.retain(|table| !table.rows.is_empty());
        let lens = Bitmaps::of(network, process).and_then(|bitmaps| bitmaps.test_lens());
        tables.splice(..0, lens.map(|lens| lens.steps()));
        let notes = notes(network, fabrication, !objects.is_empty(), contacts);
        Self { provenance: brief.provenance.clone(), tables, notes }
    }
}

fn layers(network: &Network, process: &Process) -> Table {
    let plate = &network.plate;
    let ending = match process {
        Process::Print(_) => ".stl",
        Process::BinaryMasks(_) => ".gds",
        Process::Grayscale(..) | Process::Slm(..) => ".png",
    };
    let row = |layer: usize| {
        let [rows, columns] = network.layer_shape(layer);
        let facing =
            if network.layers[layer].reversed { "source (file mirrored)" } else { "detectors" };
        let solid =
            |length: f64| plate.substance.map_or(String::new(), |_| depth_like(length, length));
        [
            (layer + 1).to_string(),
            layer_file(layer, ending),
            format!("{rows} × {columns} of {}", exact(network.layer_pitch(layer))),
            facing.to_owned(),
            solid(plate.base()),
            solid(relief_depth(plate)),
        ]
    };
    let columns = ["Layer", "File", "Pixels", "Pattern faces", "Base or wafer", "Relief depth"];
    table("Layers, in the order that light meets them", columns, (0..network.layers.len()).map(row))
}

fn spacings(network: &Network, process: &Process) -> Table {
    let face = |layer: usize, is_exit: bool| {
        let side = match (process, is_exit != network.layers[layer].reversed) {
            (Process::Slm(..), _) => "panel",
            (Process::Print(_), true) => "foot of the relief",
            (_, true) => "patterned face",
            (_, false) => "flat face",
        };
        format!("layer {}, {side}", layer + 1)
    };
    let is_framed = matches!(process, Process::Print(Printing { frame: Some(_), .. }));
    let row = |gap: usize| {
        let spacer = spacer_thickness(network, gap).filter(|_| is_framed);
        [
            (gap + 1).to_string(),
            gap.checked_sub(1).map_or("input plane".to_owned(), |layer| face(layer, true)),
            if gap < network.layers.len() { face(gap, false) } else { "output plane".to_owned() },
            settable(network.air(gap), network),
            settable(network.gaps[gap], network),
            spacer.map_or(String::new(), |size| {
                format!("spacer_{}.stl, {}", gap + 1, settable(size, network))
            }),
        ]
    };
    let columns = ["Gap", "From", "To", "Set to", "Air-equivalent", "Spacer"];
    table("Spacings", columns, (0..network.gaps.len()).map(row))
}

fn beam(network: &Network, power: Option<f64>) -> Table {
    let [height, width] = network.pixels.map(|pixels| show_length(pixels as f64 * network.pitch));
    let shape = match network.input.beam_waist {
        Some(waist) => format!(
            "Gaussian, on the axis, with a waist (1/e² radius) of {} in the input plane",
            show_length(waist)
        ),
        None => format!("a plane wave, even over {width} × {height}; it has no waist"),
    };
    facts(
        "The source",
        [
            ("Wavelength", exact(network.wavelength())),
            ("Beam", shape),
            (
                "Power before the object",
                power.map_or(String::new(), |watts| Dimension::Power.show(watts)),
            ),
        ],
    )
}

fn corner_contacts(contacts: &[Contacts], are_cured: bool) -> Table {
    let heading = match are_cured {
        true => "Corner contacts that are widened to the smallest feature",
        false => "Waiver to ask for: corner contacts, which fail any check of width or space",
    };
    let row = |on: &Contacts| [on.file.clone(), on.layers.clone(), on.count.to_string()];
    let rows = contacts.iter().filter(|on| on.is_cured == are_cured).map(row);
    table(heading, ["File", "GDS layer", "Contacts"], rows)
}

fn dice(network: &Network, masks: Option<&Masks>) -> Table {
    let (plan, layers) = (masks.map(Masks::floorplan), network.layers.len());
    let rows = plan.iter().flat_map(|plan| {
        (0..plan.dice).map(|die| {
            let [x, y] = plan.place(die).map(|length| exact_like(length, plan.step[0]));
            let role = if die < layers { "" } else { ", spare" };
            [(die + 1).to_string(), format!("layer {}{role}", die % layers + 1), x, y]
        })
    });
    let heading = "Dice, from the wafer's centre, looking at its patterned face";
    table(heading, ["Die", "Holds", "X (right)", "Y (up)"], rows)
}

fn etches(network: &Network, masks: Option<&Masks>) -> Table {
    let wave = network.plate.wave_height().unwrap_or(0.0);
    let row = |mask: u16| {
        [
            mask.to_string(),
            format!("{mask} and {}", 100 + mask),
            depth_like(wave / f64::from(1 << mask), wave),
        ]
    };
    table("Etches", ["Mask", "GDS layers", "Depth"], (1..=masks.map_or(0, |m| m.count)).map(row))
}

fn windows(network: &Network, class: impl Fn(usize) -> String) -> Table {
    let readout = &network.readout;
    let name = |index: usize| match readout.scheme {
        Scheme::Conventional => format!("detector of class {}", class(index)),
        Scheme::Differential if index < readout.classes => {
            format!("detector + of class {}", class(index))
        }
        Scheme::Differential => format!("detector − of class {}", class(index - readout.classes)),
        Scheme::Hybrid => format!("camera region {index}"),
    };
    let detectors = readout.detectors.iter().enumerate().filter(|_| network.classifies());
    let places = [("input".to_owned(), network.input.window)].into_iter();
    let rows = places.chain(detectors.map(|(index, &window)| (name(index), window))).map(
        |(name, window)| {
            let Rect { centre, size } = Rect::of(network, window);
            let exact = |length| exact_like(length, network.pitch * network.pixels[1] as f64);
            [name, exact(centre[0]), exact(centre[1]), exact(size[0]), exact(size[1])]
        },
    );
    let heading = "Input and detectors, from the axis, looking back towards the source";
    table(heading, ["Part", "X (right)", "Y (up)", "Width", "Height"], rows)
}

/// What a relief cannot hold.
fn other_optics(design: &Design) -> Table {
    let (network, mut rows) = (&design.network, Vec::new());
    for (index, layer) in network.layers.iter().enumerate() {
        let (number, file) = (index + 1, |ending| layer_file(index, ending));
        if layer.amplitude {
            let file = file("_amplitude.png");
            let what = format!("{file}: the power passed, 65535 for all; seen from the detectors");
            rows.push([format!("on layer {number}"), "amplitude mask".to_owned(), what]);
        }
        if layer.repeats_input {
            let (scale, bias) = (file("_S.csv"), file("_B.csv"));
            let what = format!(
                "shows 2π(S·i + B) for each image i, from {scale} and {bias}; the layer's other files hold only B"
            );
            rows.push([format!("as layer {number}"), "spatial light modulator".to_owned(), what]);
        }
        if let Some(activation) = layer.activation {
            let (part, what) = match activation {
                Activation::Photorefractive => (
                    "photorefractive crystal".to_owned(),
                    "delays light by π·I/(1 + I), with I in units of the input's intensity; not exported",
                ),
                _ => (format!("{} activation", activation.name()), "has no known physical form"),
            };
            rows.push([format!("after layer {number}"), part, what.to_owned()]);
        }
    }
    for (index, skip) in network.skips.iter().enumerate() {
        let kept = design.parameters.scalar(Parameter::Split(index)).unwrap_or(0.5);
        let what = format!(
            "keeps {} of the power on the main path; the rest rejoins at a combiner before layer {}; not exported",
            show_share(kept.into()),
            skip.to + 1
        );
        rows.push([format!("after layer {}", skip.from + 1), "beam splitter".to_owned(), what]);
    }
    if network.readout.scheme == Scheme::Hybrid {
        let what = "dense_weights.csv, [class, region], and dense_bias.csv";
        rows.push(["after the camera", "electronic dense layer", what].map(str::to_owned));
    }
    table("Parts that a relief cannot hold", ["Where", "Part", "What it must do"], rows)
}

impl fmt::Display for Assembly {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.provenance.is_empty() {
            writeln!(out, "This design\n  {}\n", self.provenance.join("\n  "))?;
        }
        self.tables.iter().try_for_each(|table| writeln!(out, "{table}"))?;
        writeln!(out, "Notes")?;
        self.notes.iter().try_for_each(|note| writeln!(out, "  - {note}"))
    }
}
