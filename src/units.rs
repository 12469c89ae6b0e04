//! Quantities with units: from text to SI, and back for display.

use std::f64::consts::{PI, TAU};

pub(crate) const SPEED_OF_LIGHT: f64 = 299_792_458.0;
const PLANCK: f64 = 6.626_070_15e-34;

pub(crate) fn photon_energy(wavelength: f64) -> f64 {
    PLANCK * SPEED_OF_LIGHT / wavelength
}

/// What a quantity measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Length,
    Angle,
    Frequency,
    Power,
    Time,
    /// A pure number, which may be written in per cent.
    Ratio,
    /// A pure number that is not a share of anything.
    Number,
}

impl Dimension {
    /// The units used for display, largest first.
    fn display_units(self) -> &'static [(&'static str, f64)] {
        match self {
            Self::Length => &[("m", 1.0), ("mm", 1e-3), ("µm", 1e-6), ("nm", 1e-9)],
            Self::Angle => &[("rad", 1.0), ("mrad", 1e-3), ("µrad", 1e-6)],
            Self::Frequency => &[("THz", 1e12), ("GHz", 1e9), ("MHz", 1e6), ("Hz", 1.0)],
            Self::Power => &[
                ("W", 1.0),
                ("mW", 1e-3),
                ("µW", 1e-6),
                ("nW", 1e-9),
                ("pW", 1e-12),
                ("fW", 1e-15),
            ],
            Self::Time => &[("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9), ("ps", 1e-12)],
            Self::Ratio => &[("%", 1e-2)],
            Self::Number => &[("", 1.0)],
        }
    }

    fn other_units(self) -> &'static [(&'static str, f64)] {
        match self {
            Self::Length => &[("cm", 1e-2), ("micron", 1e-6), ("microns", 1e-6)],
            Self::Angle => &[
                ("deg", PI / 180.0),
                ("°", PI / 180.0),
                ("arcmin", PI / 10_800.0),
                ("turns", TAU),
                ("pi", PI),
            ],
            Self::Ratio => &[("", 1.0), ("ppm", 1e-6)],
            _ => &[],
        }
    }

    /// A value as a profile would hold it, for messages.
    pub fn example(self) -> &'static str {
        match self {
            Self::Length => "\"0.4 mm\" (m, mm, um, µm, nm or lambda)",
            Self::Angle => "\"0.1 rad\" (rad, mrad, deg or turns)",
            Self::Frequency => "\"0.4 THz\" (THz or GHz)",
            Self::Power => "\"1 mW\" (W, mW, uW, nW, pW or fW)",
            Self::Time => "\"1 ms\" (s, ms, us, ns or ps)",
            Self::Ratio => "0.02 or \"2 %\"",
            Self::Number => "0.01",
        }
    }

    /// Reads text such as `"0.4 mm"` into SI. `lambda` is a unit when `wavelength` is known.
    pub fn parse(self, text: &str, wavelength: Option<f64>) -> Result<f64, String> {
        let text = text.trim().replace('−', "-");
        if text.contains(',') {
            return Err(format!("\"{text}\" has a comma; write the number with a decimal point"));
        }
        let (number, unit) = (1..=text.len().min(64))
            .rev()
            .filter_map(|end| text.split_at_checked(end))
            .find_map(|(number, unit)| Some((number.parse::<f64>().ok()?, unit.trim())))
            .filter(|(number, _)| number.is_finite())
            .ok_or_else(|| {
                format!("\"{text}\" is not a number; write it like {}", self.example())
            })?;
        match self.unit_size(unit, wavelength) {
            // Rounded so that "0.4 mm" and "400 um" are the same number.
            Some(size) => Ok(rounded(number * size, 15)),
            None if unit.is_empty() => {
                Err(format!("{text} has no unit; write it like {}", self.example()))
            }
            None => Err(format!("\"{unit}\" is not a unit here; write it like {}", self.example())),
        }
    }

    /// The size of a named unit in SI.
    pub(crate) fn unit_size(self, unit: &str, wavelength: Option<f64>) -> Option<f64> {
        // Case is free except in powers, where it tells milli from mega.
        let plain = |name: &str| {
            let name = if self == Self::Power { name.to_owned() } else { name.to_lowercase() };
            name.replace(['µ', 'μ'], "u")
        };
        let unit = plain(unit);
        if self == Self::Length && matches!(unit.as_str(), "lambda" | "λ") {
            return wavelength;
        }
        let mut units = self.display_units().iter().chain(self.other_units());
        units.find(|(name, _)| plain(name) == unit).map(|&(_, size)| size)
    }

    /// The unit that suits a value, as its name and its size in SI.
    pub(crate) fn unit_for(self, value: f64) -> (&'static str, f64) {
        let units = self.display_units();
        // Shops say 0.4 mm and 0.1 rad, but 785 nm and 300 mm.
        let fits = |&&(name, size): &&(&str, f64)| {
            let least = match name {
                "mm" | "THz" => 0.1,
                "rad" => 0.01,
                _ => 1.0,
            };
            value.abs() >= size * least * 0.9995
        };
        match units.iter().find(fits) {
            Some(&unit) => unit,
            None if value == 0.0 && self == Self::Length => units[1],
            None if value == 0.0 => units[0],
            None => units[units.len() - 1],
        }
    }

    /// A value to four significant figures, with its unit.
    pub fn show(self, value: f64) -> String {
        let (name, size) = self.unit_for(value);
        format!("{} {name}", significant(value / size, 4)).trim_end().to_owned()
    }
}

/// A length to four significant figures, with its unit.
pub fn show_length(metres: f64) -> String {
    Dimension::Length.show(metres)
}

/// "1 build" or "2 builds".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A share between 0 and 1 in per cent.
pub fn show_share(share: f64) -> String {
    if share != 0.0 && share.abs() < 0.001 {
        format!("{} %", significant(100.0 * share, 2))
    } else {
        format!("{:.2} %", 100.0 * share)
    }
}

/// A number rounded to `figures` significant figures, without trailing zeros.
pub fn significant(value: f64, figures: usize) -> String {
    let rounded = rounded(value, figures);
    if rounded != 0.0 && rounded.abs() < 1e-5 {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}

fn rounded(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::Dimension::*;
    use super::*;

    #[test]
    fn lengths_are_read_as_people_type_them() {
        for text in ["10.6 um", "10.6µm", " 10.6 μm ", "0.0106 MM", "1.06e-5 m", "10600nm", "2 λ"]
        {
            let metres = Length.parse(text, Some(5.3e-6)).unwrap();
            assert!((metres - 10.6e-6).abs() < 1e-18, "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_refused_with_its_cause() {
        for (text, cause) in [
            ("0.4", "no unit"),
            ("0,4 mm", "comma"),
            ("4 deg", "not a unit"),
            ("NaN mm", "not a number"),
            ("3 lambda", "not a unit"),
        ] {
            assert!(Length.parse(text, None).unwrap_err().contains(cause), "{text}");
        }
        assert!(Power.parse("1 MW", None).is_err());
    }

    #[test]
    fn values_are_shown_in_the_unit_that_a_shop_uses() {
        assert_eq!(show_length(0.4e-3), "0.4 mm");
        assert_eq!(show_length(785e-9), "785 nm");
        assert_eq!(show_length(3.5291e-6), "3.529 µm");
        assert_eq!(Ratio.show(0.02), "2 %");
    }
}
