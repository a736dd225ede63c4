//! Short runs of instructions that the assembler replaces by others.

use super::places::{Judge, Rule};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::{Replacements, Uses, constant_factor};

pub(super) fn apply(routine: &mut Routine, judge: &mut Judge) {
    drop_factors_of_one(routine);
    drop_abs_of_square(routine);
    reciprocal_of_reciprocal(routine, judge);
    reciprocal_of_power(routine, judge);
}

/// A product with ±1 is a move or a negation, so it does not compete with another product to fuse.
fn drop_factors_of_one(routine: &mut Routine) {
    let (uses, original) = (Uses::of(routine), routine.clone());
    let mut replacements = Replacements::none(routine);
    for instruction in routine.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        let Some(Op::Float(
            FloatOp::Mul,
            ty @ (Type::F32 | Type::F64),
            mode @ Mode { rounding: None, sat: false, .. },
        )) = instruction.op()
        else {
            continue;
        };
        let Some((x, factor)) = constant_factor(&instruction.operands) else { continue };
        let factor = if ty == Type::F64 {
            f64::from_bits(factor)
        } else {
            f32::from_bits(factor as u32).into()
        };
        let is_flushed =
            matches!(uses.source(&original, x), Some((Op::Float(_, _, Mode { ftz: true, .. }), _)));
        let op = match factor {
            -1.0 => Op::Float(FloatOp::Neg, ty, mode),
            1.0 if mode.ftz && !is_flushed => Op::Convert { to: ty, from: ty, mode },
            1.0 => {
                replacements.set(instruction.results[0], x);
                continue;
            }
            _ => continue,
        };
        *instruction = Instruction::compute(op, &[x], instruction.results[0], instruction.line);
    }
    replacements.apply_everywhere(routine);
}

/// 1 / (1 / x) becomes x.
fn reciprocal_of_reciprocal(routine: &mut Routine, judge: &mut Judge) {
    let rcp = Op::unit("rcp.approx.ftz.f32");
    let decisions =
        ["the reciprocal of 1/x is taken as x", "the reciprocal of 1/x is taken by the unit"];
    let (uses, mut replacements) = (Uses::of(routine), Replacements::none(routine));
    for instruction in routine.blocks.iter().flat_map(|block| &block.instructions) {
        if instruction.op() == Some(rcp)
            && let Some((op, &[x])) =
                uses.source(routine, replacements.resolve(instruction.operands[0]))
            && op == rcp
            && judge.rewrites(Rule::Peephole, instruction.line, true, decisions)
        {
            replacements.set(instruction.results[0], x);
        }
    }
    replacements.apply_everywhere(routine);
}

/// That changes no bit, but lets the square fuse.
fn drop_abs_of_square(routine: &mut Routine) {
    let (uses, mut replacements) = (Uses::of(routine), Replacements::none(routine));
    for instruction in routine.blocks.iter().flat_map(|block| &block.instructions) {
        if let Some(Op::Float(FloatOp::Abs, ty, abs)) = instruction.op()
            && let Some((Op::Float(FloatOp::Mul, own, mul), [a, b])) =
                uses.source(routine, instruction.operands[0])
            && a == b
            && (ty, abs.ftz) == (own, mul.ftz)
        {
            replacements.set(instruction.results[0], instruction.operands[0]);
        }
    }
    replacements.apply_everywhere(routine);
}

/// 1 / 2^x becomes 2^-x, if nothing else reads the power.
fn reciprocal_of_power(routine: &mut Routine, judge: &mut Judge) {
    let (rcp, ex2) = (Op::unit("rcp.approx.ftz.f32"), Op::unit("ex2.approx.ftz.f32"));
    let decisions =
        ["the reciprocal of 2^x is taken as 2^-x", "the reciprocal of 2^x is taken by the unit"];
    let uses = Uses::of(routine);
    let original = routine.clone();
    for index in 0..routine.blocks.len() {
        for instruction in std::mem::take(&mut routine.blocks[index].instructions) {
            let Instruction { line, .. } = instruction;
            let rewritten = if instruction.op() == Some(rcp)
                && let Some((op, &[x])) = uses.source(&original, instruction.operands[0])
                && op == ex2
                && judge.rewrites(
                    Rule::Peephole,
                    line,
                    uses.is_read_once(instruction.operands[0]),
                    decisions,
                ) {
                let minus_x = routine.new_value(Type::F32);
                vec![
                    Instruction::compute(
                        Op::Float(FloatOp::Neg, Type::F32, Mode::PLAIN),
                        &[x],
                        minus_x,
                        line,
                    ),
                    Instruction::compute(
                        ex2,
                        &[Operand::Value(minus_x)],
                        instruction.results[0],
                        line,
                    ),
                ]
            } else {
                vec![instruction]
            };
            routine.blocks[index].instructions.extend(rewritten);
        }
    }
}
