//! The assembler knows the range of some f32 values, such as a sine's or a square's, and settles
//! the comparisons that those ranges decide. It does so as if no value could be NaN.
//!
//! Where its machine code tells which it has settled, finer ranges do no harm, and explain more of them.

use mufu::Meaning;

use super::judge::Judge;
use super::places::Rule;
use crate::form::op::{FloatOp, Mode, Op, Relation};
use crate::form::program::{Operand, Routine};
use crate::form::types::Type::F32;
use crate::form::uses::Replacements;

/// The least value and the greatest.
type Range = [f32; 2];

const ANY: Range = [f32::NEG_INFINITY, f32::INFINITY];
const NOT_NEGATIVE: Range = [0.0, f32::INFINITY];

/// Tells whether it has changed anything.
pub(super) fn settle_comparisons(routine: &mut Routine, judge: &mut Judge) -> bool {
    let decisions = [
        "a comparison is settled by its operands' ranges, even for NaN",
        "a comparison is made, though its operands' ranges settle it",
    ];
    let is_fine = !judge.predicts();
    let (mut ranges, mut replacements, mut changed) =
        (vec![ANY; routine.types.len()], Replacements::none(routine), false);
    for instruction in routine.basic_blocks.iter().flat_map(|bb| &bb.instructions) {
        let Some(op) = instruction.op() else { continue };
        let range = |place: usize| match instruction.operands.get(place) {
            Some(&Operand::Value(value)) => ranges[value],
            Some(&Operand::Constant(bits)) => [f32::from_bits(bits as u32); 2],
            None => ANY,
        };
        let (a, b, result) = (range(0), range(1), instruction.results[0]);
        if let Op::Compare { relation, ty: F32, .. } = op
            && (is_fine || matches!(relation.0, Relation::LESS | Relation::GREATER))
            && let Some(holds) = settled(relation, a, b)
            && judge.rewrites(Rule::Range, instruction, true, decisions)
        {
            replacements.set(result, Operand::Constant(holds.into()));
            changed = true;
        } else if op.result() == F32 {
            let operands_are_one = instruction.operands.first() == instruction.operands.get(1);
            let fine =
                is_fine.then(|| fine_range_of(op, [a, b, range(2)], operands_are_one)).flatten();
            let range = fine.unwrap_or_else(|| range_of(op, a, b, operands_are_one));
            ranges[result] = if range[0] <= range[1] { range } else { ANY };
        }
    }
    replacements.apply_everywhere(routine);
    changed
}

fn settled(Relation(relation): Relation, a: Range, b: Range) -> Option<bool> {
    let outcomes = [
        (Relation::LESS, a[0] < b[1]),
        (Relation::EQUAL, a[0] <= b[1] && b[0] <= a[1]),
        (Relation::GREATER, a[1] > b[0]),
    ];
    let possible: u8 =
        outcomes.iter().map(|&(outcome, is_possible)| outcome * u8::from(is_possible)).sum();
    // A test for NaN alone is left as it is.
    let asks_order = ![0, 7].contains(&(relation & !Relation::UNORDERED));
    let is_known = a != ANY && b != ANY && possible != 0 && asks_order;
    (is_known && [0, possible].contains(&(relation & possible))).then_some(relation & possible != 0)
}

fn fine_range_of(op: Op, [a, b, c]: [Range; 3], operands_are_one: bool) -> Option<Range> {
    let as_float = |op| Op::Float(op, F32, Mode::PLAIN);
    Some(match op {
        Op::Unit(unit) => match unit.0.meanings[0] {
            Meaning::Sqrt | Meaning::ReciprocalSqrt => NOT_NEGATIVE,
            Meaning::Reciprocal if a[0] > 0.0 => NOT_NEGATIVE,
            _ => return None,
        },
        Op::Float(_, _, Mode { sat: true, .. }) => [0.0, 1.0],
        Op::Float(FloatOp::Min, ..) => [a[0].min(b[0]), a[1].min(b[1])],
        Op::Float(FloatOp::Max, ..) => [a[0].max(b[0]), a[1].max(b[1])],
        Op::Float(FloatOp::Sqrt, ..) => NOT_NEGATIVE,
        Op::Float(FloatOp::Fma, ..) => {
            let product = range_of(as_float(FloatOp::Mul), a, b, operands_are_one);
            range_of(as_float(FloatOp::Add), product, c, false)
        }
        Op::Convert { from: F32, mode, .. } if !mode.sat && !mode.integral => a,
        _ => return None,
    })
}

fn range_of(op: Op, [low, high]: Range, b: Range, operands_are_one: bool) -> Range {
    match op {
        Op::Unit(unit)
            if matches!(unit.0.meanings[0], Meaning::Sin | Meaning::Cos | Meaning::Tanh) =>
        {
            [-1.0, 1.0]
        }
        Op::Unit(unit) if unit.0.meanings[0] == Meaning::Exp2 => NOT_NEGATIVE,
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
