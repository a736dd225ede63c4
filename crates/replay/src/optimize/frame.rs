//! The first routine's frame is at the start of local memory, so its address is a constant.

use crate::form::op::Op;
use crate::form::program::{Action, Effect, Operand, Routine};

pub(super) fn fix_address(first: &mut Routine) {
    for instruction in first.basic_blocks.iter_mut().flat_map(|bb| &mut bb.instructions) {
        if let Action::Effect(Effect::Frame) = instruction.action {
            instruction.action = Action::Compute(Op::Move(first.types[instruction.results[0]]));
            instruction.operands = vec![Operand::Constant(0)];
        }
    }
}
