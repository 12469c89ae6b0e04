//! Each layer's masks in a file of their own, and all of them on one wafer.

use super::flatten::flatten;
use super::marks::Die;
use super::polygons::{biased, draw};
use super::raster::Raster;
use super::stream::{ENDLIB, ENDSTR, Stream, on_grid};
use crate::design::{Design, Network};
use crate::error::{InFile, Result};
use crate::fab::patchwork::Patchwork;
use crate::fab::{depths, facing, layer_file, level_count};
use crate::files::write_atomically;
use crate::process::{Layout, Process, Tone};
use ndarray::Array2;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

pub const WAFER_FILE: &str = "wafer.gds";
/// The dicing outline. The marks of mask j are on the layer j above it.
const OUTLINE_LAYER: u16 = 100;
const WAFER_LAYER: u16 = 200;

/// How a network's levels map to GDSII layers.
pub struct Masks<'a> {
    network: &'a Network,
    pub layout: &'a Layout,
    /// Whether GDSII layer j is a bit of the depth, rather than the depth j itself.
    binary: bool,
    /// How many GDSII layers hold pixels.
    pub count: u16,
}

impl<'a> Masks<'a> {
    /// `None` for a process with no GDSII, or with more levels than GDSII has layers.
    pub fn of(network: &'a Network, process: &'a Process) -> Option<Self> {
        let levels = level_count(&network.plate);
        let (layout, binary, count) = match process {
            Process::BinaryMasks(layout) => (layout, true, levels.ilog2() as u16),
            Process::Grayscale(layout, _) if levels <= 256 => (layout, false, levels as u16 - 1),
            _ => return None,
        };
        Some(Self { network, layout, binary, count })
    }

    /// Whether the levels leave the layers from 100 free.
    pub fn has_marks(&self) -> bool {
        self.count < OUTLINE_LAYER
    }

    fn exposures(&self) -> u16 {
        if self.binary { self.count } else { 1 }
    }

    pub fn die(&self) -> Die {
        Die::new(self.network, self.layout, self.exposures().into())
    }

    /// The dice across and down the wafer.
    fn grid(&self) -> [usize; 2] {
        let layers = self.network.layers.len();
        let across = (layers as f64).sqrt().ceil() as usize;
        [across, layers.div_ceil(across)]
    }

    /// The diameter of the circle around all dice.
    pub fn wafer_needed(&self) -> f64 {
        let (size, grid) = (self.die().rect().size, self.grid());
        f64::hypot(size[0] * grid[0] as f64, size[1] * grid[1] as f64)
    }

    /// The centre of a layer's die in the wafer's file: in reading order on the finished wafer.
    fn place(&self, layer: usize) -> [f64; 2] {
        let (size, [across, down]) = (self.die().rect().size, self.grid());
        let x = ((layer % across) as f64 - (across - 1) as f64 / 2.0) * size[0];
        let y = ((down - 1) as f64 / 2.0 - (layer / across) as f64) * size[1];
        [if self.layout.mirror { -x } else { x }, y]
    }

    pub fn write_layer(&self, design: &Design, layer: usize, folder: &Path) -> Result<()> {
        let (network, layout) = (self.network, self.layout);
        let depths = facing(network, layer, depths(&network.plate, design.phase(layer)));
        let depths = Patchwork::pixels(&depths, network.layer_pitch(layer));
        let inverted = layout.tone == Tone::Kept;
        let mask = |mask: u16| {
            let drawn = match self.binary {
                true => depths.map(|depth| (depth >> (self.count - mask) & 1 == 1) != inverted),
                false => depths.map(|depth| depth == mask),
            };
            let mut stream = Stream::default();
            draw(&mut stream, mask, &biased(drawn, layout.bias, inverted), layout);
            stream
        };
        let mut streams: Vec<Stream> = (1..=self.count).into_par_iter().map(mask).collect();
        if self.has_marks() {
            let (die, mut marks) = (self.die(), Stream::default());
            draw(&mut marks, OUTLINE_LAYER, &die.outline(), layout);
            for mask in 1..=self.exposures() {
                let border =
                    die.border(layer, mask.into(), network.layers[layer].reversed, inverted);
                draw(&mut marks, OUTLINE_LAYER + mask, &border, layout);
            }
            streams.push(marks);
        }
        write_cell(&folder.join(layer_file(layer, ".gds")), &cell_name(layer), &streams, &[])
    }

    /// Copies the cells of the layers' files, which must be in `folder`, and places them.
    pub fn write_wafer(&self, folder: &Path) -> Result<()> {
        let layers = 0..self.network.layers.len();
        let mut top = Stream::default();
        for layer in layers.clone() {
            top.reference(&cell_name(layer), self.place(layer).map(on_grid));
        }
        if let Some(diameter) = self.layout.wafer.filter(|_| self.has_marks()) {
            let rim = |(side, radius): (u32, f64)| {
                let (sine, cosine) = (TAU * f64::from(side) / 180.0).sin_cos();
                [cosine, sine].map(|part| on_grid(part * radius * diameter))
            };
            for i in 0..180 {
                let corners = [(i, 0.5), (i + 1, 0.5), (i + 1, 0.499), (i, 0.499), (i, 0.5)];
                top.boundary(WAFER_LAYER, &corners.map(rim));
            }
        }
        let files: Vec<_> = layers.map(|layer| folder.join(layer_file(layer, ".gds"))).collect();
        write_cell(&folder.join(WAFER_FILE), "WAFER", &[top], &files)
    }

    /// The built phase of one layer from its own file, or of every layer from the wafer's.
    pub fn read(&self, path: &Path, only: Option<usize>) -> Result<Vec<Array2<f64>>> {
        let network = self.network;
        let layers = only.map_or(0..network.layers.len(), |layer| layer..layer + 1);
        let raster = |layer| {
            let centre = if only.is_some() { [0.0; 2] } else { self.place(layer) };
            Raster::new(centre, network.layer_shape(layer), network.layer_pitch(layer))
        };
        let mut rasters: Vec<Raster> = layers.clone().map(raster).collect();
        flatten(&fs::read(path).in_file(path)?, 1..=self.count, &mut |mask, points| {
            for raster in &mut rasters {
                match self.binary {
                    true => raster.fill(points, |depth| depth | 1 << (self.count - mask)),
                    false => raster.fill(points, |depth| depth.max(mask)),
                }
            }
        })
        .in_file(path)?;
        let levels = level_count(&network.plate) as f64;
        let phases = |(layer, mut raster): (usize, Raster)| {
            if self.layout.mirror {
                raster.values.invert_axis(ndarray::Axis(1));
            }
            let phase = |drawn: u16| match self.layout.tone {
                Tone::Etched => TAU * (levels - 1.0 - f64::from(drawn)) / levels,
                Tone::Kept => TAU * f64::from(drawn) / levels,
            };
            facing(network, layer, raster.values.mapv(phase))
        };
        Ok(layers.zip(rasters).map(phases).collect())
    }
}

fn cell_name(layer: usize) -> String {
    format!("LAYER_{}", layer + 1)
}

/// Writes `drawings` on layers 1, 2, … of one cell, which is named as the file is.
pub fn write_flat(
    folder: &Path,
    name: &str,
    drawings: &[Patchwork<bool>],
    layout: &Layout,
) -> Result<()> {
    let mut stream = Stream::default();
    for (layer, drawing) in (1..).zip(drawings) {
        draw(&mut stream, layer, drawing, layout);
    }
    write_cell(&folder.join(format!("{name}.gds")), &name.to_uppercase(), &[stream], &[])
}

/// Writes a library with the cells of `included`, which this function wrote, and then one more.
fn write_cell(
    path: &Path,
    name: &str,
    elements: &[Stream],
    included: &[std::path::PathBuf],
) -> Result<()> {
    write_atomically(path, |out| {
        let (library, mut start, mut end) =
            (Stream::library(), Stream::default(), Stream::default());
        out.write_all(&library.0)?;
        for path in included {
            let mut file = File::open(path)?;
            let header = file.seek(SeekFrom::Start(library.0.len() as u64))?;
            let up_to_endlib = file.metadata()?.len() - header - 4;
            io::copy(&mut file.take(up_to_endlib), out)?;
        }
        start.begin_cell(name);
        end.words(ENDSTR, &[]);
        end.words(ENDLIB, &[]);
        for stream in [&start].into_iter().chain(elements).chain([&end]) {
            out.write_all(&stream.0)?;
        }
        Ok(())
    })
}
