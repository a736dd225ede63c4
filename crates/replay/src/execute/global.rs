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
}

/// A kernel's memory, by name, written in place.
pub(crate) struct InPlace<'a>(pub Vec<(String, &'a mut [u8])>);

impl Global for InPlace<'_> {
    fn describe(&self, index: usize) -> Option<(&str, usize)> {
        self.0.get(index).map(|(name, bytes)| (&**name, bytes.len()))
    }

    fn read(&mut self, index: usize, _: Range<usize>) -> Result<&[u8]> {
        Ok(self.0[index].1)
    }

    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]> {
        Ok(&mut self.0[index].1[range])
    }
}
