//! Atomic instructions. The lanes take their turns from the lowest.

use mufu::Simulator;

use super::region::Region;
use super::spaces::Memory;
use crate::error::Result;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::execute::vector::sum;
use crate::form::cooperation::Update;
use crate::form::op::{FloatOp, IntegerOp, Mode, Op};
use crate::form::program::Access;
use crate::form::types::Type;
use crate::meaning::evaluate;

/// It tells whether memory has changed.
pub(crate) fn update(
    simulator: Simulator,
    memory: &mut Memory,
    registers: &mut Registers,
    (access, update): (&Access, Update),
    step: &Act,
    lanes: &Mask,
) -> Result<bool> {
    let (size, mut has_changed) = (access.ty.size(), false);
    let (compared, given) = step.operands[1..].split_at(step.operands.len() - 1 - access.elements);
    lanes.lanes().try_for_each(|lane| {
        let start = access.generic(registers.get(step.operands[0], lane));
        let (region, offset) = memory.check(lane, start, access.size())?;
        let mut is_wanted = true;
        for (index, &expected) in compared.iter().enumerate() {
            is_wanted &= memory.read_checked(lane, (region, offset + index * size), size)?
                == registers.get(expected, lane);
        }
        for (index, (&result, &operand)) in step.results.iter().zip(given).enumerate() {
            let place = (region, offset + index * size);
            let old = memory.read_checked(lane, place, size)?;
            let new = if is_wanted {
                updated(simulator, update, region, old, registers.get(operand, lane))
            } else {
                old
            };
            memory.write_checked(lane, place, size, new)?;
            registers.set(result, lane, old);
            has_changed |= new != old;
        }
        Ok(())
    })?;
    Ok(has_changed)
}

/// An element's new value, where any comparison has held.
#[inline(always)]
pub(super) fn updated(
    simulator: Simulator,
    update: Update,
    region: Region,
    old: u64,
    operand: u64,
) -> u64 {
    match update {
        Update::Combine(op) => {
            combine(simulator, op, matches!(region, Region::Shared(_)), old, operand)
        }
        Update::Exchange | Update::CompareAndSwap => operand,
        Update::Increment if old >= operand => 0,
        Update::Increment => old + 1,
        Update::Decrement if old == 0 || old > operand => operand,
        Update::Decrement => old - 1,
    }
}

/// The usual sums are in the host's arithmetic. Only global memory's adder flushes subnormals.
#[inline(always)]
fn combine(simulator: Simulator, op: Op, is_shared: bool, old: u64, operand: u64) -> u64 {
    let (a, b) = (old as u32, operand as u32);
    match op {
        Op::Integer(IntegerOp::Add, ty) => old.wrapping_add(operand) & ty.mask(),
        Op::Float(FloatOp::Add, Type::F32, mode) if mode.ftz && !is_shared => {
            sum::<true>(a, b).into()
        }
        Op::Float(FloatOp::Add, Type::F32, _) => sum::<false>(a, b).into(),
        Op::Float(op, ty, _) if is_shared => {
            evaluate(simulator, Op::Float(op, ty, Mode::NEAREST), [old, operand, 0, 0])
        }
        _ => evaluate(simulator, op, [old, operand, 0, 0]),
    }
}
