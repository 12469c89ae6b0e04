//! Cells merged into polygons that any mask writer accepts.
//!
//! Runs of cells are stacked row on row, at most one run of a row to a polygon. Such a polygon
//! cannot have a hole or touch itself, and the work is linear in the number of cells.

use super::stream::{DATABASE_UNIT, Point, Stream, on_grid};
use crate::fab::patchwork::Patchwork;
use crate::process::Layout;
use ndarray::Array2;

/// A polygon that has reached the current row: its two sides, from the bottom up.
#[derive(Default)]
struct Stack {
    sides: [Vec<Point>; 2],
    /// The X of each side in the last row.
    run: [i32; 2],
}

impl Stack {
    fn begin(&mut self, run: [i32; 2], y: i32) {
        self.run = run;
        for (side, x) in self.sides.iter_mut().zip(run) {
            side.clear();
            side.push([x, y]);
        }
    }

    /// Adds `run` if the record, with the three points that close it, stays within `limit`.
    fn extend(&mut self, run: [i32; 2], y: i32, limit: usize) -> bool {
        let turns = usize::from(run[0] != self.run[0]) + usize::from(run[1] != self.run[1]);
        if self.sides[0].len() + self.sides[1].len() + 2 * turns + 3 > limit {
            return false;
        }
        for (side, (old, new)) in self.sides.iter_mut().zip(self.run.into_iter().zip(run)) {
            if old != new {
                side.extend([[old, y], [new, y]]);
            }
        }
        self.run = run;
        true
    }

    /// The closed outline.
    fn finish(&mut self, y: i32) -> &[Point] {
        let [left, right] = &mut self.sides;
        right.extend([[self.run[1], y], [self.run[0], y]]);
        right.extend(left.iter().rev());
        right.push(right[0]);
        right
    }
}

/// Writes the true cells of `drawing` on `layer`.
pub fn draw(stream: &mut Stream, layer: u16, drawing: &Patchwork<bool>, layout: &Layout) {
    let [xs, ys] = drawing.lines.each_ref().map(|lines| lines.iter().map(|&line| on_grid(line)));
    let (mut xs, ys): (Vec<i32>, Vec<i32>) = (xs.collect(), ys.collect());
    let mut cells = drawing.cells.view();
    if layout.mirror {
        xs = xs.iter().rev().map(|x| -x).collect();
        cells.invert_axis(ndarray::Axis(1));
    }
    let (mut below, mut current, mut spare) = (Vec::<Stack>::new(), Vec::new(), Vec::new());
    let mut edges = vec![0; xs.len() + 1];
    for (row, &y) in ys.iter().enumerate() {
        if ys.get(row + 1) == Some(&y) {
            continue;
        }
        let mut count = 0;
        if row < cells.nrows() {
            for (&cell, &x) in cells.row(row).iter().chain([&false]).zip(&xs) {
                edges[count] = x;
                count += usize::from(cell != (count % 2 == 1));
            }
        }
        let mut waiting = below.drain(..).peekable();
        for &run in edges[..count].as_chunks::<2>().0.iter().filter(|run| run[1] > run[0]) {
            let mut joined = None;
            while let Some(mut stack) = waiting.next_if(|s| joined.is_none() && s.run[0] < run[1]) {
                if stack.run[1] > run[0] && stack.extend(run, y, layout.max_vertices) {
                    joined = Some(stack);
                } else {
                    stream.boundary(layer, stack.finish(y));
                    spare.push(stack);
                }
            }
            current.push(joined.unwrap_or_else(|| {
                let mut stack: Stack = spare.pop().unwrap_or_default();
                stack.begin(run, y);
                stack
            }));
        }
        for mut stack in waiting {
            stream.boundary(layer, stack.finish(y));
            spare.push(stack);
        }
        std::mem::swap(&mut below, &mut current);
    }
}

/// `drawing` with every true edge moved outwards by `bias`. The seams between polygons stay shut,
/// because each line first becomes a strip that takes its value from the cells beside it.
pub fn biased(drawing: Patchwork<bool>, bias: f64, outside: bool) -> Patchwork<bool> {
    if bias.abs() < DATABASE_UNIT / 2.0 {
        return drawing;
    }
    let split = |line: &f64| [line - bias.abs(), line + bias.abs()];
    let lines = drawing.lines.each_ref().map(|lines| lines.iter().flat_map(split).collect());
    let (rows, columns) = drawing.cells.dim();
    let cells = Array2::from_shape_fn([2 * rows + 1, 2 * columns + 1], |(y, x)| {
        let beside = |index: usize| [index.div_ceil(2).wrapping_sub(1), index / 2];
        let cell = |y, x| drawing.cells.get([y, x]).copied().unwrap_or(outside);
        let four = beside(y).map(|y| beside(x).map(|x| cell(y, x)));
        if bias > 0.0 { four != [[false; 2]; 2] } else { four == [[true; 2]; 2] }
    });
    Patchwork { lines, cells }
}
