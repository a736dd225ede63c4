//! Atomic instructions. The lanes take their turns from the lowest.

use mufu::Simulator;

use super::mask::Mask;
use super::memory::Memory;
use super::plan::Act;
use super::registers::Registers;
use crate::error::Result;
use crate::form::address::{self, SHARED};
use crate::form::cooperation::Update;
use crate::form::op::{Mode, Op};
use crate::form::program::Access;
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
    for lane in lanes.lanes() {
        let start = access.generic(registers.get(step.operands[0], lane));
        let (region, _) = memory.check(lane, start, access.size())?;
        for (index, &result) in step.results.iter().enumerate() {
            let address = start + (index * size) as u64;
            let (old, operand) = (
                memory.read_one(lane, address, size)?,
                registers.get(step.operands[1 + index], lane),
            );
            let new = match update {
                // Only global memory's adder flushes subnormals.
                Update::Combine(Op::Float(op, ty, _)) if region == SHARED => {
                    evaluate(simulator, Op::Float(op, ty, Mode::NEAREST), [old, operand, 0, 0])
                }
                Update::Combine(op) => evaluate(simulator, op, [old, operand, 0, 0]),
                Update::Exchange => operand,
                Update::CompareAndSwap if old == operand => registers.get(step.operands[2], lane),
                Update::CompareAndSwap => old,
                Update::Increment if old >= operand => 0,
                Update::Increment => old + 1,
                Update::Decrement if old == 0 || old > operand => operand,
                Update::Decrement => old - 1,
            };
            memory.write_one(lane, address::split(address), size, new)?;
            registers.set(result, lane, old);
        }
    }
    Ok(())
}
