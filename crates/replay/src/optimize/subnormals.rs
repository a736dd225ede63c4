//! A polynomial in a square need not multiply by that square where it is subnormal, which Intel's
//! cores are very slow on. Each product is then lost in its sum's rounding, so zero gives the same bits.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::form::op::{FloatOp, Mode, Op, Relation};
use crate::form::program::{Block, Instruction, Operand, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::Uses;

/// The biased exponents of coefficients from 2^-32 up to 2^32. The largest of those times a subnormal
/// is below 2^-94, and a quarter of an ulp of the least is 2^-57.
const MODERATE: Range<u32> = 127 - 32..127 + 32;
const EXPONENT: u32 = 0x7f80_0000;
/// Flushing is one more step, which a shorter polynomial does not repay.
const FEWEST_FMAS: usize = 3;

/// For each `x`, the indices in a block of the FMAs that are steps of Horner's rule in it.
type Polynomials = BTreeMap<Value, Vec<usize>>;

pub(super) fn flush_squares(routine: &mut Routine) {
    let uses = Uses::of(routine);
    let found: Vec<_> =
        routine.blocks.iter().map(|block| polynomials(routine, &uses, block)).collect();
    for (block, polynomials) in found.into_iter().enumerate() {
        let mut instructions = std::mem::take(&mut routine.blocks[block].instructions);
        let mut flushes = HashMap::new();
        for (x, fmas) in polynomials {
            let (flushed, line) = (routine.new_value(Type::F32), instructions[fmas[0]].line);
            fmas.iter().for_each(|&fma| instructions[fma].operands[1] = Operand::Value(flushed));
            let select = Op::SelectIf(Relation(Relation::EQUAL), Type::U32, EXPONENT);
            let (x, zero) = (Operand::Value(x), Operand::Constant(0));
            flushes
                .insert(fmas[0], Instruction::compute(select, &[zero, x, x, zero], flushed, line));
        }
        routine.blocks[block].instructions = (instructions.into_iter().enumerate())
            .flat_map(|(index, instruction)| {
                flushes.remove(&index).into_iter().chain([instruction])
            })
            .collect();
    }
}

fn polynomials(routine: &Routine, uses: &Uses, block: &Block) -> Polynomials {
    let is_moderate = |operand: &Operand| {
        operand.constant().is_some_and(|bits| MODERATE.contains(&((bits as u32 & EXPONENT) >> 23)))
    };
    let is_coefficient = |operand| arms(routine, uses, operand).iter().all(is_moderate);
    let is_square = |&operand: &Operand| matches!(uses.source(routine, operand), Some((Op::Float(FloatOp::Mul, ..), [a, b])) if a == b);
    // For each step's result, its `x`. Where that is subnormal, the result is the step's coefficient.
    let (mut found, mut steps) = (Polynomials::new(), HashMap::new());
    for (index, instruction) in block.instructions.iter().enumerate() {
        if let Some(Op::Float(FloatOp::Fma, Type::F32, mode)) = instruction.op()
            && mode == Mode::NEAREST
            && let [sum, Operand::Value(x), addend] = instruction.operands[..]
            && (is_coefficient(sum) || steps.get(&sum) == Some(&x))
            && is_coefficient(addend)
            && arms(routine, uses, Operand::Value(x)).iter().any(is_square)
        {
            steps.insert(Operand::Value(instruction.results[0]), x);
            found.entry(x).or_default().push(index);
        }
    }
    found.retain(|_, fmas| fmas.len() >= FEWEST_FMAS);
    found
}

/// The two operands between which a select chooses, or else the operand itself twice.
fn arms(routine: &Routine, uses: &Uses, operand: Operand) -> [Operand; 2] {
    match uses.source(routine, operand) {
        Some((Op::Select(_), &[yes, no, _])) => [yes, no],
        _ => [operand; 2],
    }
}
