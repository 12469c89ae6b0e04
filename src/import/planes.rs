//! From arrays of any shape to one matrix for each layer, the right way up.

use super::select::select;
use super::{ImportSettings, LayerAxis};
use crate::arrays::{self, Array, Fallible, some_of};
use crate::design::Network;
use crate::error::{Error, InFile, Result};
use crate::optics::Shape;
use ndarray::{Array2, Axis};
use num_complex::Complex64;
use std::path::PathBuf;

/// Which arrays to read.
pub(super) struct Request<'a> {
    pub files: &'a [PathBuf],
    pub keys: &'a [String],
    /// The profile's section, for messages.
    pub section: &'a str,
    pub complex: bool,
}

/// The finite numbers of one layer, in the layer's shape.
pub(super) struct Plane {
    /// The file and the array, for messages.
    pub origin: String,
    pub values: Array2<Complex64>,
}

/// One plane for each layer. If `shared`, a single array may serve them all.
pub(super) fn read(
    request: &Request,
    settings: &ImportSettings,
    network: &Network,
    shared: bool,
) -> Result<Vec<Plane>> {
    let layers = network.layers.len();
    let stored_shape = |layer| {
        let [rows, columns] = network.layer_shape(layer);
        if settings.orientation.transpose { [columns, rows] } else { [rows, columns] }
    };
    let cutter = Cutter { settings, request, shapes: (0..layers).map(stored_shape).collect() };
    let (mut masks, mut arrays, mut unreadable) = (Vec::new(), Vec::new(), String::new());
    for path in request.files {
        let entries = arrays::read(path)?.entries;
        if let Some(why) = entries.iter().find_map(|entry| entry.readable().err()) {
            unreadable = format!(". Note that {why}");
        }
        for (name, array) in select(&entries, request, |a| cutter.fits(a)).in_file(path)? {
            let name = if name == "array" { String::new() } else { format!(": {name}") };
            let origin = format!("{}{name}", path.display());
            let pieces = cutter.cut(array, masks.len());
            let pieces = pieces.map_err(|why| Error::Failed(format!("{origin}: {why}")))?;
            let stacked = pieces.len() > 1;
            masks.extend(pieces.into_iter().zip(1..).map(|(mask, number)| {
                (if stacked { format!("{origin}, layer {number}") } else { origin.clone() }, mask)
            }));
            let file = path.file_name().unwrap_or_default().display();
            arrays.push(format!("{file}{name} {:?}", array.shape()));
        }
    }
    if masks.len() != layers && !(shared && masks.len() == 1) {
        return Err(Error::Failed(format!(
            "optics.layers is {layers}, but [{}] finds {} in {}; correct layers, files or keys\
             {unreadable}",
            request.section,
            masks.len(),
            some_of(arrays)
        )));
    }
    let plane = |(layer, (origin, mask)): (usize, &(String, Array))| match cutter.plane(mask, layer)
    {
        Ok(values) => Ok(Plane { origin: origin.clone(), values }),
        Err(why) => Err(Error::Failed(format!("{origin}: {why}"))),
    };
    (0..layers).zip(masks.iter().cycle()).map(plane).collect()
}

/// More than any network has; keeps a mistaken stack from being cut into millions of slices.
const MAX_STACK: usize = 4096;

struct Cutter<'a> {
    settings: &'a ImportSettings,
    request: &'a Request<'a>,
    /// What each layer needs, before any transposition.
    shapes: Vec<Shape>,
}

impl Cutter<'_> {
    fn holds(&self, mask: &[usize], shape: Shape) -> bool {
        mask == shape || (self.settings.crop && mask[0] >= shape[0] && mask[1] >= shape[1])
    }

    fn holds_a_layer(&self, mask: &[usize]) -> bool {
        self.shapes.iter().any(|&shape| self.holds(mask, shape))
    }

    fn fits(&self, array: &Array) -> bool {
        let shape = array.squeezed(2).shape().to_vec();
        self.settings.reshape || shape.windows(2).any(|mask| self.holds_a_layer(mask))
    }

    /// The masks in an array, the first of which is for `layer`.
    fn cut(&self, array: &Array, layer: usize) -> Fallible<Vec<Array>> {
        let mut array = array.squeezed(2);
        let last = array.shape().len().saturating_sub(1);
        match (self.request.complex, array.element().complex) {
            // Before PyTorch had complex tensors, the two parts lay along a last axis.
            (true, false) if last >= 2 && array.shape()[last] == 2 => {
                array = array.slice(last, 0).with_imaginary(array.slice(last, 1));
            }
            (true, false) => return Err("its numbers are real; correct import.values".into()),
            (false, true) => {
                return Err("its numbers are complex; set values = \"complex\" under [import], \
                     or choose other keys"
                    .into());
            }
            _ => {}
        }
        if let (true, Some(&[rows, columns])) = (self.settings.reshape, self.shapes.get(layer)) {
            let count = array.count();
            if !count.is_multiple_of(rows * columns) || count / (rows * columns) > self.shapes.len()
            {
                let masks = format!("the {} masks of {rows} × {columns}", self.shapes.len());
                return Err(format!("its {count} numbers cannot be reshaped into {masks}").into());
            }
            array = array.reshaped(&[count / (rows * columns), rows, columns])?.squeezed(2);
        }
        let axis = match *array.shape() {
            [_, _] => return Ok(vec![array]),
            [_, _, _] if self.settings.reshape => 0,
            [a, b, c] => self.layer_axis([a, b, c])?,
            ref shape => {
                return Err(format!(
                    "its shape is {shape:?}, which is neither a mask nor a stack of them; choose \
                     other keys, or for flattened masks set reshape = true under [import]"
                )
                .into());
            }
        };
        match array.shape()[axis] {
            count @ ..=MAX_STACK => Ok((0..count).map(|index| array.slice(axis, index)).collect()),
            count => {
                Err(format!("it would be {count} layers, over the limit of {MAX_STACK}").into())
            }
        }
    }

    fn layer_axis(&self, [a, b, c]: [usize; 3]) -> Fallible<usize> {
        let first = a <= self.shapes.len() && self.holds_a_layer(&[b, c]);
        let last = c <= self.shapes.len() && self.holds_a_layer(&[a, b]);
        Ok(match (self.settings.layer_axis, first, last) {
            (Some(LayerAxis::First), ..) | (None, true, false) => 0,
            (Some(LayerAxis::Last), ..) | (None, false, true) => 2,
            // Neither fits; the shorter axis leads to the more helpful message.
            (None, false, false) => 2 * usize::from(c < a),
            (None, true, true) => {
                return Err(format!(
                    "either end of its shape {:?} could count the layers; \
                     set layer_axis = \"first\" or \"last\" under [import]",
                    [a, b, c]
                )
                .into());
            }
        })
    }

    fn plane(&self, mask: &Array, layer: usize) -> Fallible<Array2<Complex64>> {
        let (stored, shape) = (mask.shape(), self.shapes[layer]);
        if !self.holds(stored, shape) {
            return Err(self.wrong_shape([stored[0], stored[1]], layer).into());
        }
        let mut orientation = self.settings.orientation;
        if orientation.transpose {
            orientation.flip.reverse();
        }
        // The centre is that of the flipped mask, which matters when the margin is odd.
        let corner = [0, 1]
            .map(|axis| (stored[axis] - shape[axis] + usize::from(orientation.flip[axis])) / 2);
        let mut values = Vec::with_capacity(shape[0] * shape[1]);
        let centre = mask.narrowed(0, corner[0], shape[0]).narrowed(1, corner[1], shape[1]);
        centre.for_each(|value| values.push(value));
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            let what = if values[index].is_nan() { "NaN" } else { "infinite" };
            return Err(format!(
                "row {}, column {} (counted from 0) is {what}, and the mask has {} \
                 that cannot be used; if training diverged, use an earlier checkpoint",
                corner[0] + index / shape[1],
                corner[1] + index % shape[1],
                crate::units::counted(
                    values.iter().filter(|value| !value.is_finite()).count(),
                    "value"
                )
            )
            .into());
        }
        let mut plane = Array2::from_shape_vec(shape, values)?;
        (0..2)
            .filter(|&axis| orientation.flip[axis])
            .for_each(|axis| plane.invert_axis(Axis(axis)));
        let plane = if orientation.transpose { plane.t() } else { plane.view() };
        Ok(plane.as_standard_layout().into_owned())
    }

    fn wrong_shape(&self, [rows, columns]: Shape, layer: usize) -> String {
        let needed = self.shapes[layer];
        let remedy = if [columns, rows] == needed {
            ", or change transpose under [import]"
        } else if (rows * columns).is_multiple_of(needed[0] * needed[1])
            && (rows <= needed[0] || columns <= needed[1])
        {
            ", or for flattened or joined masks set reshape = true under [import]"
        } else if rows >= needed[0] && columns >= needed[1] {
            ", or set crop = true under [import] to take the centre"
        } else {
            ""
        };
        format!(
            "its shape is {rows} × {columns}, but layer {} needs {} × {} pixels; \
             correct optics.pixels{remedy}",
            layer + 1,
            needed[0],
            needed[1]
        )
    }
}
