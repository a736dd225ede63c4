//! Global memory: a module's variables, and a launch's buffers. Each has an index from 0.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::form::program::Variable;

pub(crate) trait Global {
    /// The name and the length of a variable or a buffer.
    fn describe(&self, index: usize) -> Option<(&str, usize)>;
    /// All of its bytes, of which only those in `range` will be read.
    fn read(&mut self, index: usize, range: Range<usize>) -> Result<&[u8]>;
    /// The place for the bytes in `range`, all of which will be written.
    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]>;
    /// Writes some of the bytes in `range`.
    fn scatter(&mut self, index: usize, range: Range<usize>, rows: Rows) -> Result<()>;
}

/// What some lanes store, each at its own place.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    /// In units of a row's size. There is at least one.
    pub places: &'a [u32],
    /// The rows, side by side.
    pub bytes: &'a [u8],
}

impl Rows<'_> {
    pub fn put(self, to: &mut [u8]) {
        fn sized<const SIZE: usize>(Rows { places, bytes }: Rows, to: &mut [u8]) {
            let to = to.as_chunks_mut::<SIZE>().0;
            for (&place, row) in places.iter().zip(bytes.as_chunks().0) {
                to[place as usize] = *row;
            }
        }
        let by_size = [sized::<1>, sized::<2>, sized::<4>, sized::<8>, sized::<16>, sized::<32>];
        by_size[(self.bytes.len().ilog2() - self.places.len().ilog2()) as usize](self, to)
    }
}

/// A function of arrays only reads.
impl Global for &[Variable] {
    fn describe(&self, index: usize) -> Option<(&str, usize)> {
        self.get(index).map(|variable| (&*variable.name, variable.bytes.len()))
    }

    fn read(&mut self, index: usize, _: Range<usize>) -> Result<&[u8]> {
        Ok(&self[index].bytes)
    }

    fn write(&mut self, _: usize, _: Range<usize>) -> Result<&mut [u8]> {
        Err(Error::fault(
            "a function of arrays cannot write a global variable, since its elements have no order",
        ))
    }

    fn scatter(&mut self, index: usize, range: Range<usize>, _: Rows) -> Result<()> {
        self.write(index, range).map(drop)
    }
}

/// A variable or a buffer.
pub(crate) struct Allocation<'a> {
    pub name: String,
    pub bytes: &'a mut [u8],
    pub is_writable: bool,
}

pub(super) fn allow_write(is_writable: bool) -> Result<()> {
    if is_writable {
        Ok(())
    } else {
        Err(Error::invalid("the kernel writes an array that is read-only"))
    }
}

/// A kernel's memory, written in place.
pub(crate) struct InPlace<'a>(pub Vec<Allocation<'a>>);

impl Global for InPlace<'_> {
    fn describe(&self, index: usize) -> Option<(&str, usize)> {
        self.0.get(index).map(|allocation| (&*allocation.name, allocation.bytes.len()))
    }

    fn read(&mut self, index: usize, _: Range<usize>) -> Result<&[u8]> {
        Ok(self.0[index].bytes)
    }

    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]> {
        allow_write(self.0[index].is_writable)?;
        Ok(&mut self.0[index].bytes[range])
    }

    fn scatter(&mut self, index: usize, range: Range<usize>, rows: Rows) -> Result<()> {
        rows.put(self.write(index, range)?);
        Ok(())
    }
}
