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
    /// The first pass's twiddles for the odd bins.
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

/// A loop written out, so that its index is a constant and its arrays stay in registers.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] $body:block) => {
        $({ let $index: usize = $value; $body })*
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
        let odd_twiddles = (0..len).map(|at| turn(at / 8 * (2 * (at % 8) + 1), 2 * len)).collect();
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
        spare: &mut [Packet],
    ) {
        self.enter(simd, parity, points, bins, spare);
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
        spare: &mut [Packet],
    ) {
        for pass in self.passes[1..].iter().rev() {
            with_radix!(pass.radix, R => pass.run::<S, R, true>(simd, bins));
        }
        self.leave(simd, parity, bins, points, spare);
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
        let (scratch, spare) = scratch.split_at_mut(2 * self.len);
        let halves = scratch.chunks_exact_mut(self.len).zip(spectrum.chunks_exact(self.len));
        for (parity, (bins, factors)) in PARITIES.into_iter().zip(halves) {
            self.enter(simd, parity, &points[..inputs], bins, spare);
            for pass in between {
                with_radix!(pass.radix, R => pass.run::<S, R, false>(simd, bins));
            }
            with_radix!(innermost.radix, R => filter::<S, R, ADJOINT>(simd, bins, factors));
            for pass in between.iter().rev() {
                with_radix!(pass.radix, R => pass.run::<S, R, true>(simd, bins));
            }
        }
        for (parity, bins) in PARITIES.into_iter().zip(scratch.chunks_exact_mut(self.len)) {
            self.leave(simd, parity, bins, &mut points[..outputs], spare);
        }
    }

    /// The first pass. Lengths other than `len` are first padded or folded to it in `spare`.
    fn enter<S: Simd>(
        &self,
        simd: S,
        parity: Parity,
        points: &[Packet],
        bins: &mut [Packet],
        spare: &mut [Packet],
    ) {
        let points = if points.len() == self.len {
            points
        } else {
            let (head, tail) = points.split_at(points.len().min(self.len));
            spare[..head.len()].copy_from_slice(head);
            spare[head.len()..self.len].fill(Packet::ZERO);
            accumulate(simd, tail, spare, parity == Parity::Odd);
            &spare[..self.len]
        };
        match parity {
            Parity::Even => first_pass::<S, false>(simd, &self.passes[0].twiddles, points, bins),
            Parity::Odd => first_pass::<S, true>(simd, &self.odd_twiddles, points, bins),
        }
    }

    /// The last pass. Lengths other than `len` are then cut or unfolded from `spare`.
    fn leave<S: Simd>(
        &self,
        simd: S,
        parity: Parity,
        bins: &[Packet],
        points: &mut [Packet],
        spare: &mut [Packet],
    ) {
        let direct = points.len() == self.len;
        let to = if direct { &mut *points } else { &mut spare[..self.len] };
        match (parity, direct) {
            (Parity::Even, _) => {
                last_pass::<S, false, false>(simd, &self.passes[0].twiddles, bins, to)
            }
            (Parity::Odd, false) => last_pass::<S, true, false>(simd, &self.odd_twiddles, bins, to),
            (Parity::Odd, true) => last_pass::<S, true, true>(simd, &self.odd_twiddles, bins, to),
        }
        for (half, part) in points.chunks_mut(self.len).enumerate().filter(|_| !direct) {
            match parity {
                Parity::Even => part.copy_from_slice(&spare[..part.len()]),
                Parity::Odd => accumulate(simd, spare, part, half == 1),
            }
        }
    }
}

/// Radix eight with the odd bins' half-step folded in: for each offset, half of the bins of a
/// 16-point transform whose upper half is zero. They go four at a time, which fits the registers.
#[inline(never)]
fn first_pass<S: Simd, const ODD: bool>(
    simd: S,
    twiddles: &[Complex32],
    points: &[Packet],
    bins: &mut [Packet],
) {
    let stride = twiddles.len() / 8;
    assert!(points.len() == 8 * stride && bins.len() == 8 * stride);
    let (from, to) = (points.as_ptr(), bins.as_mut_ptr());
    simd.vectorize(
        #[inline(always)]
        move || {
            align_stack();
            for (offset, twiddles) in twiddles.as_chunks::<8>().0.iter().enumerate() {
                prefetch::<8>(from.wrapping_add(8 * (stride + offset)));
                unroll!(half in [0 1] {
                    let quarter = 2 * half + usize::from(ODD);
                    // SAFETY: offset + 7 · stride is within both slices.
                    let at = |k: usize| unsafe { &*from.add(offset + k * stride) };
                    let mut x = [Packet::ZERO.load(simd); 4];
                    unroll!(k in [0 1 2 3] {
                        x[k] = butterfly::sixteenths::<S, false>(butterfly::join::<S, false>(at(k).load(simd), at(k + 4).load(simd), quarter), k * quarter);
                    });
                    butterfly::forward(&mut x);
                    unroll!(k in [0 1 2 3] {
                        let bin = 2 * k + half;
                        let value = if ODD || bin > 0 { x[k] * Vector::splat(simd, twiddles[bin]) } else { x[k] };
                        // SAFETY: as above.
                        unsafe { &mut *to.add(offset + bin * stride) }.store(value);
                    });
                });
            }
        },
    );
}

/// The adjoint of [`first_pass`], which sets the points or adds to them.
#[inline(never)]
fn last_pass<S: Simd, const ODD: bool, const ADD: bool>(
    simd: S,
    twiddles: &[Complex32],
    bins: &[Packet],
    points: &mut [Packet],
) {
    let stride = twiddles.len() / 8;
    assert!(points.len() == 8 * stride && bins.len() == 8 * stride);
    let (from, to) = (bins.as_ptr(), points.as_mut_ptr());
    simd.vectorize(
        #[inline(always)]
        move || {
            align_stack();
            for (offset, twiddles) in twiddles.as_chunks::<8>().0.iter().enumerate() {
                prefetch::<8>(to.wrapping_add(8 * (stride + offset)));
                let mut halves = [[Packet::ZERO.load(simd); 4]; 2];
                unroll!(half in [0 1] {
                    let x = &mut halves[half];
                    unroll!(k in [0 1 2 3] {
                        let bin = 2 * k + half;
                        // SAFETY: offset + 7 · stride is within both slices.
                        let value = unsafe { &*from.add(offset + bin * stride) }.load(simd);
                        x[k] = if ODD || bin > 0 { value.mul_conj(Vector::splat(simd, twiddles[bin])) } else { value };
                    });
                    butterfly::inverse(x);
                });
                unroll!(k in [0 1 2 3] {
                    let first = butterfly::sixteenths::<S, true>(halves[0][k], k * usize::from(ODD));
                    let second = butterfly::sixteenths::<S, true>(halves[1][k], k * (2 + usize::from(ODD)));
                    // SAFETY: as above, and the two places differ.
                    let (low, high) = unsafe { (&mut *to.add(offset + k * stride), &mut *to.add(offset + (k + 4) * stride)) };
                    low.store(if ADD { low.load(simd) + (first + second) } else { first + second });
                    let before = if ADD { high.load(simd) } else { Packet::ZERO.load(simd) };
                    high.store(if ODD || ADD { butterfly::join::<S, true>(before, first - second, usize::from(ODD)) } else { first - second });
                });
            }
        },
    );
}

/// Asks for `COUNT` packets that a later line will want. Any address is harmless.
#[inline(always)]
fn prefetch<const COUNT: usize>(start: *const Packet) {
    #[cfg(target_arch = "x86_64")]
    for packet in 0..COUNT {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: SSE is part of x86-64, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(packet).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = start;
}

impl Pass {
    #[inline(never)]
    fn run<S: Simd, const R: usize, const INVERSE: bool>(&self, simd: S, bins: &mut [Packet]) {
        let (stride, twiddles) = (self.stride, self.twiddles.as_chunks::<R>().0);
        assert!(twiddles.len() == stride);
        simd.vectorize(
            #[inline(always)]
            move || {
                align_stack();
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
    let ahead = factors.len();
    simd.vectorize(
        #[inline(always)]
        move || {
            for (block, factors) in
                bins.as_chunks_mut::<R>().0.iter_mut().zip(factors.as_chunks::<R>().0)
            {
                prefetch::<R>(factors.as_ptr().wrapping_add(ahead));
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

/// Makes the compiler align the frame, so that a spilled register never straddles two cache lines.
#[inline(always)]
fn align_stack() {
    std::hint::black_box(&mut std::mem::MaybeUninit::<Packet>::uninit());
}
