//! A plate's transmission by delay, tabulated because every training step asks for each pixel's.

use crate::optics::narrow;
use crate::process::Plate;
use num_complex::Complex32;
use std::f32::consts::TAU;

/// Interpolating between this many points in a turn errs by less than 5 parts in 10⁶.
const PER_TURN: usize = 1024;
/// The table runs from half a turn below zero to half a turn past one wave.
pub const START: f32 = -TAU / 2.0;
pub const POINTS_PER_RADIAN: f32 = PER_TURN as f32 / TAU;

pub fn tabulate(plate: &Plate) -> Vec<Complex32> {
    let delay = |point: usize| std::f64::consts::TAU * (point as f64 / PER_TURN as f64 - 0.5);
    (0..=2 * PER_TURN).map(|point| narrow(plate.transmission(delay(point)))).collect()
}

pub struct Response {
    plate: Plate,
    table: Vec<Complex32>,
}

impl Response {
    pub fn new(plate: Plate) -> Self {
        Self { table: tabulate(&plate), plate }
    }

    #[inline]
    pub fn at(&self, delay: f32) -> Complex32 {
        let place = (delay - START) * POINTS_PER_RADIAN;
        let point = place as i32;
        match self.table.get(point as usize..(point as usize).wrapping_add(2)) {
            Some(&[below, above]) if place >= 0.0 => {
                below + (above - below) * (place - point as f32)
            }
            _ => narrow(self.plate.transmission(delay.into())),
        }
    }
}
