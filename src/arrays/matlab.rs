//! MAT-files of level 5, which MATLAB writes unless told `-v7.3`.
//! Cells and struct arrays are numbered from 1, as in MATLAB: `net.2.phase` is `net(2).phase`.

use super::contents::{Collector, MAX_DEPTH, damaged};
use super::cursor::Cursor;
use super::names::joined;
use super::{Array, Bytes, Element, Fallible, Order, Scalar};
use flate2::read::ZlibDecoder;
use ndarray::Array2;
use std::io::{self, Write};
use std::sync::Arc;

// Kinds of data element.
const INT8: u32 = 1;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const DOUBLE: u32 = 9;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

// Classes of matrix.
const CELL_CLASS: usize = 1;
const STRUCT_CLASS: usize = 2;
const CHAR_CLASS: usize = 4;
const DOUBLE_CLASS: usize = 6;
const UINT64_CLASS: usize = 15;
const OPAQUE_CLASS: usize = 17;
const COMPLEX_FLAG: usize = 0x800;

pub(super) const NOT_PLAIN: &str = "it is a sparse matrix or an object; \
    save full(x), gather(x) or extractdata(x) instead";

pub(super) fn read(bytes: &Bytes, found: &mut Collector) -> Fallible<()> {
    let mut file = Cursor::new(bytes, 128);
    file.big_endian = bytes[126] == b'M';
    while !file.rest().is_empty() {
        match element(&mut file)? {
            (COMPRESSED, packed) => {
                let bytes = Arc::new(found.unpack(ZlibDecoder::new(packed.rest()))?);
                let mut cursor = Cursor::new(&bytes, 0);
                cursor.big_endian = file.big_endian;
                matrix(&bytes, element(&mut cursor)?.1, None, 0, found)?;
            }
            (MATRIX, body) => matrix(bytes, body, None, 0, found)?,
            _ => return Err(damaged("a variable is not a matrix").into()),
        }
    }
    Ok(())
}

/// The kind and the body of the next data element.
fn element<'a>(cursor: &mut Cursor<'a>) -> Fallible<(u32, Cursor<'a>)> {
    let tag = cursor.number(4)?;
    let kind = tag as u32 & 0xffff;
    if tag >> 16 != 0 {
        // Up to four bytes are packed into the tag, with their length in its upper half.
        return Ok((kind, cursor.section(4)?.section(tag >> 16)?));
    }
    let length = cursor.number(4)?;
    let body = cursor.section(length)?;
    if kind != COMPRESSED {
        cursor.position += length.next_multiple_of(8) - length;
    }
    Ok((kind, body))
}

fn text(bytes: &[u8]) -> String {
    bytes.iter().take(200).take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
}

/// Reads a matrix, which has its own name only at the top of the file.
fn matrix(
    bytes: &Bytes,
    mut body: Cursor,
    given_name: Option<&str>,
    depth: usize,
    found: &mut Collector,
) -> Fallible<()> {
    if body.rest().is_empty() || depth > MAX_DEPTH {
        return Ok(());
    }
    let flags = element(&mut body)?.1.number(4)?;
    let class = flags & 0xff;
    let mut shape = Vec::new();
    if class != OPAQUE_CLASS {
        let mut lengths = element(&mut body)?.1;
        while !lengths.rest().is_empty() {
            shape.push(lengths.number(4)?);
        }
    }
    let own_name = text(element(&mut body)?.1.rest());
    let name = given_name.unwrap_or(&own_name);
    let fields = match class {
        // The variable without a name is MATLAB's own record of its objects.
        _ if name.is_empty() || shape.contains(&0) => return Ok(()),
        CHAR_CLASS => return Ok(()),
        CELL_CLASS => Vec::new(),
        STRUCT_CLASS => {
            let width = element(&mut body)?.1.number(4)?.max(1);
            element(&mut body)?.1.rest().chunks(width).take(1 << 16).map(text).collect()
        }
        DOUBLE_CLASS..=UINT64_CLASS => {
            let mut part = || numbers(bytes, &mut body, &shape);
            let array = part().and_then(|real| match flags & COMPLEX_FLAG {
                0 => Ok(real),
                _ => Ok(real.with_imaginary(part()?)),
            });
            return found.add(name, array);
        }
        _ => return found.add(name, Err(NOT_PLAIN.into())),
    };
    let numbered = class == CELL_CLASS || shape.iter().any(|&length| length > 1);
    let mut index = 0;
    while !body.rest().is_empty() {
        let per_element = fields.len().max(1);
        let mut child = name.to_owned();
        if numbered {
            child = joined(&child, '.', &(index / per_element + 1).to_string());
        }
        if let Some(field) = fields.get(index % per_element) {
            child = joined(&child, '.', field);
        }
        matrix(bytes, element(&mut body)?.1, Some(&child), depth + 1, found)?;
        index += 1;
    }
    Ok(())
}

/// MATLAB stores numbers in the narrowest type that holds them, whatever their class.
fn numbers(bytes: &Bytes, body: &mut Cursor, shape: &[usize]) -> Fallible<Array> {
    use Scalar::*;
    let (kind, data) = element(body)?;
    let kinds = [1, 2, 3, 4, 5, 6, 7, 9, 12, 13].into_iter();
    let mut scalars = kinds.zip([I8, U8, I16, U16, I32, U32, F32, F64, I64, U64]);
    let (_, scalar) = scalars.find(|pair| pair.0 == kind).ok_or_else(|| damaged("unknown type"))?;
    if shape.iter().copied().fold(scalar.size(), usize::saturating_mul) != data.rest().len() {
        return Err(damaged("the header claims a shape that its data do not fill").into());
    }
    let element = Element { big_endian: data.big_endian, ..scalar.into() };
    Array::packed(bytes, data.position, element, shape, Order::Columns)
}

/// Writes named matrices as doubles.
pub fn write_matlab(out: &mut impl Write, matrices: &[(String, Array2<f64>)]) -> io::Result<()> {
    write!(out, "{:116}", "MATLAB 5.0 MAT-file, written by d2fab")?;
    out.write_all(b"\0\0\0\0\0\0\0\0\0\x01IM")?;
    for (name, matrix) in matrices {
        let words = |words: [usize; 2]| words.map(|word| (word as u32).to_le_bytes());
        let values: Vec<u8> = matrix.t().iter().flat_map(|value| value.to_le_bytes()).collect();
        let mut body = Vec::new();
        write_element(&mut body, UINT32, words([DOUBLE_CLASS, 0]).as_flattened())?;
        write_element(&mut body, INT32, words(matrix.dim().into()).as_flattened())?;
        write_element(&mut body, INT8, name.as_bytes())?;
        write_element(&mut body, DOUBLE, &values)?;
        write_element(out, MATRIX, &body)?;
    }
    Ok(())
}

fn write_element(out: &mut impl Write, kind: u32, body: &[u8]) -> io::Result<()> {
    let length = u32::try_from(body.len()).map_err(io::Error::other)?;
    out.write_all([kind, length].map(u32::to_le_bytes).as_flattened())?;
    out.write_all(body)?;
    out.write_all(&[0; 8][..body.len().next_multiple_of(8) - body.len()])
}
