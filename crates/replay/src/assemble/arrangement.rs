//! Whether two programs from one source do the same arithmetic. The compiler can arrange a function's code
//! otherwise in a kernel than on its own, and the assembler may then fuse other products.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::form::op::{FloatOp, Op};
use crate::form::program::{Instruction, Operand, Program, Routine};
use crate::form::uses::Uses;

/// An instruction is known by what it computes from this many levels of its operands.
const DEPTH: usize = 3;

fn is_arithmetic(instruction: &Instruction) -> bool {
    matches!(
        instruction.op(),
        Some(
            Op::Unit(_)
                | Op::Float(
                    FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::MulScaled | FloatOp::Fma,
                    ..
                )
        )
    )
}

/// A digest of what an operand is computed from, whatever its signs and the order of its factors.
fn digest(routine: &Routine, uses: &Uses, operand: Operand, depth: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    let writer =
        operand.value().and_then(|value| uses.writer[value]).map(|position| routine.at(position));
    match writer.zip(writer.and_then(Instruction::op)) {
        Some((neg, Op::Float(FloatOp::Neg, ..))) if depth > 0 => {
            return digest(routine, uses, neg.operands[0], depth);
        }
        Some((instruction, op)) if depth > 0 && is_arithmetic(instruction) => {
            let mut operands = Vec::from_iter(
                instruction.operands.iter().map(|&x| digest(routine, uses, x, depth - 1)),
            );
            let commuting = operands.len().min(2);
            operands[..commuting].sort_unstable();
            let op = if let Op::Float(FloatOp::Sub, ty, mode) = op {
                Op::Float(FloatOp::Add, ty, mode)
            } else {
                op
            };
            (op, operands).hash(&mut hasher);
        }
        _ => operand.constant().is_some().hash(&mut hasher),
    }
    hasher.finish()
}

/// The line and the digest of each arithmetic instruction, for each basic block.
fn arithmetic(program: &Program) -> Vec<Vec<(u32, u64)>> {
    let of_routine = |routine: &Routine| {
        let uses = Uses::of(routine);
        let described = |each: &Instruction| {
            (each.line, digest(routine, &uses, Operand::Value(each.results[0]), DEPTH))
        };
        let basic_blocks = routine.basic_blocks.iter().map(|bb| {
            bb.instructions.iter().filter(|each| is_arithmetic(each)).map(described).collect()
        });
        basic_blocks.collect::<Vec<Vec<_>>>()
    };
    program.routines.iter().flat_map(of_routine).filter(|bb| !bb.is_empty()).collect()
}

/// Whether they have the same arithmetic in the same basic blocks.
pub(crate) fn are_arranged_alike(first: &Program, second: &Program) -> bool {
    let [first, second] = [first, second].map(|program| {
        let sorted = |bb: Vec<(u32, u64)>| {
            let mut digests = Vec::from_iter(bb.into_iter().map(|(_, digest)| digest));
            digests.sort_unstable();
            digests
        };
        Vec::from_iter(arithmetic(program).into_iter().map(sorted))
    });
    first == second
}

/// The lines of the arithmetic that one program has, and the other has nowhere.
pub(super) fn lines_unlike(own: &Program, other: &Program) -> Vec<u32> {
    let others: HashSet<_> =
        arithmetic(other).into_iter().flatten().map(|(_, digest)| digest).collect();
    arithmetic(own)
        .into_iter()
        .flatten()
        .filter(|(_, digest)| !others.contains(digest))
        .map(|(line, _)| line)
        .collect()
}
