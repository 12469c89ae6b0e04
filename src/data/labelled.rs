//! Images and their labels in array files and in tables.

use super::catalogue::Catalogue;
use super::labels::{self, Label};
use super::pictures::{Pictures, white};
use super::{DataSettings, End, Split};
use crate::arrays::{self, Array, Entry, Fallible, Format, Table, some_of};
use crate::error::InFile;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const IMAGE_NAMES: [&str; 8] =
    ["x", "images", "image", "imgs", "img", "data", "inputs", "features"];
const LABEL_NAMES: [&str; 8] =
    ["y", "labels", "label", "targets", "target", "class", "digit", "category"];

/// Labels, and the images `[image, …]` that they belong to.
type Part = (Vec<Label>, Array);

/// From one file, or a training file and a test file.
pub(super) fn catalogue(
    files: &[PathBuf],
    settings: &DataSettings,
    split: Split,
) -> Fallible<Catalogue> {
    let mut parts = Vec::new();
    for path in files {
        match read(path, settings) {
            Ok(found) => parts.extend(found),
            Err(why) if files.len() == 1 => return Err(why),
            Err(why) => Err(why).in_file(path)?,
        }
    }
    if parts.len() > 2 {
        return Err("its files have training and test images each; name one file".into());
    }
    let white = settings.white.map_or_else(|| white(parts.iter().map(|part| &part.1)), Ok)?;
    let pictured = |(labels, images)| (labels, Pictures::Arrays(vec![images], white));
    Catalogue::new(parts.into_iter().map(pictured).collect(), split)
}

fn read(path: &Path, settings: &DataSettings) -> Fallible<Vec<Part>> {
    let bytes = arrays::read_bytes(path)?;
    match Format::of(&bytes)? {
        Format::Text => Ok(vec![from_table(Table::parse(&bytes, true)?, settings)?]),
        _ => from_entries(&arrays::parse(bytes)?.entries),
    }
}

fn from_entries(entries: &[Entry]) -> Fallible<Vec<Part>> {
    let find = |split: Option<Split>, names: &[&str]| {
        entries.iter().find(|entry| {
            let name = entry.name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
            let words = ["training", "testing", "train", "test"];
            let rest = words.iter().fold(name, |name, word| name.replace(word, ""));
            Split::named_in(&entry.name) == split && names.contains(&rest.as_str())
        })
    };
    let pair = |split| Some([find(split, &IMAGE_NAMES)?, find(split, &LABEL_NAMES)?]);
    let mut pairs: Vec<[&Entry; 2]> =
        Split::BOTH.into_iter().filter_map(|s| pair(Some(s))).collect();
    let numbers = |entry: &Entry| entry.array.as_ref().map_or(0, Array::count);
    match (pairs.is_empty(), pair(None), entries) {
        (false, ..) => {}
        (_, Some(pair), _) => pairs.push(pair),
        (_, _, [a, b]) if numbers(a) >= numbers(b) => pairs.push([a, b]),
        (_, _, [a, b]) => pairs.push([b, a]),
        _ => {
            return Err(format!(
                "its arrays are {}; name them x_train, y_train, x_test and y_test, or images and \
                 labels",
                some_of(entries.iter().map(|entry| &entry.name))
            )
            .into());
        }
    }
    pairs.into_iter().map(from_pair).collect()
}

fn from_pair([images, labels]: [&Entry; 2]) -> Fallible<Part> {
    let (array, list) = (images.readable()?.clone(), labels::from_entry(labels)?);
    match *array.shape() {
        _ if array.element().complex => {
            Err(format!("{} is complex, not images", images.name).into())
        }
        [count, _, ..] if count == list.len() => Ok((list, array)),
        // MATLAB counts images along the last axis.
        [_, .., count] if count == list.len() => Ok((list, array.rolled())),
        ref shape => {
            let (images, count, labels) = (&images.name, list.len(), &labels.name);
            Err(format!("{images}, of shape {shape:?}, does not match the {count} in {labels}")
                .into())
        }
    }
}

/// A row for each image, with its label at one end.
fn from_table(table: Table, settings: &DataSettings) -> Fallible<Part> {
    let (columns, rows) = (table.columns, table.values.len() / table.columns);
    if columns < 2 {
        return Err("each row needs a label and the image's pixels".into());
    }
    let place = |end| if end == End::First { 0 } else { columns - 1 };
    let is_named = |end| {
        let name = table.header.get(place(end)).map(|name| name.to_lowercase());
        name.is_some_and(|name| LABEL_NAMES.contains(&name.as_str()))
    };
    let has_words =
        |end| table.words.keys().filter(|&at| at % columns == place(end)).count() * 2 > rows;
    let has_classes = |end| looks_like_classes(table.values[place(end)..].iter().step_by(columns));
    let only = |test: &dyn Fn(End) -> bool| match (test(End::First), test(End::Last)) {
        (true, false) => Some(End::First),
        (false, true) => Some(End::Last),
        _ => None,
    };
    let tests = [&is_named as &dyn Fn(End) -> bool, &has_words, &has_classes];
    let end = settings.label_column.or_else(|| tests.into_iter().find_map(only)).ok_or(
        "it is not certain which column holds the labels; under [data], set label_column = \
         \"first\" or \"last\"",
    )?;
    if let Some((at, word)) = table.words.iter().find(|(at, _)| *at % columns != place(end)) {
        return Err(format!("image {} has {word:?} among its pixels", at / columns + 1).into());
    }
    if let Some((at, word)) = table.words.first_key_value().filter(|_| 4 * table.words.len() < rows)
    {
        let image = at / columns + 1;
        return Err(
            format!("image {image} has the label {word:?} among numbers; correct it").into()
        );
    }
    let label = |row: usize| {
        let at = row * columns + place(end);
        let word = table.words.get(&at).map(|word| Ok(Label::Name(word.clone())));
        word.unwrap_or_else(|| Label::number(table.values[at]))
    };
    let labels = (0..rows).map(label).collect::<Fallible<_>>()?;
    Ok((labels, table.into_array()?.narrowed(1, usize::from(end == End::First), columns - 1)))
}

/// Classes are a few consecutive whole numbers, of which none all but fills the column.
fn looks_like_classes<'a>(column: impl ExactSizeIterator<Item = &'a f64>) -> bool {
    let (rows, mut counts) = (column.len(), BTreeMap::<i64, usize>::new());
    for &value in column {
        if !(value.fract() == 0.0 && value.abs() < 100.0) {
            return false;
        }
        *counts.entry(value as i64).or_default() += 1;
    }
    let span = counts.keys().max().zip(counts.keys().min()).map_or(0, |(max, min)| max - min);
    (span as usize) < 2 * counts.len() && counts.values().all(|&count| 20 * count < 19 * rows)
}
