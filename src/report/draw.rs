//! Figures as SVG. The viewer sets the text, so no font is needed here.

use super::figure::{Bars, Figure, Lines, Matrix, Picture, Plot};
use crate::units::significant;
use base64::Engine;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Small beside the text, which then stays legible on a phone and in half a page's width.
const WIDTH: i32 = 440;
const TITLE: i32 = 32;
const ROW: i32 = 22;
/// The mean width of a letter, generously.
const LETTER: i32 = 7;
/// The longer side of a picture.
const SIDE: i32 = 190;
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
    Ok(area.draw_text(text, &font(12.0).pos(Pos::new(anchor, VPos::Center)), at)?)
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

/// Each entry's text and where it starts, in rows as wide as the figure.
fn legend(lines: &Lines) -> Vec<(String, (i32, i32))> {
    let names = lines.series.iter().map(|series| &series.name);
    let (mut x, mut y) = (20, 0);
    let place = |name: &String| {
        let name = fitted(name, 54);
        let width = text_width(&name) + 40;
        if x > 20 && x + width > WIDTH {
            (x, y) = (20, y + ROW);
        }
        x += width;
        (name, (x - width, y + ROW / 2))
    };
    names.chain(lines.levels.iter().map(|level| &level.0)).map(place).collect()
}

fn legend_height(lines: &Lines) -> i32 {
    legend(lines).last().map_or(0, |entry| entry.1.1 + ROW)
}

fn draw_lines(area: &Area, lines: &Lines) -> Drawn {
    let (area, key) = area.split_vertically(area.dim_in_pixel().1 as i32 - legend_height(lines));
    let points = || lines.series.iter().flat_map(|series| &series.points);
    let bands = lines.series.iter().flat_map(|series| series.band.iter().flatten().copied());
    let heights =
        points().map(|point| point.1).chain(bands).chain(lines.levels.iter().map(|l| l.1));
    let (across, up) = (spanning(points().map(|point| point.0), 0.02), spanning(heights, 0.05));
    // There is no epoch or layer 1.5.
    let counts = points().all(|point| point.0.fract() == 0.0);
    let ticks = if counts { ((across.end - across.start) as usize + 1).min(7) } else { 7 };
    let mut chart = ChartBuilder::on(&area)
        .margin_right(18)
        .x_label_area_size(44)
        .y_label_area_size(62)
        .build_cartesian_2d(across.clone(), up)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(font(12.0))
        .x_labels(ticks)
        .y_labels(7)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .x_desc(fitted(&lines.axes[0], 56))
        .y_desc(fitted(&lines.axes[1], 34))
        .draw()?;
    for (index, (name, (x, y))) in legend(lines).into_iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let sample = vec![(x, y), (x + 20, y)];
        if let Some(series) = lines.series.get(index) {
            let edge = |side: usize| {
                series
                    .points
                    .iter()
                    .zip(&series.band)
                    .map(move |(point, band)| (point.0, band[side]))
            };
            let outline: Vec<_> = edge(0).chain(edge(1).rev()).collect();
            let band = (!outline.is_empty()).then(|| Polygon::new(outline, colour.mix(0.18)));
            chart.draw_series(band)?;
            let line = LineSeries::new(series.points.clone(), colour.filled().stroke_width(2));
            chart.draw_series(line.point_size(if series.points.len() > 20 { 0 } else { 3 }))?;
            key.draw(&PathElement::new(sample, colour.stroke_width(2)))?;
        } else {
            let level = lines.levels[index - lines.series.len()].1;
            let ends = [(across.start, level), (across.end, level)];
            chart.draw_series(DashedLineSeries::new(ends, 6, 4, colour.stroke_width(1)))?;
            key.draw(&plotters::element::DashedPathElement::new(sample, 6, 4, colour))?;
        }
        write(&key, &name, (x + 26, y), HPos::Left)?;
    }
    Ok(())
}

fn draw_bars(area: &Area, Bars { axis, bars, dots }: &Bars) -> Drawn {
    let labels: Vec<String> = bars.iter().map(|bar| fitted(&bar.label, 32)).collect();
    let left = 16 + labels.iter().map(|label| text_width(label)).max().unwrap_or(0);
    let ends = bars.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
    let across = spanning(ends.chain((!dots).then_some(0.0)), 0.05);
    let mut chart = ChartBuilder::on(area)
        .margin_left(left)
        .margin_right(56)
        .margin_bottom(4)
        .x_label_area_size(44)
        .build_cartesian_2d(across, 0.0..bars.len().max(1) as f64)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .disable_y_mesh()
        .label_style(font(12.0))
        .x_labels(((WIDTH - left) / 70) as usize)
        .x_label_formatter(&tick)
        .x_desc(axis)
        .draw()?;
    for (index, (bar, label)) in bars.iter().zip(&labels).enumerate() {
        let (y, colour) = ((bars.len() - index) as f64 - 0.5, COLOURS[0].filled());
        chart.draw_series(bar.interval.map(|ends| PathElement::new(ends.map(|x| (x, y)), INK)))?;
        match dots {
            true => chart.draw_series([Circle::new((bar.value, y), 4, colour)])?,
            false => chart
                .draw_series([Rectangle::new([(0.0, y - 0.3), (bar.value, y + 0.3)], colour)])?,
        };
        let row = chart.backend_coord(&(0.0, y)).1 - area.get_base_pixel().1;
        write(area, label, (left - 8, row), HPos::Right)?;
        write(area, &format!("{:.2}", bar.value), (WIDTH - 8, row), HPos::Right)?;
    }
    Ok(())
}

/// The colour of a share from 0 to 1. The cyclic scale turns once in hue and once in lightness.
fn colour(share: f64, cyclic: bool) -> RGBColor {
    let (sine, cosine) = (share * std::f64::consts::TAU).sin_cos();
    let channel = |hue: f64| (132.0 + 92.0 * cosine + hue * sine) as u8;
    match cyclic {
        true => RGBColor(channel(-62.0), channel(8.0), channel(62.0)),
        false => ViridisRGB::get_color(share.clamp(0.0, 1.0)),
    }
}

/// An SVG element that fills a rectangle with `shares` as flat cells.
fn raster(
    shares: &ndarray::Array2<f64>,
    cyclic: bool,
    [x, y, width, height]: [i32; 4],
) -> Drawn<String> {
    let image = image::RgbImage::from_fn(shares.ncols() as u32, shares.nrows() as u32, |x, y| {
        let RGBColor(red, green, blue) = colour(shares[[y as usize, x as usize]], cyclic);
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

/// Draws the outlines and labels, and returns what lies under them.
fn draw_picture(area: &Area, picture: &Picture) -> Drawn<String> {
    let (rows, columns) = picture.values.dim();
    let scale = f64::from(SIDE) / rows.max(columns) as f64;
    let [height, width] = [rows, columns].map(|cells| ((cells as f64 * scale) as i32).max(12));
    let (left, top) = (10 + (SIDE - width) / 2, (SIDE - height) / 2);
    for (window, stands_out) in &picture.boxes {
        let place = |[row, column]: [isize; 2]| {
            let [y, x] = [(row, height, rows), (column, width, columns)]
                .map(|(cell, side, cells)| cell as i32 * side / (cells * picture.stride) as i32);
            (left + x, top + y)
        };
        let line = if *stands_out { RGBColor(255, 80, 60).to_rgba() } else { WHITE.mix(0.6) };
        area.draw(&Rectangle::new([place(window.corner), place(window.end())], line))?;
    }
    write(area, "0", (10, SIDE + 28), HPos::Left)?;
    write(area, &picture.quantity, (10 + SIDE / 2, SIDE + 28), HPos::Center)?;
    write(area, &significant(picture.top, 3), (10 + SIDE, SIDE + 28), HPos::Right)?;
    let shares = &picture.values / picture.top.max(f64::MIN_POSITIVE);
    let ramp = ndarray::Array2::from_shape_fn([1, 128], |(_, step)| step as f64 / 127.0);
    Ok(raster(&shares, picture.cyclic, [left, TITLE + top, width, height])?
        + &raster(&ramp, picture.cyclic, [10, TITLE + SIDE + 8, SIDE, 9])?)
}

fn draw_matrix(area: &Area, Matrix { axes, labels, values }: &Matrix) -> Drawn<String> {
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
    let upright = font(12.0).pos(Pos::new(HPos::Center, VPos::Center));
    area.draw_text(&axes[0], &upright.transform(FontTransform::Rotate270), (14, height / 2))?;
    raster(&(values / 100.0), false, [left, TITLE, width, height])
}

/// The width, and the height below the title.
fn size(figure: &Figure) -> (i32, i32) {
    match &figure.plot {
        Plot::Lines(lines) => (WIDTH, 250 + legend_height(lines)),
        Plot::Bars(bars) => (WIDTH, 54 + ROW * bars.bars.len().max(1) as i32),
        Plot::Picture(_) => (SIDE + 20, SIDE + 40),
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
        head.draw_text(&fitted(&figure.title, (width / 8) as usize), &style, (10, TITLE / 2))?;
        match &figure.plot {
            Plot::Lines(lines) => draw_lines(&area, lines)?,
            Plot::Bars(bars) => draw_bars(&area, bars)?,
            Plot::Picture(picture) => beneath = draw_picture(&area, picture)?,
            Plot::Matrix(matrix) => beneath = draw_matrix(&area, matrix)?,
        }
        area.present()?;
    }
    Ok(text.replacen('>', &format!(">\n{PAPER}{beneath}"), 1))
}
