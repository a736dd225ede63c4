//! FMUL can scale its product by 2, 4 or 8, or divide it by them, before it rounds. So a `mul` with
//! no rounding modifier, whose only reader multiplies it by one of those, becomes one instruction.
//! That shows only where the inner product would overflow or be subnormal.

use std::collections::HashSet;

use super::places::{Judge, Rule};
use crate::form::op::{FloatOp, Mode, Op, Rounding};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type::F32;
use crate::form::uses::{Uses, constant_factor};

const SCALES: [f32; 6] = [0.125, 0.25, 0.5, 2.0, 4.0, 8.0];

pub(super) fn products_by_powers_of_two(routine: &mut Routine, judge: &mut Judge) {
    let (uses, mut rewritten) = (Uses::of(routine), Vec::new());
    let decisions =
        ["a product and its scaling are rounded once", "a product is rounded before it is scaled"];
    let mut scaled = HashSet::new();
    for (position, instruction) in routine.instructions() {
        if let Some(Op::Float(FloatOp::Mul, F32, mode)) = instruction.op()
            && mode.rounding.unwrap_or_default() == Rounding::NearestEven
            && let Some((product, scale)) = constant_factor(&instruction.operands)
            && SCALES.contains(&f32::from_bits(scale as u32))
            && let Some((
                Op::Float(FloatOp::Mul, F32, Mode { rounding: None, sat: false, .. }),
                &[a, b],
            )) = uses.source(routine, product)
            && judge.rewrites(
                Rule::Scale,
                instruction.line,
                uses.is_read_once(product) && !scaled.contains(&product),
                decisions,
            )
        {
            let result = instruction.results[0];
            let one_step = Instruction::compute(
                Op::Float(FloatOp::MulScaled, F32, mode),
                &[a, b, Operand::Constant(scale)],
                result,
                instruction.line,
            );
            rewritten.push((position, one_step));
            scaled.insert(Operand::Value(result));
        }
    }
    routine.replace_instructions(rewritten);
}
