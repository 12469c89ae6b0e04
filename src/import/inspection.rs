//! What a mask file holds.

use super::draft;
use super::families::{Role, families};
use crate::arrays::{self, Range};
use crate::error::Result;
use serde::Serialize;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;

/// The arrays of a file, and a profile to start from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inspection {
    pub file: String,
    pub arrays: Vec<Listed>,
    /// TOML in which each "?" is for the user to fill in; `None` if nothing looks like a mask.
    pub profile: Option<String>,
}

/// One array of a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listed {
    pub name: String,
    pub shape: Option<Vec<usize>>,
    /// As NumPy names it.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Of the moduli, if the array is complex.
    pub range: Option<Range>,
    pub role: Role,
    /// Why the array cannot be read.
    pub problem: Option<String>,
}

/// Lists the arrays in a file and drafts a profile for those that look like masks.
pub fn inspect(path: &Path) -> Result<Inspection> {
    let contents = arrays::read(path)?;
    let families = families(&contents.entries);
    let members = families.iter().flat_map(|f| f.members.iter().map(|member| (member.0, f.role)));
    let roles: HashMap<&str, Role> = members.collect();
    let arrays = contents.entries.iter().map(|entry| {
        let array = entry.array.as_ref().ok();
        Listed {
            name: entry.name.clone(),
            shape: array.map(|array| array.shape().to_vec()),
            kind: array.map(|array| array.element().name()),
            range: array.map(|array| array.range()),
            role: roles.get(entry.name.as_str()).copied().unwrap_or(Role::Other),
            problem: entry.array.as_ref().err().cloned(),
        }
    });
    Ok(Inspection {
        file: path.display().to_string(),
        arrays: arrays.collect(),
        profile: draft::profile(path, &contents.entries, &families),
    })
}

impl Listed {
    fn cells(&self) -> [String; 5] {
        let lengths: Vec<String> = self.shape.iter().flatten().map(usize::to_string).collect();
        let shape = match &self.shape {
            Some(shape) if shape.is_empty() => "scalar".to_owned(),
            _ => lengths.join(" × "),
        };
        let kind = self.kind.clone().unwrap_or_default();
        let range = self.range.map_or(String::new(), |range| {
            let of = if kind.starts_with("complex") { "modulus " } else { "" };
            match range.not_finite {
                0 => format!("{of}{range}"),
                count => format!("{of}{range}; {count} NaN or infinite"),
            }
        });
        let remark = self.problem.as_ref().map(|why| format!("unreadable: {why}"));
        [self.name.clone(), shape, kind, range, remark.unwrap_or(self.role.describe().into())]
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let header = ["array", "shape", "type", "range", "looks like"].map(String::from);
        let rows: Vec<_> =
            [header].into_iter().chain(self.arrays.iter().map(Listed::cells)).collect();
        let widths = [0, 1, 2, 3, 4]
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        writeln!(out, "{}\n", self.file)?;
        for row in &rows {
            let padded = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
            writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        match &self.profile {
            Some(profile) => write!(out, "\n{profile}"),
            None => writeln!(out, "\nNothing in it looks like a mask."),
        }
    }
}
