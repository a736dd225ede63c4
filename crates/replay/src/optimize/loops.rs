//! A loop of one basic block and a few known turns is written out. Its counters and the addresses that it
//! steps through then become constants. That is how the library reduces a huge angle.

use std::collections::HashMap;

use super::fold::constant_result;
use crate::form::program::{Action, BasicBlock, Effect, Exit, Operand, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::Replacements;

const MOST_TURNS: usize = 8;
const LONGEST_BODY: usize = 32;

/// What each value of a loop's basic block is in one turn.
type Turn = HashMap<Value, Operand>;

pub(super) fn unroll(routine: &mut Routine) {
    let mut last_turns = Vec::new();
    for (index, predecessors) in routine.predecessors().into_iter().enumerate() {
        let [before, again] = predecessors[..] else { continue };
        let Routine { basic_blocks, types, .. } = routine;
        let entry = basic_blocks[before].exit.edges().iter().position(|edge| edge.to == index);
        if let Some(entry) = entry.filter(|_| again == index && is_simple(&basic_blocks[index]))
            && let first = &basic_blocks[before].exit.edges()[entry].arguments
            && let Some((bb, last_turn)) = written_out(&basic_blocks[index], index, first, types)
        {
            basic_blocks[index] = bb;
            basic_blocks[before].exit.edges_mut()[entry].arguments.clear();
            last_turns.extend(last_turn);
        }
    }
    let mut replacements = Replacements::none(routine);
    last_turns.into_iter().for_each(|(value, operand)| replacements.set(value, operand));
    replacements.apply_everywhere(routine);
}

fn is_simple(body: &BasicBlock) -> bool {
    body.instructions.len() <= LONGEST_BODY
        && body.instructions.iter().all(|instruction| {
            use {Action as A, Effect as E};
            matches!(instruction.action, A::Compute(_) | A::Effect(E::Load(_) | E::Store(_)))
        })
}

/// The basic block that does every turn of the loop at `index`, and the last of those turns.
fn written_out(
    body: &BasicBlock,
    index: usize,
    first_arguments: &[Operand],
    types: &mut Vec<Type>,
) -> Option<(BasicBlock, Turn)> {
    let Exit::Branch { condition, edges, .. } = &body.exit else { return None };
    let in_turn = |turn: &Turn, operand: Operand| {
        operand.value().and_then(|value| turn.get(&value).copied()).unwrap_or(operand)
    };
    let (mut arguments, mut instructions) = (first_arguments.to_vec(), Vec::new());
    for _ in 0..MOST_TURNS {
        let mut turn: Turn = body.parameters.iter().copied().zip(arguments).collect();
        for mut instruction in body.instructions.iter().cloned() {
            instruction.operands.iter_mut().for_each(|operand| *operand = in_turn(&turn, *operand));
            if let Some(bits) = constant_result(&instruction) {
                turn.insert(instruction.results[0], Operand::Constant(bits));
                continue;
            }
            for result in &mut instruction.results {
                turn.insert(*result, Operand::Value(types.len()));
                types.push(types[*result]);
                *result = types.len() - 1;
            }
            instructions.push(instruction);
        }
        let edge = &edges[usize::from(in_turn(&turn, *condition).constant()? == 0)];
        if edge.to != index {
            let exit = Exit::Jump(edge.clone());
            return Some((BasicBlock { parameters: Vec::new(), instructions, exit }, turn));
        }
        arguments = edge.arguments.iter().map(|&argument| in_turn(&turn, argument)).collect();
    }
    None
}
