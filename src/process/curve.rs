//! From a bitmap's grey values to phase, as measured on a grayscale writer or a modulator.

use crate::optics::interpolate;
use std::f64::consts::TAU;

/// The phase of each grey value.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// 8 or 16.
    pub bits: u32,
    /// Grey values in rising order with their radians; `None` for the straight line.
    pub measured: Option<Vec<[f64; 2]>>,
}

impl Curve {
    /// The radians of `grey`. On the straight line one wave is 2^bits, just past the last grey.
    pub fn phase(&self, grey: u16) -> f64 {
        match &self.measured {
            Some(points) => interpolate(points, grey.into()),
            None => TAU * f64::from(grey) / f64::from(1u32 << self.bits),
        }
    }

    /// For each of `levels` equal steps of a wave, the nearest grey and how far it misses.
    /// With `wraps`, phases that differ by whole waves are the same.
    pub fn greys(&self, levels: usize, wraps: bool) -> Vec<(u16, f64)> {
        let range = match &self.measured {
            Some(points) => points[0][0].ceil() as u16..=points[points.len() - 1][0] as u16,
            None => 0..=((1u32 << self.bits) - 1) as u16,
        };
        let phases: Vec<(u16, f64)> = range.map(|grey| (grey, self.phase(grey))).collect();
        let nearest = |level: usize| {
            let miss = |&(grey, phase): &(u16, f64)| {
                let miss = phase - TAU * level as f64 / levels as f64;
                (grey, if wraps { miss - TAU * (miss / TAU).round() } else { miss }.abs())
            };
            phases.iter().map(miss).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, TAU))
        };
        (0..levels).map(nearest).collect()
    }
}

/// Two columns of numbers in rising order of the first, and the last line of text above them.
pub fn read_points(text: &str) -> Result<(Vec<[f64; 2]>, &str), String> {
    let (mut points, mut heading) = (Vec::new(), "");
    for (number, line) in text.replace("\r\n", "\n ").split(['\n', '\r']).enumerate() {
        let line = line.trim();
        // Beside another separator a comma can only be a decimal comma.
        let cells: Vec<String> = if line.contains([';', '\t']) {
            line.split([';', '\t']).map(|cell| cell.replace(',', ".")).collect()
        } else {
            line.split([',', ' ']).map(str::to_owned).collect()
        };
        let cells = cells.iter().map(|cell| cell.trim_matches(['"', ' ']).replace('−', "-"));
        let values: Vec<Option<f64>> = (cells.filter(|cell| !cell.is_empty()))
            .map(|cell| cell.parse().ok().filter(|value: &f64| value.is_finite()))
            .collect();
        match values[..] {
            [] => {}
            [Some(grey), Some(value)] | [Some(grey), Some(value), None, ..] => {
                points.push([grey, value])
            }
            [None, ..] if points.is_empty() => {
                heading = text.find(line).map_or("", |start| &text[start..start + line.len()]);
            }
            _ if line.starts_with('#') => {}
            _ => {
                let number = number + 1;
                return Err(format!(
                    "line {number} (`{line}`) must be a grey value and one number"
                ));
            }
        }
    }
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    if let Some(pair) = points.windows(2).find(|pair| pair[0][0] == pair[1][0]) {
        return Err(format!("grey value {} is given twice; keep one row", pair[0][0]));
    }
    if points.len() < 2 {
        return Err("it needs two rows or more, each a grey value and one number".to_owned());
    }
    Ok((points, heading))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_read_as_spreadsheets_save_them() {
        for text in [
            "grey,depth (um)\n0,0\n255,3.5\n",
            "Run 4\r\n\r\ngrey;depth (um)\r\n255;3,5;checked\r\n;;\r\n0;0;\r\n",
            "# grey depth (um)\n  0   0.0\n\"255\"\t\"3.5\"",
        ] {
            let (points, heading) = read_points(text).unwrap();
            assert_eq!(points, [[0.0, 0.0], [255.0, 3.5]]);
            assert!(heading.ends_with("depth (um)"));
        }
        assert!(read_points("0,0\r\n255,3,5").unwrap_err().contains("line 2"));
    }

    #[test]
    fn one_wave_is_256_on_the_straight_line_and_a_falling_table_is_followed() {
        let greys = |curve: Curve| curve.greys(4, true).iter().map(|g| g.0).collect::<Vec<_>>();
        assert_eq!(greys(Curve { bits: 8, measured: None }), [0, 64, 128, 192]);
        let measured = Some(vec![[20.0, TAU * 0.9], [200.0, 0.0]]);
        assert_eq!(greys(Curve { bits: 8, measured }), [200, 150, 100, 50]);
    }
}
