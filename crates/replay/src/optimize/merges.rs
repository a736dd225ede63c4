//! An instruction that only finishes another's result becomes part of that one, which saves a pass over the lanes.

use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Routine, Value};
use crate::form::types::Type::F32;
use crate::form::uses::Uses;

pub(super) fn join_pairs(routine: &mut Routine) {
    let (uses, mut merged) = (Uses::of(routine), Vec::new());
    for (position, second) in routine.instructions() {
        let (Some(op), &[link]) = (second.op(), &second.operands[..]) else { continue };
        let is_beside = |value: Value| uses.writer[value].is_some_and(|(bb, _)| bb == position.0);
        let first = uses
            .source(routine, link)
            .filter(|_| uses.is_read_once(link) && link.value().is_some_and(is_beside));
        if let Some((first, operands)) = first
            && let Some(op) = both(first, op)
        {
            merged.push((
                position,
                Instruction::compute(op, operands, second.results[0], second.line),
            ));
        }
    }
    routine.replace_instructions(merged);
}

/// The usual pairs are those of `expf`.
fn both(first: Op, second: Op) -> Option<Op> {
    const SATURATED: Mode = Mode { sat: true, ..Mode::PLAIN };
    Some(match (first, second) {
        (
            Op::Float(FloatOp::Fma, F32, Mode::NEAREST),
            Op::Convert { to: F32, from: F32, mode: SATURATED },
        ) => Op::Float(FloatOp::Fma, F32, Mode { sat: true, ..Mode::NEAREST }),
        (
            Op::Float(FloatOp::Add, F32, Mode::PLAIN | Mode::NEAREST),
            Op::Float(FloatOp::Neg, F32, Mode::PLAIN),
        ) => Op::Float(FloatOp::NegatedSum, F32, Mode::NEAREST),
        _ => return None,
    })
}
