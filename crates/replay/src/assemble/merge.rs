//! Equal instructions become one, and dead ones go. Neither changes a bit by itself, but together
//! they decide how many readers a product has.

use std::collections::HashMap;

use crate::form::op::{FloatOp, Op};
use crate::form::program::{Operand, Routine, Value};
use crate::form::uses::{Replacements, retain_parameters};

pub(super) fn equal_instructions(routine: &mut Routine) {
    let mut replacements = Replacements::none(routine);
    for block in &mut routine.blocks {
        let mut earlier = HashMap::new();
        block.instructions.retain_mut(|instruction| {
            replacements.apply(&mut instruction.operands);
            let Some(op) = instruction.op() else { return true };
            let mut operands = instruction.operands.clone();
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
    let mut needs: Vec<Vec<Operand>> = vec![Vec::new(); routine.types.len()];
    let mut pending = Vec::new();
    for block in &routine.blocks {
        for instruction in &block.instructions {
            match instruction.op() {
                Some(_) => needs[instruction.results[0]].clone_from(&instruction.operands),
                None => pending.extend(&instruction.operands),
            }
        }
        let arguments: usize = block.exit.edges().iter().map(|edge| edge.arguments.len()).sum();
        pending.extend(block.exit.operands().take(block.exit.operands().count() - arguments));
        for edge in block.exit.edges() {
            let parameters = &routine.blocks[edge.to].parameters;
            parameters
                .iter()
                .zip(&edge.arguments)
                .for_each(|(&parameter, &argument)| needs[parameter].push(argument));
        }
    }
    let mut is_live = vec![false; routine.types.len()];
    while let Some(operand) = pending.pop() {
        if let Operand::Value(value) = operand {
            is_live[value] = true;
            pending.append(&mut needs[value]);
        }
    }
    retain_parameters(routine, |parameter: Value| is_live[parameter]);
    for block in &mut routine.blocks {
        block
            .instructions
            .retain(|instruction| instruction.op().is_none() || is_live[instruction.results[0]]);
    }
}
