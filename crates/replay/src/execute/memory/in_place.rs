//! Global memory while one launch writes it in place.
//!
//! A launch starts with its own buffers. It borrows any other allocation when a pointer first leads
//! there: from the heap, or through a [`Lender`] from the host. So its cost does not grow with the heap.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::global::{Allocation, Bytes, Global, allow_write};
use super::heap::{Arena, SharedHeap, Stored};
use super::region::{Extent, Region, nearest};
use crate::error::{Error, Result};

/// `malloc` rounds a size up to this.
const MALLOC_UNIT: u64 = 16;

/// The owner of host memory that a launch may reach by a pointer, though it is none of the launch's buffers.
pub trait Lender: Sync + fmt::Debug {
    /// The memory that has the [`Reservation`](crate::Reservation) which starts at this address, or
    /// `None` if it is gone. A launch that gets it does not ask again.
    fn lend(&self, address: u64) -> Option<Loan<'_>>;
}

/// What a [`Lender`] gives.
#[derive(Debug)]
pub struct Loan<'a> {
    /// All of the allocation.
    pub bytes: &'a mut [u8],
    /// If not, a write to it stops the launch.
    pub is_writable: bool,
}

pub(crate) struct InPlace<'a> {
    heap: &'a SharedHeap,
    lender: Option<&'a dyn Lender>,
    /// The most bytes that `malloc` may have given at once.
    malloc_limit: u64,
    pub(super) reached: Reached,
    pub(super) allocations: Vec<Allocation<'a>>,
    /// The indices that `free` has left empty.
    vacant: Vec<usize>,
}

/// The index and the length of each allocation, by its address.
#[derive(Default)]
pub(super) struct Reached(BTreeMap<u64, (usize, usize)>);

impl Reached {
    pub fn nearest(&self, address: u64) -> Option<Extent> {
        let (start, &(index, length)) = nearest(
            &self.0,
            |&(_, length)| length as u64,
            (address, Arena::of(address).gap() / 2),
        )?;
        Some(Extent { region: Region::Global(index), start, length })
    }
}

impl<'a> InPlace<'a> {
    pub fn new(heap: &'a SharedHeap, lender: Option<&'a dyn Lender>, malloc_limit: u64) -> Self {
        let (reached, allocations, vacant) = Default::default();
        Self { heap, lender, malloc_limit, reached, allocations, vacant }
    }

    /// It stands in for any that the heap has at that address.
    pub fn add(&mut self, allocation: Allocation<'a>) {
        let index = self.vacant.pop().unwrap_or(self.allocations.len());
        self.reached.0.insert(allocation.address, (index, allocation.bytes.len()));
        match self.allocations.get_mut(index) {
            Some(location) => *location = allocation,
            None => self.allocations.push(allocation),
        }
    }

    /// The allocation that an address is in or near, of those that it has reached.
    pub fn near(&self, address: u64) -> Option<Extent> {
        self.reached.nearest(address)
    }

    /// How many allocations it has reached.
    pub fn count(&self) -> usize {
        self.reached.0.len()
    }

    /// Borrows the allocation that an address is in or near, unless the launch has it already.
    pub fn borrow(&mut self, address: u64) -> Option<()> {
        let address =
            self.heap.lock().find(address).filter(|start| !self.reached.0.contains_key(start))?;
        let stored = self.heap.lock().take(address);
        let (name, bytes, is_writable) = match stored {
            Some(Stored { name, bytes }) => {
                (name, Bytes::Owned(bytes), Arena::of(address) != Arena::Constant)
            }
            None => {
                let Loan { bytes, is_writable } = self.lender?.lend(address)?;
                (format!("the array at {address:#x}"), Bytes::Lent(bytes), is_writable)
            }
        };
        self.add(Allocation { address, name, bytes, is_writable });
        Some(())
    }
}

impl Drop for InPlace<'_> {
    fn drop(&mut self) {
        let mut heap = self.heap.lock();
        for Allocation { address, name, bytes, .. } in self.allocations.drain(..) {
            if let Bytes::Owned(bytes) = bytes {
                heap.store(address, Stored { name, bytes });
            }
        }
    }
}

impl Global for InPlace<'_> {
    fn find(&mut self, address: u64) -> Option<Extent> {
        let holds = |extent: &Extent| extent.offset_of(address, 1).is_some();
        self.reached.nearest(address).filter(holds).or_else(|| {
            self.borrow(address);
            self.reached.nearest(address)
        })
    }

    fn was_allocated(&self, address: u64) -> bool {
        self.heap.lock().has_used(address)
    }

    fn name(&self, index: usize) -> &str {
        &self.allocations[index].name
    }

    fn read(&mut self, index: usize, _: Range<usize>) -> Result<&[u8]> {
        Ok(&self.allocations[index].bytes)
    }

    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]> {
        let allocation = &mut self.allocations[index];
        allow_write(allocation.is_writable)?;
        Ok(&mut allocation.bytes[range])
    }

    fn malloc(&mut self, size: u64) -> Result<u64> {
        let (mut heap, taken) = (self.heap.lock(), taken_for(size));
        if heap.malloc_bytes.saturating_add(taken) >= self.malloc_limit {
            return Ok(0);
        }
        let address = heap.reserve(Arena::Malloc, size)?;
        heap.malloc_bytes += taken;
        drop(heap);
        let (name, bytes) =
            ("what malloc gave".into(), Bytes::Owned(vec![0; size as usize].into()));
        self.add(Allocation { address, name, bytes, is_writable: true });
        Ok(address)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        self.borrow(address);
        let given = (Arena::of(address) == Arena::Malloc).then(|| self.reached.0.remove(&address));
        let (index, length) = given.flatten().ok_or_else(|| {
            Error::fault("free is given an address that malloc never gave, or that is free already")
        })?;
        self.allocations[index].bytes = Bytes::Lent(&mut []);
        self.vacant.push(index);
        let mut heap = self.heap.lock();
        heap.release(address);
        heap.malloc_bytes = heap.malloc_bytes.saturating_sub(taken_for(length as u64));
        Ok(())
    }
}

/// The bytes of the heap that `malloc` takes for a size.
fn taken_for(size: u64) -> u64 {
    size.max(1).checked_next_multiple_of(MALLOC_UNIT).unwrap_or(u64::MAX)
}
