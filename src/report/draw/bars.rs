//! One value for each name.

use super::{
    Area, COLOURS, Drawn, FONT, GRID, INK, WIDTH, fitted, font, spanning, text_width, tick, write,
};
use crate::report::figure::Bars;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

pub fn draw(area: &Area, Bars { axis, bars, dots }: &Bars) -> Drawn {
    let labels: Vec<String> = bars.iter().map(|bar| fitted(&bar.label, 30)).collect();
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
        .label_style(font(FONT))
        .x_labels(((WIDTH - left) / 70).max(3) as usize)
        .x_label_formatter(&tick)
        .x_desc(fitted(axis, 52))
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
