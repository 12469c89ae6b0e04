//! The steps that act on each sample alone, each beside its adjoint.
//!
//! The gradient of a real loss by a complex value is ∂L/∂re + i ∂L/∂im.

use super::field::Field;
use super::vector::{Packet, Vector};
use crate::design::{Activation, Encoding};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use num_complex::Complex32;
use std::f32::consts::{PI, TAU};

/// Runs a loop over packets with the best instruction set.
macro_rules! each {
    ($level:expr, $simd:ident, $pattern:pat in $items:expr => $body:expr) => {
        dispatch!($level, $simd => for $pattern in $items { $body })
    };
}

/// Turns image values, held in the real parts, into the field.
pub fn encode(level: Level, encoding: Encoding, field: &mut Field) {
    let packets = field.packets.iter_mut();
    match encoding {
        Encoding::Amplitude => {}
        Encoding::Intensity => {
            each!(level, simd, p in packets => p.load(simd).re.sqrt().store_array(&mut p.re))
        }
        Encoding::Phase(range) => {
            let turns = range as f32 / TAU;
            each!(level, simd, p in packets => p.store(Vector::from_turns(p.load(simd).re * turns)));
        }
        Encoding::None => packets.for_each(|packet| packet.re.fill(1.0)),
    }
}

pub fn add(level: Level, sum: &mut Field, term: &Field) {
    each!(level, simd, (s, t) in sum.packets.iter_mut().zip(&term.packets) => s.store(s.load(simd) + t.load(simd)));
}

pub fn multiply(level: Level, field: &mut Field, mask: &Field) {
    each!(level, simd, (u, m) in field.packets.iter_mut().zip(&mask.packets) => u.store(u.load(simd) * m.load(simd)));
}

/// `trained` is the step's input and the sum of the mask's gradients.
pub fn multiply_back(
    level: Level,
    gradient: &mut Field,
    mask: &Field,
    trained: Option<(&Field, &mut Field)>,
) {
    let pairs = gradient.packets.iter_mut().zip(&mask.packets);
    match trained {
        None => each!(level, simd, (g, m) in pairs => g.store(g.load(simd).mul_conj(m.load(simd)))),
        Some((input, sum)) => {
            each!(level, simd, ((g, m), (u, s)) in pairs.zip(input.packets.iter().zip(&mut sum.packets)) => {
                s.store(s.load(simd) + g.load(simd).mul_conj(u.load(simd)));
                g.store(g.load(simd).mul_conj(m.load(simd)));
            })
        }
    }
}

pub fn scale(level: Level, field: &mut Field, gain: Complex32) {
    each!(level, simd, u in &mut field.packets => u.store(u.load(simd) * Vector::splat(simd, gain)));
}

/// Returns the gradient for the parameter by which the gain changes with `slope`.
pub fn scale_back(
    level: Level,
    gradient: &mut Field,
    input: &Field,
    gain: Complex32,
    slope: Complex32,
) -> f32 {
    dispatch!(level, simd => {
        let mut sum = f32x8::splat(simd, 0.0);
        for (g, u) in gradient.packets.iter_mut().zip(&input.packets) {
            sum += g.load(simd).mul_conj(u.load(simd) * Vector::splat(simd, slope)).re;
            g.store(g.load(simd).mul_conj(Vector::splat(simd, gain)));
        }
        sum.reduce_sum()
    })
}

pub fn repeat(level: Level, field: &mut Field, slopes: &Field, image: &Field) {
    each!(level, simd, ((u, s), i) in field.packets.iter_mut().zip(&slopes.packets).zip(&image.packets) => {
        u.store(u.load(simd) * Vector::from_turns(s.load(simd).re * i.load(simd).re));
    });
}

/// Adds the gradient for the slopes, in radians, to the real parts of `sum`.
pub fn repeat_back(
    level: Level,
    gradient: &mut Field,
    input: &Field,
    slopes: &Field,
    image: &Field,
    sum: &mut Field,
) {
    let factors = slopes.packets.iter().zip(&image.packets).zip(&mut sum.packets);
    each!(level, simd, ((g, u), ((s, i), sum)) in gradient.packets.iter_mut().zip(&input.packets).zip(factors) => {
        let value = i.load(simd).re;
        let back = g.load(simd).mul_conj(Vector::from_turns(s.load(simd).re * value));
        back.mul_conj(u.load(simd)).im.mul_add(value, sum.load(simd).re).store_array(&mut sum.re);
        g.store(back);
    });
}

pub fn activate(level: Level, field: &mut Field, kind: Activation, setting: f32) {
    let packets = field.packets.iter_mut();
    match kind {
        Activation::Photorefractive => {
            each!(level, simd, u in packets => u.store(u.load(simd) * crystal(u.load(simd))))
        }
        Activation::ModRelu => {
            each!(level, simd, u in packets => u.store(u.load(simd).scale(shrink(u.load(simd), setting).0)))
        }
        _ if kind.is_leaky() => each!(level, simd, u in packets => {
            let Vector { re, im } = u.load(simd);
            u.store(Vector { re: re * leak(re, setting), im: im * leak(im, setting) });
        }),
        _ => packets.flat_map(parts).for_each(|part| *part = kind.curve(*part, setting).0),
    }
}

/// Returns the gradient for the setting.
pub fn activate_back(
    level: Level,
    gradient: &mut Field,
    input: &Field,
    kind: Activation,
    setting: f32,
) -> f32 {
    let pairs = gradient.packets.iter_mut().zip(&input.packets);
    dispatch!(level, simd => {
        let mut sum = f32x8::splat(simd, 0.0);
        match kind {
            Activation::Photorefractive => for (g, u) in pairs {
                let u = u.load(simd);
                let (back, saturation) = (g.load(simd).mul_conj(crystal(u)), u.norm_sqr() + 1.0);
                g.store(u.scale_add(back.mul_conj(u).im * (2.0 * PI) / (saturation * saturation), back));
            },
            Activation::ModRelu => for (g, u) in pairs {
                let (u, back) = (u.load(simd), g.load(simd));
                let (kept, inverse) = shrink(u, setting);
                let radial = back.mul_conj(u).re * inverse;
                sum -= radial;
                g.store(u.scale_add(radial * inverse * inverse * setting, back.scale(kept)));
            },
            _ if kind.is_leaky() => for (g, u) in pairs {
                let (u, back) = (u.load(simd), g.load(simd));
                sum += back.re.mul_add(u.re.min(0.0), back.im * u.im.min(0.0));
                g.store(Vector { re: back.re * leak(u.re, setting), im: back.im * leak(u.im, setting) });
            },
            _ => for (g, u) in pairs {
                parts(g).zip(u.re.iter().chain(&u.im)).for_each(|(g, &u)| *g *= kind.curve(u, setting).1);
            },
        }
        sum.reduce_sum()
    })
}

fn parts(packet: &mut Packet) -> impl Iterator<Item = &mut f32> {
    packet.re.iter_mut().chain(&mut packet.im)
}

/// 1 above zero and `slope` below.
#[inline(always)]
fn leak<S: Simd>(part: f32x8<S>, slope: f32) -> f32x8<S> {
    part.simd_gt(0.0).select(f32x8::splat(part.simd, 1.0), f32x8::splat(part.simd, slope))
}

/// exp(iπ I / (1 + I)).
#[inline(always)]
fn crystal<S: Simd>(field: Vector<S>) -> Vector<S> {
    let intensity = field.norm_sqr();
    Vector::from_turns(intensity * 0.5 / (intensity + 1.0))
}

/// 1 − b / |u| and 1 / |u| where |u| exceeds the threshold b, and zeros elsewhere.
#[inline(always)]
fn shrink<S: Simd>(field: Vector<S>, threshold: f32) -> (f32x8<S>, f32x8<S>) {
    let (modulus, zero) = (field.norm_sqr().sqrt(), f32x8::splat(field.re.simd, 0.0));
    let passes = modulus.simd_gt(threshold.max(1e-12));
    let inverse = passes.select(modulus.recip(), zero);
    (passes.select((modulus - threshold) * inverse, zero), inverse)
}
