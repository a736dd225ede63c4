//! Equal instructions become one, and dead ones go. Neither changes a bit by itself, but together
//! they decide how many readers a product has.

use std::collections::HashMap;

use crate::form::lists::Lists;
use crate::form::op::{FloatOp, MAX_OPERANDS, Op};
use crate::form::program::{Operand, Routine, Value};
use crate::form::uses::{Replacements, retain_parameters};

pub(super) fn equal_instructions(routine: &mut Routine) {
    let mut replacements = Replacements::none(routine);
    for bb in &mut routine.basic_blocks {
        let mut earlier = HashMap::with_capacity(bb.instructions.len());
        bb.instructions.retain_mut(|instruction| {
            replacements.apply(&mut instruction.operands);
            let Some(op) = instruction.op() else { return true };
            let mut operands = [Operand::Constant(0); MAX_OPERANDS];
            operands[..instruction.operands.len()].copy_from_slice(&instruction.operands);
            if matches!(op, Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, ..)) {
                operands[..2].sort_unstable();
            }
            let result = instruction.results[0];
            let first = *earlier.entry((op, operands)).or_insert(result);
            if first != result {
                replacements.set(result, Operand::Value(first));
            }
            first == result
        });
    }
    replacements.apply_everywhere(routine);
}

pub(crate) fn drop_dead(routine: &mut Routine) {
    let (mut needs, mut pending) = (Vec::new(), Vec::new());
    for bb in &routine.basic_blocks {
        for instruction in &bb.instructions {
            let values = instruction.operands.iter().filter_map(|operand| operand.value());
            match instruction.op() {
                Some(_) => needs.extend(values.map(|value| (instruction.results[0], value))),
                None => pending.extend(values),
            }
        }
        let arguments: usize = bb.exit.edges().iter().map(|edge| edge.arguments.len()).sum();
        let own = bb.exit.operands().take(bb.exit.operands().count() - arguments);
        pending.extend(own.filter_map(|operand| operand.value()));
        for edge in bb.exit.edges() {
            needs.extend(routine.passed_values(edge));
        }
    }
    let is_live = Lists::of(routine.types.len(), &needs).reached_from(pending);
    retain_parameters(routine, |parameter: Value| is_live[parameter]);
    for bb in &mut routine.basic_blocks {
        bb.instructions
            .retain(|instruction| instruction.op().is_none() || is_live[instruction.results[0]]);
    }
}
