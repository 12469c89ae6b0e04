//! Eight complex numbers at a time.

use fearless_simd::{f32x8, prelude::*};
use num_complex::Complex32;
use std::ops::{Add, Mul, Sub};

pub const LANES: usize = 8;

/// Eight complex numbers in memory: one cache line, with the parts split so that arithmetic needs
/// no shuffles.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Packet {
    pub re: [f32; LANES],
    pub im: [f32; LANES],
}

impl Packet {
    pub const ZERO: Self = Self { re: [0.0; LANES], im: [0.0; LANES] };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Complex32 {
        Complex32::new(self.re[lane], self.im[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Complex32) {
        (self.re[lane], self.im[lane]) = (value.re, value.im);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector {
            re: f32x8::load_array_ref(simd, &self.re),
            im: f32x8::load_array_ref(simd, &self.im),
        }
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Vector<S>) {
        value.re.store_array(&mut self.re);
        value.im.store_array(&mut self.im);
    }
}

/// Eight complex numbers in registers.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd> {
    pub re: f32x8<S>,
    pub im: f32x8<S>,
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: Complex32) -> Self {
        Self { re: f32x8::splat(simd, value.re), im: f32x8::splat(simd, value.im) }
    }

    /// `self · conj(other)`.
    #[inline(always)]
    pub fn mul_conj(self, other: Self) -> Self {
        Self {
            re: self.re.mul_add(other.re, self.im * other.im),
            im: self.im.mul_sub(other.re, self.re * other.im),
        }
    }

    #[inline(always)]
    pub fn scale(self, factor: f32x8<S>) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// `self · factor + other`.
    #[inline(always)]
    pub fn scale_add(self, factor: f32x8<S>, other: Self) -> Self {
        Self { re: self.re.mul_add(factor, other.re), im: self.im.mul_add(factor, other.im) }
    }

    /// `[self − i·other, self + i·other]`.
    #[inline(always)]
    pub fn minus_plus_i(self, other: Self) -> [Self; 2] {
        [
            Self { re: self.re + other.im, im: self.im - other.re },
            Self { re: self.re - other.im, im: self.im + other.re },
        ]
    }

    /// Exchanges the parts, which turns a forward transform into an inverse one for free.
    #[inline(always)]
    pub fn swap(self) -> Self {
        Self { re: self.im, im: self.re }
    }

    #[inline(always)]
    pub fn norm_sqr(self) -> f32x8<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }

    /// exp(2πi · turns), to a few parts in 10⁷.
    #[inline(always)]
    pub fn from_turns(turns: f32x8<S>) -> Self {
        // Taylor series of the half angle, which stays within ±π/2, then one squaring.
        let half = (turns - turns.round_ties_even()) * std::f32::consts::PI;
        let squared = half * half;
        let (mut cos, mut sin) = (f32x8::splat(turns.simd, 1.0), f32x8::splat(turns.simd, 1.0));
        for order in [11.0f32, 9.0, 7.0, 5.0, 3.0, 1.0] {
            cos = (squared * (-1.0 / (order * (order + 1.0)))).mul_add(cos, 1.0);
            sin = (squared * (-1.0 / ((order + 1.0) * (order + 2.0)))).mul_add(sin, 1.0);
        }
        let root = Self { re: cos, im: sin * half };
        root * root
    }
}

impl<S: Simd> Add for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<S: Simd> Mul for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re.mul_sub(other.re, self.im * other.im),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }
}

/// Writes lane j of `from[i]` to lane i of `to[j]`.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, from: &[Packet; LANES], to: &mut [Packet; LANES]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return transpose_avx2(avx2, from, to);
    }
    // Three perfect shuffles transpose eight rows.
    let mut rows = [from[0].load(simd); LANES];
    for (row, packet) in rows.iter_mut().zip(from) {
        *row = packet.load(simd);
    }
    for _ in 0..3 {
        let before = rows;
        for pair in 0..4 {
            (rows[2 * pair].re, rows[2 * pair + 1].re) =
                before[pair].re.interleave(before[pair + 4].re);
            (rows[2 * pair].im, rows[2 * pair + 1].im) =
                before[pair].im.interleave(before[pair + 4].im);
        }
    }
    for (packet, row) in to.iter_mut().zip(rows) {
        packet.store(row);
    }
}

// AVX2 shuffles are cheap only within 128-bit halves, so the loads do the crossing.
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_avx2(avx2: Avx2, from: &[Packet; LANES], to: &mut [Packet; LANES]) {
        use core::arch::x86_64::*;
        use fearless_simd::f32x4;
        for imaginary in [false, true] {
            for half in [0, 4] {
                let mut rows = [_mm256_setzero_ps(); 4];
                for (index, row) in rows.iter_mut().enumerate() {
                    let (low, high) = (&from[index], &from[index + 4]);
                    let (low, high) =
                        if imaginary { (&low.im, &high.im) } else { (&low.re, &high.re) };
                    let low = f32x4::from_slice(avx2, &low[half..half + 4]);
                    *row = low.combine(f32x4::from_slice(avx2, &high[half..half + 4])).into();
                }
                let (a, b) =
                    (_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3]));
                let (c, d) =
                    (_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3]));
                let columns = [
                    _mm256_shuffle_ps::<0x44>(a, b),
                    _mm256_shuffle_ps::<0xEE>(a, b),
                    _mm256_shuffle_ps::<0x44>(c, d),
                    _mm256_shuffle_ps::<0xEE>(c, d),
                ];
                for (packet, column) in to[half..].iter_mut().zip(columns) {
                    let column: f32x8<_> = column.simd_into(avx2);
                    column.store_array(if imaginary { &mut packet.im } else { &mut packet.re });
                }
            }
        }
    }
);
