//! A `mul` with no rounding modifier fuses into all of its readers, or into none.
//!
//! Each reader, looking through `neg`, must be an `add` or a `sub` of the same type and `.ftz`, with
//! no rounding modifier, in the same stretch of code. Where two products meet in one sum, one with
//! a single reader goes first, and then the one that is the first operand.

use std::collections::HashMap;

use super::places::{Judge, Rule};
use super::uses::{Position, Uses};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Routine, Value};
use crate::form::types::Type;

/// A product that some sums could take in.
struct Product {
    position: Position,
    /// Each such sum, with the operand that is the product, and whether that is negated.
    terms: Vec<Term>,
    /// Whether those are all of its readers, and all are in its own stretch.
    is_confined: bool,
}

#[derive(Clone, Copy)]
struct Term {
    sum: Position,
    side: usize,
    negated: bool,
}

pub(super) fn products_into_sums(routine: &mut Routine, judge: &mut Judge) {
    let products = products(routine);
    // For each sum, the products that are its first and its second operand.
    let mut sides: HashMap<Position, [Option<usize>; 2]> = HashMap::new();
    let mut fusing = Vec::new();
    for (index, product) in products.iter().enumerate() {
        let decisions = [
            "a product is fused into the sum that reads it",
            "a product is rounded before the sum that reads it",
        ];
        if judge.rewrites(
            Rule::Fusion,
            at(routine, product.position).line,
            product.is_confined,
            decisions,
        ) {
            product
                .terms
                .iter()
                .for_each(|term| sides.entry(term.sum).or_default()[term.side] = Some(index));
            fusing.push(index);
        }
    }

    let mut sums: Vec<_> = sides.into_iter().collect();
    sums.sort_unstable();
    // Of two products in a sum, the loser fuses nowhere.
    let mut has_lost = vec![false; products.len()];
    for &(sum, sides) in &sums {
        if let [Some(first), Some(second)] =
            sides.map(|side| side.filter(|&product| !has_lost[product]))
        {
            let is_single = |product: usize| products[product].terms.len() == 1;
            let decisions = [
                "of two products in a sum, the first is fused",
                "of two products in a sum, the second is fused",
            ];
            let first_wins = judge.rewrites(
                Rule::Order,
                at(routine, sum).line,
                is_single(first) || !is_single(second),
                decisions,
            );
            has_lost[if first_wins { second } else { first }] = true;
        }
    }

    let winners =
        fusing.into_iter().filter(|&index| !has_lost[index]).map(|index| &products[index]);
    let factors = |product: &Product| [0, 1].map(|i| at(routine, product.position).operands[i]);
    let fusions = winners.flat_map(|product| {
        product.terms.iter().map(move |&term| (term.sum, (term, factors(product))))
    });
    let fusions: HashMap<_, _> = fusions.collect();
    for block in 0..routine.blocks.len() {
        for (index, instruction) in
            std::mem::take(&mut routine.blocks[block].instructions).into_iter().enumerate()
        {
            match (fusions.get(&(block, index)), instruction.op()) {
                (Some(&(term, factors)), Some(Op::Float(op, ty, mode))) => {
                    push_fma(routine, &instruction, (op, ty, mode), term, factors);
                }
                _ => routine.blocks[block].instructions.push(instruction),
            }
        }
    }
}

fn at(routine: &Routine, (block, index): Position) -> &Instruction {
    &routine.blocks[block].instructions[index]
}

fn products(routine: &Routine) -> Vec<Product> {
    let uses = Uses::of(routine);
    let stretches: Vec<Vec<usize>> =
        routine.blocks.iter().map(|block| stretches(&block.instructions)).collect();
    let stretch = |(block, index): Position| (block, stretches[block][index]);
    let positions = routine
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(b, block)| (0..block.instructions.len()).map(move |i| (b, i)));
    let product = |position: Position| {
        let instruction = at(routine, position);
        let Op::Float(FloatOp::Mul, ty, mode @ Mode { rounding: None, sat: false, .. }) =
            instruction.op()?
        else {
            return None;
        };
        let (terms, has_other_readers) =
            terms(routine, &uses, instruction.results[0], ty, mode.ftz);
        let is_confined =
            !has_other_readers && terms.iter().all(|term| stretch(term.sum) == stretch(position));
        (!terms.is_empty()).then_some(Product { position, terms, is_confined })
    };
    positions.filter_map(product).collect()
}

/// The number of each instruction's stretch within its block. A correctly rounded division or root
/// ends one, since it hides a call.
fn stretches(instructions: &[Instruction]) -> Vec<usize> {
    let hides_call = |instruction: &Instruction| {
        matches!(instruction.op(), Some(Op::Float(FloatOp::Div | FloatOp::Rcp | FloatOp::Sqrt, ..)))
    };
    let number = |count: &mut usize, instruction| {
        *count += usize::from(hides_call(instruction));
        Some(*count)
    };
    instructions.iter().scan(0, number).collect()
}

/// The sums that could take a product in, and whether anything else reads it.
fn terms(routine: &Routine, uses: &Uses, product: Value, ty: Type, ftz: bool) -> (Vec<Term>, bool) {
    let (mut terms, mut has_other_readers) = (Vec::new(), false);
    let mut pending = vec![(product, false)];
    while let Some((value, negated)) = pending.pop() {
        for &reader in &uses.readers[value] {
            let instruction = reader.map(|position| at(routine, position));
            match (reader, instruction, instruction.and_then(Instruction::op)) {
                (_, Some(neg), Some(Op::Float(FloatOp::Neg, own, _))) if own == ty => {
                    pending.push((neg.results[0], !negated))
                }
                (Some(sum), Some(add), Some(Op::Float(FloatOp::Add | FloatOp::Sub, own, mode)))
                    if (own, mode.ftz, mode.rounding) == (ty, ftz, None)
                        && add.operands[0] != add.operands[1] =>
                {
                    terms.push(Term {
                        sum,
                        side: usize::from(add.operands[1] == Operand::Value(value)),
                        negated,
                    });
                }
                _ => has_other_readers = true,
            }
        }
    }
    (terms, has_other_readers)
}

fn push_fma(
    routine: &mut Routine,
    sum: &Instruction,
    (op, ty, mode): (FloatOp, Type, Mode),
    term: Term,
    [a, b]: [Operand; 2],
) {
    let block = term.sum.0;
    let mut negated_if = |negate: bool, x: Operand| {
        if !negate {
            return x;
        }
        let result = routine.new_value(ty);
        routine.blocks[block].instructions.push(Instruction::compute(
            Op::Float(FloatOp::Neg, ty, Mode::PLAIN),
            &[x],
            result,
            sum.line,
        ));
        Operand::Value(result)
    };
    let is_subtracted = |side: usize| op == FloatOp::Sub && side == 1;
    let factor = negated_if(term.negated != is_subtracted(term.side), a);
    let addend = negated_if(is_subtracted(1 - term.side), sum.operands[1 - term.side]);
    let fma = Op::Float(FloatOp::Fma, ty, Mode { rounding: Mode::NEAREST.rounding, ..mode });
    routine.blocks[block].instructions.push(Instruction::compute(
        fma,
        &[factor, b, addend],
        sum.results[0],
        sum.line,
    ));
}
