//! Which images are held out, and the order that they come in.

use super::Split;
use crate::random::stream;
use rand::seq::SliceRandom;
use std::collections::BTreeMap;

fn by_class(indices: impl Iterator<Item = usize>, labels: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    indices.for_each(|index| classes.entry(labels[index]).or_default().push(index));
    classes
}

/// One side of a split that gives the test images `share` of each class, in the source's order.
pub(super) fn hold_out(labels: &[usize], share: f64, split: Split) -> Vec<usize> {
    let mut chosen = Vec::new();
    for (class, mut members) in by_class(0..labels.len(), labels) {
        // Not the profile's seed: designs that are compared must share their test images.
        members.shuffle(&mut stream("test split", &[class as u64]));
        let most = members.len() - usize::from(share < 1.0);
        let held = ((share * members.len() as f64).round() as usize).max(1).min(most);
        chosen.extend(split.pick(&members[held..], &members[..held]));
    }
    chosen.sort_unstable();
    chosen
}

/// If images come in runs of one class, spreads each class evenly, so that any first n are a
/// fair sample. Any other order is left alone.
pub(super) fn mix(indices: &mut Vec<usize>, labels: &[usize]) {
    let classes = by_class(indices.iter().copied(), labels);
    let count = indices.len() as f64;
    let alike: f64 = classes.values().map(|members| (members.len() as f64 / count).powi(2)).sum();
    let changes = indices.windows(2).filter(|pair| labels[pair[0]] != labels[pair[1]]).count();
    let changes_by_chance = count * (1.0 - alike);
    if changes >= classes.len() && changes as f64 > changes_by_chance / 4.0 {
        return;
    }
    let mut placed = Vec::new();
    for members in classes.values() {
        let place = |rank: usize| (rank as f64 + 0.5) / members.len() as f64;
        placed.extend(members.iter().enumerate().map(|(rank, &index)| (place(rank), index)));
    }
    placed.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    *indices = placed.into_iter().map(|(_, index)| index).collect();
}
