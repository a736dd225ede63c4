//! The memories that a thread can reach. Each access is checked, and none can reach the host's own memory.

use std::ops::Range;

use mufu::Backend;

use super::global::{Global, Rows};
use super::local::LocalMemory;
use super::mask::CHUNK;
use crate::error::{Error, Result};
use crate::form::address::{self, FIRST_GLOBAL, LOCAL, SHARED};

/// The most bytes of a string that are read.
const LONGEST_STRING: u64 = 1 << 16;

pub(super) struct Memory<'a> {
    pub backend: Backend,
    pub global: &'a mut dyn Global,
    pub shared: &'a mut [u8],
    pub local: &'a mut LocalMemory,
}

impl Memory<'_> {
    /// A region's name and length.
    #[inline(always)]
    pub fn region(&self, region: usize) -> Option<(&str, usize)> {
        match region {
            LOCAL => Some(("local memory", self.local.top() as usize)),
            SHARED => Some(("shared memory", self.shared.len())),
            _ => self.global.describe(region.wrapping_sub(FIRST_GLOBAL)),
        }
    }

    /// All the bytes of a region other than local memory, of which those in `range` will be read.
    #[inline(always)]
    pub fn bytes(&mut self, region: usize, range: Range<usize>) -> Result<&[u8]> {
        if region == SHARED {
            Ok(self.shared)
        } else {
            self.global.read(region - FIRST_GLOBAL, range)
        }
    }

    /// Some bytes of a region other than local memory, all of which will be written.
    #[inline(always)]
    pub fn bytes_mut(&mut self, region: usize, range: Range<usize>) -> Result<&mut [u8]> {
        if region == SHARED {
            Ok(&mut self.shared[range])
        } else {
            self.global.write(region - FIRST_GLOBAL, range)
        }
    }

    /// Writes some of these bytes of a region other than local memory.
    #[inline(always)]
    pub fn scatter(&mut self, region: usize, range: Range<usize>, rows: Rows) -> Result<()> {
        if region != SHARED {
            return self.global.scatter(region - FIRST_GLOBAL, range, rows);
        }
        rows.put(&mut self.shared[range]);
        Ok(())
    }

    /// The region and the offset of one lane's access, if that is aligned and within bounds.
    #[inline(always)]
    pub fn check(&self, lane: usize, address: u64, size: usize) -> Result<(usize, usize)> {
        // An address a little below a region is far up in the one before.
        let (region, _) = address::split(address.wrapping_add(address::start_of(1) / 2));
        let offset = address.wrapping_sub(address::start_of(region)) as i64;
        let fault = |problem| {
            Err(Error::fault(format!("an access of {size} bytes is {problem}")).in_lane(Some(lane)))
        };
        let Some((name, length)) = self.region(region) else {
            return fault("out of bounds: its address is null, or in no variable or buffer".into());
        };
        let problem = match (
            offset & (size as i64 - 1) == 0,
            offset >= 0 && offset as usize + size <= length,
        ) {
            (true, true) => return Ok((region, offset as usize)),
            (_, false) => "out of bounds",
            (false, _) => "misaligned",
        };
        fault(format!("{problem}: it is at byte {offset} of {name}, which has {length}"))
    }

    /// One lane's load of up to 8 bytes from a generic address.
    pub fn read_one(&mut self, lane: usize, address: u64, size: usize) -> Result<u64> {
        self.read_checked(lane, self.check(lane, address, size)?, size)
    }

    /// The same, from a place that [`check`](Self::check) has given.
    #[inline(always)]
    pub fn read_checked(
        &mut self,
        lane: usize,
        (region, offset): (usize, usize),
        size: usize,
    ) -> Result<u64> {
        if region == LOCAL {
            self.local.prepare();
            return Ok(self.local.read(lane / CHUNK, lane % CHUNK, offset, size));
        }
        Ok(match self.bytes(region, offset..offset + size)?[offset..][..size] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        })
    }

    /// One lane's store to a place that it has just read.
    #[inline(always)]
    pub fn write_checked(
        &mut self,
        lane: usize,
        (region, offset): (usize, usize),
        size: usize,
        bits: u64,
    ) -> Result<()> {
        if region == LOCAL {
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
