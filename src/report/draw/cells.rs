//! Arrays as cells of colour. Each function draws the lines and labels, and returns what lies under them.

use super::{Area, Drawn, FONT, INK, LETTER, TITLE, WIDTH, fitted, font, text_width, tick, write};
use crate::report::figure::{Matrix, Picture};
use crate::units::{Dimension, significant};
use base64::Engine;
use ndarray::Array2;
use plotters::coord::ranged1d::{BoldPoints, Ranged};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The longer side of a picture, and the room for its axis on the left.
const SIDE: i32 = 190;
const LEFT: i32 = 58;
pub const PICTURE: (i32, i32) = (LEFT + SIDE + 14, SIDE + 84);

/// An SVG element that fills a rectangle with `shares` as flat cells. Viridis grows lighter all the
/// way, so it can be read in grey.
fn raster(shares: &Array2<f64>, [x, y, width, height]: [i32; 4]) -> Drawn<String> {
    let image = image::RgbImage::from_fn(shares.ncols() as u32, shares.nrows() as u32, |x, y| {
        let share: f64 = shares[[y as usize, x as usize]];
        let RGBColor(red, green, blue) = ViridisRGB::get_color(share.clamp(0.0, 1.0));
        image::Rgb([red, green, blue])
    });
    let mut png = std::io::Cursor::new(Vec::new());
    image.write_to(&mut png, image::ImageFormat::Png)?;
    let data = base64::engine::general_purpose::STANDARD.encode(png.into_inner());
    Ok(format!(
        "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" \
         style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{data}\"/>\n"
    ))
}

fn upright(area: &Area, text: &str, at: (i32, i32)) -> Drawn {
    let style = font(FONT).pos(Pos::new(HPos::Center, VPos::Center));
    Ok(area.draw_text(text, &style.transform(FontTransform::Rotate270), at)?)
}

/// Round distances from the middle of a side of this `length`, each with its place along `side`.
fn ticks(length: f64, side: i32) -> Vec<(f64, i32)> {
    let range = RangedCoordf64::from(-length / 2.0..length / 2.0);
    let values = range.key_points(BoldPoints((side / 36).max(1) as usize));
    values.into_iter().map(|value| (value, range.map(&value, (0, side)))).collect()
}

pub fn picture(area: &Area, picture: &Picture) -> Drawn<String> {
    let longer = picture.extent[0].max(picture.extent[1]);
    let [height, width] =
        picture.extent.map(|length| ((length / longer * f64::from(SIDE)) as i32).max(12));
    let (left, top) = (LEFT + (SIDE - width) / 2, (SIDE - height) / 2);
    for (corners, stands_out) in &picture.boxes {
        let at = |[down, across]: [f64; 2]| {
            (
                left + (across * f64::from(width)).round() as i32,
                top + (down * f64::from(height)).round() as i32,
            )
        };
        let line =
            if *stands_out { WHITE.stroke_width(2) } else { WHITE.mix(0.45).stroke_width(1) };
        area.draw(&Rectangle::new(corners.map(at), line))?;
    }
    let (unit, size) = Dimension::Length.unit_for(longer / 10.0);
    for (value, x) in ticks(picture.extent[1] / size, width) {
        area.draw(&PathElement::new(
            [(left + x, top + height), (left + x, top + height + 4)],
            INK,
        ))?;
        write(area, &tick(&value), (left + x, top + height + 14), HPos::Center)?;
    }
    for (value, y) in ticks(picture.extent[0] / size, height) {
        area.draw(&PathElement::new([(left - 4, top + y), (left, top + y)], INK))?;
        write(area, &tick(&value), (left - 6, top + y), HPos::Right)?;
    }
    write(area, &format!("x ({unit})"), (LEFT + SIDE / 2, top + height + 31), HPos::Center)?;
    upright(area, &format!("y ({unit})"), (left - LEFT + 12, SIDE / 2))?;
    let (bar, below) = (LEFT + SIDE - 10, SIDE + 68);
    write(area, "0", (10, below), HPos::Left)?;
    write(area, &picture.quantity, (bar / 2, below), HPos::Center)?;
    write(area, &significant(picture.top, 3), (10 + bar, below), HPos::Right)?;
    let shares = &picture.values / picture.top.max(f64::MIN_POSITIVE);
    let ramp = Array2::from_shape_fn([1, 128], |(_, step)| step as f64 / 127.0);
    Ok(raster(&shares, [left, TITLE + top, width, height])?
        + &raster(&ramp, [10, TITLE + below - 21, bar, 9])?)
}

pub fn matrix(area: &Area, Matrix { axes, labels, values }: &Matrix) -> Drawn<String> {
    let names: Vec<String> = labels[0].iter().map(|label| fitted(label, 13)).collect();
    let left = 36 + names.iter().map(|name| text_width(name)).max().unwrap_or(0);
    let (width, height) = (WIDTH - left - 12, 250);
    let (rows, columns) = values.dim();
    let middle =
        |index: usize, of: usize, side: i32| (2 * index as i32 + 1) * side / (2 * of as i32);
    let legible = rows <= 14 && columns as i32 * 25 <= width;
    for ((row, column), &value) in values.indexed_iter().filter(|cell| legible && *cell.1 >= 0.05) {
        let style = font(11.0).pos(Pos::new(HPos::Center, VPos::Center));
        let style = style.color(if value > 55.0 { &BLACK } else { &WHITE });
        let at = (left + middle(column, columns, width), middle(row, rows, height));
        area.draw_text(&format!("{value:.1}"), &style, at)?;
    }
    for (row, label) in names.iter().enumerate().step_by(rows.div_ceil(14)) {
        write(area, label, (left - 6, middle(row, rows, height)), HPos::Right)?;
    }
    let letters = (width / LETTER) as usize / columns.min(14);
    for (column, label) in labels[1].iter().enumerate().step_by(columns.div_ceil(14)) {
        let at = (left + middle(column, columns, width), height + 12);
        write(area, &fitted(label, letters), at, HPos::Center)?;
    }
    write(area, &axes[1], (left + width / 2, height + 32), HPos::Center)?;
    upright(area, &axes[0], (14, height / 2))?;
    raster(&(values / 100.0), [left, TITLE, width, height])
}
