//! The first routine's frame is at the start of local memory, so the addresses in it are constants.

use super::fold::on_constants;
use crate::form::program::{Action, Effect, Instruction, Operand, Routine};
use crate::form::uses::Replacements;

pub(super) fn fix_addresses(first: &mut Routine) {
    let mut replacements = Replacements::none(first);
    for block in &mut first.blocks {
        block.instructions.retain_mut(|instruction| {
            replacements.apply(&mut instruction.operands);
            let bits = constant_result(instruction);
            bits.inspect(|&bits| replacements.set(instruction.results[0], Operand::Constant(bits)))
                .is_none()
        });
    }
    replacements.apply_everywhere(first);
}

fn constant_result(instruction: &Instruction) -> Option<u64> {
    match instruction.action {
        Action::Effect(Effect::Frame) => Some(0),
        Action::Compute(op) if instruction.operands.iter().all(|x| x.constant().is_some()) => {
            on_constants(op, instruction.operands.iter().filter_map(|x| x.constant()))
        }
        _ => None,
    }
}
