//! One hop as a linear convolution, and its adjoint.
//!
//! Columns are transformed, turned into rows, convolved while they are in cache, and turned back.

use super::field::Field;
use super::line::{Line, PARITIES, Parity};
use super::vector::{LANES, Packet, Vector, transpose};
use crate::engine::hop::{Correction, Hop};
use crate::optics::{Impulse, Shape};
use fearless_simd::{Level, dispatch, prelude::*};
use num_complex::Complex32;

/// A hop, ready to run.
pub struct Convolution {
    from: Shape,
    to: Shape,
    /// The plans along the rows' axis and along the columns'.
    lines: [Line; 2],
    /// By parity of the row bins, block of eight of them, parity of the column bins, and bin.
    spectrum: Vec<Packet>,
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scratch {
    /// Half of the row bins, in blocks of eight, each with one packet for each column.
    turned: Vec<Packet>,
    line: Vec<Packet>,
}

impl Scratch {
    /// Makes room, and returns the packets from one block to the next.
    fn fit(&mut self, lines: &[Line; 2], columns: usize) -> usize {
        // An odd stride keeps the blocks from sharing cache sets.
        let stride = columns.next_multiple_of(LANES) + 1;
        let grow = |buffer: &mut Vec<Packet>, len: usize| {
            buffer.resize(len.max(buffer.len()), Packet::ZERO)
        };
        grow(&mut self.turned, lines[0].len / LANES * stride);
        grow(&mut self.line, (2 * lines[0].len).max(3 * lines[1].len));
        stride
    }
}

impl Convolution {
    pub fn new(
        level: Level,
        hop: &Hop,
        impulse: &Impulse,
        correction: Option<&Correction>,
    ) -> Self {
        let lines = hop.least_periods().map(Line::new);
        let [rows, columns] = [0, 1].map(|axis| hop.lags(axis, 2 * lines[axis].len));
        let mut kernel = Field::default();
        kernel.gather(impulse.quadrant.view(), &rows, &columns);
        let mut convolution =
            Self { from: hop.from.shape, to: hop.to.shape, lines, spectrum: Vec::new() };
        dispatch!(level, simd => convolution.transform(simd, &kernel, correction));
        convolution
    }

    #[inline(always)]
    fn transform<S: Simd>(&mut self, simd: S, kernel: &Field, correction: Option<&Correction>) {
        let [down, across] = &self.lines;
        let mut scratch = Scratch::default();
        let stride = scratch.fit(&self.lines, kernel.shape[1]);
        let scale = Complex32::from(1.0 / (kernel.shape[0] * kernel.shape[1]) as f32);
        let column_bins = PARITIES.map(|parity| across.bins(parity)).concat();
        self.spectrum = vec![Packet::ZERO; kernel.packets.len()];
        let mut blocks = self.spectrum.chunks_exact_mut(2 * across.len);
        for parity in PARITIES {
            turn_in(simd, down, parity, kernel, &mut scratch, stride);
            let row_bins = down.bins(parity);
            let sources = scratch.turned.chunks_exact(stride).zip(row_bins.chunks_exact(LANES));
            for ((source, row_bins), block) in sources.zip(blocks.by_ref()) {
                for (parity, bins) in PARITIES.into_iter().zip(block.chunks_exact_mut(across.len)) {
                    across.forward(
                        simd,
                        parity,
                        &source[..kernel.shape[1]],
                        bins,
                        &mut scratch.line,
                    );
                }
                let mut row_factors = Packet::ZERO;
                for (lane, &bin) in row_bins.iter().enumerate() {
                    row_factors.set(lane, correction.map_or(scale, |c| scale * c.ramp(0, bin)));
                }
                for (packet, &bin) in block.iter_mut().zip(&column_bins) {
                    let mut factor = row_factors.load(simd);
                    if let Some(correction) = correction {
                        factor = factor * Vector::splat(simd, correction.ramp(1, bin));
                    }
                    if let Some(correction) = correction.filter(|c| !c.is_separable()) {
                        let mut changes = Packet::ZERO;
                        for (lane, &row_bin) in row_bins.iter().enumerate() {
                            changes.set(lane, correction.rest([row_bin, bin]));
                        }
                        factor = factor * changes.load(simd);
                    }
                    packet.store(packet.load(simd) * factor);
                }
            }
        }
    }

    /// Propagates `input` into `output`, or for the adjoint carries it back.
    pub fn run<const ADJOINT: bool>(
        &self,
        level: Level,
        input: &Field,
        output: &mut Field,
        scratch: &mut Scratch,
    ) {
        let (from, to) = if ADJOINT { (self.to, self.from) } else { (self.from, self.to) };
        assert!(input.shape == from && output.shape == to);
        dispatch!(level, simd => self.run_with::<_, ADJOINT>(simd, input, output, scratch));
    }

    #[inline(always)]
    fn run_with<S: Simd, const ADJOINT: bool>(
        &self,
        simd: S,
        input: &Field,
        output: &mut Field,
        scratch: &mut Scratch,
    ) {
        let [down, across] = &self.lines;
        let columns = [input.shape[1], output.shape[1]];
        // A row that is padded where it lies to the plan's length need not be copied.
        let padded = columns.map(|count| count.max(across.len));
        let stride = scratch.fit(&self.lines, padded[0].max(padded[1]));
        let halves = self.spectrum.chunks_exact(self.spectrum.len() / 2);
        for (parity, half) in PARITIES.into_iter().zip(halves) {
            turn_in(simd, down, parity, input, scratch, stride);
            let spectra = half.chunks_exact(2 * across.len);
            for (block, spectrum) in scratch.turned.chunks_exact_mut(stride).zip(spectra) {
                block[columns[0]..padded[0]].fill(Packet::ZERO);
                across.convolve::<S, ADJOINT>(simd, block, padded, spectrum, &mut scratch.line);
                block[columns[1]..columns[1].next_multiple_of(LANES)].fill(Packet::ZERO);
            }
            turn_out(simd, down, parity, output, scratch, stride);
        }
    }
}

/// Transforms each strip down its rows and lays the bins across the lanes.
#[inline(always)]
fn turn_in<S: Simd>(
    simd: S,
    down: &Line,
    parity: Parity,
    field: &Field,
    scratch: &mut Scratch,
    stride: usize,
) {
    let (bins, spare) = scratch.line.split_at_mut(down.len);
    for (strip, points) in field.packets.chunks_exact(field.shape[0]).enumerate() {
        down.forward(simd, parity, points, bins, spare);
        for (tile, block) in bins.as_chunks().0.iter().zip(scratch.turned.chunks_exact_mut(stride))
        {
            transpose(simd, tile, &mut block.as_chunks_mut().0[strip]);
        }
    }
}

/// The adjoint of [`turn_in`].
#[inline(always)]
fn turn_out<S: Simd>(
    simd: S,
    down: &Line,
    parity: Parity,
    field: &mut Field,
    scratch: &mut Scratch,
    stride: usize,
) {
    let (bins, spare) = scratch.line.split_at_mut(down.len);
    for (strip, points) in field.packets.chunks_exact_mut(field.shape[0]).enumerate() {
        for (tile, block) in
            bins.as_chunks_mut().0.iter_mut().zip(scratch.turned.chunks_exact(stride))
        {
            transpose(simd, &block.as_chunks().0[strip], tile);
        }
        down.inverse(simd, parity, bins, points, spare);
    }
}
