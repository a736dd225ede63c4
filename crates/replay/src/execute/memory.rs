//! Loads and stores. Each is checked, and none can reach the host's own memory.

use mufu::Backend;

use super::local::LocalMemory;
use super::mask::Mask;
use super::registers::{Registers, Slot, copy};
use crate::error::{Error, Result};
use crate::form::address::{self, FIRST_GLOBAL, LOCAL};
use crate::form::program::{Access, Variable};

pub(super) struct Memory<'a> {
    pub backend: Backend,
    pub variables: &'a [Variable],
    pub local: &'a mut LocalMemory,
}

/// Where a checked access starts.
#[derive(Clone, Copy)]
enum Target<'a> {
    Local(u64),
    Global(&'a [u8]),
}

impl<'a> Memory<'a> {
    #[inline(always)]
    fn target(&mut self, access: &Access, address: u64) -> Result<Target<'a>> {
        let size = (access.elements * access.ty.size()) as u64;
        let (region, offset) =
            address::split(access.space.generic(address.wrapping_add(access.offset)));
        let variable = self.variables.get(region.wrapping_sub(FIRST_GLOBAL));
        match variable {
            _ if offset & (size - 1) != 0 => Err(self.fault(region, offset, size)),
            Some(variable) if offset + size <= variable.bytes.len() as u64 => {
                Ok(Target::Global(&variable.bytes[offset as usize..]))
            }
            None if region == LOCAL && self.local.prepare(offset, size) => {
                Ok(Target::Local(offset))
            }
            _ => Err(self.fault(region, offset, size)),
        }
    }

    #[cold]
    fn fault(&self, region: usize, offset: u64, size: u64) -> Error {
        // An address a little below a region is far up in the one before.
        let (region, offset) = match offset >> 39 {
            0 => (region, offset as i64),
            _ => (region + 1, offset as i64 - address::start_of(1) as i64),
        };
        let (name, length) = match self.variables.get(region.wrapping_sub(FIRST_GLOBAL)) {
            Some(variable) => (variable.name.as_str(), variable.bytes.len() as u64),
            None if region == LOCAL => ("local memory", self.local.top()),
            None => {
                return Error::fault(format!(
                    "an access of {size} bytes is out of bounds: its address is in no variable"
                ));
            }
        };
        let problem = if offset % size as i64 == 0 { "out of bounds" } else { "misaligned" };
        Error::fault(format!(
            "an access of {size} bytes is {problem}: it is at byte {offset} of {name}, which has {length}"
        ))
    }

    pub fn load(
        &mut self,
        registers: &mut Registers,
        access: &Access,
        address: Slot,
        results: &[Slot],
        lanes: &Mask,
    ) -> Result<()> {
        let size = access.ty.size();
        if let Some(address) = registers.uniform(self.backend, address, lanes) {
            match self.target(access, address)? {
                Target::Global(bytes) => {
                    for (&result, element) in results.iter().zip(bytes.chunks(size)) {
                        registers.fill(self.backend, result, lanes, little_endian(element));
                    }
                    return Ok(());
                }
                Target::Local(start) if size == 4 => {
                    for (&result, offset) in results.iter().zip((start..).step_by(4)) {
                        copy(
                            self.backend,
                            registers.words_mut(result),
                            self.local.row(offset),
                            false,
                            lanes,
                        );
                    }
                    return Ok(());
                }
                Target::Local(_) => (),
            }
        }
        for lane in lanes.lanes() {
            let target = self.target(access, registers.get(address, lane))?;
            for (index, &result) in results.iter().enumerate() {
                let bits = match target {
                    Target::Local(start) => {
                        self.local.read(lane, start + (index * size) as u64, size)
                    }
                    Target::Global(bytes) => little_endian(&bytes[index * size..][..size]),
                };
                registers.set(result, lane, bits);
            }
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        registers: &Registers,
        access: &Access,
        address: Slot,
        values: &[Slot],
        lanes: &Mask,
    ) -> Result<()> {
        let size = access.ty.size();
        let start_of = |memory: &mut Self, address| match memory.target(access, address)? {
            Target::Local(start) => Ok(start),
            Target::Global(_) => Err(Error::fault(
                "a function of arrays cannot write a global variable, since its elements have no order",
            )),
        };
        if let Some(address) = registers
            .uniform(self.backend, address, lanes)
            .filter(|_| size == 4 && values.iter().all(|slot| !slot.is_wide))
        {
            for (&value, offset) in values.iter().zip((start_of(self, address)?..).step_by(4)) {
                self.local.write_row(self.backend, offset, registers.words(value), lanes);
            }
            return Ok(());
        }
        for lane in lanes.lanes() {
            for (&value, offset) in
                values.iter().zip((start_of(self, registers.get(address, lane))?..).step_by(size))
            {
                self.local.write(lane, offset, size, registers.get(value, lane));
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}
