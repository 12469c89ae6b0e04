//! Sorts a file's arrays into families that differ only by a number, and tells what each is.

use super::select::glob;
use crate::arrays::{Array, Entry, Range, some_of};
use crate::optics::Shape;
use serde::Serialize;
use std::collections::HashMap;

/// What an array seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Mask,
    /// Only zeros and ones.
    Aperture,
    Amplitude,
    /// A transfer function or a grid of coordinates.
    Propagation,
    OptimiserState,
    /// Scalars, lists and the like.
    Other,
}

impl Role {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Mask => "mask",
            Self::Aperture => "aperture",
            Self::Amplitude => "amplitude",
            Self::Propagation => "propagation",
            Self::OptimiserState => "optimiser state",
            Self::Other => "",
        }
    }
}

/// Arrays such as `layers.0.phase` and `layers.1.phase`, in numeric order.
pub(super) struct Family<'a> {
    pub members: Vec<(&'a str, &'a Array)>,
    pub role: Role,
    pub range: Range,
}

/// The families whose arrays have at least two axes, the likeliest masks first.
pub(super) fn families(entries: &[Entry]) -> Vec<Family<'_>> {
    let mut groups: Vec<Vec<(&str, &Array)>> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        let Ok(array) = &entry.array else { continue };
        if array.squeezed(0).shape().len() >= 2 {
            // Keras names its layers dense, dense_1, dense_2.
            let stem = entry.name.replace(|c: char| c.is_ascii_digit() || c == '_', "");
            let place = *places.entry((stem, array.element().complex)).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push((&entry.name, array));
        }
    }
    let mut families: Vec<Family> = groups.into_iter().map(Family::new).collect();
    // A dense read-out layer is far smaller than the masks.
    let side = |family: &Family| stack(family.members[0].1).1.into_iter().min().unwrap_or(0);
    let widest = families.iter().filter(|f| f.role == Role::Mask).map(side).max().unwrap_or(0);
    for family in families.iter_mut().filter(|f| f.role == Role::Mask && 4 * side(f) < widest) {
        family.role = Role::Other;
    }
    families.sort_by_key(|family| (family.role as u8, usize::MAX - family.members[0].1.count()));
    families
}

/// The number of masks in an array of at least two axes, and their shape.
pub(super) fn stack(array: &Array) -> (usize, Shape) {
    let shape = array.squeezed(2).shape().to_vec();
    match shape[..] {
        [rows, columns, layers] if layers < rows => (layers, [rows, columns]),
        [layers, rows, columns, ..] => (layers, [rows, columns]),
        _ => (1, [shape[0], shape[1]]),
    }
}

impl<'a> Family<'a> {
    fn new(members: Vec<(&'a str, &'a Array)>) -> Self {
        let range = members.iter().map(|(_, array)| array.range()).fold(Range::EMPTY, Range::union);
        Self { role: role(members[0].0, range, members[0].1), members, range }
    }

    pub fn is_complex(&self) -> bool {
        self.members[0].1.element().complex
    }

    /// The value of `keys` that picks this family, and no more, from `entries`.
    pub fn keys(&self, entries: &[Entry]) -> String {
        let names = || self.members.iter().map(|member| member.0);
        let mut pattern = String::new();
        for run in digit_runs(self.members[0].0) {
            let is_number = run.starts_with(|letter: char| letter.is_ascii_digit());
            pattern += if is_number && self.members.len() > 1 { "*" } else { run };
        }
        let exact = glob(&pattern).is_ok_and(|matcher| {
            let all = entries.iter().map(|entry| entry.name.as_str());
            all.filter(|name| matcher.is_match(name)).eq(names())
        });
        match exact {
            true => toml_edit::Value::from(pattern).to_string(),
            false => names().collect::<toml_edit::Array>().to_string(),
        }
    }
}

fn digit_runs(name: &str) -> impl Iterator<Item = &str> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.filter_map(|run| str::from_utf8(run).ok())
}

/// The values of `keys` to choose from, for a message.
pub(super) fn choices<'a>(
    families: impl IntoIterator<Item = &'a Family<'a>>,
    entries: &[Entry],
) -> String {
    some_of(families.into_iter().take(20).map(|family| {
        let (count, shape) = (family.members.len(), family.members[0].1.shape());
        let (keys, role) = (family.keys(entries), family.role.describe());
        format!("keys = {keys} ({role}: {count} of {shape:?}, {})", family.range)
    }))
}

fn role(name: &str, range: Range, first: &Array) -> Role {
    let name = name.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    // Only the last word counts, since masks often sit in a module named after propagation.
    let last = name.rsplit(['.', '/']).find(|word| word.contains(char::is_alphabetic));
    let last = last.unwrap_or_default().trim_matches(|c: char| c.is_ascii_digit() || c == '_');
    let ends = |parts: &[&str]| parts.iter().any(|part| last.contains(part));
    let binary = range.whole && range.min >= 0.0 && range.max == 1.0;
    let axes = first.squeezed(0).shape().to_vec();
    if has(&["optimizer", "optimiser", "exp_avg", "momentum_buffer", "square_avg", "adam/"]) {
        Role::OptimiserState
    } else if axes.len() > 4 || (axes.len() == 4 && axes[3] != 2) {
        Role::Other
    } else if ends(&["transfer", "propagat", "impulse", "grid", "freq"])
        || ["kz", "kx", "ky", "fx", "fy"].contains(&last)
        || (first.element().complex && (ends(&["kernel"]) || ["h", "tf"].contains(&last)))
    {
        Role::Propagation
    } else if ends(&["aperture", "pupil", "detector"]) || (binary && !first.element().complex) {
        Role::Aperture
    } else if last.starts_with("amp") || ends(&["_amp"]) {
        Role::Amplitude
    } else {
        Role::Mask
    }
}
