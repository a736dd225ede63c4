//! Loads and stores, in the quickest way that each part of a tile allows.

use super::dense::{self, Stretch};
use super::part::Part;
use super::places;
use super::scattered;
use super::spaces::Memory;
use super::span::Span;
use super::transfer::Transfer;
use crate::error::Result;
use crate::execute::tile::mask::CHUNK;
use crate::execute::tile::registers::{Registers, Slot, Word};

/// So few lanes of a chunk are quicker one at a time, as when each warp stores its sum.
const FEW_LANES: u32 = 2;

/// Calls a function for the lanes' words and the size of the transfer's elements.
macro_rules! by_size {
    ($function:ident($memory:ident, $transfer:ident)) => {
        match $transfer.access.ty.size() {
            1 => $function::<u32, 1>($memory, $transfer),
            2 => $function::<u32, 2>($memory, $transfer),
            4 => $function::<u32, 4>($memory, $transfer),
            _ => $function::<u64, 8>($memory, $transfer),
        }
    };
}

/// Goes by place in local memory where that serves, and tells whether it did.
macro_rules! by_place {
    ($function:ident($memory:ident, $transfer:ident)) => {
        places::serve($transfer.access)
            && survey($memory, &mut $transfer).map(|()| true)?
            && $memory.backend.vectorize(
                #[inline(always)]
                || match $transfer.access.ty.is_wide() {
                    true => places::$function::<u64>($memory.local, &mut $transfer),
                    false => places::$function::<u32>($memory.local, &mut $transfer),
                },
            )
    };
}

pub(crate) fn load(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_part(
            memory,
            (transfer, true),
            #[inline(always)]
            |memory, registers, values, part| {
                dense::load::<W, SIZE>(memory, registers, values, part)
            },
            #[inline(always)]
            |memory, registers, values, part| {
                scattered::load::<W, SIZE>(memory, registers, values, part)
            },
        )
    }
    if by_place!(load(memory, transfer)) { Ok(()) } else { by_size!(sized(memory, transfer)) }
}

/// Where lanes write the same place, the highest wins.
pub(crate) fn store(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_part(
            memory,
            (transfer, false),
            #[inline(always)]
            |memory, registers, values, part| {
                dense::store::<W, SIZE>(memory, registers, values, part)
            },
            #[inline(always)]
            |memory, registers, values, part| {
                scattered::store::<W, SIZE>(memory, registers, values, part)
            },
        )
    }
    if by_place!(store(memory, transfer)) { Ok(()) } else { by_size!(sized(memory, transfer)) }
}

/// The same, and it tells whether memory is then other than it was.
pub(crate) fn store_and_compare(memory: &mut Memory, transfer: Transfer) -> Result<bool> {
    let (access, size) = (transfer.access, transfer.access.ty.size());
    let mut before = Vec::new();
    for lane in transfer.lanes.lanes() {
        let address = access.generic(transfer.registers.get(transfer.address, lane));
        let (region, start) = memory.check(lane, address, access.size())?;
        for place in (0..access.elements).map(|index| (region, start + index * size)) {
            before.push((lane, place, memory.read_checked(lane, place, size)?));
        }
    }
    store(memory, transfer)?;
    before.into_iter().try_fold(false, |differs, (lane, place, old)| {
        Ok(differs || memory.read_checked(lane, place, size)? != old)
    })
}

/// Shows all the parts of an access to its watcher, if it has one, which then sees no more of it.
#[inline(always)]
pub(crate) fn survey(memory: &mut Memory, transfer: &mut Transfer) -> Result<()> {
    #[inline(never)]
    fn show(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_part(memory, (transfer, false), |_, _, _, _| Ok(()), |_, _, _, _| Ok(()))
    }
    let Some(watcher) = transfer.watcher.take() else { return Ok(()) };
    let Transfer { access, address, values, lanes, .. } = *transfer;
    show(
        memory,
        Transfer {
            registers: transfer.registers,
            access,
            address,
            values,
            lanes,
            watcher: Some(watcher),
        },
    )
}

/// Divides the lanes, in their order, into parts that fit their regions.
#[inline(always)]
fn each_part(
    memory: &mut Memory,
    (Transfer { registers, access, address, values, lanes, mut watcher }, is_load): (
        Transfer,
        bool,
    ),
    in_stretch: impl Fn(&mut Memory, &mut Registers, &[Slot], &Stretch) -> Result<()>,
    in_span: impl Fn(&mut Memory, &mut Registers, &[Slot], &Span) -> Result<()>,
) -> Result<()> {
    memory.backend.vectorize(
        #[inline(always)]
        || {
            let mut chunks = lanes.chunks();
            while let Some(index) = chunks.next() {
                if let Some(stretch) = Stretch::starting_at(
                    index,
                    (memory, registers),
                    (access, address),
                    (lanes, is_load),
                ) {
                    if let Some(watcher) = &mut watcher {
                        watcher.see(memory, registers, &stretch.part(access))?;
                    }
                    in_stretch(memory, registers, values, &stretch)?;
                    chunks.0 &= u64::MAX << stretch.chunks.end;
                    continue;
                }
                let (mut left, mut part) = (lanes.chunk(index), lanes.chunk(index));
                if left.count_ones() <= FEW_LANES {
                    part = left & left.wrapping_neg();
                }
                let mut distances = None;
                while left != 0 {
                    if let Some(span) = Span::of(
                        registers,
                        (access, address),
                        (index, part),
                        #[inline(always)]
                        |first| memory.locate(first),
                        &mut distances,
                    ) {
                        if let Some(watcher) = &mut watcher {
                            watcher.see(memory, registers, &Part::of_span(&span, access.size()))?;
                        }
                        in_span(memory, registers, values, &span)?;
                        left &= !part;
                    } else if part.is_power_of_two() {
                        let lane = index * CHUNK + part.trailing_zeros() as usize;
                        let address = access.generic(registers.get(address, lane));
                        return memory.check(lane, address, access.size()).map(drop);
                    }
                    // Lanes that do not fit together go one at a time.
                    part = left & left.wrapping_neg();
                }
            }
            Ok(())
        },
    )
}
