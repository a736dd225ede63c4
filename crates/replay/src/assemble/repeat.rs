//! A sum that is fused for some of its readers is computed again, as it is written, for the others.

use std::collections::{HashMap, HashSet};

use super::known::reached_from;
use super::listing::is_move;
use super::products::Repeat;
use crate::form::program::{Instruction, Operand, Routine, Value};

/// `sum` is the instruction as it was before it was fused.
pub(super) fn compute_again(
    routine: &mut Routine,
    sum: Instruction,
    Repeat { values, plain_readers }: &Repeat,
) {
    let is_repeated =
        |each: &Instruction| each.results.first().is_some_and(|value| values.contains(value));
    let carried = |each: &Instruction| if is_move(each) { usize::MAX } else { 0 };
    // Each value that may be one of the repeated ones, moved about, gets a second version too.
    let is_doubled = reached_from(routine, values.clone(), carried);
    let doubled = (0..is_doubled.len()).filter(|&value| is_doubled[value]);
    let second: HashMap<Value, Value> =
        doubled.map(|value| (value, routine.new_value(routine.types[value]))).collect();
    let in_second = |operand: &Operand| {
        operand
            .value()
            .and_then(|value| second.get(&value))
            .map_or(*operand, |&value| Operand::Value(value))
    };

    let mut plain_operands = HashSet::new();
    for &(line, value) in plain_readers {
        let is_reached = reached_from(routine, vec![value], carried);
        plain_operands.extend(
            second
                .keys()
                .filter(|&&own| is_reached.get(own) == Some(&true))
                .map(|&own| (line, own)),
        );
    }
    let doubled_parameters: Vec<Vec<usize>> = (routine.basic_blocks.iter())
        .map(|bb| {
            (0..bb.parameters.len())
                .filter(|&index| second.contains_key(&bb.parameters[index]))
                .collect()
        })
        .collect();
    for (bb, indices) in routine.basic_blocks.iter_mut().zip(&doubled_parameters) {
        indices.iter().for_each(|&index| bb.parameters.push(second[&bb.parameters[index]]));
        for edge in bb.exit.edges_mut() {
            doubled_parameters[edge.to]
                .iter()
                .for_each(|&index| edge.arguments.push(in_second(&edge.arguments[index])));
        }
        for mut instruction in std::mem::take(&mut bb.instructions) {
            match instruction.results.first().and_then(|value| second.get(value)) {
                Some(&result) if instruction.results == sum.results => {
                    bb.instructions.push(Instruction { results: vec![result], ..sum.clone() });
                }
                Some(&result) if is_repeated(&instruction) || is_move(&instruction) => {
                    let operands = instruction.operands.iter().map(in_second).collect();
                    bb.instructions.push(Instruction {
                        operands,
                        results: vec![result],
                        ..instruction.clone()
                    });
                }
                _ => {
                    let line = instruction.line;
                    let is_plain = |operand: &&mut Operand| {
                        operand.value().is_some_and(|value| plain_operands.contains(&(line, value)))
                    };
                    instruction
                        .operands
                        .iter_mut()
                        .filter(is_plain)
                        .for_each(|operand| *operand = in_second(operand));
                }
            }
            bb.instructions.push(instruction);
        }
    }
}
