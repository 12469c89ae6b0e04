//! Why a file differs from the design.

use crate::units::significant;
use ndarray::{Array2, ArrayView2, Axis, s};

/// What is wrong with `found`, which should be `expected[layer]`; `None` if nothing is.
pub fn diagnose(
    found: &Array2<f64>,
    expected: &[Array2<f64>],
    layer: usize,
    tolerance: f64,
) -> Option<String> {
    let close = |a: &f64, b: &f64| (a - b).abs() <= tolerance;
    let holds = |other: ArrayView2<f64>| {
        other.dim() == found.dim() && found.iter().zip(other).all(|(a, b)| close(a, b))
    };
    let own = &expected[layer];
    if holds(own.view()) {
        return None;
    }
    if let Some(other) = expected.iter().position(|other| holds(other.view())) {
        return Some(format!(
            "holds layer {}, not layer {}: layers were swapped",
            other + 1,
            layer + 1
        ));
    }
    let turned = |axis| {
        let mut view = own.t();
        view.invert_axis(Axis(axis));
        view
    };
    let moves = [
        (own.slice(s![.., ..;-1]), "is mirrored left to right"),
        (own.slice(s![..;-1, ..]), "is mirrored top to bottom"),
        (own.slice(s![..;-1, ..;-1]), "is rotated by 180°"),
        (turned(0), "is rotated by 90° anticlockwise"),
        (turned(1), "is rotated by 90° clockwise"),
        (own.t(), "is transposed: mirrored about its diagonal"),
        (own.slice(s![..;-1, ..;-1]).reversed_axes(), "is mirrored about its other diagonal"),
    ];
    if let Some((_, cause)) = moves.into_iter().find(|(view, _)| holds(*view)) {
        return Some(cause.to_owned());
    }
    let altered = || own.indexed_iter().zip(found).filter(|((_, a), b)| !close(a, b));
    let (((row, column), &wanted), &held) = altered().next()?;
    let count = altered().count();
    let is_inverted = count > 1 && holds(own.mapv(|phase| wanted + held - phase).view());
    let summary = match count {
        _ if is_inverted => "has its relief inverted, as by the wrong tone".to_owned(),
        1 => "has 1 pixel altered".to_owned(),
        _ => format!("has {count} of {} pixels altered", own.len()),
    };
    let [held, wanted] = [held, wanted].map(|value| significant(value, 5));
    Some(format!("{summary}: row {row}, column {column} (from 0) holds {held}, not {wanted}"))
}
