//! GDSII records. Elements go straight to bytes, since a layer can hold millions of them.

pub const HEADER: u16 = 0x0002;
pub const BGNLIB: u16 = 0x0102;
pub const LIBNAME: u16 = 0x0206;
pub const UNITS: u16 = 0x0305;
pub const ENDLIB: u16 = 0x0400;
pub const BGNSTR: u16 = 0x0502;
pub const STRNAME: u16 = 0x0606;
pub const ENDSTR: u16 = 0x0700;
pub const BOUNDARY: u16 = 0x0800;
pub const PATH: u16 = 0x0900;
pub const SREF: u16 = 0x0a00;
pub const AREF: u16 = 0x0b00;
pub const LAYER: u16 = 0x0d02;
pub const DATATYPE: u16 = 0x0e02;
pub const XY: u16 = 0x1003;
pub const ENDEL: u16 = 0x1100;
pub const SNAME: u16 = 0x1206;
pub const COLROW: u16 = 0x1302;
pub const STRANS: u16 = 0x1a01;
pub const MAG: u16 = 0x1b05;
pub const ANGLE: u16 = 0x1c05;
pub const BOX: u16 = 0x2d00;

/// Metres in one unit of a coordinate.
pub const DATABASE_UNIT: f64 = 1e-9;
/// A fixed time, so that the same design gives the same bytes.
const DATES: [u16; 12] = [2000, 1, 1, 0, 0, 0, 2000, 1, 1, 0, 0, 0];

pub type Point = [i32; 2];

/// `check` refuses a part whose coordinates would not fit.
pub fn on_grid(metres: f64) -> i32 {
    (metres / DATABASE_UNIT).round() as i32
}

/// A run of records.
#[derive(Default)]
pub struct Stream(pub Vec<u8>);

impl Stream {
    /// The records that open a file whose user unit is 1 µm.
    pub fn library() -> Self {
        let mut stream = Self::default();
        stream.words(HEADER, &[600]);
        stream.words(BGNLIB, &DATES);
        stream.name(LIBNAME, "D2FAB");
        stream.open(UNITS, 16);
        stream.0.extend([DATABASE_UNIT * 1e6, DATABASE_UNIT].into_iter().flat_map(to_real));
        stream
    }

    pub fn begin_cell(&mut self, name: &str) {
        self.words(BGNSTR, &DATES);
        self.name(STRNAME, name);
    }

    /// A polygon whose last point repeats its first.
    pub fn boundary(&mut self, layer: u16, points: &[Point]) {
        self.words(BOUNDARY, &[]);
        self.words(LAYER, &[layer]);
        self.words(DATATYPE, &[0]);
        self.end_element(points);
    }

    pub fn reference(&mut self, cell: &str, origin: Point) {
        self.words(SREF, &[]);
        self.name(SNAME, cell);
        self.end_element(&[origin]);
    }

    pub fn words(&mut self, kind: u16, words: &[u16]) {
        self.open(kind, 2 * words.len());
        self.0.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }

    fn end_element(&mut self, points: &[Point]) {
        self.open(XY, 8 * points.len());
        self.0.extend(points.as_flattened().iter().flat_map(|place| place.to_be_bytes()));
        self.words(ENDEL, &[]);
    }

    fn name(&mut self, kind: u16, name: &str) {
        let padded = name.len().next_multiple_of(2);
        self.open(kind, padded);
        self.0.extend(name.bytes().chain([0]).take(padded));
    }

    fn open(&mut self, kind: u16, length: usize) {
        self.0.extend((length as u16 + 4).to_be_bytes());
        self.0.extend(kind.to_be_bytes());
    }
}

/// A positive number as GDSII has it: a power of 16 in excess 64, then a 56-bit fraction.
fn to_real(value: f64) -> [u8; 8] {
    let exponent = (value.log2() / 4.0).floor() as i32 + 1;
    let fraction = (value * 2f64.powi(56 - 4 * exponent)) as u64;
    (((exponent + 64) as u64) << 56 | fraction).to_be_bytes()
}

pub fn from_real(bytes: [u8; 8]) -> f64 {
    let fraction = (u64::from_be_bytes(bytes) & ((1 << 56) - 1)) as f64;
    let size = fraction * 2f64.powi(4 * (i32::from(bytes[0] & 0x7f) - 64) - 56);
    if bytes[0] < 0x80 { size } else { -size }
}

/// Takes the next record off `bytes`, as its kind and its data.
pub fn next_record<'a>(bytes: &mut &'a [u8]) -> Result<(u16, &'a [u8]), String> {
    let mut split = || {
        let &[a, b, c, d] = bytes.first_chunk()?;
        let (record, rest) = bytes.split_at_checked(u16::from_be_bytes([a, b]).into())?;
        *bytes = rest;
        Some((u16::from_be_bytes([c, d]), record.get(4..)?))
    };
    split().ok_or_else(|| "it is cut short, or is not GDSII".to_owned())
}
