//! Loads and stores. Each is checked, and none can reach the host's own memory.

use mufu::Backend;

use super::local::LocalMemory;
use super::mask::{Bits, CHUNK, Mask};
use super::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use super::span::{Span, for_each_lane};
use crate::error::{Error, Result};
use crate::form::address::{self, FIRST_GLOBAL, LOCAL};
use crate::form::program::{Access, Variable};

pub(super) struct Memory<'a> {
    pub backend: Backend,
    pub variables: &'a [Variable],
    pub local: &'a mut LocalMemory,
}

impl Memory<'_> {
    /// A region's name and length.
    fn region(&self, region: usize) -> Option<(&str, usize)> {
        match region {
            LOCAL => Some(("local memory", self.local.top() as usize)),
            _ => self
                .variables
                .get(region.wrapping_sub(FIRST_GLOBAL))
                .map(|variable| (&*variable.name, variable.bytes.len())),
        }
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
                    return Err(self.fault(&span, access.size()));
                }
                // Lanes that do not fit together go one at a time.
                part = left & left.wrapping_neg();
            }
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, span: &Span, size: usize) -> Error {
        // An address a little below a region is far up in the one before.
        let (region, offset) = match span.least >> 39 {
            0 => (span.region, span.least),
            _ => (span.region + 1, span.least - address::start_of(1) as i64),
        };
        let Some((name, length)) = self.region(region) else {
            return Error::fault(format!(
                "an access of {size} bytes is out of bounds: its address is null, or in no variable or buffer"
            ));
        };
        let problem = if span.is_aligned { "out of bounds" } else { "misaligned" };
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
                                1 => memory.read::<u32, 1>(
                                    &mut chunks_mut(words)[span.chunk],
                                    span,
                                    skipped,
                                ),
                                2 => memory.read::<u32, 2>(
                                    &mut chunks_mut(words)[span.chunk],
                                    span,
                                    skipped,
                                ),
                                4 => memory.read::<u32, 4>(
                                    &mut chunks_mut(words)[span.chunk],
                                    span,
                                    skipped,
                                ),
                                _ => memory.read::<u64, 8>(
                                    &mut chunks_mut(words)[span.chunk],
                                    span,
                                    skipped,
                                ),
                            }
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
        to: &mut [W; CHUNK],
        span: &Span,
        skipped: usize,
    ) {
        let offset = |lane: usize| span.offsets[lane] as usize + skipped;
        if span.region == LOCAL {
            self.local.prepare();
            if span.is_uniform() && SIZE == 4 {
                let words = self.local.words(span.least as usize + skipped, span.chunk);
                return blend(to, &words.map(|word| W::cut(word.into())), span.lanes);
            }
            return Bits(span.lanes).for_each(|lane| {
                to[lane] = W::cut(self.local.read(span.chunk, lane, offset(lane), SIZE))
            });
        }
        let bytes = &self.variables[span.region - FIRST_GLOBAL].bytes;
        let element = |offset: usize| {
            let mut wide = [0; 8];
            wide[..SIZE].copy_from_slice(&bytes[offset..offset + SIZE]);
            W::cut(u64::from_le_bytes(wide))
        };
        match span.is_uniform() {
            true => blend(to, &[element(span.least as usize + skipped); CHUNK], span.lanes),
            false => for_each_lane(
                span.lanes,
                #[inline(always)]
                |lane| to[lane] = element(offset(lane)),
            ),
        }
    }

    pub fn store(
        &mut self,
        registers: &mut Registers,
        access: &Access,
        address: Slot,
        values: &[Slot],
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
                        if span.region != LOCAL {
                            return Err(Error::fault("a function of arrays cannot write a global variable, since its elements have no order"));
                        }
                        memory.local.prepare();
                        for (index, &value) in values.iter().enumerate() {
                            memory.write_local(registers, value, span, index * size, size);
                        }
                        Ok(())
                    },
                )
            },
        )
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
