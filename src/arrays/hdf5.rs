//! HDF5, and the MAT-files of version 7.3 that are built on it.

use super::contents::{Collector, MAX_DEPTH, damaged};
use super::matlab::NOT_PLAIN;
use super::names::joined;
use super::npy::NOT_NUMBERS;
use super::{Array, Bytes, Element, Fallible, Order, Scalar};
use hdf5_pure::{DType, Dataset, Datatype, DatatypeByteOrder, File, Group, Object};
use std::sync::Arc;

/// Links can form cycles, so every visit is charged against the file's allowance.
const VISIT_COST: u64 = 1 << 14;

pub(super) fn read(bytes: &Bytes, found: &mut Collector) -> Fallible<()> {
    let file = File::from_bytes(bytes.to_vec()).map_err(damaged)?;
    Search { found, matlab: bytes.starts_with(b"MATLAB") }.group(&file.root(), "", 0)
}

struct Search<'a> {
    found: &'a mut Collector,
    matlab: bool,
}

impl Search<'_> {
    fn child(&mut self, parent: &str, name: &str) -> Fallible<String> {
        self.found.claim(VISIT_COST)?;
        Ok(joined(parent, if self.matlab { '.' } else { '/' }, name))
    }

    fn group(&mut self, group: &Group, name: &str, depth: usize) -> Fallible<()> {
        if depth > MAX_DEPTH {
            return Ok(());
        }
        if self.matlab && group.attrs().is_ok_and(|all| all.contains_key("MATLAB_sparse")) {
            return self.found.add(name, Err(NOT_PLAIN.into()));
        }
        for (child, dataset) in group.iter_datasets().map_err(damaged)? {
            let child = self.child(name, &child)?;
            self.dataset(&dataset, &child, depth)
                .or_else(|why| self.found.add(&child, Err(why)))?;
        }
        for (child, group) in group.iter_groups().map_err(damaged)? {
            // MATLAB keeps what its cells refer to under #refs#.
            if !(self.matlab && child.starts_with('#')) {
                let child = self.child(name, &child)?;
                self.group(&group, &child, depth + 1)?;
            }
        }
        Ok(())
    }

    fn dataset(&mut self, dataset: &Dataset, name: &str, depth: usize) -> Fallible<()> {
        if self.matlab {
            let attributes = dataset.attrs()?;
            let class = attributes.get("MATLAB_class").and_then(|class| class.as_str());
            if class == Some("char") || attributes.contains_key("MATLAB_empty") {
                return Ok(());
            }
            if attributes.contains_key("MATLAB_object_decode") {
                return Err(NOT_PLAIN.into());
            }
        }
        let (shape, datatype) = (dataset.shape()?, dataset.datatype()?);
        for block in [Some(&shape), dataset.chunk_shape().map_err(unsupported)?.as_ref()]
            .into_iter()
            .flatten()
        {
            let element_size = u64::from(datatype.type_size()).max(1);
            self.found.claim(block.iter().copied().fold(element_size, u64::saturating_mul))?;
        }
        if self.matlab && dataset.dtype()? == DType::ObjectReference && depth <= MAX_DEPTH {
            for (index, object) in dataset.dereference()?.into_iter().enumerate() {
                let child = self.child(name, &(index + 1).to_string())?;
                match object {
                    Object::Group(group) => self.group(&group, &child, depth + 1)?,
                    Object::Dataset(cell) => self.dataset(&cell, &child, depth + 1)?,
                    _ => {}
                }
            }
            return Ok(());
        }
        let element = element(&datatype).ok_or(NOT_NUMBERS)?;
        let shape: Vec<usize> = shape.iter().map(|&length| length as usize).collect();
        let array = Array::packed(
            &Arc::new(dataset.read_raw().map_err(unsupported)?),
            0,
            element,
            &shape,
            Order::Rows,
        )?;
        // MATLAB writes its column-major arrays with their axes reversed.
        self.found.add(name, Ok(if self.matlab { array.transposed() } else { array }))
    }
}

fn unsupported(cause: hdf5_pure::Error) -> String {
    format!("{cause}; save it again without special compression, or from MATLAB with -v7")
}

fn element(datatype: &Datatype) -> Option<Element> {
    let real = |kind: char, order: DatatypeByteOrder| {
        let scalar = Scalar::of_kind(kind, datatype.type_size() as usize)?;
        Some(Element { big_endian: order == DatatypeByteOrder::BigEndian, ..scalar.into() })
    };
    let paired = |part: &Datatype| {
        let part = element(part).filter(|part| !part.complex)?;
        Some(Element { complex: true, ..part })
            .filter(|e| e.size() == datatype.type_size() as usize)
    };
    match datatype {
        Datatype::FixedPoint(whole) => {
            real(if whole.layout().signed() { 'i' } else { 'u' }, whole.byte_order())
        }
        // Of the 16-bit floats, only IEEE's has ten bits of mantissa.
        Datatype::FloatingPoint(float) if float.size().get() == 2 => {
            real(if float.layout().mantissa_size() == 10 { 'f' } else { 'V' }, float.byte_order())
        }
        Datatype::FloatingPoint(float) => real('f', float.byte_order()),
        Datatype::Enumeration { base_type, .. } => element(base_type),
        Datatype::Complex(complex) => paired(&Datatype::FloatingPoint(complex.component())),
        // h5py names the parts r and i, MATLAB real and imag.
        Datatype::Compound { members, .. } => match &members[..] {
            [re, im] if re.byte_offset == 0 && re.datatype == im.datatype => {
                let named = matches!((&*re.name, &*im.name), ("r", "i") | ("real", "imag"));
                paired(&re.datatype).filter(|_| named)
            }
            _ => None,
        },
        _ => None,
    }
}
