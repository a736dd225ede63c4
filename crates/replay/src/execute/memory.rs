//! Loads and stores. Each is checked, and none can reach the host's own memory.

use std::ops::Range;

use mufu::Backend;

use super::global::Global;
use super::local::LocalMemory;
use super::mask::{Bits, CHUNK, Mask};
use super::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use super::span::{Span, for_each_lane};
use crate::error::{Error, Result};
use crate::form::address::{self, FIRST_GLOBAL, LOCAL, SHARED};
use crate::form::program::Access;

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
    fn region(&self, region: usize) -> Option<(&str, usize)> {
        match region {
            LOCAL => Some(("local memory", self.local.top() as usize)),
            SHARED => Some(("shared memory", self.shared.len())),
            _ => self.global.describe(region.wrapping_sub(FIRST_GLOBAL)),
        }
    }

    /// All the bytes of a region other than local memory, of which those in `range` will be read.
    #[inline(always)]
    fn bytes(&mut self, region: usize, range: Range<usize>) -> Result<&[u8]> {
        if region == SHARED {
            Ok(self.shared)
        } else {
            self.global.read(region - FIRST_GLOBAL, range)
        }
    }

    #[inline(always)]
    fn write_bytes(&mut self, region: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        if region != SHARED {
            return self.global.write(region - FIRST_GLOBAL, offset, bytes);
        }
        self.shared[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// The region and the offset of one lane's access, if that is aligned and within bounds.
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
        let problem =
            match (offset % size as i64 == 0, offset >= 0 && offset as usize + size <= length) {
                (true, true) => return Ok((region, offset as usize)),
                (_, false) => "out of bounds",
                (false, _) => "misaligned",
            };
        fault(format!("{problem}: it is at byte {offset} of {name}, which has {length}"))
    }

    /// One lane's load of up to 8 bytes from a generic address.
    pub fn read_one(&mut self, lane: usize, address: u64, size: usize) -> Result<u64> {
        let (region, offset) = self.check(lane, address, size)?;
        if region == LOCAL {
            self.local.prepare();
            return Ok(self.local.read(lane / CHUNK, lane % CHUNK, offset, size));
        }
        let mut wide = [0; 8];
        wide[..size].copy_from_slice(&self.bytes(region, offset..offset + size)?[offset..][..size]);
        Ok(u64::from_le_bytes(wide))
    }

    /// One lane's store to a place that it has just read.
    pub fn write_one(
        &mut self,
        lane: usize,
        (region, offset): (usize, u64),
        size: usize,
        bits: u64,
    ) -> Result<()> {
        if region != LOCAL {
            return self.write_bytes(region, offset as usize, &bits.to_le_bytes()[..size]);
        }
        self.local.write(lane / CHUNK, lane % CHUNK, offset as usize, size, bits);
        Ok(())
    }

    /// The C string at a generic address.
    pub fn string(&mut self, lane: usize, address: u64) -> Result<String> {
        let bytes = (0..LONGEST_STRING)
            .map(|i| self.read_one(lane, address.wrapping_add(i), 1).map(|byte| byte as u8));
        let bytes = bytes.take_while(|byte| byte != &Ok(0)).collect::<Result<Vec<_>>>()?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// Calls `act` for spans that fit their regions, and that together have all of the lanes.
    #[inline(always)]
    fn each_span(
        &mut self,
        registers: &mut Registers,
        (access, address): (&Access, Slot),
        lanes: &Mask,
        mut act: impl FnMut(&mut Self, &mut Registers, &Span) -> Result<()>,
    ) -> Result<()> {
        for index in lanes.chunks() {
            let (mut left, mut part) = (lanes.0[index], lanes.0[index]);
            while left != 0 {
                let span = Span::of(registers, access, address, index, part);
                if self
                    .region(span.region)
                    .is_some_and(|(_, length)| span.fits(access.size(), length))
                {
                    act(self, registers, &span)?;
                    left &= !part;
                } else if part.is_power_of_two() {
                    let lane = index * CHUNK + part.trailing_zeros() as usize;
                    return self
                        .check(lane, access.generic(registers.get(address, lane)), access.size())
                        .map(drop);
                }
                // Lanes that do not fit together go one at a time.
                part = left & left.wrapping_neg();
            }
        }
        Ok(())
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
        self.backend.vectorize(
            #[inline(always)]
            || {
                self.each_span(
                    registers,
                    (access, address),
                    lanes,
                    #[inline(always)]
                    |memory, registers, span| {
                        for (index, &result) in results.iter().enumerate() {
                            let (words, skipped) = (registers.words_mut(result), index * size);
                            match size {
                                1 => memory.read::<u32, 1>(words, span, skipped),
                                2 => memory.read::<u32, 2>(words, span, skipped),
                                4 => memory.read::<u32, 4>(words, span, skipped),
                                _ => memory.read::<u64, 8>(words, span, skipped),
                            }?;
                        }
                        Ok(())
                    },
                )
            },
        )
    }

    /// Reads the element that starts `skipped` bytes into each lane's access.
    #[inline(always)]
    fn read<W: Word, const SIZE: usize>(
        &mut self,
        words: &mut [u64],
        span: &Span,
        skipped: usize,
    ) -> Result<()> {
        let to: &mut [W; CHUNK] = &mut chunks_mut(words)[span.chunk];
        let offset = |lane: usize| span.offsets[lane] as usize + skipped;
        let first = span.least as usize + skipped;
        if span.region == LOCAL {
            self.local.prepare();
            if span.is_uniform() && SIZE == 4 {
                let words = self.local.words(first, span.chunk);
                blend(to, &words.map(|word| W::cut(word.into())), span.lanes);
            } else {
                Bits(span.lanes).for_each(|lane| {
                    to[lane] = W::cut(self.local.read(span.chunk, lane, offset(lane), SIZE))
                });
            }
            return Ok(());
        }
        let bytes = self.bytes(span.region, first..span.greatest as usize + skipped + SIZE)?;
        let elements = bytes.as_chunks::<SIZE>().0;
        let element = |offset: usize| {
            let mut wide = [0; 8];
            wide[..SIZE].copy_from_slice(&elements[offset / SIZE]);
            W::cut(u64::from_le_bytes(wide))
        };
        match span.is_uniform() {
            true => blend(to, &[element(first); CHUNK], span.lanes),
            false => for_each_lane(
                span.lanes,
                #[inline(always)]
                |lane| to[lane] = element(offset(lane)),
            ),
        }
        Ok(())
    }

    /// Where lanes write the same place, the highest wins.
    pub fn store(
        &mut self,
        registers: &mut Registers,
        access: &Access,
        address: Slot,
        values: &[Slot],
        lanes: &Mask,
    ) -> Result<()> {
        self.backend.vectorize(
            #[inline(always)]
            || {
                self.each_span(
                    registers,
                    (access, address),
                    lanes,
                    #[inline(always)]
                    |memory, registers, span| match (span.region, access.ty.size()) {
                        (LOCAL, size) => {
                            memory.local.prepare();
                            for (index, &value) in values.iter().enumerate() {
                                memory.write_local(registers, value, span, index * size, size);
                            }
                            Ok(())
                        }
                        (_, 1) => memory.write::<1>(registers, values, span),
                        (_, 2) => memory.write::<2>(registers, values, span),
                        (_, 4) => memory.write::<4>(registers, values, span),
                        _ => memory.write::<8>(registers, values, span),
                    },
                )
            },
        )
    }

    /// Lays the lanes' accesses side by side first, since that is how they mostly go into memory.
    #[inline(always)]
    fn write<const SIZE: usize>(
        &mut self,
        registers: &Registers,
        values: &[Slot],
        span: &Span,
    ) -> Result<()> {
        let (mut staged, size) = ([0; CHUNK * Access::MOST_BYTES], values.len() * SIZE);
        let elements = staged.as_chunks_mut::<SIZE>().0;
        for (index, &value) in values.iter().enumerate() {
            let mut stage = |lane: usize, bits: u64| {
                elements[lane * values.len() + index].copy_from_slice(&bits.to_le_bytes()[..SIZE]);
            };
            let words = registers.words(value);
            if value.is_wide {
                let words = chunk(chunks::<u64>(words), span.chunk);
                for_each_lane(
                    span.lanes,
                    #[inline(always)]
                    |lane| stage(lane, words[lane]),
                );
            } else {
                let words = chunk(chunks::<u32>(words), span.chunk);
                for_each_lane(
                    span.lanes,
                    #[inline(always)]
                    |lane| stage(lane, words[lane].into()),
                );
            }
        }
        if span.is_dense {
            return self.write_bytes(span.region, span.least as usize, &staged[..CHUNK * size]);
        }
        Bits(span.lanes).try_for_each(|lane| {
            self.write_bytes(
                span.region,
                span.offsets[lane] as usize,
                &staged[lane * size..][..size],
            )
        })
    }

    #[inline(always)]
    fn write_local(
        &mut self,
        registers: &Registers,
        value: Slot,
        span: &Span,
        skipped: usize,
        size: usize,
    ) {
        if span.is_uniform() && size == 4 && !value.is_wide {
            let words = self.local.words(span.least as usize + skipped, span.chunk);
            return blend(words, chunk(chunks(registers.words(value)), span.chunk), span.lanes);
        }
        for lane in Bits(span.lanes) {
            let bits = registers.get(value, span.chunk * CHUNK + lane);
            self.local.write(span.chunk, lane, span.offsets[lane] as usize + skipped, size, bits);
        }
    }
}
