//! The true value of one input, with as much precision as it takes.

use std::sync::OnceLock;

use mufu_numbers::Float;

use super::evaluate::{Evaluation, Program};
use super::long::Long;
use super::named::true_value;
use super::pair::Pair;
use super::truth::{TOLERANCE, Truth};
use super::value::Value;
use crate::formula::Formula;

/// The precisions that are tried in turn, in bits.
const PRECISIONS: [u32; 6] = [128, 256, 512, 1280, 2560, 5120];

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "the true value at {operands:?} is still in doubt with {} bits; narrow the range, or give \
     another formula with --true",
    PRECISIONS[PRECISIONS.len() - 1]
)]
pub struct Unresolved {
    operands: Vec<f64>,
}

/// A formula, ready to judge the results of one format.
pub struct Reference {
    pub(super) formula: Formula,
    pub(super) float: Float,
    pub(super) program: Program,
    /// The values of the nodes that no operand reaches.
    pub(super) pair_constants: Vec<Option<Value<Pair>>>,
    long_constants: [OnceLock<Vec<Option<Value<Long>>>>; PRECISIONS.len()],
}

impl Reference {
    pub fn new(formula: Formula, float: Float) -> Self {
        let program = Program::new(&formula);
        let constants = program.constants(PRECISIONS[1]);
        let pair_constants = constants.iter().map(|value| value.as_ref()?.to_pair()).collect();
        Self { formula, float, program, pair_constants, long_constants: Default::default() }
    }

    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The true value, to within 2^-45 of its size or of the format's least normal value, and 2^-75
    /// for an f64. It rounds to the format as the exact value does.
    #[inline]
    pub fn at(&self, operands: &[f64]) -> Result<Truth, Unresolved> {
        self.within(TOLERANCE, operands)
    }

    /// The same, with another tolerance for the formats below f64.
    #[inline]
    pub(super) fn within(&self, tolerance: f64, operands: &[f64]) -> Result<Truth, Unresolved> {
        match self.formula.meaning() {
            Some(meaning) if self.float != Float::F64 => {
                let operands = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(0.0));
                Ok(true_value(meaning, operands).into())
            }
            _ => self.evaluate(tolerance, operands),
        }
    }

    fn evaluate(&self, tolerance: f64, operands: &[f64]) -> Result<Truth, Unresolved> {
        let exact = |index: usize| Value::exactly(operands[index], Pair::exact);
        let first = Evaluation::new(&self.program, &self.pair_constants, &exact, Pair::exact(1.0));
        match first.result().and_then(Value::plain) {
            Some(Value::Special(value)) => return Ok(value.into()),
            Some(Value::Finite(pair, _)) => {
                if let Some(truth) = pair.estimate().accepted(self.float, tolerance) {
                    return Ok(truth);
                }
            }
            None => (),
        }
        for (level, &precision) in PRECISIONS.iter().enumerate() {
            let constants =
                self.long_constants[level].get_or_init(|| self.program.constants(precision));
            let long = |value| Long::exact(value, precision);
            let exact = |index: usize| Value::exactly(operands[index], long);
            let mut evaluation = Evaluation::new(&self.program, constants, &exact, long(1.0));
            evaluation.takes_doubt_for_zero = level + 1 == PRECISIONS.len();
            let truth = match evaluation.result().and_then(Value::plain) {
                Some(Value::Special(value)) => Some(value.into()),
                Some(Value::Finite(long, _)) => long.estimate().accepted(self.float, tolerance),
                None => None,
            };
            if let Some(truth) = truth {
                return Ok(truth);
            }
        }
        Err(Unresolved { operands: operands.into() })
    }
}
