//! Curves with their bands. Each has a colour, a dash and a marker of its own, so that grey will do.

use super::{
    Area, COLOURS, Drawn, FONT, GRID, INK, ROW, WIDTH, fitted, font, spanning, text_width, tick,
    write,
};
use crate::report::figure::Lines;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

/// The lengths of a dash and of the gap after it, after the solid line.
const DASHES: [(i32, i32); 3] = [(8, 4), (2, 3), (14, 4)];
/// The corners of each marker after the circle.
const MARKERS: [&[(i32, i32)]; 4] = [
    &[(-3, -3), (3, -3), (3, 3), (-3, 3)],
    &[(0, -5), (5, 4), (-5, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 5), (5, -4), (-5, -4)],
];
/// A curve of more points marks only some.
const MOST_MARKERS: usize = 12;

/// Each entry's text and where it starts, in rows as wide as the figure.
fn legend(lines: &Lines) -> Vec<(String, (i32, i32))> {
    let names = lines.series.iter().map(|series| &series.name);
    let (mut x, mut y) = (20, 0);
    let place = |name: &String| {
        let name = fitted(name, 48);
        let width = if name.is_empty() { 0 } else { text_width(&name) + 50 };
        if x > 20 && x + width > WIDTH {
            (x, y) = (20, y + ROW);
        }
        x += width;
        (name, (x - width, y + ROW / 2))
    };
    names.chain(lines.levels.iter().map(|level| &level.0)).map(place).collect()
}

pub fn legend_height(lines: &Lines) -> i32 {
    legend(lines).last().map_or(0, |entry| entry.1.1 + ROW)
}

/// Draws curve number `index` through `points`, with its marker at `marked`.
fn stroke(area: &Area, index: usize, points: Vec<(i32, i32)>, marked: &[(i32, i32)]) -> Drawn {
    let colour = COLOURS[index % COLOURS.len()];
    match (index % (DASHES.len() + 1)).checked_sub(1).map(|dash| DASHES[dash]) {
        Some((dash, gap)) => {
            area.draw(&DashedPathElement::new(points, dash, gap, colour.stroke_width(2)))?
        }
        None => area.draw(&PathElement::new(points, colour.stroke_width(2)))?,
    }
    for &(x, y) in marked {
        match (index % (MARKERS.len() + 1)).checked_sub(1).map(|marker| MARKERS[marker]) {
            Some(corners) => {
                let corners = corners.iter().map(|corner| (x + corner.0, y + corner.1));
                area.draw(&Polygon::new(Vec::from_iter(corners), colour))?
            }
            None => area.draw(&Circle::new((x, y), 4, colour.filled()))?,
        }
    }
    Ok(())
}

/// Draws level number `index` as a thin line.
fn rule(area: &Area, index: usize, ends: [(i32, i32); 2]) -> Drawn {
    let (dash, gap) = DASHES[index % DASHES.len()];
    Ok(area.draw(&DashedPathElement::new(ends, dash, gap, INK))?)
}

pub fn draw(area: &Area, lines: &Lines) -> Drawn {
    let (area, key) = area.split_vertically(area.dim_in_pixel().1 as i32 - legend_height(lines));
    let along = |x: f64| if lines.logarithmic { x.log10() } else { x };
    let points = || lines.series.iter().flat_map(|series| &series.points);
    let bands = lines.series.iter().flat_map(|series| series.band.iter().flatten().copied());
    let heights =
        points().map(|point| point.1).chain(bands).chain(lines.levels.iter().map(|l| l.1));
    let (across, up) =
        (spanning(points().map(|point| along(point.0)), 0.03), spanning(heights, 0.05));
    // There is no epoch or layer 1.5, and a logarithmic axis is marked at powers of ten.
    let is_whole = lines.logarithmic || points().all(|point| point.0.fract() == 0.0);
    let ticks = if is_whole { ((across.end - across.start) as usize + 1).min(7) } else { 7 };
    let mut chart = ChartBuilder::on(&area)
        .margin_left(6)
        .margin_right(18)
        .x_label_area_size(46)
        .y_label_area_size(58)
        .build_cartesian_2d(across.clone(), up)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(font(FONT))
        .x_labels(ticks)
        .y_labels(7)
        .x_label_formatter(&|&x| tick(&if lines.logarithmic { 10f64.powf(x) } else { x }))
        .y_label_formatter(&tick)
        .x_desc(fitted(&lines.axes[0], 50))
        .y_desc(fitted(&lines.axes[1], 32))
        .draw()?;
    for (series, colour) in lines.series.iter().zip(COLOURS.iter().cycle()) {
        let edge = |side: usize| {
            series
                .points
                .iter()
                .zip(&series.band)
                .map(move |(point, band)| (along(point.0), band[side]))
        };
        let outline: Vec<_> = edge(0).chain(edge(1).rev()).collect();
        chart
            .draw_series((!outline.is_empty()).then(|| Polygon::new(outline, colour.mix(0.16))))?;
    }
    let place = |point: (f64, f64)| {
        let ((x, y), corner) = (chart.backend_coord(&point), area.get_base_pixel());
        (x - corner.0, y - corner.1)
    };
    for (index, (name, (x, y))) in legend(lines).into_iter().enumerate() {
        if lines.series.get(index).is_some_and(|series| series.points.is_empty()) {
            continue;
        }
        let sample = [(x, y), (x + 32, y)];
        if let Some(series) = lines.series.get(index) {
            let points = Vec::from_iter(series.points.iter().map(|&(x, y)| place((along(x), y))));
            let marked = points.iter().copied().step_by(points.len().div_ceil(MOST_MARKERS).max(1));
            stroke(&area, index, points.clone(), &Vec::from_iter(marked))?;
            stroke(&key, index, sample.to_vec(), &[(x + 16, y)])?;
        } else {
            let index = index - lines.series.len();
            rule(
                &area,
                index,
                [across.start, across.end].map(|x| place((x, lines.levels[index].1))),
            )?;
            rule(&key, index, sample)?;
        }
        write(&key, &name, (x + 38, y), HPos::Left)?;
    }
    Ok(())
}
