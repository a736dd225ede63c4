//! Which stage made which part of an error.
//!
//! The trace is run again in f64, as the hardware ran it up to some point and exactly from there on.
//! Moving that point past one stage changes the result by that stage's part, so the parts add up to
//! the whole error.

use mufu::rom::Table;
use mufu::trace::{Instruction, Source, Step, Trace, Value};
use mufu::unit::{Evaluation, Function, Lookup};
use mufu::{Format, Meaning};
use mufu_formula::{Outcome, table_value, true_value};
use mufu_function::UnitSteps;
use mufu_numbers::Shown;
use serde::Serialize;

use super::steps::{exact_arithmetic, half_format, inner_format, position, precedes_unit};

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
    pub(super) fn parts(&self) -> [(&'static str, f64); 3] {
        [
            ("from the reduction", self.reduction),
            ("from the table and truncation", self.table),
            ("from the arithmetic after it", self.arithmetic),
        ]
    }
}

/// The split of each outcome of a function that is these steps and no more.
pub(super) fn split_errors(
    unit: &UnitSteps,
    operands: &[Shown],
    outcomes: &[Outcome],
) -> Vec<Option<ErrorSplit>> {
    let steps = unit.trace.steps().copied().collect();
    let rerun = Rerun { trace: &unit.trace, steps, operands, format: inner_format(unit.format) };
    let results = match rerun.steps.last() {
        Some(step @ Step { instruction: Instruction::Join, .. }) => step.operands(),
        _ => unit.trace.results(),
    };
    let split = |(&result, outcome): (&Value, &Outcome)| {
        rerun.split(result, outcome.deviation.as_ref()?.true_value)
    };
    results.iter().zip(outcomes).map(split).collect()
}

/// How much of a step is done as the hardware does it; the rest is exact.
#[derive(Clone, Copy)]
enum Done {
    Nothing,
    /// Only the cut of the operand to a position in a table. Outside the unit that is nothing.
    Reduction,
    All,
}

/// The point up to which a rerun follows the hardware: all earlier steps, and this much of `step`.
#[derive(Clone, Copy)]
struct Handover {
    step: usize,
    done: Done,
}

struct Rerun<'a> {
    trace: &'a Trace,
    steps: Vec<Step>,
    operands: &'a [Shown],
    /// Of the floats that pass between the steps.
    format: Format,
}

impl Rerun<'_> {
    fn split(&self, result: Value, truth: f64) -> Option<ErrorSplit> {
        let at = |step, done| self.value(result, Handover { step, done });
        let mut split = ErrorSplit::default();

        // With every step exact, only the rounding of the constants is left.
        let from_constants = at(0, Done::Nothing) - truth;
        match self.ends_by_scaling() {
            true => split.arithmetic += from_constants,
            false => split.reduction += from_constants,
        }
        for (index, step) in self.steps.iter().enumerate() {
            split.reduction += at(index, Done::Reduction) - at(index, Done::Nothing);
            let rest = at(index, Done::All) - at(index, Done::Reduction);
            match step.instruction {
                Instruction::Unit(..) | Instruction::Narrow(_) => split.table += rest,
                _ if precedes_unit(self.trace, index) => split.reduction += rest,
                _ => split.arithmetic += rest,
            }
        }
        // What is left at the f64 reference's own precision is no error of the hardware's.
        for part in [&mut split.reduction, &mut split.table, &mut split.arithmetic] {
            if part.abs() <= 4.0 * f64::EPSILON * truth.abs() {
                *part = 0.0;
            }
        }
        (split.reduction + split.table + split.arithmetic).is_finite().then_some(split)
    }

    /// Whether the last step multiplies by a constant, as a logarithm's does.
    fn ends_by_scaling(&self) -> bool {
        self.steps.last().is_some_and(|step| {
            matches!(step.instruction, Instruction::Mul(..))
                && step.operands()[1].source == Source::Constant
        })
    }

    /// What `value` would be if everything after the handover were exact.
    fn value(&self, value: Value, handover: Handover) -> f64 {
        let as_run = |format| Shown::word(format, value.bits).value(0);
        let index = match value.source {
            Source::Operand(index) => return self.operands[index].value(0),
            Source::Constant => return as_run(self.format),
            Source::Step(index) => index,
        };
        let done = match index.cmp(&handover.step) {
            std::cmp::Ordering::Less => Done::All,
            std::cmp::Ordering::Equal => handover.done,
            std::cmp::Ordering::Greater => Done::Nothing,
        };
        let step = &self.steps[index];
        let operands: Vec<_> = step.operands().iter().map(|&x| self.value(x, handover)).collect();
        match (step.instruction, done) {
            (Instruction::Narrow(half), Done::All) => as_run(half_format(half)),
            (Instruction::Widen(..), _) | (_, Done::All) => as_run(self.format),
            (Instruction::Unit(function, _), Done::Nothing) => {
                true_value(meaning(function), [operands[0], 0.0, 0.0])
            }
            (Instruction::Unit(_, Evaluation::Special(_)), _) => as_run(self.format),
            (Instruction::Unit(_, Evaluation::Interpolated { lookup, .. }), _) => {
                from_perfect_table(lookup)
            }
            (instruction, _) => exact_arithmetic(instruction, &operands),
        }
    }
}

/// The result of a look-up, if the table were perfect and nothing were truncated.
fn from_perfect_table(lookup: Lookup) -> f64 {
    let ideal = table_value(lookup.table, lookup.row, position(lookup));
    if lookup.table == Table::Lg2 {
        return ideal + f64::from(lookup.exponent);
    }
    let size = ideal * 2_f64.powi(lookup.exponent);
    if lookup.negative { -size } else { size }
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
