//! `[input]` and `[detectors]`: the two ends of the stack.

use super::network::LONGEST_SIDE;
use super::section::{Section, pair};
use crate::data::{DataSettings, class_count};
use crate::design::{Encoding, Input, Readout, Resize, Scheme};
use crate::error::Result;
use crate::optics::{Shape, Window};
use crate::units::Dimension;
use std::f64::consts::PI;

pub(super) const RESIZES: [(&str, Resize); 3] = [
    ("nearest", Resize::Nearest),
    ("nearest-floor", Resize::NearestFloor),
    ("bilinear", Resize::Bilinear),
];
pub(super) const SCHEMES: [(&str, Scheme); 3] = [
    ("conventional", Scheme::Conventional),
    ("differential", Scheme::Differential),
    ("hybrid", Scheme::Hybrid),
];

pub(super) fn encodings(phase_range: f64) -> [(&'static str, Encoding); 4] {
    [
        ("amplitude", Encoding::Amplitude),
        ("intensity", Encoding::Intensity),
        ("phase", Encoding::Phase(phase_range)),
        ("none", Encoding::None),
    ]
}

fn share_of(pixels: Shape, share: f64) -> Shape {
    [((pixels[0].min(pixels[1]) as f64 * share).round() as usize).max(1); 2]
}

fn at(corner: [usize; 2], shape: Shape) -> Window {
    Window { corner: corner.map(|start| start as isize), shape }
}

pub fn input(
    section: &Section,
    pixels: Shape,
    has_images: bool,
    binary_objects: bool,
) -> Result<Input> {
    section.allow(&[
        "encoding",
        "phase_range",
        "size",
        "corner",
        "resize",
        "binarise",
        "threshold",
        "surround",
        "beam_waist",
        "beam_power",
    ])?;
    let range = section.signed("phase_range", Dimension::Angle)?.unwrap_or(PI);
    let encoding = section.choice("encoding", &encodings(range))?.unwrap_or(Encoding::Amplitude);
    let shape = section.shape("size", 1..=LONGEST_SIDE)?.unwrap_or(if has_images {
        share_of(pixels, 0.6)
    } else {
        pixels
    });
    let corner = section.read("corner", |value| pair(value, &(0..=LONGEST_SIDE)))?;
    let window = corner.map_or(Window::centred(shape, pixels), |corner| at(corner, shape));
    if !Window::whole(pixels).contains(window) {
        let fits = shape[0] <= pixels[0] && shape[1] <= pixels[1];
        let (key, remedy) = if fits { ("corner", "move it") } else { ("size", "make it smaller") };
        let why = format!(
            "an input of {} × {} does not fit the aperture of {} × {} pixels; {remedy}",
            shape[0], shape[1], pixels[0], pixels[1]
        );
        return Err(section.refuse(key, why));
    }
    let threshold = section.number("threshold", 1e-6..=1.0)?;
    let binarise = section.flag("binarise")?.unwrap_or(binary_objects || threshold.is_some());
    if binary_objects && !binarise {
        return Err(section.refuse(
            "binarise",
            "exported test objects are binary; remove this key or fabrication.objects",
        ));
    }
    Ok(Input {
        encoding: if has_images { encoding } else { Encoding::None },
        window,
        resize: section.choice("resize", &RESIZES)?.unwrap_or(Resize::Nearest),
        threshold: binarise.then_some(threshold.unwrap_or(0.5) as f32),
        lit_surround: section
            .choice("surround", &[("dark", false), ("lit", true)])?
            .unwrap_or(false),
        beam_waist: section.positive("beam_waist", Dimension::Length)?,
    })
}

pub fn readout(section: &Section, pixels: Shape, data: Option<&DataSettings>) -> Result<Readout> {
    section.allow(&["readout", "size", "corners", "pools"])?;
    let scheme = section.choice("readout", &SCHEMES)?.unwrap_or(Scheme::Conventional);
    let size = section.shape("size", 1..=LONGEST_SIDE)?;
    let pools = section.count("pools", 1..=64)?.unwrap_or(4);
    let corners = section.list("corners", |value| {
        pair(value, &(0..=LONGEST_SIDE)).map_err(|_| {
            "give a [row, column] from 0 for each detector, as [[67, 70], [67, 94]]".to_owned()
        })
    })?;
    let key = if corners.is_some() { "corners" } else { "size" };
    let placed = |size: Shape| {
        corners
            .as_ref()
            .map(|corners| corners.iter().map(|&corner| at(corner, size)).collect::<Vec<_>>())
    };
    let each = if scheme == Scheme::Differential { 2 } else { 1 };
    let (classes, detectors) = match (data, scheme) {
        (None, Scheme::Conventional) => {
            let size =
                size.unwrap_or(if corners.is_some() { share_of(pixels, 0.06) } else { pixels });
            (0, placed(size).unwrap_or(vec![Window::centred(size, pixels)]))
        }
        (None, _) => {
            return Err(section.refuse("readout", "needs classes to tell apart; add [data]"));
        }
        (Some(data), Scheme::Hybrid) => {
            let size =
                size.unwrap_or(share_of(pixels, 0.6).map(|side| (side / pools).max(1) * pools));
            if corners.is_none() && size.iter().any(|side| side % pools != 0) {
                return Err(section.refuse(
                    "size",
                    format!(
                        "is the whole pooled area, so it must be a multiple of pools = {pools}"
                    ),
                ));
            }
            (
                class_count(data)?,
                placed(size).unwrap_or_else(|| Readout::pool(Window::centred(size, pixels), pools)),
            )
        }
        (Some(data), _) => {
            let size = size.unwrap_or(share_of(pixels, 0.06));
            match placed(size) {
                Some(detectors) if detectors.len() % each != 0 => {
                    return Err(section.refuse(key, "differential read-out needs an even number: every class's positive detector, then every negative one"));
                }
                Some(detectors) => (detectors.len() / each, detectors),
                None => class_count(data)
                    .map(|classes| (classes, Readout::lay_out(classes * each, size, pixels)))?,
            }
        }
    };
    if detectors.is_empty() || detectors.len() > 4096 {
        return Err(section.refuse(key, "give from 1 to 4096 detectors"));
    }
    for (index, detector) in detectors.iter().enumerate() {
        let which = format!(
            "the detector of {} × {} at {:?}",
            detector.shape[0], detector.shape[1], detector.corner
        );
        if !Window::whole(pixels).contains(*detector) {
            return Err(section.refuse(key, format!("{which} is off the grid of {} × {} pixels; move it or make detectors.size smaller", pixels[0], pixels[1])));
        }
        if let Some(other) =
            detectors[..index].iter().find(|other| other.overlap(*detector).is_some())
        {
            return Err(section.refuse(
                key,
                format!(
                    "{which} overlaps the one at {:?}; move it or make detectors.size smaller",
                    other.corner
                ),
            ));
        }
    }
    Ok(Readout { scheme, classes, detectors })
}
