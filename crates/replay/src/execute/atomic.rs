//! Atomic instructions. The lanes take their turns from the lowest.

use mufu::Simulator;

use super::kernels::sum;
use super::mask::Mask;
use super::memory::Memory;
use super::plan::Act;
use super::registers::Registers;
use crate::error::Result;
use crate::form::address::SHARED;
use crate::form::cooperation::Update;
use crate::form::op::{FloatOp, IntegerOp, Mode, Op};
use crate::form::program::Access;
use crate::form::types::Type;
use crate::meaning::evaluate;

pub(super) fn update(
    simulator: Simulator,
    memory: &mut Memory,
    registers: &mut Registers,
    (access, update): (&Access, Update),
    step: &Act,
    lanes: &Mask,
) -> Result<()> {
    let size = access.ty.size();
    lanes.lanes().try_for_each(|lane| {
        let start = access.generic(registers.get(step.operands[0], lane));
        let (region, offset) = memory.check(lane, start, access.size())?;
        for (index, &result) in step.results.iter().enumerate() {
            let (place, operand) =
                ((region, offset + index * size), registers.get(step.operands[1 + index], lane));
            let old = memory.read_checked(lane, place, size)?;
            let new = match update {
                Update::Combine(op) => combine(simulator, op, region, old, operand),
                Update::Exchange => operand,
                Update::CompareAndSwap if old == operand => registers.get(step.operands[2], lane),
                Update::CompareAndSwap => old,
                Update::Increment if old >= operand => 0,
                Update::Increment => old + 1,
                Update::Decrement if old == 0 || old > operand => operand,
                Update::Decrement => old - 1,
            };
            memory.write_checked(lane, place, size, new)?;
            registers.set(result, lane, old);
        }
        Ok(())
    })
}

/// The usual sums are in the host's arithmetic. Only global memory's adder flushes subnormals.
#[inline(always)]
fn combine(simulator: Simulator, op: Op, region: usize, old: u64, operand: u64) -> u64 {
    let (a, b) = (old as u32, operand as u32);
    match op {
        Op::Integer(IntegerOp::Add, ty) => old.wrapping_add(operand) & ty.mask(),
        Op::Float(FloatOp::Add, Type::F32, mode) if mode.ftz && region != SHARED => {
            sum::<true>(a, b).into()
        }
        Op::Float(FloatOp::Add, Type::F32, _) => sum::<false>(a, b).into(),
        Op::Float(op, ty, _) if region == SHARED => {
            evaluate(simulator, Op::Float(op, ty, Mode::NEAREST), [old, operand, 0, 0])
        }
        _ => evaluate(simulator, op, [old, operand, 0, 0]),
    }
}
