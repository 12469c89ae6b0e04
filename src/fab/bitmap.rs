//! Grey images for a grayscale writer, a spatial light modulator or an amplitude mask.

use super::{depths, facing, layer_file, level_count};
use crate::design::{Design, Network};
use crate::error::{Error, InFile, Result};
use crate::files::write_atomically;
use crate::optics::{Shape, Window};
use crate::process::{Curve, Panel, Process};
use image::{GrayImage, ImageBuffer, ImageFormat, Luma};
use ndarray::{Array2, s};
use std::f64::consts::TAU;
use std::path::Path;

/// How a network's levels become grey values.
pub struct Bitmaps<'a> {
    network: &'a Network,
    curve: &'a Curve,
    /// `None` for a writer, whose grey values stand for depths.
    panel: Option<&'a Panel>,
    /// The grey value for each number of steps below the highest level.
    greys: Vec<u16>,
    /// The most, in radians, by which a grey value misses its level.
    pub worst_miss: f64,
}

impl<'a> Bitmaps<'a> {
    pub fn of(network: &'a Network, process: &'a Process) -> Option<Self> {
        let (curve, panel) = match process {
            Process::Grayscale(_, curve) => (curve, None),
            Process::Slm(panel, curve) => (curve, Some(panel)),
            _ => return None,
        };
        let mut nearest = curve.greys(level_count(&network.plate), panel.is_some());
        if panel.is_some() {
            nearest.reverse();
        }
        let worst_miss = nearest.iter().fold(0.0, |worst, grey| grey.1.max(worst));
        let greys = nearest.into_iter().map(|grey| grey.0).collect();
        Some(Self { network, curve, panel, greys, worst_miss })
    }

    /// The endings of each layer's files. BMP has no 16-bit grey.
    pub fn endings(&self) -> &'static [&'static str] {
        if self.curve.bits == 8 { &[".png", ".bmp"] } else { &[".png"] }
    }

    /// The bitmap's shape, where the layer lies in it, and its pixels along one of the layer's.
    pub fn placement(&self, layer: usize) -> (Shape, Window, usize) {
        let network = self.network;
        let Some(panel) = self.panel else {
            return (network.layer_shape(layer), Window::whole(network.layer_shape(layer)), 1);
        };
        let ratio = network.layer_pitch(layer) / panel.pitch.unwrap_or(network.pitch);
        let factor = (ratio.round() as usize).clamp(1, 1 << 14);
        let shape = network.layer_shape(layer).map(|pixels| pixels * factor);
        let whole = panel.shape.unwrap_or(shape);
        let window = match panel.corner {
            Some(corner) => Window { corner: corner.map(|start| start as isize), shape },
            None => Window::centred(shape, whole),
        };
        (whole, window, factor)
    }

    /// The phase of each pixel after its rounding to a grey value.
    pub fn phases(&self, design: &Design, layer: usize) -> Array2<f64> {
        self.pixel_greys(design, layer).mapv(|grey| self.phase(grey))
    }

    fn pixel_greys(&self, design: &Design, layer: usize) -> Array2<u16> {
        depths(&self.network.plate, design.phase(layer))
            .mapv(|depth| self.greys[usize::from(depth)])
    }

    fn phase(&self, grey: u16) -> f64 {
        match self.panel {
            Some(_) => self.curve.phase(grey).rem_euclid(TAU),
            None => self.network.plate.top_phase() - self.curve.phase(grey),
        }
    }

    pub fn write(&self, design: &Design, layer: usize, folder: &Path) -> Result<()> {
        let greys = facing(self.network, layer, self.pixel_greys(design, layer));
        let (shape, window, factor) = self.placement(layer);
        let mut bitmap = Array2::from_elem(shape, self.greys[self.greys.len() - 1]);
        let [rows, columns] = window.within(Window::whole(shape));
        for ((row, column), grey) in bitmap.slice_mut(s![rows, columns]).indexed_iter_mut() {
            *grey = greys[[row / factor, column / factor]];
        }
        let write =
            |ending| write_grey(&folder.join(layer_file(layer, ending)), &bitmap, self.curve.bits);
        self.endings().iter().copied().try_for_each(write)
    }

    pub fn read(&self, path: &Path, layer: usize) -> Result<Array2<f64>> {
        let (shape, window, factor) = self.placement(layer);
        let phases = read_grey(path, shape, self.curve.bits)?.mapv(|grey| self.phase(grey));
        let [rows, columns] = window.within(Window::whole(shape));
        let shown = phases.slice(s![rows, columns]);
        let means = ndarray::Zip::from(shown.exact_chunks([factor; 2]))
            .map_collect(|block| block.sum() / block.len() as f64);
        Ok(facing(self.network, layer, means))
    }
}

/// The share of the power that each pixel passes, with 65,535 for all of it.
pub fn transmittance(amplitude: &Array2<f32>) -> Array2<u16> {
    amplitude.mapv(|value| (value * value * f32::from(u16::MAX)).round() as u16)
}

/// Writes PNG or BMP, as `path` says.
pub fn write_grey(path: &Path, greys: &Array2<u16>, bits: u32) -> Result<()> {
    let (width, height) = (greys.ncols() as u32, greys.nrows() as u32);
    let grey = |x: u32, y: u32| greys[[y as usize, x as usize]];
    write_atomically(path, |out| {
        let format = ImageFormat::from_path(path)?;
        Ok(match bits {
            8 => GrayImage::from_fn(width, height, |x, y| Luma([grey(x, y) as u8]))
                .write_to(out, format),
            _ => {
                ImageBuffer::from_fn(width, height, |x, y| Luma([grey(x, y)])).write_to(out, format)
            }
        }?)
    })
}

pub fn read_grey(path: &Path, shape: Shape, bits: u32) -> Result<Array2<u16>> {
    let image = image::open(path).in_file(path)?.into_luma16();
    let found = [image.height() as usize, image.width() as usize];
    if found != shape {
        let cause = if found == [shape[1], shape[0]] { "rotated or transposed" } else { "resized" };
        return Err(Error::file(
            path,
            format!("it has {found:?} pixels, not {shape:?}: it was {cause}"),
        ));
    }
    let greys = Array2::from_shape_vec(shape, image.into_raw()).in_file(path)?;
    Ok(greys.mapv(|grey| grey >> (16 - bits)))
}
