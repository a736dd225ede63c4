//! Global and constant memory, as a running program sees it: allocations, each with an index.

use std::ops::{Deref, DerefMut, Range};

use mufu::Simulator;

use super::change::Change;
use super::region::{Extent, Region};
use crate::error::{Error, Result};
use crate::form::address::WINDOW_BITS;
use crate::form::program::Variable;

pub(crate) trait Global {
    /// The allocation that holds an address, or else one that is near it.
    fn find(&mut self, address: u64) -> Option<Extent>;
    /// Whether an address that is near no allocation may once have been in one.
    fn was_allocated(&self, _address: u64) -> bool {
        false
    }
    /// What a fault calls it.
    fn name(&self, index: usize) -> &str;
    /// All of its bytes, of which only those in `range` will be read.
    fn read(&mut self, index: usize, range: Range<usize>) -> Result<&[u8]>;
    /// The location for the bytes in `range`, all of which will be written.
    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]>;
    /// Changes some of the bytes in `range`, and tells whether they may now be other than they were.
    fn change(
        &mut self,
        simulator: Simulator,
        index: usize,
        range: Range<usize>,
        change: Change,
    ) -> Result<bool> {
        Ok(change.make(simulator, self.write(index, range)?))
    }
    /// The address of a new allocation, or 0 if there is no room.
    fn malloc(&mut self, _size: u64) -> Result<u64> {
        Err(Error::not_modelled("malloc, outside a launch's own order,"))
    }
    fn free(&mut self, _address: u64) -> Result<()> {
        self.malloc(0).map(drop)
    }
}

/// A function of arrays only reads. Its variables are in order, and each has a window to itself.
impl Global for &[Variable] {
    fn find(&mut self, address: u64) -> Option<Extent> {
        let half = 1 << (WINDOW_BITS - 1);
        let index = self.partition_point(|each| each.address + half <= address);
        let Variable { address: start, bytes, .. } =
            self.get(index).filter(|each| each.address - half <= address)?;
        Some(Extent { region: Region::Global(index), start: *start, length: bytes.len() })
    }

    fn name(&self, index: usize) -> &str {
        &self[index].name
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

/// A buffer, a variable, or what `malloc` gave.
pub(crate) struct Allocation<'a> {
    pub address: u64,
    pub name: String,
    pub bytes: Bytes<'a>,
    pub is_writable: bool,
}

pub(crate) enum Bytes<'a> {
    /// The host's.
    Lent(&'a mut [u8]),
    /// The device's. They go back to its heap after the launch.
    Owned(Box<[u8]>),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Lent(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

impl DerefMut for Bytes<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Lent(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

pub(crate) fn allow_write(is_writable: bool) -> Result<()> {
    if is_writable {
        Ok(())
    } else {
        Err(Error::invalid("the kernel writes an array that is read-only"))
    }
}
