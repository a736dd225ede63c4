//! The assembler knows the range of some f32 values, such as a sine's or a square's, and settles
//! the comparisons that those ranges decide. It does so as if no value could be NaN.

use mufu::Meaning;

use super::places::{Judge, Rule};
use crate::form::op::{FloatOp, Op, Relation};
use crate::form::program::{Operand, Routine};
use crate::form::types::Type::F32;
use crate::form::uses::Replacements;

/// The least value and the greatest.
type Range = [f32; 2];

const ANY: Range = [f32::NEG_INFINITY, f32::INFINITY];

/// Tells whether it has changed anything.
pub(super) fn settle_comparisons(routine: &mut Routine, judge: &mut Judge) -> bool {
    let decisions = [
        "a comparison is settled by its operands' ranges, even for NaN",
        "a comparison is made, though its operands' ranges settle it",
    ];
    let (mut ranges, mut replacements, mut changed) =
        (vec![ANY; routine.types.len()], Replacements::none(routine), false);
    for instruction in routine.blocks.iter().flat_map(|block| &block.instructions) {
        let Some(op) = instruction.op() else { continue };
        let range = |place: usize| match instruction.operands.get(place) {
            Some(&Operand::Value(value)) => ranges[value],
            Some(&Operand::Constant(bits)) => [f32::from_bits(bits as u32); 2],
            None => ANY,
        };
        let (a, b, result) = (range(0), range(1), instruction.results[0]);
        if let Op::Compare { relation, ty: F32, .. } = op
            && let Some(holds) = settled(relation, a, b)
            && judge.rewrites(Rule::Range, instruction.line, true, decisions)
        {
            replacements.set(result, Operand::Constant(holds.into()));
            changed = true;
        } else if op.result() == F32 {
            let range =
                range_of(op, a, b, instruction.operands.first() == instruction.operands.get(1));
            ranges[result] = if range[0] <= range[1] { range } else { ANY };
        }
    }
    replacements.apply_everywhere(routine);
    changed
}

fn settled(Relation(relation): Relation, a: Range, b: Range) -> Option<bool> {
    let is_less = |a: Range, b: Range| (a[1] < b[0] || a[0] >= b[1]).then_some(a[1] < b[0]);
    match relation {
        _ if a == ANY || b == ANY => None,
        Relation::LESS => is_less(a, b),
        Relation::GREATER => is_less(b, a),
        _ => None,
    }
}

fn range_of(op: Op, [low, high]: Range, b: Range, operands_are_one: bool) -> Range {
    match op {
        Op::Unit(unit)
            if matches!(unit.0.meanings[0], Meaning::Sin | Meaning::Cos | Meaning::Tanh) =>
        {
            [-1.0, 1.0]
        }
        Op::Unit(unit) if unit.0.meanings[0] == Meaning::Exp2 => [0.0, f32::INFINITY],
        Op::Convert { mode, .. } if mode.sat => [0.0, 1.0],
        Op::Select(_) => [low.min(b[0]), high.max(b[1])],
        Op::Float(op, _, mode) if !mode.sat => match op {
            FloatOp::Neg => [-high, -low],
            FloatOp::Abs => [0.0, high.max(-low)],
            FloatOp::Add => [low + b[0], high + b[1]],
            FloatOp::Sub => [low - b[1], high - b[0]],
            FloatOp::Mul if operands_are_one => [0.0, (low * low).max(high * high)],
            FloatOp::Mul => {
                let corners = [low * b[0], low * b[1], high * b[0], high * b[1]];
                let ends =
                    [f32::min, f32::max].map(|pick| corners.into_iter().fold(f32::NAN, pick));
                if corners.iter().any(|corner| corner.is_nan()) { ANY } else { ends }
            }
            _ => ANY,
        },
        _ => ANY,
    }
}
