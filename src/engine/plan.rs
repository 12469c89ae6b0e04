//! The lengths and passes of a hop's transforms. Every back end uses the same, because a
//! correction of the transfer function depends a little on the length.

/// A transform of `2 · len` points: a split into even and odd bins, and then these passes over
/// each half, which leave the bins in digit-reversed order.
pub struct Plan {
    pub len: usize,
    /// Eight first, and at least one more.
    pub radices: Vec<usize>,
}

/// The passes for `len` points, if it has only small factors.
fn radices(len: usize) -> Option<Vec<usize>> {
    let (mut radices, mut rest) = (vec![8], len / 8);
    for radix in [8, 4, 2, 3, 7, 5] {
        // 16 is better split as 4 × 4 than as 8 × 2.
        while rest % radix == 0 && !(radix == 8 && rest % 32 == 16) {
            radices.push(radix);
            rest /= radix;
        }
    }
    (rest == 1).then_some(radices)
}

impl Plan {
    /// The smallest plan for at least `points` points.
    pub fn new(points: usize) -> Self {
        let mut len = points.div_ceil(2).next_multiple_of(8).max(16);
        loop {
            match radices(len) {
                Some(radices) => return Self { len, radices },
                None => len += 8,
            }
        }
    }

    /// The signed frequency, in cycles for `2 · len` points, that ends up in each slot: first the
    /// even bins and then the odd.
    pub fn bins(&self) -> Vec<isize> {
        let bin = |slot: usize| {
            let (mut rest, mut half) = (slot, 0);
            for radix in self.radices.iter().rev() {
                (rest, half) = (rest / radix, half * radix + rest % radix);
            }
            let bin = (2 * half + rest) as isize;
            if bin > self.len as isize { bin - 2 * self.len as isize } else { bin }
        };
        (0..2 * self.len).map(bin).collect()
    }
}
