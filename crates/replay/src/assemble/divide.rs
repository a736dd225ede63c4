//! `div.approx` and `div.full` become their scaling steps, a reciprocal, and a last product with no
//! rounding modifier, which may then fuse.

use std::collections::HashSet;

use mufu::{Backend, Meaning, Rom, Simulator};

use super::judge::Judge;
use super::places::Rule;
use crate::form::op::{FloatOp, Mode, Op, Relation, UnitOp};
use crate::form::program::{Instruction, Operand, Position, Routine, Value};
use crate::form::types::Type::F32;
use crate::form::uses::Uses;
use crate::meaning::evaluate;

/// Tells whether it has changed anything.
pub(super) fn expand(routine: &mut Routine, judge: &mut Judge) -> bool {
    let (uses, merged) = (Uses::of(routine), HashSet::<Value>::from_iter(judge.merged_products()));
    let could_merge_with = |&position: &Position| {
        let reader = routine.at(position);
        let has_constant = reader.operands.iter().any(|operand| operand.constant().is_some());
        has_constant
            || matches!(
                reader.op(),
                Some(Op::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Neg, ..))
            )
    };
    // Where no rule can touch the steps, the unit's own sequence gives the same bits sooner.
    let is_open_to_rules = |division: &Instruction, unit: UnitOp| {
        unit.has_ftz()
            || merged.contains(&division.results[0])
            || division.operands[1].constant().is_some()
            || uses.readers[division.results[0]].iter().flatten().any(could_merge_with)
    };
    let divisions: Vec<_> = (routine.instructions())
        .filter_map(|(position, instruction)| match instruction.op()? {
            Op::Unit(unit) if unit.0.meanings == [Meaning::Divide] => {
                is_open_to_rules(instruction, unit).then_some((position, unit))
            }
            _ => None,
        })
        .collect();
    let changed = !divisions.is_empty();
    routine.expand_instructions(divisions, |routine, bb, division, unit| {
        let mut steps = Steps { routine, bb, line: division.line, ftz: unit.has_ftz() };
        steps.divide(&division, unit.0.name.starts_with("div.full"), judge);
    });
    changed
}

/// Appends instructions to a basic block, evaluating those on constants.
struct Steps<'a> {
    routine: &'a mut Routine,
    bb: usize,
    line: u32,
    ftz: bool,
}

fn power_of_two(exponent: i32) -> Operand {
    Operand::Constant(((127 + exponent) as u64) << 23)
}

fn on_silicon(op: Op, operands: [u64; 4]) -> u64 {
    evaluate(Simulator { rom: Rom::silicon(), backend: Backend::SCALAR }, op, operands)
}

impl Steps<'_> {
    fn divide(&mut self, division: &Instruction, is_full: bool, judge: &mut Judge) {
        let mut operands = [division.operands[0], division.operands[1]];
        let size = self.step(Op::Float(FloatOp::Abs, F32, Mode::PLAIN), &operands[1..]);
        if is_full {
            operands = self.scale_if(size, Relation::GREATER, 126, -2, operands);
        }
        if !self.ftz {
            operands = self.scale_if(size, Relation::LESS, -126, 24, operands);
        }
        let [a, b] = operands;
        let reciprocal = self.reciprocal(division, b, judge);
        let product = Op::Float(FloatOp::Mul, F32, Mode { ftz: self.ftz, ..Mode::PLAIN });
        self.push(product, &[a, reciprocal], division.results[0]);
    }

    /// Multiplies both operands by 2^`scale` where the divisor's `size` is so related to 2^`limit`.
    fn scale_if(
        &mut self,
        size: Operand,
        relation: u8,
        limit: i32,
        scale: i32,
        operands: [Operand; 2],
    ) -> [Operand; 2] {
        let holds = self.step(
            Op::Compare { relation: Relation(relation), ty: F32, ftz: false },
            &[size, power_of_two(limit)],
        );
        let product = Op::Float(FloatOp::Mul, F32, Mode { ftz: self.ftz, ..Mode::NEAREST });
        operands.map(|x| match holds.constant() {
            Some(0) => x,
            Some(_) => self.step(product, &[x, power_of_two(scale)]),
            None => {
                let scaled = self.step(product, &[x, power_of_two(scale)]);
                self.step(Op::Select(F32), &[scaled, x, holds])
            }
        })
    }

    fn reciprocal(&mut self, division: &Instruction, b: Operand, judge: &mut Judge) -> Operand {
        let by_unit = Op::unit("rcp.approx.ftz.f32");
        if let Operand::Constant(bits) = b {
            let rounded = on_silicon(
                Op::Float(FloatOp::Rcp, F32, Mode { ftz: true, ..Mode::NEAREST }),
                [bits; 4],
            );
            let decisions = [
                "a division by a constant is a product with the correctly rounded reciprocal",
                "a division by a constant is a product with the unit's reciprocal",
            ];
            let units = on_silicon(by_unit, [bits; 4]);
            let is_rounded =
                rounded == units || judge.rewrites(Rule::Reciprocal, division, true, decisions);
            return Operand::Constant(if is_rounded { rounded } else { units });
        }
        let result = self.routine.new_value(F32);
        self.push(by_unit, &[b], result);
        Operand::Value(result)
    }

    fn step(&mut self, op: Op, operands: &[Operand]) -> Operand {
        if let Some(bits) = operands.iter().map(|x| x.constant()).collect::<Option<Vec<_>>>() {
            return Operand::Constant(on_silicon(
                op,
                std::array::from_fn(|i| bits[i % bits.len()]),
            ));
        }
        let result = self.routine.new_value(op.result());
        self.push(op, operands, result);
        Operand::Value(result)
    }

    fn push(&mut self, op: Op, operands: &[Operand], result: usize) {
        self.routine.basic_blocks[self.bb]
            .instructions
            .push(Instruction::compute(op, operands, result, self.line));
    }
}
