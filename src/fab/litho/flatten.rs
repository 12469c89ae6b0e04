//! The polygons of any GDSII file in metres, with references followed.

use super::stream::*;
use gds21::GdsFloat64;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const MAX_NESTING: usize = 64;
/// Sixteen for each pixel of a 4,000 × 4,000 layer.
const MAX_PLACEMENTS: u64 = 256_000_000;

/// Maps a cell's coordinates to metres: the images of X and of Y, and of the origin.
#[derive(Clone, Copy)]
struct Placement([[f64; 2]; 3]);

impl Placement {
    fn turn(self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| x * self.0[0][axis] + y * self.0[1][axis])
    }

    fn apply(self, point: [f64; 2]) -> [f64; 2] {
        let turned = self.turn(point);
        [0, 1].map(|axis| turned[axis] + self.0[2][axis])
    }
}

/// The fields of the element being read.
#[derive(Default)]
struct Element<'a> {
    kind: u16,
    layer: u16,
    cell: &'a [u8],
    reflected: bool,
    magnification: Option<f64>,
    degrees: f64,
    /// Columns and rows.
    repeats: Option<[u16; 2]>,
}

struct Walk<'a> {
    /// The records of each cell, from just after its name.
    cells: BTreeMap<&'a [u8], &'a [u8]>,
    layers: RangeInclusive<u16>,
    placements: u64,
}

type Take<'a> = dyn FnMut(u16, &[[f64; 2]]) + 'a;

/// Gives `take` each polygon on `layers` under the file's top cells.
pub fn flatten(
    mut bytes: &[u8],
    layers: RangeInclusive<u16>,
    take: &mut Take,
) -> Result<(), String> {
    let (mut cells, mut referenced, mut unit) = (BTreeMap::new(), BTreeSet::new(), 0.0);
    let mut is_drawing = true;
    loop {
        match next_record(&mut bytes)? {
            (UNITS, data) => unit = real(data.get(8..).unwrap_or_default()),
            (STRNAME, data) => {
                // KLayout keeps its own notes in a cell that refers to the real ones.
                is_drawing = name(data) != b"$$$CONTEXT_INFO$$$";
                cells.extend(is_drawing.then_some((name(data), bytes)));
            }
            (SNAME, data) if is_drawing => drop(referenced.insert(name(data))),
            (ENDLIB, _) => break,
            _ => {}
        }
    }
    let tops: Vec<_> = cells.keys().copied().filter(|cell| !referenced.contains(cell)).collect();
    let mut walk = Walk { cells, layers, placements: 0 };
    let placement = Placement([[unit, 0.0], [0.0, unit], [0.0; 2]]);
    tops.into_iter().try_for_each(|top| walk.cell(top, placement, 0, take))
}

fn name(data: &[u8]) -> &[u8] {
    data.strip_suffix(&[0]).unwrap_or(data)
}

fn real(data: &[u8]) -> f64 {
    data.first_chunk().map_or(0.0, |&bytes| GdsFloat64::decode(u64::from_be_bytes(bytes)))
}

fn word(data: &[u8], index: usize) -> u16 {
    data.as_chunks().0.get(index).map_or(0, |&bytes| u16::from_be_bytes(bytes))
}

impl Walk<'_> {
    fn cell(
        &mut self,
        cell: &[u8],
        at: Placement,
        depth: usize,
        take: &mut Take,
    ) -> Result<(), String> {
        let absent = || format!("it places cell {} but lacks it", String::from_utf8_lossy(cell));
        let mut bytes = *self.cells.get(cell).ok_or_else(absent)?;
        let (mut element, mut points) = (Element::default(), Vec::new());
        loop {
            let (kind, data) = next_record(&mut bytes)?;
            match kind {
                BOUNDARY | BOX | PATH | SREF | AREF => element.kind = kind,
                LAYER => element.layer = word(data, 0),
                SNAME => element.cell = name(data),
                STRANS => element.reflected = word(data, 0) >= 0x8000,
                MAG => element.magnification = Some(real(data)),
                ANGLE => element.degrees = real(data),
                COLROW => element.repeats = Some([word(data, 0), word(data, 1)]),
                XY => {
                    let pairs = data.as_chunks().0.as_chunks::<2>().0.iter();
                    points.extend(
                        pairs.map(|pair| at.apply(pair.map(|b| i32::from_be_bytes(b).into()))),
                    );
                }
                ENDEL => {
                    match (element.kind, self.layers.contains(&element.layer)) {
                        (SREF | AREF, _) => self.place(&element, &points, at, depth, take)?,
                        (BOUNDARY | BOX, true) => take(element.layer, &points),
                        (PATH, true) => {
                            return Err("a mask has paths; convert them to polygons".into());
                        }
                        _ => {}
                    }
                    element = Element::default();
                    points.clear();
                }
                ENDSTR => return Ok(()),
                _ => {}
            }
        }
    }

    /// Follows a reference, whose `points` are its origin and, for an array, its two far corners.
    fn place(
        &mut self,
        reference: &Element,
        points: &[[f64; 2]],
        parent: Placement,
        depth: usize,
        take: &mut Take,
    ) -> Result<(), String> {
        let [columns, rows] = reference.repeats.unwrap_or([1, 1]);
        self.placements += u64::from(columns) * u64::from(rows);
        if depth >= MAX_NESTING || self.placements > MAX_PLACEMENTS {
            return Err("its references nest too deeply or repeat too often; flatten it".into());
        }
        let origin = *points.first().ok_or("a reference has no place")?;
        let [right, up] = [1, 2].map(|index| points.get(index).copied().unwrap_or(origin));
        let scale = reference.magnification.unwrap_or(1.0);
        let (sine, cosine) = reference.degrees.to_radians().sin_cos();
        let flip = if reference.reflected { -scale } else { scale };
        let x = parent.turn([scale * cosine, scale * sine]);
        let y = parent.turn([-flip * sine, flip * cosine]);
        for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)))
        {
            let shares = [f64::from(column) / f64::from(columns), f64::from(row) / f64::from(rows)];
            let place = [0, 1].map(|i| {
                origin[i] + shares[0] * (right[i] - origin[i]) + shares[1] * (up[i] - origin[i])
            });
            self.cell(reference.cell, Placement([x, y, place]), depth + 1, take)?;
        }
        Ok(())
    }
}
