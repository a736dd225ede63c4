//! Atomic instructions. The lanes take their turns from the lowest.

use super::access::{each_span, survey};
use super::change::Change;
use super::region::Region;
use super::scattered::with_rows;
use super::spaces::Memory;
use super::span::Span;
use super::transfer::Transfer;
use super::update::Updater;
use crate::error::Result;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::execute::tile::registers::{Registers, Word};
use crate::form::cooperation::Update;
use crate::form::program::Access;

/// It tells whether memory may have changed.
pub(crate) fn update(
    memory: &mut Memory,
    mut transfer: Transfer,
    update: Update,
    step: &Act,
) -> Result<bool> {
    let (access, mut has_changed) = (transfer.access, false);
    if transfer.values.len() > 1 {
        survey(memory, &mut transfer)?;
        for lane in transfer.lanes.lanes() {
            has_changed |= in_lane(memory, transfer.registers, (access, update), step, lane)?;
        }
        return Ok(has_changed);
    }
    each_span(
        memory,
        transfer,
        #[inline(always)]
        |memory, registers, _, span| {
            let job = (access, update);
            has_changed |= match access.ty.size() {
                2 => in_span::<u32, 2>(memory, registers, job, step, span)?,
                4 => in_span::<u32, 4>(memory, registers, job, step, span)?,
                _ => in_span::<u64, 8>(memory, registers, job, step, span)?,
            };
            Ok(())
        },
    )?;
    Ok(has_changed)
}

/// For an instruction with one operand.
#[inline(always)]
fn in_span<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &mut Registers,
    (access, update): (&Access, Update),
    step: &Act,
    span: &Span,
) -> Result<bool> {
    let lanes = Bits(span.lanes).map(|lane| span.chunk * CHUNK + lane);
    if span.region == Region::Local {
        return lanes.into_iter().try_fold(false, |any, lane| {
            Ok(any | in_lane(memory, registers, (access, update), step, lane)?)
        });
    }
    let (updater, mut olds) =
        (Updater::new(update, access.ty, span.region), step.results_are_read.then_some([0; CHUNK]));
    let operands = registers.chunk_of_each::<W, 1>([step.operands[1]], span.chunk);
    let has_changed = with_rows::<W, SIZE, 1, _>(
        memory.simulator.backend,
        operands,
        span,
        #[inline(always)]
        |rows| {
            let olds = olds.as_mut().map(|olds| &mut olds[..]);
            memory.change(span.region, span.range(SIZE), Change::Update(updater, rows, olds))
        },
    )?;
    lanes
        .zip(olds.iter().flatten())
        .for_each(|(lane, &old)| registers.set(step.results[0], lane, old));
    Ok(has_changed)
}

#[inline(never)]
fn in_lane(
    memory: &mut Memory,
    registers: &mut Registers,
    (access, update): (&Access, Update),
    step: &Act,
    lane: usize,
) -> Result<bool> {
    let (compared, given) = step.operands[1..].split_at(step.operands.len() - 1 - access.elements);
    let (start, size) = (access.generic(registers.get(step.operands[0], lane)), access.ty.size());
    let (region, offset) = memory.check(lane, start, access.size())?;
    let (updater, mut is_wanted, mut has_changed) =
        (Updater::new(update, access.ty, region), true, false);
    for (index, &expected) in compared.iter().enumerate() {
        is_wanted &= memory.read_checked(lane, (region, offset + index * size), size)?
            == registers.get(expected, lane);
    }
    for (index, (&result, &operand)) in step.results.iter().zip(given).enumerate() {
        let location = (region, offset + index * size);
        let old = memory.read_checked(lane, location, size)?;
        let new = match is_wanted {
            true => updater.updated(memory.simulator, old, registers.get(operand, lane)),
            false => old,
        };
        memory.write_checked(lane, location, size, new)?;
        registers.set(result, lane, old);
        has_changed |= new != old;
    }
    Ok(has_changed)
}
