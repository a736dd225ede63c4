//! Which of a kernel's values may be [implicit](crate::execute::implicit): the integers and the predicates that
//! it makes from its arguments and from a thread's position alone.

use crate::form::op::Op;
use crate::form::program::{Action, Effect, Instruction, Routine};

/// For each value.
pub(super) fn possible(routine: &Routine) -> Vec<bool> {
    let mut is_possible = vec![false; routine.types.len()];
    if !routine.has_prologue {
        return is_possible;
    }
    routine.basic_blocks[0].parameters.iter().for_each(|&argument| is_possible[argument] = true);
    // A parameter is so if any edge may bring one. A loop's first edge tells that well enough.
    for (index, bb) in routine.basic_blocks.iter().enumerate() {
        for instruction in &bb.instructions {
            let mut values = instruction.operands.iter().filter_map(|operand| operand.value());
            let verdict =
                keeps_patterns(instruction, index == 0) && values.all(|value| is_possible[value]);
            instruction.results.iter().for_each(|&result| is_possible[result] = verdict);
        }
        for edge in bb.exit.edges().iter().filter(|edge| edge.to > index) {
            for (parameter, argument) in routine.passed(edge) {
                let is_index = !routine.types[parameter].is_float();
                is_possible[parameter] |=
                    is_index && argument.value().is_none_or(|value| is_possible[value]);
            }
        }
    }
    is_possible
}

fn keeps_patterns(instruction: &Instruction, is_in_prologue: bool) -> bool {
    match instruction.action {
        Action::Compute(Op::Float(..) | Op::Unit(_) | Op::Test(..)) | Action::Chain(_) => false,
        Action::Compute(op) => {
            !op.result().is_float() && !op.operands().iter().any(|ty| ty.is_float())
        }
        Action::Effect(Effect::Special(_)) => true,
        Action::Effect(_) => is_in_prologue,
    }
}
