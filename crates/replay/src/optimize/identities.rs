//! An instruction that only passes on an operand is taken out. Long multiplication with carries
//! leaves many: sums with zero, conversions to the same width, and halves of what was just packed.

use crate::form::op::IntegerOp::{Add, Or, Sub};
use crate::form::op::{Mode, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::uses::forward_results;

pub(super) fn drop(routine: &mut Routine) {
    let mut halves = vec![None; routine.types.len()];
    forward_results(routine, |instruction| {
        if let (Some(Op::Pack(half)), &[low, high]) = (instruction.op(), &instruction.operands[..])
        {
            halves[instruction.results[0]] = Some((half.bits(), [low, high]));
        }
        passed_on(instruction, &halves)
    });
}

/// `halves` has the width and the operands of each value that was packed.
fn passed_on(instruction: &Instruction, halves: &[Option<(u32, [Operand; 2])>]) -> Option<Operand> {
    match (instruction.op()?, &instruction.operands[..]) {
        (Op::Integer(Add | Sub | Or, _), &[x, Operand::Constant(0)]) => Some(x),
        (Op::Convert { to, from, mode: Mode::PLAIN }, &[x]) if to == from && to.is_integer() => {
            Some(x)
        }
        (Op::Extract { part, index, .. }, &[whole]) => {
            let (bits, operands) = halves[whole.value()?]?;
            (bits == part.bits()).then(|| operands[index as usize])
        }
        _ => None,
    }
}
