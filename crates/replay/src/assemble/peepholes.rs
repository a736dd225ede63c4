//! Short runs of instructions that the assembler replaces by others.

use super::judge::Judge;
use super::places::Rule;
use super::products::{factors, in_lanes, is_free_sum};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::{Replacements, Uses, constant_factor};

pub(super) fn apply(routine: &mut Routine, judge: &mut Judge) {
    cancel_half_of_double(routine, judge);
    drop_factors_of_one(routine);
    drop_abs_of_square(routine);
    reciprocal_of_reciprocal(routine, judge);
    reciprocal_of_power(routine, judge);
}

/// 2x - x becomes a product with 1, and x - 2x one with -1. That is never predicted.
fn cancel_half_of_double(routine: &mut Routine, judge: &mut Judge) {
    let decisions = ["2x - x is taken as x", "2x - x is computed"];
    let (uses, mut rewritten) = (Uses::of(routine), Vec::new());
    for (position, sum) in routine.instructions().filter(|(_, each)| is_free_sum(each)) {
        let Some(Op::Float(op, ty, mode)) = sum.op() else { continue };
        let number = |value: f64| in_lanes(value, ty.lane(), ty.bits());
        let sign = |side: usize| if op == FloatOp::Sub && side == 1 { -1.0 } else { 1.0 };
        let cancelled = (0..2).find_map(|side| {
            let (x, double) = (sum.operands[1 - side], sum.operands[side].value()?);
            let (_, factors) = factors(routine.at(uses.writer[double]?))?;
            // The double has the opposite sign in the sum, and so does what is left.
            let two = number(-2.0 * sign(side) * sign(1 - side));
            [[x, two], [two, x]].contains(&factors).then(|| [x, number(-sign(1 - side))])
        });
        if let Some(factors) =
            cancelled.filter(|_| judge.rewrites(Rule::Peephole, sum, false, decisions))
        {
            rewritten.push((
                position,
                Instruction::compute(
                    Op::Float(FloatOp::Mul, ty, mode),
                    &factors,
                    sum.results[0],
                    sum.line,
                ),
            ));
        }
    }
    routine.replace_instructions(rewritten);
}

/// A product with ±1 is a move or a negation, so it does not compete with another product to fuse.
fn drop_factors_of_one(routine: &mut Routine) {
    let (uses, mut rewritten) = (Uses::of(routine), Vec::new());
    let mut replacements = Replacements::none(routine);
    for (position, instruction) in routine.instructions() {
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
            matches!(uses.source(routine, x), Some((Op::Float(_, _, Mode { ftz: true, .. }), _)));
        let op = match factor {
            -1.0 => Op::Float(FloatOp::Neg, ty, mode),
            1.0 if mode.ftz && !is_flushed => Op::Convert { to: ty, from: ty, mode },
            1.0 => {
                replacements.set(instruction.results[0], x);
                continue;
            }
            _ => continue,
        };
        let simpler = Instruction::compute(op, &[x], instruction.results[0], instruction.line);
        rewritten.push((position, simpler));
    }
    routine.replace_instructions(rewritten);
    replacements.apply_everywhere(routine);
}

/// 1 / (1 / x) becomes x.
fn reciprocal_of_reciprocal(routine: &mut Routine, judge: &mut Judge) {
    let rcp = Op::unit("rcp.approx.ftz.f32");
    let decisions =
        ["the reciprocal of 1/x is taken as x", "the reciprocal of 1/x is taken by the unit"];
    let (uses, mut replacements) = (Uses::of(routine), Replacements::none(routine));
    for instruction in routine.basic_blocks.iter().flat_map(|bb| &bb.instructions) {
        if instruction.op() == Some(rcp)
            && let Some((op, &[x])) =
                uses.source(routine, replacements.resolve(instruction.operands[0]))
            && op == rcp
            && judge.rewrites(Rule::Peephole, instruction, true, decisions)
        {
            replacements.set(instruction.results[0], x);
        }
    }
    replacements.apply_everywhere(routine);
}

/// That changes no bit, but lets the square fuse.
fn drop_abs_of_square(routine: &mut Routine) {
    let (uses, mut replacements) = (Uses::of(routine), Replacements::none(routine));
    for instruction in routine.basic_blocks.iter().flat_map(|bb| &bb.instructions) {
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
    let (uses, mut exponents) = (Uses::of(routine), Vec::new());
    for (position, instruction) in routine.instructions() {
        if instruction.op() == Some(rcp)
            && let power = instruction.operands[0]
            && let Some((op, &[x])) = uses.source(routine, power)
            && op == ex2
            && judge.rewrites(Rule::Peephole, instruction, uses.is_read_once(power), decisions)
        {
            exponents.push((position, x));
        }
    }
    routine.expand_instructions(exponents, |routine, bb, Instruction { results, line, .. }, x| {
        let (negate, minus_x) =
            (Op::Float(FloatOp::Neg, Type::F32, Mode::PLAIN), routine.new_value(Type::F32));
        routine.basic_blocks[bb].instructions.extend([
            Instruction::compute(negate, &[x], minus_x, line),
            Instruction::compute(ex2, &[Operand::Value(minus_x)], results[0], line),
        ]);
    });
}
