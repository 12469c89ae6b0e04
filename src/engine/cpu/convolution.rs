//! One hop as a linear convolution, and its adjoint.
//!
//! Columns are transformed, turned into rows, convolved while they are in cache, and turned back.

use super::field::Field;
use super::line::{Line, PARITIES, Parity};
use super::packets::Packets;
use super::transpose::transpose;
use super::vector::Vector;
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
    /// By parity of the row bins, block of them, parity of the column bins, and bin.
    spectrum: Packets,
}

/// One thread's working memory, as one hop divides it.
struct Room<'a, S: Simd> {
    /// Half of the row bins, in blocks of one for each lane, each with a vector for each column.
    turned: &'a mut [Vector<S>],
    /// The vectors from one block to the next.
    stride: usize,
    line: &'a mut [Vector<S>],
}

impl<'a, S: Simd> Room<'a, S> {
    fn new(simd: S, scratch: &'a mut Packets, [down, across]: &[Line; 2], columns: usize) -> Self {
        let lanes = Vector::<S>::LANES;
        // An odd stride keeps the blocks from sharing cache sets.
        let stride = columns.next_multiple_of(lanes) + 1;
        let turned = down.len.div_ceil(lanes) * stride;
        scratch.grow(turned + (2 * down.len + lanes).max(3 * across.len));
        let (turned, line) = scratch.vectors_mut(simd).split_at_mut(turned);
        Self { turned, stride, line }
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
        let mut kernel = Field::new(level);
        kernel.gather(impulse.quadrant.view(), &rows, &columns);
        let (spectrum, scratch) = (Packets::new(level), &mut Packets::new(level));
        let mut convolution = Self { from: hop.from.shape, to: hop.to.shape, lines, spectrum };
        dispatch!(level, simd => convolution.transform(simd, &kernel, correction, scratch));
        convolution
    }

    #[inline(always)]
    fn transform<S: Simd>(
        &mut self,
        simd: S,
        kernel: &Field,
        correction: Option<&Correction>,
        scratch: &mut Packets,
    ) {
        let ([down, across], lanes) = (&self.lines, Vector::<S>::LANES);
        let room = &mut Room::new(simd, scratch, &self.lines, kernel.shape[1]);
        let scale = Complex32::from(1.0 / (kernel.shape[0] * kernel.shape[1]) as f32);
        let column_bins = PARITIES.map(|parity| across.bins(parity)).concat();
        self.spectrum.resize(2 * down.len.div_ceil(lanes) * 2 * across.len);
        let mut blocks = self.spectrum.vectors_mut(simd).chunks_exact_mut(2 * across.len);
        for parity in PARITIES {
            turn_in(simd, down, parity, kernel, room);
            let sources =
                room.turned.chunks_exact(room.stride).zip(down.bins(parity).chunks(lanes));
            for ((source, row_bins), block) in sources.zip(blocks.by_ref()) {
                for (parity, bins) in PARITIES.into_iter().zip(block.chunks_exact_mut(across.len)) {
                    across.forward(simd, parity, &source[..kernel.shape[1]], bins, room.line);
                }
                let ramp = |&bin: &isize| correction.map_or(scale, |c| scale * c.ramp(0, bin));
                let row_factors = Vector::collect(simd, row_bins.iter().map(ramp));
                for (vector, &bin) in block.iter_mut().zip(&column_bins) {
                    let mut factor = row_factors;
                    if let Some(correction) = correction {
                        factor = factor * Vector::splat(simd, correction.ramp(1, bin));
                    }
                    if let Some(correction) = correction.filter(|c| !c.is_separable()) {
                        let changes = row_bins.iter().map(|&row| correction.rest([row, bin]));
                        factor = factor * Vector::collect(simd, changes);
                    }
                    *vector = *vector * factor;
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
        scratch: &mut Packets,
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
        scratch: &mut Packets,
    ) {
        let [down, across] = &self.lines;
        let columns = [input.shape[1], output.shape[1]];
        // A row that is padded where it lies to the plan's length need not be copied.
        let padded = columns.map(|count| count.max(across.len));
        let room = &mut Room::new(simd, scratch, &self.lines, padded[0].max(padded[1]));
        let (spectrum, zero) = (self.spectrum.vectors(simd), Vector::zero(simd));
        for (parity, half) in PARITIES.into_iter().zip(spectrum.chunks_exact(spectrum.len() / 2)) {
            turn_in(simd, down, parity, input, room);
            let spectra = half.chunks_exact(2 * across.len);
            for (block, spectrum) in room.turned.chunks_exact_mut(room.stride).zip(spectra) {
                block[columns[0]..padded[0]].fill(zero);
                across.convolve::<S, ADJOINT>(simd, block, padded, spectrum, room.line);
                block[columns[1]..columns[1].next_multiple_of(Vector::<S>::LANES)].fill(zero);
            }
            turn_out(simd, down, parity, output, room);
        }
    }
}

/// Transforms each strip down its rows and lays the bins across the lanes.
#[inline(always)]
fn turn_in<S: Simd>(simd: S, down: &Line, parity: Parity, field: &Field, room: &mut Room<S>) {
    let lanes = Vector::<S>::LANES;
    let (bins, spare) = room.line.split_at_mut(down.len.next_multiple_of(lanes));
    bins[down.len..].fill(Vector::zero(simd));
    for (strip, points) in field.packets.vectors(simd).chunks_exact(field.shape[0]).enumerate() {
        down.forward(simd, parity, points, &mut bins[..down.len], spare);
        for (tile, block) in bins.chunks_exact(lanes).zip(room.turned.chunks_exact_mut(room.stride))
        {
            transpose(simd, tile, &mut block[strip * lanes..]);
        }
    }
}

/// The adjoint of [`turn_in`].
#[inline(always)]
fn turn_out<S: Simd>(simd: S, down: &Line, parity: Parity, field: &mut Field, room: &mut Room<S>) {
    let lanes = Vector::<S>::LANES;
    let (bins, spare) = room.line.split_at_mut(down.len.next_multiple_of(lanes));
    for (strip, points) in
        field.packets.vectors_mut(simd).chunks_exact_mut(field.shape[0]).enumerate()
    {
        for (tile, block) in bins.chunks_exact_mut(lanes).zip(room.turned.chunks_exact(room.stride))
        {
            transpose(simd, &block[strip * lanes..], tile);
        }
        down.inverse(simd, parity, &mut bins[..down.len], points, spare);
    }
}
