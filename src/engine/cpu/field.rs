//! A sampled field in the layout that the transforms want.

use super::vector::{LANES, Packet};
use crate::optics::{Shape, Window};
use ndarray::{Array2, ArrayView2};
use num_complex::Complex32;

/// Strips of eight columns, one after another, with one packet for each row of a strip.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub shape: Shape,
    pub packets: Vec<Packet>,
}

impl Field {
    pub fn zeros(shape: Shape) -> Self {
        let mut field = Self::default();
        field.reshape(shape);
        field
    }

    /// Takes a new shape, keeping the memory but no meaningful values.
    pub fn reshape(&mut self, shape: Shape) {
        self.shape = shape;
        self.packets.resize(shape[0] * shape[1].div_ceil(LANES), Packet::ZERO);
    }

    pub fn clear(&mut self) {
        self.packets.fill(Packet::ZERO);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.shape = other.shape;
        self.packets.clone_from(&other.packets);
    }

    /// Sets the sample in each row and column to `source[[rows[row], columns[column]]]`.
    pub fn gather<T: Copy + Into<Complex32>>(
        &mut self,
        source: ArrayView2<T>,
        rows: &[usize],
        columns: &[usize],
    ) {
        self.reshape([rows.len(), columns.len()]);
        for (strip, columns) in self.packets.chunks_exact_mut(rows.len()).zip(columns.chunks(LANES))
        {
            let mut last = (usize::MAX, Packet::ZERO);
            for (packet, &row) in strip.iter_mut().zip(rows) {
                if row != last.0 {
                    let values = source.row(row);
                    last.0 = row;
                    for (lane, &column) in columns.iter().enumerate() {
                        last.1.set(lane, values[column].into());
                    }
                }
                *packet = last.1;
            }
        }
    }

    pub fn from_array<T: Copy + Into<Complex32>>(array: ArrayView2<T>) -> Self {
        let [rows, columns] = [array.nrows(), array.ncols()].map(|count| Vec::from_iter(0..count));
        let mut field = Self::default();
        field.gather(array, &rows, &columns);
        field
    }

    pub fn to_array(&self) -> Array2<Complex32> {
        let mut array = Array2::zeros(self.shape);
        for (row, mut values) in array.rows_mut().into_iter().enumerate() {
            let values = values.as_slice_mut().unwrap_or_default().chunks_mut(LANES);
            for (values, packet) in values.zip(self.packets[row..].iter().step_by(self.shape[0])) {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = packet.get(lane);
                }
            }
        }
        array
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Complex32 {
        self.packets[column / LANES * self.shape[0] + row].get(column % LANES)
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, value: Complex32) {
        self.packets[column / LANES * self.shape[0] + row].set(column % LANES, value);
    }

    /// Becomes the part of `other`, which lies over `from`, that lies over `to`; dark elsewhere.
    pub fn reframe(&mut self, other: &Self, from: Window, to: Window) {
        self.reshape(to.shape);
        self.clear();
        let Some(shared) = from.overlap(to) else { return };
        let ([from_rows, from_columns], [rows, columns]) = (shared.within(from), shared.within(to));
        for (from_column, column) in from_columns.zip(columns) {
            for (from_row, row) in from_rows.clone().zip(rows.clone()) {
                self.set(row, column, other.get(from_row, from_column));
            }
        }
    }
}

/// Fields that one thread reuses, so that an image allocates nothing.
#[derive(Default)]
pub struct Pool(Vec<Field>);

impl Pool {
    /// A field of `shape` with no meaningful values: the one freed last, which is likely in cache.
    pub fn take(&mut self, shape: Shape) -> Field {
        let fitting = self.0.iter().rposition(|field| field.shape == shape);
        fitting.map_or_else(|| Field::zeros(shape), |at| self.0.remove(at))
    }

    pub fn copy(&mut self, field: &Field) -> Field {
        let mut copy = self.take(field.shape);
        copy.copy_from(field);
        copy
    }

    pub fn give(&mut self, field: Field) {
        self.0.push(field);
    }
}
