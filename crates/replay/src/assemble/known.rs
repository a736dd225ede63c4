//! What can be known of a routine's values without running it.

use std::collections::HashMap;

use crate::form::lists::Lists;
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Effect, Instruction, Operand, Routine, Value};
use crate::form::special::Special;

/// Marks each value that a `start` leads to, past the edges between basic blocks, and past each
/// instruction's operands up to the number that `carried` gives.
pub(super) fn reached_from(
    routine: &Routine,
    starts: Vec<Value>,
    carried: impl Fn(&Instruction) -> usize,
) -> Vec<bool> {
    let mut links = Vec::new();
    for (_, instruction) in routine.instructions() {
        let operands = instruction.operands.iter().take(carried(instruction));
        for operand in operands.filter_map(|operand| operand.value()) {
            links.extend(instruction.results.iter().map(|&result| (operand, result)));
        }
    }
    for edge in routine.edges() {
        links
            .extend(routine.passed_values(edge).map(|(parameter, argument)| (argument, parameter)));
    }
    Lists::of(routine.types.len(), &links).reached_from(starts)
}

/// Whether each value comes from constants alone, by exact instructions. The assembler can compute such a
/// value, as it may a loop's counter once it has unrolled the loop.
pub(super) fn foldable(routine: &Routine) -> Vec<bool> {
    let varying =
        routine.instructions().filter(|(_, each)| matches!(each.op(), None | Some(Op::Unit(_))));
    let results = varying.flat_map(|(_, instruction)| &instruction.results);
    let starts = results.chain(&routine.basic_blocks[0].parameters).copied().collect();
    let carried =
        |each: &Instruction| if matches!(each.op(), Some(Op::Select(_))) { 2 } else { usize::MAX };
    reached_from(routine, starts, carried).into_iter().map(|varies| !varies).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Recipe {
    Compute(Op),
    /// The offset from the address, and the element's index.
    Load(u64, usize),
    Special(Special),
}

/// For each value, the first that is computed in the same way, or loaded from the same address. The
/// assembler may have merged the two, wherever they stand.
pub(super) fn twins(routine: &Routine) -> Vec<Value> {
    let (mut firsts, mut seen) = (Vec::from_iter(0..routine.types.len()), HashMap::new());
    for (_, instruction) in routine.instructions() {
        let first = |&operand: &Operand| {
            operand.value().map_or(operand, |value| Operand::Value(firsts[value]))
        };
        let mut operands: Vec<_> = instruction.operands.iter().map(first).collect();
        if matches!(
            instruction.op(),
            Some(Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, ..))
        ) {
            operands[..2].sort_unstable();
        }
        for (index, &result) in instruction.results.iter().enumerate() {
            let recipe = match &instruction.action {
                Action::Compute(op) => Recipe::Compute(*op),
                Action::Effect(Effect::Load(access)) => {
                    Recipe::Load(access.space.generic(access.offset), index)
                }
                Action::Effect(Effect::Special(special)) => Recipe::Special(*special),
                _ => continue,
            };
            firsts[result] = *seen.entry((recipe, operands.clone())).or_insert(result);
        }
    }
    firsts
}
