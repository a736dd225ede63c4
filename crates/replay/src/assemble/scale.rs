//! FMUL can scale its product by 2, 4 or 8, or divide it by them, before it rounds. So two products in a
//! row become one instruction if a factor is one of those. That shows only where the inner product would
//! overflow or be subnormal.
//!
//! It is predicted where the outer product only scales the inner, and is its one reader.

use std::collections::HashSet;

use super::judge::Judge;
use super::places::Rule;
use super::products::{Scaled, scaled_products};
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type::F32;
use crate::form::uses::{Uses, constant_factor};

const WORDING: [&str; 2] =
    ["a product and its scaling are rounded once", "a product is rounded before it is scaled"];

pub(super) fn products_by_powers_of_two(routine: &mut Routine, judge: &mut Judge) {
    let (uses, mut rewritten, mut scaled) = (Uses::of(routine), Vec::new(), HashSet::new());
    for (position, outer) in routine.instructions() {
        let Some(Op::Float(FloatOp::Mul | FloatOp::Add, F32, mode)) = outer.op() else { continue };
        let ways = scaled_products(routine, &uses, outer);
        let only_scales = |way: &&Scaled| {
            constant_factor(&outer.operands) == Some((Operand::Value(way.product), way.scale()))
                && !way.is_negated
        };
        let usual = ways.iter().find(only_scales);
        let (way, holds) = match judge.scaling(outer) {
            Some(product) => (ways.iter().find(|way| way.product == product), true),
            None => {
                let is_predicted = |way: &Scaled| {
                    uses.is_read_once(Operand::Value(way.product)) && !scaled.contains(&way.product)
                };
                (usual, judge.predicts() && usual.is_some_and(is_predicted))
            }
        };
        match way {
            Some(way) if judge.place(Rule::Scale, outer.line, holds, WORDING) => {
                let operands = [way.factors[0], way.factors[1], Operand::Constant(way.scale())];
                let one_step = Op::Float(FloatOp::MulScaled, F32, mode);
                rewritten.push((
                    position,
                    Instruction::compute(one_step, &operands, outer.results[0], outer.line),
                ));
                scaled.insert(outer.results[0]);
            }
            None if holds => judge.leave_open(Rule::Unexplained, outer.line),
            _ => (),
        }
    }
    routine.replace_instructions(rewritten);
}
