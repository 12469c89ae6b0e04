//! `[import]`, apart from `[import.simulator]`.

use super::section::{Section, text};
use crate::error::Result;
use crate::import::{
    AmplitudeSettings, AmplitudeValues, ImportSettings, LayerAxis, Orientation, Values,
    expand_files, glob,
};
use crate::units::Dimension;
use std::path::PathBuf;

const KEYS: [&str; 17] = [
    "files",
    "keys",
    "values",
    "unit",
    "base",
    "one_wave",
    "scale",
    "offset",
    "conjugate",
    "transpose",
    "flip",
    "layer_axis",
    "reshape",
    "crop",
    "check_range",
    "amplitude",
    "simulator",
];

/// Reads `[import]` without opening its files.
pub fn read(root: &Section) -> Result<Option<ImportSettings>> {
    let section = root.child("import")?;
    if !section.exists() {
        return Ok(None);
    }
    section.allow(&KEYS)?;
    let files = files(&section)?.ok_or_else(|| section.missing("files", "[\"masks.npy\"]"))?;
    let values = values(&section)?;
    let is_set = |key| Ok(section.flag(key)?.unwrap_or(false));
    let sign = if is_set("conjugate")? { -1.0 } else { 1.0 };
    let flips = [
        ("none", [false, false]),
        ("rows", [true, false]),
        ("columns", [false, true]),
        ("both", [true, true]),
    ];
    let axes = [("first", LayerAxis::First), ("last", LayerAxis::Last)];
    Ok(Some(ImportSettings {
        keys: keys(&section)?,
        scale: sign * section.number("scale", -1e9..=1e9)?.unwrap_or(1.0),
        offset: sign * section.signed("offset", Dimension::Angle)?.unwrap_or(0.0),
        amplitude: amplitude(&section, &files, values == Values::Complex)?,
        orientation: Orientation {
            transpose: is_set("transpose")?,
            flip: section.choice("flip", &flips)?.unwrap_or_default(),
        },
        layer_axis: section.choice("layer_axis", &axes)?,
        reshape: is_set("reshape")?,
        crop: is_set("crop")?,
        check_range: section.flag("check_range")?.unwrap_or(true),
        files,
        values,
    }))
}

fn files(section: &Section) -> Result<Option<Vec<PathBuf>>> {
    let lists = section.list("files", |name| {
        // A pattern is no file, so `locate` cannot tell that one from --set is beside the profile.
        let beside = expand_files(section.beside_profile(text(name)?));
        let located = expand_files(section.locate("files", text(name)?));
        Ok(if beside[0].exists() { beside } else { located })
    });
    match lists?.map(|lists| lists.concat()) {
        Some(files) if files.is_empty() => Err(section.refuse("files", "name at least one file")),
        files => Ok(files),
    }
}

fn keys(section: &Section) -> Result<Vec<String>> {
    let keys = section.list("keys", |key| match text(key)? {
        "?" => Err("choose the arrays; d2fab inspect lists them".to_owned()),
        pattern => glob(pattern).map(|_| pattern.to_owned()),
    });
    Ok(keys?.unwrap_or_default())
}

/// Reads the keys that one kind of value needs.
type Reader = fn(&Section) -> Result<Values>;

fn values(section: &Section) -> Result<Values> {
    let kinds: [(&str, (Reader, &[&str])); 11] = [
        ("radians", (|_| Ok(Values::Radians), &[])),
        ("turns", (|_| Ok(Values::Turns), &[])),
        ("degrees", (|_| Ok(Values::Degrees), &[])),
        ("sigmoid", (|_| Ok(Values::Sigmoid), &[])),
        ("tanh", (|_| Ok(Values::Tanh), &[])),
        ("sine", (|_| Ok(Values::Sine), &[])),
        ("complex", (|_| Ok(Values::Complex), &[])),
        ("height", (|section| Ok(Values::Height { unit: unit(section)?, base: 0.0 }), &["unit"])),
        ("depth", (|section| Ok(Values::Depth { unit: unit(section)? }), &["unit"])),
        ("thickness", (thickness, &["unit", "base"])),
        ("levels", (levels, &["one_wave"])),
    ];
    let (read, needed) = section.choice("values", &kinds)?.unwrap_or(kinds[0].1);
    let unused = |key: &&str| section.has(key) && !needed.contains(key);
    if let Some(key) = ["unit", "base", "one_wave"].into_iter().find(unused) {
        return Err(section.refuse(key, "means nothing for these values; remove it or set values"));
    }
    read(section)
}

/// The name of a unit, or the length that 1 stands for.
fn unit(section: &Section) -> Result<f64> {
    let named = |name| Dimension::Length.unit_size(name, section.wavelength);
    match section.text("unit")?.and_then(named) {
        Some(size) => Ok(size),
        None => (section.positive("unit", Dimension::Length)?)
            .ok_or_else(|| section.missing("unit", "\"m\" (or mm, um, nm, lambda)")),
    }
}

fn thickness(section: &Section) -> Result<Values> {
    let missing = || section.missing("base", "\"0.5 mm\", the thickness where the phase is zero");
    Ok(Values::Height { unit: unit(section)?, base: section.length("base")?.ok_or_else(missing)? })
}

fn levels(section: &Section) -> Result<Values> {
    Ok(Values::Levels { one_wave: section.number("one_wave", 1.0..=1e10)? })
}

fn amplitude(
    import: &Section,
    masks: &[PathBuf],
    complex: bool,
) -> Result<Option<AmplitudeSettings>> {
    if !import.has_table("amplitude") {
        return match import.flag("amplitude")? {
            Some(true) if !complex => Err(import.refuse(
                "amplitude",
                "say where it is, with files or keys under [import.amplitude]",
            )),
            wanted => Ok((complex && wanted != Some(false)).then_some(AmplitudeSettings::MODULI)),
        };
    }
    let section = import.child("amplitude")?;
    section.allow(&["files", "keys", "values", "full"])?;
    let keys = keys(&section)?;
    let files = match files(&section)? {
        Some(files) => files,
        None if !keys.is_empty() => masks.to_vec(),
        None if complex => Vec::new(),
        None => return Err(section.missing("keys", "\"amplitude.*\", or files")),
    };
    let kinds = [
        ("linear", AmplitudeValues::Linear),
        ("intensity", AmplitudeValues::Intensity),
        ("sigmoid", AmplitudeValues::Sigmoid),
        ("clamped", AmplitudeValues::Clamped),
    ];
    Ok(Some(AmplitudeSettings {
        files,
        keys,
        values: section.choice("values", &kinds)?.unwrap_or(AmplitudeValues::Linear),
        full: section.number("full", 1e-12..=1e12)?.unwrap_or(1.0),
    }))
}
