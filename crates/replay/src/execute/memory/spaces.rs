//! The memories that a thread can reach. Each access is checked, and none can reach the host's own memory.

use std::ops::Range;

use mufu::Simulator;

use super::change::Change;
use super::global::Global;
use super::local::LocalMemory;
use super::region::{Extent, Region};
use super::shared::SharedMemory;
use crate::error::{Error, Result};
use crate::execute::tile::mask::CHUNK;
use crate::form::address::{self, LOCAL, SHARED};

/// The most bytes of a string that are read.
const LONGEST_STRING: u64 = 1 << 16;

pub(crate) struct Memory<'a> {
    pub simulator: Simulator<'a>,
    pub global: &'a mut dyn Global,
    pub recent: &'a mut Recent,
    pub shared: &'a mut SharedMemory,
    pub local: &'a mut LocalMemory,
    /// The start of the one allocation that it may reach, if there is such a limit.
    pub confinement: Option<u64>,
}

/// The allocations that the latest accesses to global memory went to, and a count of all those.
pub(crate) struct Recent {
    /// The bits of an address above 2^37 choose one, since the heap's allocations mostly differ there.
    extents: [Extent; 16],
    pub accesses: u64,
    /// Where the latest load from each allocation ended, by its index. Several may share one.
    pub(super) reached: [usize; 16],
    /// A bit for each allocation that has ever been written here, by its index. Several may share one.
    written: u64,
}

impl Default for Recent {
    fn default() -> Self {
        Self { extents: [Extent::NONE; 16], accesses: 0, reached: [0; _], written: 0 }
    }
}

impl Memory<'_> {
    /// The region that holds a generic address, or else one that is near it.
    #[inline(always)]
    pub fn locate(&mut self, address: u64) -> Option<Extent> {
        match address::split(address) {
            (LOCAL, _) => Some(Extent {
                region: Region::Local,
                start: LOCAL,
                length: self.local.top() as usize,
            }),
            (SHARED, offset) => self.shared.extent(offset),
            _ => {
                self.recent.accesses += 1;
                let recent = &mut self.recent.extents[(address >> 37) as usize % 16];
                if address.wrapping_sub(recent.start) >= recent.length as u64 {
                    *recent = self.global.find(address)?;
                }
                Some(*recent)
                    .filter(|extent| self.confinement.is_none_or(|start| start == extent.start))
            }
        }
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        (self.recent.extents, self.recent.written) = ([Extent::NONE; _], u64::MAX);
        self.global.free(address)
    }

    /// All the bytes of a region other than local memory, of which those in `range` will be read.
    #[inline(always)]
    pub fn bytes(&mut self, region: Region, range: Range<usize>) -> Result<&[u8]> {
        match region {
            Region::Shared(rank) => Ok(&self.shared.blocks[rank]),
            Region::Global(index) => self.global.read(index, range),
            Region::Local => unreachable!("its bytes are not side by side"),
        }
    }

    /// Some bytes of a region other than local memory, all of which will be written.
    #[inline(always)]
    pub fn bytes_mut(&mut self, region: Region, range: Range<usize>) -> Result<&mut [u8]> {
        match region {
            Region::Shared(rank) => Ok(&mut self.shared.blocks[rank][range]),
            Region::Global(index) => {
                self.recent.written |= 1 << (index % 64);
                self.global.write(index, range)
            }
            Region::Local => unreachable!("its bytes are not side by side"),
        }
    }

    /// Changes some of these bytes of a region other than local memory, and tells whether they may now differ.
    #[inline(always)]
    pub fn change(&mut self, region: Region, range: Range<usize>, change: Change) -> Result<bool> {
        let simulator = self.simulator;
        match region {
            Region::Global(index) => {
                self.recent.written |= 1 << (index % 64);
                self.global.change(simulator, index, range, change)
            }
            _ => self.bytes_mut(region, range).map(|bytes| change.make(simulator, bytes)),
        }
    }

    /// Whether a region is an allocation that this thread of the host has never written.
    #[inline(always)]
    pub fn is_unchanged(&self, region: Region) -> bool {
        matches!(region, Region::Global(index) if self.recent.written >> (index % 64) & 1 == 0)
    }

    /// How far from the location that its address names a lane's bytes lie. Only in a gang can that be other than 0.
    #[inline(always)]
    pub fn displacement(&self, region: Region, lane: usize) -> usize {
        if let Region::Shared(_) = region { self.shared.gang.shared_offset(lane) } else { 0 }
    }

    /// The region and the offset of one lane's access, if that is aligned to its size and within bounds.
    #[inline(always)]
    pub fn check(&mut self, lane: usize, address: u64, size: usize) -> Result<(Region, usize)> {
        self.check_range(lane, address, size, size)
    }

    #[inline(always)]
    pub fn check_range(
        &mut self,
        lane: usize,
        address: u64,
        size: usize,
        alignment: usize,
    ) -> Result<(Region, usize)> {
        let extent = self.locate(address).filter(|_| address as usize & (alignment - 1) == 0);
        let location =
            extent.and_then(|extent| Some((extent.region, extent.offset_of(address, size)?)));
        let (region, offset) =
            location.ok_or_else(|| self.fault(address, size).in_lane(Some(lane)))?;
        Ok((region, offset + self.displacement(region, lane)))
    }

    #[cold]
    fn fault(&mut self, address: u64, size: usize) -> Error {
        let problem = match self.locate(address) {
            None if address::split(address).0 == SHARED => "out of bounds: its address is far beyond shared memory".into(),
            None if self.global.was_allocated(address) => {
                "out of bounds: its address is in no allocation that is alive; an array may have died, or been freed".into()
            }
            None => "out of bounds: its address is null, or in no variable or buffer".into(),
            Some(Extent { region: Region::Shared(rank), length: 0, .. }) if self.shared.blocks.len() > 1 => {
                format!("to the shared memory of the cluster's block {rank}, which has exited")
            }
            Some(extent @ Extent { region, start, length }) => {
                let (name, offset) = match (region, address.wrapping_sub(start)) {
                    (Region::Global(index), offset) => (self.global.name(index), offset as i64),
                    (Region::Shared(_), offset) => ("shared memory", (offset as i32).into()),
                    (Region::Local, offset) => ("local memory", (offset as i32).into()),
                };
                let problem = extent.offset_of(address, size).map_or("out of bounds", |_| "misaligned");
                format!("{problem}: it is at byte {offset} of {name}, which has {length}")
            }
        };
        Error::fault(format!("an access of {size} bytes is {problem}"))
    }

    /// One lane's load of up to 8 bytes from a generic address.
    pub fn read_one(&mut self, lane: usize, address: u64, size: usize) -> Result<u64> {
        let location = self.check(lane, address, size)?;
        self.read_checked(lane, location, size)
    }

    /// The same, from a location that [`check`](Self::check) has given.
    #[inline(always)]
    pub fn read_checked(
        &mut self,
        lane: usize,
        (region, offset): (Region, usize),
        size: usize,
    ) -> Result<u64> {
        if region == Region::Local {
            self.local.prepare();
            return Ok(self.local.read(lane / CHUNK, lane % CHUNK, offset, size));
        }
        Ok(match self.bytes(region, offset..offset + size)?[offset..][..size] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        })
    }

    /// One lane's store to a location that it has just read.
    #[inline(always)]
    pub fn write_checked(
        &mut self,
        lane: usize,
        (region, offset): (Region, usize),
        size: usize,
        bits: u64,
    ) -> Result<()> {
        if region == Region::Local {
            self.local.write(lane / CHUNK, lane % CHUNK, offset, size, bits);
            return Ok(());
        }
        match self.bytes_mut(region, offset..offset + size)? {
            word @ [_, _, _, _] => word.copy_from_slice(&(bits as u32).to_le_bytes()),
            bytes => bytes.copy_from_slice(&bits.to_le_bytes()[..size]),
        }
        Ok(())
    }

    /// The C string at a generic address.
    pub fn string(&mut self, lane: usize, address: u64) -> Result<String> {
        let bytes = (0..LONGEST_STRING)
            .map(|i| self.read_one(lane, address.wrapping_add(i), 1).map(|byte| byte as u8));
        let bytes = bytes.take_while(|byte| byte != &Ok(0)).collect::<Result<Vec<_>>>()?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}
