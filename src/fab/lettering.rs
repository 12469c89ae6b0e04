//! Labels as squares, since neither printers nor mask writers take text.

use super::patchwork::Rect;

/// Three dots by five; each octal digit is one row, from the top.
fn glyph(character: char) -> u16 {
    match character {
        '0' => 0o75557,
        '1' => 0o26227,
        '2' => 0o71747,
        '3' => 0o71717,
        '4' => 0o55711,
        '5' => 0o74717,
        '6' => 0o74757,
        '7' => 0o71111,
        '8' => 0o75757,
        '9' => 0o75717,
        'D' => 0o65556,
        'G' => 0o74557,
        'L' => 0o44447,
        'M' => 0o57755,
        'T' => 0o72222,
        _ => 0,
    }
}

/// The dots of `text`, each `dot` wide, around `centre`.
pub fn lettering(text: &str, centre: [f64; 2], dot: f64) -> Vec<Rect> {
    let middle = 2.0 * text.len() as f64 - 1.0;
    let mut dots = Vec::new();
    for (place, character) in text.chars().enumerate() {
        for bit in (0..15).filter(|bit| glyph(character) >> bit & 1 == 1) {
            let (x, y) = ((4 * place + 2 - bit % 3) as f64 - middle, (bit / 3) as f64 - 2.0);
            dots.push(Rect { centre: [centre[0] + x * dot, centre[1] + y * dot], size: [dot; 2] });
        }
    }
    dots
}
