//! The prediction that a `mul` with no rounding modifier fuses, if all of its readers are sums.
//!
//! A sum here is an `add` or a `sub` of the same type and `.ftz`, with no rounding modifier, and may
//! read the product through `neg`. It must lie in the product's own stretch of code, unless a factor
//! is a constant. Products with one reader go first, and then the others, each in the order of the
//! sums. When a sum takes in one of two products, it becomes a reader of the other that is no sum.

use std::collections::BTreeMap;

use super::judge::Judge;
use super::places::Rule;
use super::products::Fusion;
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Action, Effect, Instruction, Operand, Position, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::{Uses, constant_factor};

pub(super) const FUSION_WORDING: [&str; 2] = [
    "a product may fuse into the sums that read it",
    "a product is rounded before the sums that read it",
];
pub(super) const ORDER_WORDING: [&str; 2] = [
    "of two products in a sum, the first is fused",
    "of two products in a sum, the second is fused",
];

/// A product that some sums could take in.
pub(super) struct Product {
    pub position: Position,
    pub terms: Vec<Term>,
    /// Whether those are all of its readers, and all are within its reach.
    is_confined: bool,
}

/// A product as an operand of a sum.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub sum: Position,
    pub side: usize,
}

/// What each sum takes in.
pub(super) fn predict(
    routine: &Routine,
    products: &[Product],
    judge: &mut Judge,
) -> BTreeMap<Position, Fusion> {
    let mut sums: BTreeMap<Position, [Option<(usize, Term)>; 2]> = BTreeMap::new();
    // How many sums have yet to take each product in; 0 once it must be rounded.
    let mut left = vec![0; products.len()];
    for (index, product) in products.iter().enumerate() {
        if judge.place(
            Rule::Fusion,
            routine.at(product.position).line,
            product.is_confined,
            FUSION_WORDING,
        ) {
            product.terms.iter().for_each(|&term| {
                sums.entry(term.sum).or_default()[term.side] = Some((index, term))
            });
            left[index] = product.terms.len();
        }
    }

    let mut chosen = BTreeMap::new();
    for most_readers in [1, usize::MAX] {
        sums.retain(|&sum, sides| {
            let [first, second] = sides.map(|side| side.filter(|&(product, _)| left[product] > 0));
            let readers =
                |side: Option<(usize, Term)>| side.map_or(usize::MAX, |(product, _)| left[product]);
            if readers(first).min(readers(second)) > most_readers {
                return true;
            }
            let by_rule = readers(first) == 1 || readers(second) > 1;
            let takes_first = first.is_some()
                && (second.is_none()
                    || judge.place(Rule::Order, routine.at(sum).line, by_rule, ORDER_WORDING));
            let (winner, loser) = if takes_first { (first, second) } else { (second, first) };
            if let Some((product, term)) = winner {
                left[product] -= 1;
                let products = routine.at(products[product].position).results.clone();
                chosen.insert(sum, Fusion { side: term.side, products });
            }
            loser.inspect(|&(product, _)| left[product] = 0);
            false
        });
    }
    chosen
}

/// The products that sums read directly, or negated.
pub(super) fn products(routine: &Routine, uses: &Uses) -> Vec<Product> {
    let stretches: Vec<Vec<usize>> =
        routine.basic_blocks.iter().map(|bb| stretches(&bb.instructions)).collect();
    let stretch = |(bb, index): Position| (bb, stretches[bb][index]);
    let product = |(position, instruction): (Position, &Instruction)| {
        let Op::Float(FloatOp::Mul, ty, mode @ Mode { rounding: None, sat: false, .. }) =
            instruction.op()?
        else {
            return None;
        };
        let (terms, has_other_readers) = terms(routine, uses, instruction.results[0], ty, mode.ftz);
        let is_near = terms.iter().all(|term| stretch(term.sum) == stretch(position));
        let is_confined =
            !has_other_readers && (is_near || constant_factor(&instruction.operands).is_some());
        (!terms.is_empty()).then_some(Product { position, terms, is_confined })
    };
    routine.instructions().filter_map(product).collect()
}

/// The number of each instruction's stretch within its block. A call ends one, and so does a
/// correctly rounded division or root, which hides a call.
fn stretches(instructions: &[Instruction]) -> Vec<usize> {
    let is_call = |instruction: &Instruction| match instruction.action {
        // On a constant, the assembler sees that the slow path is not taken.
        Action::Compute(Op::Float(FloatOp::Rcp | FloatOp::Sqrt, ..)) => {
            instruction.operands[0].value().is_some()
        }
        Action::Compute(Op::Float(FloatOp::Div, ..)) | Action::Effect(Effect::Call) => true,
        _ => false,
    };
    let number = |count: &mut usize, instruction| {
        *count += usize::from(is_call(instruction));
        Some(*count)
    };
    instructions.iter().scan(0, number).collect()
}

/// The sums that could take a product in, and whether anything else reads it.
fn terms(routine: &Routine, uses: &Uses, product: Value, ty: Type, ftz: bool) -> (Vec<Term>, bool) {
    let (mut terms, mut has_other_readers) = (Vec::new(), false);
    let mut pending = vec![product];
    while let Some(value) = pending.pop() {
        for &reader in &uses.readers[value] {
            let instruction = reader.map(|position| routine.at(position));
            match (reader, instruction, instruction.and_then(Instruction::op)) {
                (_, Some(neg), Some(Op::Float(FloatOp::Neg, own, mode)))
                    if own == ty && (ftz || !mode.ftz) =>
                {
                    pending.push(neg.results[0])
                }
                (Some(sum), Some(add), Some(Op::Float(FloatOp::Add | FloatOp::Sub, own, mode)))
                    if (own, mode.ftz, mode.rounding) == (ty, ftz, None)
                        && add.operands[0] != add.operands[1] =>
                {
                    terms.push(Term {
                        sum,
                        side: usize::from(add.operands[1] == Operand::Value(value)),
                    });
                }
                _ => has_other_readers = true,
            }
        }
    }
    (terms, has_other_readers)
}
