//! Reading through bytes without running past their end.

use super::Fallible;
use super::contents::damaged;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    pub position: usize,
    pub big_endian: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position, big_endian: false }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub fn take(&mut self, length: usize) -> Fallible<&'a [u8]> {
        let rest = self.rest();
        let short = || damaged(format!("{length} bytes are needed where {} are left", rest.len()));
        let taken = rest.get(..length).ok_or_else(short)?;
        self.position += length;
        Ok(taken)
    }

    /// A cursor over the next `length` bytes alone, at the same position.
    pub fn section(&mut self, length: usize) -> Fallible<Self> {
        let position = self.position;
        self.take(length)?;
        Ok(Self { bytes: &self.bytes[..self.position], position, ..*self })
    }

    /// An unsigned integer of `size` bytes.
    pub fn number(&mut self, size: usize) -> Fallible<usize> {
        let bytes = self.take(size)?.iter();
        let shift_in = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
        Ok(if self.big_endian { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
    }

    /// Bytes that follow their length, itself of `size` bytes.
    pub fn counted(&mut self, size: usize) -> Fallible<&'a [u8]> {
        let length = self.number(size)?;
        self.take(length)
    }

    /// Up to the next line feed, which is passed.
    pub fn line(&mut self) -> Fallible<&'a [u8]> {
        let length = self.rest().iter().take_while(|&&byte| byte != b'\n').count();
        Ok(&self.take(length + 1)?[..length])
    }
}
