//! Short runs of instructions that the assembler replaces by others.

use super::places::{Judge, Rule};
use super::uses::{Replacements, Uses};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type;

pub(super) fn apply(routine: &mut Routine, judge: &mut Judge) {
    drop_abs_of_square(routine);
    reciprocal_of_power(routine, judge);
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

/// 1 / 2^x becomes 2^-x.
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
                && judge.rewrites(Rule::Peephole, line, true, decisions)
            {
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
