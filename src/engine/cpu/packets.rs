//! Memory for vectors whose width is known only at run time.

use super::vector::Vector;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*};
use num_complex::Complex32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// The vectors of one instruction set, each as `lanes` real parts and then as many imaginary ones.
#[derive(Clone)]
pub struct Packets {
    lines: Vec<CacheLine>,
    lanes: usize,
    len: usize,
}

impl Packets {
    pub fn new(level: Level) -> Self {
        fn lanes<S: Simd>(_: S) -> usize {
            Vector::<S>::LANES
        }
        Self { lines: Vec::new(), lanes: dispatch!(level, simd => lanes(simd)), len: 0 }
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// New vectors are zero.
    pub fn resize(&mut self, len: usize) {
        self.len = len;
        self.lines.resize((2 * self.lanes * len).div_ceil(16), CacheLine::zeroed());
    }

    pub fn grow(&mut self, len: usize) {
        self.resize(len.max(self.len));
    }

    pub fn numbers(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..2 * self.lanes * self.len]
    }

    pub fn numbers_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..2 * self.lanes * self.len]
    }

    #[inline]
    pub fn get(&self, packet: usize, lane: usize) -> Complex32 {
        let (numbers, at) = (self.numbers(), 2 * self.lanes * packet + lane);
        Complex32::new(numbers[at], numbers[at + self.lanes])
    }

    #[inline]
    pub fn set(&mut self, packet: usize, lane: usize, value: Complex32) {
        let (lanes, numbers) = (self.lanes, self.numbers_mut());
        let at = 2 * lanes * packet + lane;
        (numbers[at], numbers[at + lanes]) = (value.re, value.im);
    }

    #[inline(always)]
    pub fn vectors<S: Simd>(&self, _: S) -> &[Vector<S>] {
        self.check::<S>();
        // SAFETY: a vector is plain numbers and a token of no size, of which the caller holds one.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }

    #[inline(always)]
    pub fn vectors_mut<S: Simd>(&mut self, _: S) -> &mut [Vector<S>] {
        self.check::<S>();
        // SAFETY: as in `vectors`.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }

    #[inline(always)]
    fn check<S: Simd>(&self) {
        assert!(size_of::<Vector<S>>() == self.lanes * size_of::<Complex32>());
        assert!(align_of::<Vector<S>>() <= align_of::<CacheLine>());
    }
}
