//! What the shop and the bench must know beyond the tables.

use super::assembly::{depth_like, exact};
use super::bitmap::Bitmaps;
use super::export::has_detector_plate;
use super::litho::{Contacts, Die, Masks};
use super::objects::object_delay;
use super::print::{WEDGE_STEPS, wedge_step};
use super::{level_count, relief_depth};
use crate::design::{Encoding, Network};
use crate::process::{Curve, Fabrication, Plate, Printing, Process, Steps, Tone};
use crate::units::show_length;
use std::f64::consts::TAU;

pub fn notes(
    network: &Network,
    fabrication: &Fabrication,
    has_objects: bool,
    contacts: &[Contacts],
) -> Vec<String> {
    let (plate, process) = (&network.plate, &fabrication.process);
    let preset = fabrication.preset.map_or(String::new(), |preset| format!(" ({})", preset.name));
    let (name, wavelength) = (process.kind().name(), show_length(plate.wavelength));
    let mut notes = vec![
        format!("Process: {name}{preset}, for a wavelength of {wavelength}."),
        "Looking back towards the source, every part shows its array with row 0 at the top and \
         column 0 at the left. Block all light outside the apertures."
            .to_owned(),
    ];
    if plate.substance.is_some() {
        notes.push(format!("Material: {}.", fabrication.material));
        notes.push(match plate.bare_faces {
            true => "The faces are bare, and their reflections are in the simulation.".to_owned(),
            false => format!("Both faces need an anti-reflection coating for {wavelength}."),
        });
    }
    match process {
        Process::Print(printing) => notes.extend(printed(network, printing)),
        Process::BinaryMasks(layout) => {
            notes.push(format!(
                "What is drawn is {}. Expose each mask together with its marks, and etch mask 1 \
                 first: the others align to it.",
                if layout.tone == Tone::Etched { "etched" } else { "kept, and the rest etched" },
            ));
            let bias = show_length(layout.bias);
            notes.extend(
                (layout.bias != 0.0)
                    .then(|| format!("Drawn edges are already biased outwards by {bias}.")),
            );
        }
        Process::Grayscale(_, curve) | Process::Slm(_, curve) => {
            notes
                .extend(Bitmaps::of(network, process).map(|bitmaps| greys(plate, curve, &bitmaps)));
        }
    }
    match (Masks::of(network, fabrication), process) {
        (Some(masks), _) => notes.extend(drawn(plate, process, &masks)),
        (None, Process::Grayscale(..)) => {
            notes.push("Over 256 levels there is no GDSII.".to_owned())
        }
        _ => {}
    }
    if contacts.iter().any(|contacts| !contacts.is_cured) {
        notes.push(
            "A corner contact is where two pixels touch diagonally. They are part of the design: ask \
             the shop to waive them, not to repair them. A rule check may report each twice, and \
             again on every spare die."
                .to_owned(),
        );
    }
    let is_printed = matches!(process, Process::Print(_));
    if has_objects {
        notes.push(objects(network, is_printed));
    }
    if has_detector_plate(network) {
        notes.push(match is_printed {
            true => "Cover the underside of detector_plate.stl with foil, open at the holes. \
                     That face is the output plane and looks at the last layer.",
            false => "detector_plate.gds is a metal mask for the output plane: what is drawn is clear. Its \
                      metal faces the detectors, so take its substrate's thickness over its index off \
                      the air of the last gap.",
        }.to_owned());
    }
    if !is_printed && (has_objects || has_detector_plate(network)) {
        notes.push(
            "A metal mask has its outline on GDS layer 100, and the marks of its layer j on 100 + j. \
             The marks meet those of the layer beside it. They pass light, so cover them once aligned."
                .to_owned(),
        );
    }
    notes
}

fn printed(network: &Network, printing: &Printing) -> Vec<String> {
    let plate = &network.plate;
    let layers = match plate.steps {
        Steps::Height(step) => format!("Relief heights are whole layers of {}.", show_length(step)),
        _ => {
            "Heights are not rounded to a printer's layers; fabrication.step does that.".to_owned()
        }
    };
    let mut notes = vec![
        format!(
            "Meshes are in {}, which an STL file does not say. Print them solid, unscaled and flat \
             side down. {layers}",
            printing.unit.plural()
        ),
        format!(
            "step_wedge.stl rises in {WEDGE_STEPS} steps of {} beside a flat strip. A delay of φ a \
             step gives the index: n = ambient + φλ / (2π × step).",
            show_length(wedge_step(plate))
        ),
    ];
    notes.push(match printing.frame {
        Some(frame) => format!(
            "Stack the frames and spacers on three {} dowels, with all notches in line: the notch \
             marks row 0 and column 0. Measure each spacer before use.",
            show_length(frame.dowel)
        ),
        None => "The layers carry no mark, so label each one's number and top left corner before \
                 it leaves the printer. fabrication.frame adds marks, dowel holes and spacers."
            .to_owned(),
    });
    notes
}

fn greys(plate: &Plate, curve: &Curve, bitmaps: &Bitmaps) -> String {
    let (bits, white, [least, most]) = (curve.bits, curve.white(), bitmaps.grey_range());
    let scale = match (&curve.measured, plate.wave_height()) {
        (Some(_), wave) => format!(
            "They follow the measured curve, from the least {} at grey {least} to the most at {most}.",
            if wave.is_some() { "depth" } else { "delay" }
        ),
        (None, wave) => format!(
            "No curve was given, so they assume a straight line from nothing at grey 0 to {} at \
             {}. Real devices are not straight: measure yours and set fabrication.curve.",
            wave.map_or("a delay of 2π".to_owned(), |wave| format!(
                "a depth of {}",
                show_length(wave)
            )),
            u32::from(white) + 1
        ),
    };
    format!(
        "The bitmaps have {bits} bits, as the numbers 0 to {white} in every format; use them pixel \
         for pixel, with no gamma. {scale}"
    )
}

fn drawn(plate: &Plate, process: &Process, masks: &Masks) -> Vec<String> {
    let (layout, die) = (masks.layout, masks.die().rect().size.map(show_length).join(" × "));
    let view = match layout.mirror {
        true => "is mirrored: it shows the patterned face as seen through the wafer",
        false => "shows the patterned face as seen from outside; a shop must not mirror the result",
    };
    let (plan, street) = (masks.floorplan(), show_length(layout.street));
    let mut notes = vec![format!(
        "GDSII is in micrometres and {view}. wafer.gds holds every layer as a die of {die}, with \
         streets of {street}: the saw's index is {}.",
        plan.step.map(exact).join(" × ")
    )];
    notes.extend(layout.wafer.map(|wafer| {
        let mark = match wafer.flat > 0.0 {
            true => format!("flat of {}", show_length(wafer.flat)),
            false => "notch".to_owned(),
        };
        let [diameter, rim] = [wafer.diameter, wafer.edge_exclusion].map(show_length);
        format!("The wafer is {diameter} across, with its {mark} at the bottom and no die within {rim} of its edge.")
    }));
    if masks.has_marks() {
        notes.push(format!(
            "The wafer's own alignment marks lie {} left and right of its centre, beside each mask's \
             name. Mask 1 also has a cross for the saw where streets meet, and a bar along any flat.",
            exact(plan.target_x())
        ));
    }
    if let Process::Grayscale(..) = process {
        let step = show_length(relief_depth(plate) / (level_count(plate) - 1) as f64);
        notes.push(format!("GDS layer k is etched k × {step} deep; marks get the full depth."));
    }
    notes.push(match masks.has_marks() {
        true => format!(
            "GDS layer 100 is the dicing outline and 200 the wafer's edge; neither is exposed. Marks \
             beside the aperture align masks, those in the corners align neighbouring layers, and \
             each vernier division is {}. The pads below the aperture test each etch, then all together.",
            show_length(layout.mark_line * Die::VERNIER_STEP)
        ),
        false => "With over 100 levels no GDS layers are left for marks, so there are none.".to_owned(),
    });
    notes
}

fn objects(network: &Network, is_printed: bool) -> String {
    let how = match (network.input.encoding, is_printed) {
        (Encoding::Phase(_), true) => {
            "Their relief delays the light; put foil on any raised surround.".to_owned()
        }
        (_, true) => "Cover their raised faces with foil and leave the recesses clear.".to_owned(),
        (Encoding::Phase(range), false) => {
            let delay = object_delay(&network.plate, range);
            let depth =
                network.plate.wave_height().map(|wave| depth_like(wave * delay / TAU, wave));
            let depth = depth.unwrap_or(format!("to remove {delay:.4} rad"));
            format!("GDS layer 1 is clear of metal, and layer 2 is etched {depth}.")
        }
        (_, false) => "They are metal masks: what is drawn is clear.".to_owned(),
    };
    format!(
        "Test objects have two values. {how} The pattern lies in the input plane and faces layer 1."
    )
}
