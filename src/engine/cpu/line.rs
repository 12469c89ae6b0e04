//! Transforms along one axis, eight lines at a time.
//!
//! A transform of 2M points is done as two of M, one for the even bins and one for the odd. Each
//! fits the first-level cache, and the zeros of the padding are never touched. Forward passes
//! leave the bins in digit-reversed order and inverse passes undo it, so nothing is ever sorted.

use super::butterfly;
use super::vector::{LANES, Packet, Vector};
use crate::optics::narrow;
use fearless_simd::prelude::*;
use num_complex::{Complex32, Complex64};
use std::f64::consts::TAU;

/// Which half of the bins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parity {
    Even,
    Odd,
}

pub const PARITIES: [Parity; 2] = [Parity::Even, Parity::Odd];

/// Butterflies of `radix` points that lie `stride` apart.
struct Pass {
    radix: usize,
    stride: usize,
    /// `radix` factors for each offset below `stride`.
    twiddles: Vec<Complex32>,
}

/// The plan for transforms of `2 · len` points.
pub struct Line {
    pub len: usize,
    /// Radix eight first, and last the pass of stride one, which has no twiddles.
    passes: Vec<Pass>,
    /// exp(−iπn / len) in the order that the first pass reads it; it selects the odd bins.
    odd_twiddles: Vec<Complex32>,
}

/// Runs `$body` with `$r` a constant equal to `$radix`.
macro_rules! with_radix {
    ($radix:expr, $r:ident => $body:expr) => {
        with_radix!(@ $radix, $r => $body, 2 3 4 5 7 8)
    };
    (@ $radix:expr, $r:ident => $body:expr, $($value:literal)*) => {
        match $radix {
            $($value => { const $r: usize = $value; $body })*
            _ => unreachable!("`radices` gives no other"),
        }
    };
}

/// The passes for `len` points, if it has only small factors.
fn radices(len: usize) -> Option<Vec<usize>> {
    let (mut radices, mut rest) = (vec![8], len / 8);
    for radix in [8, 4, 2, 3, 7, 5] {
        // 16 is better split as 4 × 4 than as 8 × 2.
        while rest % radix == 0 && !(radix == 8 && rest % 32 == 16) {
            radices.push(radix);
            rest /= radix;
        }
    }
    (rest == 1).then_some(radices)
}

fn turn(part: usize, of: usize) -> Complex32 {
    narrow(Complex64::cis(-TAU * part as f64 / of as f64))
}

impl Line {
    /// The smallest plan for at least `points` points.
    pub fn new(points: usize) -> Self {
        let mut len = points.div_ceil(2).next_multiple_of(LANES).max(2 * LANES);
        let radices = loop {
            match radices(len) {
                Some(radices) => break radices,
                None => len += LANES,
            }
        };
        let mut span = len;
        let pass = |radix: usize| {
            let twiddles = (0..span).map(|at| turn(at / radix * (at % radix), span)).collect();
            span /= radix;
            Pass { radix, stride: span, twiddles }
        };
        let passes = radices.into_iter().map(pass).collect();
        let odd_twiddles = (0..len).map(|at| turn(at / 8 + at % 8 * (len / 8), 2 * len)).collect();
        Self { len, passes, odd_twiddles }
    }

    /// The signed frequency, in cycles for `2 · len` points, that ends up in each slot.
    pub fn bins(&self, parity: Parity) -> Vec<isize> {
        let bin = |slot: usize| {
            let digits = self.passes.iter().rev();
            let half =
                digits.fold(0, |bin, pass| bin * pass.radix + slot / pass.stride % pass.radix);
            let bin = (2 * half + parity as usize) as isize;
            if bin > self.len as isize { bin - 2 * self.len as isize } else { bin }
        };
        (0..self.len).map(bin).collect()
    }

    /// Transforms up to `2 · len` `points`, padded with zeros, into one half of the `bins`.
    pub fn forward<S: Simd>(
        &self,
        simd: S,
        parity: Parity,
        points: &[Packet],
        bins: &mut [Packet],
    ) {
        self.enter(simd, parity, points, bins);
        for pass in &self.passes[1..] {
            with_radix!(pass.radix, R => pass.run::<S, R, false>(simd, bins));
        }
    }

    /// Undoes [`forward`](Self::forward), unscaled. The even half sets `points`, the odd adds to them.
    pub fn inverse<S: Simd>(
        &self,
        simd: S,
        parity: Parity,
        bins: &mut [Packet],
        points: &mut [Packet],
    ) {
        for pass in self.passes[1..].iter().rev() {
            with_radix!(pass.radix, R => pass.run::<S, R, true>(simd, bins));
        }
        self.leave(simd, parity, bins, points);
    }

    /// Convolves the first `inputs` of `points` in place, leaving `outputs`. `spectrum` holds both
    /// halves of the bins, and is conjugated for the adjoint.
    pub fn convolve<S: Simd, const ADJOINT: bool>(
        &self,
        simd: S,
        points: &mut [Packet],
        [inputs, outputs]: [usize; 2],
        spectrum: &[Packet],
        scratch: &mut [Packet],
    ) {
        let [_, between @ .., innermost] = self.passes.as_slice() else {
            unreachable!("a plan has two passes or more");
        };
        let halves = scratch.chunks_exact_mut(self.len).zip(spectrum.chunks_exact(self.len));
        for (parity, (bins, factors)) in PARITIES.into_iter().zip(halves) {
            self.enter(simd, parity, &points[..inputs], bins);
            for pass in between {
                with_radix!(pass.radix, R => pass.run::<S, R, false>(simd, bins));
            }
            with_radix!(innermost.radix, R => filter::<S, R, ADJOINT>(simd, bins, factors));
            for pass in between.iter().rev() {
                with_radix!(pass.radix, R => pass.run::<S, R, true>(simd, bins));
            }
        }
        for (parity, bins) in PARITIES.into_iter().zip(scratch.chunks_exact_mut(self.len)) {
            self.leave(simd, parity, bins, &mut points[..outputs]);
        }
    }

    /// The first pass. Lengths other than `len` are first padded or folded to it.
    fn enter<S: Simd>(&self, simd: S, parity: Parity, points: &[Packet], bins: &mut [Packet]) {
        assert!(bins.len() == self.len && points.len() <= 2 * self.len);
        if points.len() != self.len {
            let (head, tail) = points.split_at(points.len().min(self.len));
            bins[..head.len()].copy_from_slice(head);
            bins[head.len()..].fill(Packet::ZERO);
            accumulate(simd, tail, bins, parity == Parity::Odd);
        }
        let to = bins.as_mut_ptr();
        let from = if points.len() == self.len { points.as_ptr() } else { to.cast_const() };
        // SAFETY: both point to `len` packets, and they are the same or do not overlap.
        unsafe {
            match parity {
                Parity::Even => self.first_pass::<S, false>(simd, from, to),
                Parity::Odd => self.first_pass::<S, true>(simd, from, to),
            }
        }
    }

    /// The last pass. Lengths other than `len` are then cut or unfolded from it.
    fn leave<S: Simd>(&self, simd: S, parity: Parity, bins: &mut [Packet], points: &mut [Packet]) {
        assert!(bins.len() == self.len && points.len() <= 2 * self.len);
        let direct = points.len() == self.len;
        let from = bins.as_mut_ptr();
        let to = if direct { points.as_mut_ptr() } else { from };
        // SAFETY: both point to `len` packets, and they are the same or do not overlap.
        unsafe {
            match (parity, direct) {
                (Parity::Even, _) => self.last_pass::<S, false, false>(simd, from, to),
                (Parity::Odd, false) => self.last_pass::<S, true, false>(simd, from, to),
                (Parity::Odd, true) => self.last_pass::<S, true, true>(simd, from, to),
            }
        }
        for (half, part) in points.chunks_mut(self.len).enumerate().filter(|_| !direct) {
            match parity {
                Parity::Even => part.copy_from_slice(&bins[..part.len()]),
                Parity::Odd => accumulate(simd, bins, part, half == 1),
            }
        }
    }

    /// # Safety
    /// `from` and `to` point to `len` packets each.
    #[inline(never)]
    unsafe fn first_pass<S: Simd, const ODD: bool>(
        &self,
        simd: S,
        from: *const Packet,
        to: *mut Packet,
    ) {
        let Pass { stride, ref twiddles, .. } = self.passes[0];
        let factors = twiddles.as_chunks::<8>().0.iter().zip(self.odd_twiddles.as_chunks::<8>().0);
        simd.vectorize(
            #[inline(always)]
            move || {
                for (offset, (twiddles, odd)) in factors.enumerate() {
                    // SAFETY: offset + 7 · stride is below `len`.
                    let mut x = unsafe { gather::<S, 8>(simd, from.add(offset), stride) };
                    if ODD {
                        rotate::<S, 8, false>(&mut x, odd, 0);
                    }
                    butterfly::forward(&mut x);
                    rotate::<S, 8, false>(&mut x, twiddles, 1);
                    // SAFETY: as above.
                    unsafe { scatter::<S, 8, false>(x, to.add(offset), stride) };
                }
            },
        );
    }

    /// # Safety
    /// `from` and `to` point to `len` packets each.
    #[inline(never)]
    unsafe fn last_pass<S: Simd, const ODD: bool, const ADD: bool>(
        &self,
        simd: S,
        from: *const Packet,
        to: *mut Packet,
    ) {
        let Pass { stride, ref twiddles, .. } = self.passes[0];
        let factors = twiddles.as_chunks::<8>().0.iter().zip(self.odd_twiddles.as_chunks::<8>().0);
        simd.vectorize(
            #[inline(always)]
            move || {
                for (offset, (twiddles, odd)) in factors.enumerate() {
                    // SAFETY: offset + 7 · stride is below `len`.
                    let mut x = unsafe { gather::<S, 8>(simd, from.add(offset), stride) };
                    rotate::<S, 8, true>(&mut x, twiddles, 1);
                    butterfly::inverse(&mut x);
                    if ODD {
                        rotate::<S, 8, true>(&mut x, odd, 0);
                    }
                    // SAFETY: as above.
                    unsafe { scatter::<S, 8, ADD>(x, to.add(offset), stride) };
                }
            },
        );
    }
}

impl Pass {
    #[inline(never)]
    fn run<S: Simd, const R: usize, const INVERSE: bool>(&self, simd: S, bins: &mut [Packet]) {
        let (stride, twiddles) = (self.stride, self.twiddles.as_chunks::<R>().0);
        assert!(twiddles.len() == stride);
        simd.vectorize(
            #[inline(always)]
            move || {
                for block in bins.chunks_exact_mut(R * stride) {
                    let start = block.as_mut_ptr();
                    // SAFETY: every offset + (R − 1) · stride is within the block.
                    unsafe {
                        butterfly_at::<S, R, INVERSE>(simd, start, stride, None);
                        for (offset, twiddles) in twiddles.iter().enumerate().skip(1) {
                            butterfly_at::<S, R, INVERSE>(
                                simd,
                                start.add(offset),
                                stride,
                                Some(twiddles),
                            );
                        }
                    }
                }
            },
        );
    }
}

/// # Safety
/// `start` points to `R` packets that lie `stride` apart.
#[inline(always)]
unsafe fn butterfly_at<S: Simd, const R: usize, const INVERSE: bool>(
    simd: S,
    start: *mut Packet,
    stride: usize,
    twiddles: Option<&[Complex32; R]>,
) {
    // SAFETY: the caller's promise.
    let mut x = unsafe { gather::<S, R>(simd, start, stride) };
    if !INVERSE {
        butterfly::forward(&mut x);
    }
    if let Some(twiddles) = twiddles {
        rotate::<S, R, INVERSE>(&mut x, twiddles, 1);
    }
    if INVERSE {
        butterfly::inverse(&mut x);
    }
    // SAFETY: the caller's promise.
    unsafe { scatter::<S, R, false>(x, start, stride) };
}

/// The innermost forward pass, the product with the spectrum and the first inverse pass, without
/// leaving the registers.
#[inline(never)]
fn filter<S: Simd, const R: usize, const ADJOINT: bool>(
    simd: S,
    bins: &mut [Packet],
    factors: &[Packet],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            for (block, factors) in
                bins.as_chunks_mut::<R>().0.iter_mut().zip(factors.as_chunks::<R>().0)
            {
                let mut x = [block[0].load(simd); R];
                for k in 1..R {
                    x[k] = block[k].load(simd);
                }
                butterfly::forward(&mut x);
                for k in 0..R {
                    let factor = factors[k].load(simd);
                    x[k] = if ADJOINT { x[k].mul_conj(factor) } else { x[k] * factor };
                }
                butterfly::inverse(&mut x);
                for k in 0..R {
                    block[k].store(x[k]);
                }
            }
        },
    );
}

#[inline(never)]
fn accumulate<S: Simd>(simd: S, from: &[Packet], to: &mut [Packet], subtract: bool) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let sign = fearless_simd::f32x8::splat(simd, if subtract { -1.0 } else { 1.0 });
            for (sum, term) in to.iter_mut().zip(from) {
                sum.store(term.load(simd).scale_add(sign, sum.load(simd)));
            }
        },
    );
}

/// Multiplies the points from `first` on by their twiddles, or by the conjugates.
#[inline(always)]
fn rotate<S: Simd, const R: usize, const BACK: bool>(
    x: &mut [Vector<S>; R],
    twiddles: &[Complex32; R],
    first: usize,
) {
    for k in first..R {
        let twiddle = Vector::splat(x[k].re.simd, twiddles[k]);
        x[k] = if BACK { x[k].mul_conj(twiddle) } else { x[k] * twiddle };
    }
}

/// # Safety
/// `start` points to `R` packets that lie `stride` apart.
#[inline(always)]
unsafe fn gather<S: Simd, const R: usize>(
    simd: S,
    start: *const Packet,
    stride: usize,
) -> [Vector<S>; R] {
    let mut x = [Packet::ZERO.load(simd); R];
    for (k, point) in x.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *point = unsafe { &*start.add(k * stride) }.load(simd);
    }
    x
}

/// # Safety
/// `start` points to `R` packets that lie `stride` apart.
#[inline(always)]
unsafe fn scatter<S: Simd, const R: usize, const ADD: bool>(
    x: [Vector<S>; R],
    start: *mut Packet,
    stride: usize,
) {
    for (k, &point) in x.iter().enumerate() {
        // SAFETY: the caller's promise.
        let packet = unsafe { &mut *start.add(k * stride) };
        packet.store(if ADD { point + packet.load(point.re.simd) } else { point });
    }
}
