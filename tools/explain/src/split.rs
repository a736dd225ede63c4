//! Which stage made which part of an error.
//!
//! The trace is replayed in f64, as the hardware ran it up to some point and exactly from there on.
//! Moving that point past one stage changes the result by that stage's part, so the parts add up to
//! the whole error.

use mufu::Meaning;
use mufu::rom::Table;
use mufu::trace::{Instruction, Source, Step, Trace, Value};
use mufu::unit::{Evaluation, Function};
use mufu_numbers::reference::{table_value, true_value};
use mufu_numbers::{Outcome, Shown};
use serde::Serialize;

use crate::stages::{half_format, inner_format, place, precedes_unit};

/// The parts of `result - true value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ErrorSplit {
    /// From all that comes before the table: the pre-scale with its rounded constant, and the cut
    /// to a fixed-point argument.
    pub reduction: f64,
    /// From the coefficients, the squarer and the truncation of the result.
    pub table: f64,
    /// From the arithmetic after the unit, with its rounded constant.
    pub arithmetic: f64,
}

impl ErrorSplit {
    pub(crate) fn parts(&self) -> [(&'static str, f64); 3] {
        [
            ("from the reduction", self.reduction),
            ("from the table and truncation", self.table),
            ("from the arithmetic after it", self.arithmetic),
        ]
    }
}

pub(crate) fn split_errors(
    trace: &Trace,
    operands: &[Shown],
    outcomes: &[Outcome],
) -> Vec<Option<ErrorSplit>> {
    let replay = Replay { steps: trace.steps().copied().collect(), operands };
    let results = match replay.steps.last() {
        Some(step @ Step { instruction: Instruction::Join, .. }) => step.operands(),
        _ => trace.results(),
    };
    // A rounded constant belongs to the side of the unit on which it is used.
    let scales_result = replay.steps.last().is_some_and(|step| {
        matches!(step.instruction, Instruction::Mul(..))
            && step.operands()[1].source == Source::Constant
    });

    let split = |(&result, outcome): (&Value, &Outcome)| {
        let mut split = ErrorSplit::default();
        let constants = replay.value(result, 0) - outcome.true_value;
        *(if scales_result { &mut split.arithmetic } else { &mut split.reduction }) += constants;
        for (index, step) in replay.steps.iter().enumerate() {
            let [before, reduced, after] =
                [0, 1, 2].map(|half| replay.value(result, 2 * index + half));
            split.reduction += reduced - before;
            *match step.instruction {
                Instruction::Unit(..) | Instruction::Narrow(_) => &mut split.table,
                _ if precedes_unit(trace, index) => &mut split.reduction,
                _ => &mut split.arithmetic,
            } += after - reduced;
        }
        // What is left at the f64 reference's own precision is no error of the hardware's.
        for part in [&mut split.reduction, &mut split.table, &mut split.arithmetic] {
            if part.abs() <= 4.0 * f64::EPSILON * outcome.true_value.abs() {
                *part = 0.0;
            }
        }
        (split.reduction + split.table + split.arithmetic).is_finite().then_some(split)
    };
    results.iter().zip(outcomes).map(split).collect()
}

struct Replay<'a> {
    steps: Vec<Step>,
    operands: &'a [Shown],
}

impl Replay<'_> {
    /// What `value` would be if only the first `halves` half-steps were the hardware's. The first
    /// half of the unit's step is its reduction; that of any other step is exact.
    fn value(&self, value: Value, halves: usize) -> f64 {
        let actual = |format| Shown::word(format, value.bits).value(0);
        let format = inner_format(self.operands[0].format);
        let index = match value.source {
            Source::Operand(index) => return self.operands[index].value(0),
            Source::Constant => return actual(format),
            Source::Step(index) => index,
        };
        let step = &self.steps[index];
        let operands: Vec<_> = step.operands().iter().map(|&x| self.value(x, halves)).collect();
        match (step.instruction, halves.saturating_sub(2 * index)) {
            (Instruction::Narrow(half), 2..) => actual(half_format(half)),
            (Instruction::Widen(..), _) | (_, 2..) => actual(format),
            (Instruction::Unit(function, _), 0) => {
                true_value(meaning(function), [operands[0], 0.0, 0.0])
            }
            (Instruction::Unit(_, Evaluation::Special(_)), _) => actual(format),
            (Instruction::Unit(_, Evaluation::Interpolated { lookup, .. }), _) => {
                let ideal = table_value(lookup.table, lookup.row, place(lookup));
                match lookup.table {
                    Table::Lg2 => ideal + f64::from(lookup.exponent),
                    _ => {
                        ideal
                            * 2_f64.powi(lookup.exponent)
                            * if lookup.negative { -1.0 } else { 1.0 }
                    }
                }
            }
            (instruction, _) => exact_arithmetic(instruction, &operands),
        }
    }
}

/// What an instruction outside the unit would give if it did not round.
pub(crate) fn exact_arithmetic(instruction: Instruction, x: &[f64]) -> f64 {
    match instruction {
        Instruction::Mul(..) => x[0] * x[1],
        Instruction::Add(_) => x[0] + x[1],
        Instruction::Fma(_) => x[0] * x[1] + x[2],
        _ => x[0],
    }
}

fn meaning(function: Function) -> Meaning {
    match function {
        Function::Rcp | Function::Rcp64H => Meaning::Reciprocal,
        Function::Rsq | Function::Rsq64H => Meaning::ReciprocalSqrt,
        Function::Sqrt => Meaning::Sqrt,
        Function::Ex2 => Meaning::Exp2,
        Function::Lg2 => Meaning::Log2,
        Function::Sin => Meaning::SinTurns,
        Function::Cos => Meaning::CosTurns,
        Function::Tanh => Meaning::Tanh,
        Function::RroSin => Meaning::Sin,
        Function::RroCos => Meaning::Cos,
    }
}
