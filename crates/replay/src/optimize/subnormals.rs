//! The square of a tiny `x` becomes zero, where it only feeds a polynomial in that square. Its terms
//! are all lost in the rounding of their sums, so the bits stay the same. Computing them would pass
//! through the subnormals, which Intel's cores are very slow on.

use std::collections::HashSet;
use std::ops::Range;

use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Routine, Value};
use crate::form::types::Type::F32;
use crate::form::uses::Uses;

/// The biased exponents of coefficients from 2^-32 up to 2^14. A tiny square is at most 2^-72, so
/// its product with the largest is below 2^-58, and a quarter of an ulp of the least is 2^-57.
const MODERATE: Range<u32> = 127 - 32..127 + 14;
const ZERO: Operand = Operand::Constant(0);

pub(super) fn flush_squares(routine: &mut Routine) {
    let uses = Uses::of(routine);
    let mut squares = Vec::new();
    for (position, instruction) in routine.instructions() {
        if let Some(Op::Float(FloatOp::Mul, F32, Mode::NEAREST | Mode::PLAIN)) = instruction.op()
            && let [x, same] = instruction.operands[..]
            && x == same
            && (TinyLane { routine, uses: &uses, x, sums: HashSet::new() })
                .loses(instruction.results[0])
        {
            let op = Op::Float(FloatOp::CoarseSquare, F32, Mode::NEAREST);
            let square = Instruction::compute(op, &[x], instruction.results[0], instruction.line);
            squares.push((position, square));
        }
    }
    routine.replace_instructions(squares);
}

/// What is known of a lane in which `x` is tiny.
struct TinyLane<'r> {
    routine: &'r Routine,
    uses: &'r Uses,
    x: Operand,
    /// The results of the steps of Horner's rule. Each equals its step's coefficient.
    sums: HashSet<Operand>,
}

/// An FMA's operands and its result.
type Fma = ([Operand; 3], Value);

impl TinyLane<'_> {
    /// Whether no result can tell this square of `x` from zero.
    fn loses(&mut self, square: Value) -> bool {
        let square = self.through_select(square);
        let Some(fmas) = self.reading_fmas(square) else { return false };
        let square = Operand::Value(square);
        fmas.into_iter().all(|([a, b, c], result)| match c {
            _ if b == square && self.is_coefficient(a) && self.is_coefficient(c) => {
                self.sums.insert(Operand::Value(result))
            }
            // An odd polynomial ends as (sum · x²) · y + y, or as sum · (x² · y) + y.
            ZERO if b == square && self.is_coefficient(a) => self
                .ends(result, |[term, y, same]| {
                    term == Operand::Value(result) && y == same && self.is_finite(y)
                }),
            ZERO if a == square && self.is_finite(b) => {
                self.ends(result, |[sum, _, y]| self.is_coefficient(sum) && y == b)
            }
            _ => false,
        })
    }

    /// The select that is a value's only reader, or else the value. A lane that takes the select's
    /// other arm never sees the value.
    fn through_select(&self, value: Value) -> Value {
        match self.readers(value).as_deref() {
            Some([only]) if matches!(only.op(), Some(Op::Select(_))) => only.results[0],
            _ => value,
        }
    }

    /// `None` if a basic block's exit reads the value.
    fn readers(&self, value: Value) -> Option<Vec<&Instruction>> {
        let at = |position| self.routine.at(position);
        self.uses.readers[value].iter().map(|reader| reader.map(at)).collect()
    }

    /// `None` unless all of a value's readers are FMAs that round to nearest.
    fn reading_fmas(&self, value: Value) -> Option<Vec<Fma>> {
        let as_fma = |reader: &Instruction| match (reader.op()?, &reader.operands[..]) {
            (Op::Float(FloatOp::Fma, F32, Mode::NEAREST), &[a, b, c]) => {
                Some(([a, b, c], reader.results[0]))
            }
            _ => None,
        };
        self.readers(value)?.into_iter().map(as_fma).collect()
    }

    /// Whether only FMAs read a term, and each has operands that fit.
    fn ends(&self, term: Value, fits: impl Fn([Operand; 3]) -> bool) -> bool {
        self.reading_fmas(term).is_some_and(|fmas| fmas.into_iter().all(|fma| fits(fma.0)))
    }

    fn is_coefficient(&self, operand: Operand) -> bool {
        self.arms(operand).iter().all(|arm| is_moderate(arm) || self.sums.contains(arm))
    }

    /// Such an operand is zero only if `x` is, and then so is the square.
    fn is_finite(&self, operand: Operand) -> bool {
        operand == self.x || self.arms(operand).iter().all(|arm| is_moderate(arm) || *arm == self.x)
    }

    /// The two operands between which a select chooses, or else the operand itself twice.
    fn arms(&self, operand: Operand) -> [Operand; 2] {
        match self.uses.source(self.routine, operand) {
            Some((Op::Select(_), &[yes, no, _])) => [yes, no],
            _ => [operand; 2],
        }
    }
}

fn is_moderate(operand: &Operand) -> bool {
    operand.constant().is_some_and(|bits| MODERATE.contains(&(bits as u32 >> 23 & 0xff)))
}
