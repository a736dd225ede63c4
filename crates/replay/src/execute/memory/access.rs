//! Loads and stores whose layout is not known, a chunk at a time.

use super::part::Part;
use super::spaces::Memory;
use super::span::Span;
use super::transfer::Transfer;
use super::{locations, scattered};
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

/// Goes by location in local memory where that serves, and tells whether it did.
macro_rules! by_location {
    ($function:ident($memory:ident, $transfer:ident)) => {
        locations::serve($transfer.access)
            && survey($memory, &mut $transfer).map(|()| true)?
            && $memory.simulator.backend.vectorize(
                #[inline(always)]
                || match $transfer.access.ty.is_wide() {
                    true => locations::$function::<u64>($memory.local, &mut $transfer),
                    false => locations::$function::<u32>($memory.local, &mut $transfer),
                },
            )
    };
}

pub(crate) fn load(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_span(
            memory,
            transfer,
            #[inline(always)]
            |memory, registers, values, span| {
                scattered::load::<W, SIZE>(memory, registers, values, span)
            },
        )
    }
    if by_location!(load(memory, transfer)) {
        return Ok(());
    }
    by_size!(sized(memory, transfer))
}

/// Where lanes write the same location, the highest wins.
pub(crate) fn store(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_span(
            memory,
            transfer,
            #[inline(always)]
            |memory, registers, values, span| {
                scattered::store::<W, SIZE>(memory, registers, values, span)
            },
        )
    }
    if by_location!(store(memory, transfer)) {
        return Ok(());
    }
    by_size!(sized(memory, transfer))
}

/// The same, and it tells whether memory is then other than it was.
pub(crate) fn store_and_compare(memory: &mut Memory, transfer: Transfer) -> Result<bool> {
    let (access, size) = (transfer.access, transfer.access.ty.size());
    let mut before = Vec::new();
    for lane in transfer.lanes.lanes() {
        let address = access.generic(transfer.registers.get(transfer.address, lane));
        let (region, start) = memory.check(lane, address, access.size())?;
        for location in (0..access.elements).map(|index| (region, start + index * size)) {
            before.push((lane, location, memory.read_checked(lane, location, size)?));
        }
    }
    store(memory, transfer)?;
    before.into_iter().try_fold(false, |differs, (lane, location, old)| {
        Ok(differs || memory.read_checked(lane, location, size)? != old)
    })
}

/// Shows all the parts of an access to its watcher, if it has one, which then sees no more of it.
#[inline(always)]
pub(crate) fn survey(memory: &mut Memory, transfer: &mut Transfer) -> Result<()> {
    #[inline(never)]
    fn show(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_span(memory, transfer, |_, _, _, _| Ok(()))
    }
    let Some(watcher) = transfer.watcher.take() else { return Ok(()) };
    show(memory, Transfer { registers: transfer.registers, watcher: Some(watcher), ..*transfer })
}

/// Divides the lanes, in their order, into spans that fit their regions.
#[inline(always)]
pub(super) fn each_span(
    memory: &mut Memory,
    Transfer { registers, access, address, values, lanes, mut watcher, .. }: Transfer,
    mut visit: impl FnMut(&mut Memory, &mut Registers, &[Slot], &Span) -> Result<()>,
) -> Result<()> {
    memory.simulator.backend.vectorize(
        #[inline(always)]
        || {
            let mut distances = None;
            for index in lanes.chunks() {
                let mut left = lanes.chunk(index);
                let mut goes_singly = left.count_ones() <= FEW_LANES;
                while left != 0 {
                    let lane = index * CHUNK + left.trailing_zeros() as usize;
                    let part = match goes_singly {
                        true => left & left.wrapping_neg(),
                        false => left & memory.shared.gang.lanes_that_share_memory_with(lane),
                    };
                    match Span::of(
                        memory,
                        registers,
                        (access, address),
                        (index, part),
                        &mut distances,
                    ) {
                        Some(span) => {
                            if let Some(watcher) = &mut watcher {
                                watcher.see(
                                    memory,
                                    registers,
                                    &Part::of_span(&span, access.size()),
                                )?;
                            }
                            visit(memory, registers, values, &span)?;
                            left &= !part;
                        }
                        None if part.is_power_of_two() => {
                            let address = access.generic(registers.get(address, lane));
                            return memory.check(lane, address, access.size()).map(drop);
                        }
                        None => goes_singly = true,
                    }
                }
            }
            Ok(())
        },
    )
}
