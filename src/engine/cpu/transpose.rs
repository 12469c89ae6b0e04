//! Turns a square tile of vectors about its diagonal.

use super::vector::Vector;
use fearless_simd::prelude::*;

/// Writes lane j of `from[i]` to lane i of `to[j]`, for as many vectors as each has lanes.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, from: &[Vector<S>], to: &mut [Vector<S>]) {
    let lanes = Vector::<S>::LANES;
    let (from, to) = (&from[..lanes], &mut to[..lanes]);
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    for imaginary in [false, true] {
        match (simd.level().as_avx512(), simd.level().as_avx2()) {
            (Some(avx512), _) => x86::sixteen(avx512, from, to, imaginary),
            (None, Some(avx2)) => x86::eight(avx2, from, to, imaginary),
            (None, None) => four(from, to, imaginary),
        }
    }
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    for imaginary in [false, true] {
        let _ = simd;
        four(from, to, imaginary);
    }
}

#[inline(always)]
fn part<S: Simd>(vector: &Vector<S>, imaginary: bool) -> &S::f32s {
    if imaginary { &vector.im } else { &vector.re }
}

#[inline(always)]
fn part_mut<S: Simd>(vector: &mut Vector<S>, imaginary: bool) -> &mut S::f32s {
    if imaginary { &mut vector.im } else { &mut vector.re }
}

/// Two perfect shuffles transpose four rows.
#[inline(always)]
fn four<S: Simd>(from: &[Vector<S>], to: &mut [Vector<S>], imaginary: bool) {
    assert!(Vector::<S>::LANES == 4);
    let (a, b) = part(&from[0], imaginary).interleave(*part(&from[2], imaginary));
    let (c, d) = part(&from[1], imaginary).interleave(*part(&from[3], imaginary));
    let ((first, second), (third, fourth)) = (a.interleave(c), b.interleave(d));
    for (vector, column) in to.iter_mut().zip([first, second, third, fourth]) {
        *part_mut(vector, imaginary) = column;
    }
}

/// Shuffles are cheap only within 128-bit blocks, so the loads do as much of the crossing as they can.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    use super::*;
    #[cfg(target_arch = "x86")]
    use core::arch::x86::*;
    #[cfg(target_arch = "x86_64")]
    use core::arch::x86_64::*;
    use fearless_simd::{Avx2, Avx512, f32x4, f32x8, f32x16};

    /// Transposes the 4 × 4 numbers in each 128-bit block of four registers.
    macro_rules! within_blocks {
        ($rows:expr, $low:ident, $high:ident, $shuffle:ident) => {{
            let [p, q, r, s] = $rows;
            let (a, b, c, d) = ($low(p, q), $low(r, s), $high(p, q), $high(r, s));
            [
                $shuffle::<0x44>(a, b),
                $shuffle::<0xEE>(a, b),
                $shuffle::<0x44>(c, d),
                $shuffle::<0xEE>(c, d),
            ]
        }};
    }

    #[inline(always)]
    pub fn eight<S: Simd>(avx2: Avx2, from: &[Vector<S>], to: &mut [Vector<S>], imaginary: bool) {
        for half in [0, 4] {
            let mut rows = [f32x8::splat(avx2, 0.0).into(); 4];
            for (index, row) in rows.iter_mut().enumerate() {
                let low = f32x4::from_slice(
                    avx2,
                    &part(&from[index], imaginary).as_slice()[half..half + 4],
                );
                let high = f32x4::from_slice(
                    avx2,
                    &part(&from[index + 4], imaginary).as_slice()[half..half + 4],
                );
                *row = low.combine(high).into();
            }
            // SAFETY: the token proves that the processor has AVX2.
            let columns = unsafe {
                within_blocks!(rows, _mm256_unpacklo_ps, _mm256_unpackhi_ps, _mm256_shuffle_ps)
            };
            for (vector, column) in to[half..].iter_mut().zip(columns) {
                f32x8::simd_from(avx2, column)
                    .store_slice(part_mut(vector, imaginary).as_mut_slice());
            }
        }
    }

    #[inline(always)]
    pub fn sixteen<S: Simd>(
        avx512: Avx512,
        from: &[Vector<S>],
        to: &mut [Vector<S>],
        imaginary: bool,
    ) {
        for half in [0, 8] {
            let mut rows = [[f32x16::splat(avx512, 0.0).into(); 4]; 2];
            for index in 0..8 {
                let first = index + index / 4 * 4;
                let low = f32x8::from_slice(
                    avx512,
                    &part(&from[first], imaginary).as_slice()[half..half + 8],
                );
                let high = f32x8::from_slice(
                    avx512,
                    &part(&from[first + 4], imaginary).as_slice()[half..half + 8],
                );
                rows[index / 4][index % 4] = low.combine(high).into();
            }
            // SAFETY: the token proves that the processor has AVX-512.
            unsafe {
                let upper = within_blocks!(
                    rows[0],
                    _mm512_unpacklo_ps,
                    _mm512_unpackhi_ps,
                    _mm512_shuffle_ps
                );
                let lower = within_blocks!(
                    rows[1],
                    _mm512_unpacklo_ps,
                    _mm512_unpackhi_ps,
                    _mm512_shuffle_ps
                );
                for index in 0..4 {
                    let even = _mm512_shuffle_f32x4::<0x88>(upper[index], lower[index]);
                    let odd = _mm512_shuffle_f32x4::<0xDD>(upper[index], lower[index]);
                    for (at, column) in [(half + index, even), (half + index + 4, odd)] {
                        f32x16::simd_from(avx512, column)
                            .store_slice(part_mut(&mut to[at], imaginary).as_mut_slice());
                    }
                }
            }
        }
    }
}
