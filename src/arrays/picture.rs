//! Pictures as arrays of their grey levels.

use super::contents::{Collector, damaged};
use super::{Array, Element, Fallible, Order, Scalar, guarded};
use image::{DynamicImage, ImageDecoder, ImageReader};
use std::io::Cursor;
use std::sync::Arc;
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};

const MAX_PIXELS: u64 = 1 << 28;
const NATIVE_BIG_ENDIAN: bool = cfg!(target_endian = "big");

/// A PNG, BMP, TIFF or JPEG picture.
pub fn decode_picture(bytes: &[u8]) -> Fallible<DynamicImage> {
    guarded(|| {
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        let decoder = reader.into_decoder().map_err(damaged)?;
        let (columns, rows) = decoder.dimensions();
        claim(&mut Collector::new(bytes.len()), [rows, columns], decoder.total_bytes())?;
        Ok(DynamicImage::from_decoder(decoder).map_err(damaged)?)
    })
}

fn claim(found: &mut Collector, [rows, columns]: [u32; 2], size: u64) -> Fallible<()> {
    if u64::from(rows) * u64::from(columns) > MAX_PIXELS {
        let claim = format!("the header claims {rows} × {columns} pixels");
        return Err(format!("{claim}, over the limit of 16384 × 16384").into());
    }
    found.claim(size)
}

pub(super) fn read(bytes: &[u8]) -> Fallible<Array> {
    let picture = decode_picture(bytes)?;
    let channels = usize::from(picture.color().channel_count());
    let size = usize::from(picture.color().bytes_per_pixel()) / channels;
    let shape = [picture.height() as usize, picture.width() as usize, channels];
    grey(picture.into_bytes(), if size == 1 { Scalar::U8 } else { Scalar::U16 }, shape)
}

/// Reads each page. They are `page_1`, `page_2` and so on where there are several.
pub(super) fn read_tiff(bytes: &[u8], found: &mut Collector) -> Fallible<()> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 8 * MAX_PIXELS as usize;
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(damaged)?.with_limits(limits);
    for number in 1.. {
        let only = number == 1 && !decoder.more_images();
        let name = if only { String::new() } else { format!("page_{number}") };
        let page = page(&mut decoder, found);
        found.add(&name, page)?;
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().map_err(damaged)?;
    }
    Ok(())
}

fn page(decoder: &mut Decoder<Cursor<&[u8]>>, found: &mut Collector) -> Fallible<Array> {
    let (columns, rows) = decoder.dimensions()?;
    let (channels, bits) = match decoder.colortype()? {
        ColorType::Gray(bits @ 8..) => (1, bits),
        ColorType::RGB(bits @ 8..) => (3, bits),
        ColorType::RGBA(bits @ 8..) => (4, bits),
        other => return Err(format!("its pixels are {other:?}; save 8-bit or 16-bit grey").into()),
    };
    if !bits.is_power_of_two() {
        return Err(format!("its pixels have {bits} bits; save 8-bit or 16-bit grey").into());
    }
    let pixels = u64::from(rows) * u64::from(columns);
    claim(found, [rows, columns], pixels.saturating_mul(channels as u64 * u64::from(bits / 8)))?;
    let mut samples = decoder.read_image().map_err(damaged)?;
    let kind = match samples {
        DecodingResult::F16(_) | DecodingResult::F32(_) | DecodingResult::F64(_) => 'f',
        DecodingResult::I8(_) | DecodingResult::I16(_) => 'i',
        DecodingResult::I32(_) | DecodingResult::I64(_) => 'i',
        _ => 'u',
    };
    let scalar = Scalar::of_kind(kind, usize::from(bits / 8)).ok_or("its type is unknown")?;
    grey(
        samples.as_buffer(0).as_bytes().to_vec(),
        scalar,
        [rows as usize, columns as usize, channels],
    )
}

/// The first channel of `[row, column, channel]`. Programs often save grey as three equal ones.
fn grey(bytes: Vec<u8>, scalar: Scalar, shape: [usize; 3]) -> Fallible<Array> {
    let size = scalar.size();
    let coloured = |pixel: &[u8]| pixel[..2 * size] != pixel[size..3 * size];
    if shape[2] >= 3 && bytes.chunks_exact(shape[2] * size).any(coloured) {
        return Err("it is in colour, so it is a plot of a mask; save the values in grey".into());
    }
    let element = Element { big_endian: NATIVE_BIG_ENDIAN, ..scalar.into() };
    Ok(Array::packed(&Arc::new(bytes), 0, element, &shape, Order::Rows)?.slice(2, 0))
}
