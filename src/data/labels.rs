//! From stored labels to classes.

use crate::arrays::{Array, Entry, Fallible, numeric_order};
use std::collections::HashMap;

const MAX_CLASSES: usize = 10_000;
/// Images in a class, on average.
const LARGE_CLASS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Number(i64),
    Name(String),
}

impl Label {
    pub fn number(value: f64) -> Fallible<Self> {
        match value as i64 {
            whole if whole as f64 == value => Ok(Self::Number(whole)),
            _ => Err(format!("{value} is no label; labels are whole numbers or names").into()),
        }
    }

    /// Digits saved as text are numbers, as they are in a table.
    fn word(word: &str) -> Self {
        word.parse().map_or_else(|_| Self::Name(word.to_owned()), Self::Number)
    }

    fn name(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Name(name) => name.clone(),
        }
    }
}

/// The labels in a list of names, or in an array.
pub(super) fn from_entry(entry: &Entry) -> Fallible<Vec<Label>> {
    match entry.words.is_empty() {
        true => from_array(entry.readable()?),
        false => Ok(entry.words.iter().map(|word| Label::word(word)).collect()),
    }
}

/// The labels in a list of numbers, or in rows that hold one 1 each.
pub(super) fn from_array(array: &Array) -> Fallible<Vec<Label>> {
    let array = array.squeezed(1);
    let neither = || {
        let shape = array.shape();
        format!("the labels, of shape {shape:?}, are neither a list nor one-hot rows").into()
    };
    match *array.shape() {
        [] | [_] => array.values().into_iter().map(Label::number).collect(),
        [_, classes] => (array.values().chunks(classes))
            .map(|row| {
                let hot = row.iter().position(|&value| value == 1.0);
                let alone = row.iter().filter(|&&value| value != 0.0).count() == 1;
                hot.filter(|_| alone).map(|class| Label::Number(class as i64)).ok_or_else(neither)
            })
            .collect(),
        _ => Err(neither()),
    }
}

/// A name that occurs once where classes are large, as a misspelt one does.
pub(super) fn lone_name(parts: &[Vec<Label>]) -> Option<String> {
    let (labels, mut counts) = (parts.iter().flatten(), HashMap::<&Label, usize>::new());
    labels.clone().for_each(|label| *counts.entry(label).or_default() += 1);
    let lone = labels.clone().find(|label| matches!(label, Label::Name(_)) && counts[label] == 1);
    lone.filter(|_| labels.count() >= LARGE_CLASS * counts.len()).map(Label::name)
}

/// The names of the classes in all `parts`, in order, and the class of each label in one of them.
pub(super) fn index_labels(
    parts: &[Vec<Label>],
    chosen: usize,
) -> Fallible<(Vec<String>, Vec<usize>)> {
    let mut indices: HashMap<&Label, usize> = parts.iter().flatten().map(|l| (l, 0)).collect();
    if !(2..=MAX_CLASSES).contains(&indices.len()) {
        let count = indices.len();
        return Err(
            format!("its number of classes is {count}; it must be 2 to {MAX_CLASSES}").into()
        );
    }
    let mut classes: Vec<Label> = indices.keys().map(|&label| label.clone()).collect();
    classes.sort_by(|a, b| match (a, b) {
        (Label::Number(a), Label::Number(b)) => a.cmp(b),
        (Label::Number(_), _) | (_, Label::Number(_)) => {
            matches!(a, Label::Name(_)).cmp(&matches!(b, Label::Name(_)))
        }
        (Label::Name(a), Label::Name(b)) => numeric_order(a, b),
    });
    // A few digits may happen to lack a 7; the 8 must still be class 8.
    if let [Label::Number(0), .., Label::Number(last)] = classes[..]
        && (last as usize) < 2 * classes.len()
    {
        classes = (0..=last).map(Label::Number).collect();
    }
    for (class, label) in classes.iter().enumerate() {
        if let Some(index) = indices.get_mut(label) {
            *index = class;
        }
    }
    let labels = parts[chosen].iter().map(|label| indices[label]).collect();
    Ok((classes.iter().map(Label::name).collect(), labels))
}
