//! Figures as SVG. Text stays text, which a viewer or [`render`](super::render) sets.

mod bars;
mod cells;
mod lines;

use super::figure::{Figure, Plot};
use crate::units::significant;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Small beside the text, which then stays legible on a phone and one column wide.
pub const WIDTH: i32 = 400;
const FONT: f64 = 13.0;
const TITLE: i32 = 32;
const ROW: i32 = 22;
/// The mean width of a letter, generously.
const LETTER: i32 = 7;
const PAPER: &str = "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";
const INK: RGBColor = RGBColor(34, 34, 34);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Told apart with any colour vision (Okabe and Ito 2008).
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(140, 140, 140),
];

fn font(size: f64) -> TextStyle<'static> {
    // Plotters divides a size by 1.24 on its way to SVG.
    ("sans-serif", 1.24 * size).into_font().color(&INK)
}

/// At most `letters` of `text`, without the control characters that XML cannot hold.
fn fitted(text: &str, letters: usize) -> String {
    let clean: Vec<char> = text.chars().filter(|letter| !letter.is_control()).collect();
    match clean.len() > letters {
        true => clean[..letters - 1].iter().chain(&['…']).collect(),
        false => clean.iter().collect(),
    }
}

fn text_width(text: &str) -> i32 {
    LETTER * text.chars().count() as i32
}

fn write(area: &Area, text: &str, at: (i32, i32), anchor: HPos) -> Drawn {
    Ok(area.draw_text(text, &font(FONT).pos(Pos::new(anchor, VPos::Center)), at)?)
}

/// The range of `values` with a margin, and never empty.
fn spanning(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values.filter(|value| value.is_finite()).fold((f64::MAX, f64::MIN), widen);
    match high - low {
        _ if low > high => 0.0..1.0,
        span if span <= 1e-9 * high.abs().max(1e-9) => low - 0.5..high + 0.5,
        span => low - margin * span..high + margin * span,
    }
}

fn tick(value: &f64) -> String {
    significant(if value.abs() < 1e-12 { 0.0 } else { *value }, 5)
}

/// The width, and the height below the title.
fn size(figure: &Figure) -> (i32, i32) {
    match &figure.plot {
        Plot::Lines(lines) => (WIDTH, 240 + lines::legend_height(lines)),
        Plot::Bars(bars) => (WIDTH, 54 + ROW * bars.bars.len().max(1) as i32),
        Plot::Picture(_) => cells::PICTURE,
        Plot::Matrix(_) => (WIDTH, 296),
    }
}

/// Several figures as one, two to a row.
pub fn sheet(figures: &[Figure]) -> Drawn<String> {
    let (mut panels, mut y) = (String::new(), 0);
    for row in figures.chunks(2) {
        for (x, figure) in [0, WIDTH].into_iter().zip(row) {
            panels += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", svg(figure)?);
        }
        y += TITLE + row.iter().map(|figure| size(figure).1).max().unwrap_or(0);
    }
    let width = WIDTH * figures.len().min(2) as i32;
    Ok(format!(
        "<svg width=\"{width}\" height=\"{y}\" viewBox=\"0 0 {width} {y}\" xmlns=\"http://www.w3.org/2000/svg\">\n{PAPER}{panels}</svg>\n"
    ))
}

pub fn svg(figure: &Figure) -> Drawn<String> {
    let (width, height) = size(figure);
    let (mut text, mut beneath) = (String::new(), String::new());
    {
        let size = (width as u32, (TITLE + height) as u32);
        let (head, area) =
            SVGBackend::with_string(&mut text, size).into_drawing_area().split_vertically(TITLE);
        let style = font(14.0).pos(Pos::new(HPos::Left, VPos::Center));
        head.draw_text(
            &fitted(&figure.title, (width / LETTER - 3) as usize),
            &style,
            (10, TITLE / 2),
        )?;
        match &figure.plot {
            Plot::Lines(lines) => lines::draw(&area, lines)?,
            Plot::Bars(bars) => bars::draw(&area, bars)?,
            Plot::Picture(picture) => beneath = cells::picture(&area, picture)?,
            Plot::Matrix(matrix) => beneath = cells::matrix(&area, matrix)?,
        }
        area.present()?;
    }
    Ok(text.replacen('>', &format!(">\n{PAPER}{beneath}"), 1))
}
