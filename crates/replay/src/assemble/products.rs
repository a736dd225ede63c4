//! The products that the assembler is free to merge with the instructions that read them.

use std::collections::BTreeSet;

use crate::form::op::{FloatOp, Mode, Op, Rounding};
use crate::form::program::{Instruction, Operand, Routine, Value};
use crate::form::types::Type::{self, F32, F64};
use crate::form::uses::Uses;
use crate::meaning::convert;

/// The products that a sum takes in. It has several if paths meet before it, and one runs at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Fusion {
    /// The operand of the sum that they are.
    pub side: usize,
    pub products: Vec<Value>,
}

/// A fused sum that the assembler also computes as it is written, for some of its readers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repeat<V = Value> {
    /// The sum, and then what is computed from each version of it in turn.
    pub values: Vec<V>,
    /// The lines that take the version as written, each with the value that it reads.
    pub plain_readers: BTreeSet<(u32, V)>,
}

impl<V: Copy> Repeat<V> {
    pub fn renamed<W: Ord>(&self, rename: impl Fn(V) -> Option<W>) -> Option<Repeat<W>> {
        let readers = self.plain_readers.iter().map(|&(line, value)| Some((line, rename(value)?)));
        Some(Repeat {
            values: self.values.iter().map(|&value| rename(value)).collect::<Option<_>>()?,
            plain_readers: readers.collect::<Option<_>>()?,
        })
    }
}

/// Two products in a row as one FMUL, which scales by 2^`exponent` before it rounds.
pub(super) struct Scaled {
    /// The inner one.
    pub product: Value,
    pub factors: [Operand; 2],
    pub exponent: i8,
    pub is_negated: bool,
}

impl Scaled {
    /// The bits of the f32 by which it scales.
    pub fn scale(&self) -> u64 {
        u64::from(self.is_negated) << 31 | ((127 + self.exponent as i32) as u64) << 23
    }
}

/// A number in each lane of an operand that has so many `bits`.
pub(super) fn in_lanes(number: f64, lane: Type, bits: u32) -> Operand {
    let one = convert(lane, F64, Mode::NEAREST, [number.to_bits(), 0]);
    Operand::Constant((0..bits / lane.bits()).map(|index| one << (index * lane.bits())).sum())
}

pub(super) fn is_free_sum(instruction: &Instruction) -> bool {
    matches!(
        instruction.op(),
        Some(Op::Float(FloatOp::Add | FloatOp::Sub, _, Mode { rounding: None, .. }))
    )
}

/// The type and the factors of a product with no rounding modifier. x + x counts as 2x.
pub(super) fn factors(instruction: &Instruction) -> Option<(Type, [Operand; 2])> {
    let Op::Float(op, ty, Mode { rounding: None, sat: false, .. }) = instruction.op()? else {
        return None;
    };
    match (op, &instruction.operands[..]) {
        (FloatOp::Mul, &[a, b]) => Some((ty, [a, b])),
        (FloatOp::Add, &[a, b]) if a == b => Some((ty, [a, in_lanes(2.0, ty.lane(), ty.bits())])),
        _ => None,
    }
}

/// The ways in which a product can take in one of its factors, as a scaled FMUL.
pub(super) fn scaled_products(routine: &Routine, uses: &Uses, outer: &Instruction) -> Vec<Scaled> {
    let outer_factors = match outer.op() {
        Some(Op::Float(FloatOp::Mul, F32, mode))
            if mode.rounding.unwrap_or_default() == Rounding::NearestEven =>
        {
            Some([outer.operands[0], outer.operands[1]])
        }
        _ => factors(outer).filter(|(ty, _)| *ty == F32).map(|(_, factors)| factors),
    };
    let mut ways = Vec::new();
    for [mut inner, other] in outer_factors.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        let mut is_negated = false;
        while let Some((Op::Float(FloatOp::Neg, ..), &[x])) = uses.source(routine, inner) {
            (inner, is_negated) = (x, !is_negated);
        }
        let Some(product) = inner.value() else { continue };
        let Some((F32, [a, b])) =
            uses.writer[product].and_then(|position| factors(routine.at(position)))
        else {
            continue;
        };
        let scaled = [(other, [a, b]), (b, [a, other]), (a, [b, other])].into_iter().filter_map(
            |(scale, factors)| {
                let scale = f32::from_bits(scale.constant()? as u32);
                let exponent = [-3, -2, -1, 1, 2, 3]
                    .into_iter()
                    .find(|&power: &i8| scale.abs() == 2_f32.powi(power.into()))?;
                Some(Scaled { product, factors, exponent, is_negated: is_negated != (scale < 0.0) })
            },
        );
        ways.extend(scaled);
    }
    ways
}
