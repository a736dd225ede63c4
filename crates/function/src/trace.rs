//! The steps of one evaluation.

use mufu::rom::Table;
use mufu::trace::{self, Trace};
use mufu::unit::Evaluation;
use mufu::{Format, Simulator};
use mufu_numbers::{Shown, Type, Words};
use mufu_replay::{self as replay, TraceStep, Typed};

/// One instruction or intrinsic that ran.
#[derive(Clone, Debug)]
pub struct Step {
    /// `None` if the whole function is this step.
    pub instruction: Option<Instruction>,
    /// What it did in and around the unit, if anything.
    pub unit: Option<UnitSteps>,
}

/// An instruction of PTX, with its values.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub line: u32,
    pub opcode: String,
    pub operands: Vec<Shown>,
    pub results: Vec<Shown>,
}

/// The machine instructions of an operation of the catalog.
#[derive(Clone, Debug)]
pub struct UnitSteps {
    pub format: Format,
    pub trace: Trace,
}

impl Step {
    /// An instruction that was replayed.
    pub fn replayed(simulator: Simulator, step: TraceStep) -> Step {
        let shown = |values: &[Typed]| {
            values.iter().map(|x| Shown { ty: element_type(x.ty), bits: x.bits }).collect()
        };
        let bits: Vec<_> = step.operands.iter().map(|operand| operand.bits).collect();
        let (operands, results) = (shown(&step.operands), shown(&step.results));
        Step {
            unit: step.unit.map(|op| UnitSteps {
                format: op.format,
                trace: simulator.trace(op, op.format.words(&bits)),
            }),
            instruction: Some(Instruction {
                line: step.line,
                opcode: step.instruction,
                operands,
                results,
            }),
        }
    }

    /// The rows of the ROM that it read.
    pub fn rows(&self) -> impl Iterator<Item = (Table, usize)> {
        let steps = self.unit.iter().flat_map(|unit| unit.trace.steps());
        steps.filter_map(|step| match step.instruction {
            trace::Instruction::Unit(_, Evaluation::Interpolated { lookup, .. }) => {
                Some((lookup.table, lookup.row))
            }
            _ => None,
        })
    }
}

/// A type that has no name of its own here is shown as its bits.
pub(crate) fn element_type(ty: replay::Type) -> Type {
    use replay::Type::*;
    match ty {
        F16 => Type::F16,
        Bf16 => Type::Bf16,
        F32 | Tf32 => Type::F32,
        F64 => Type::F64,
        F16x2 => Type::F16x2,
        Bf16x2 => Type::Bf16x2,
        E4m3x2 => Type::E4m3x2,
        E5m2x2 => Type::E5m2x2,
        E2m1x2 => Type::E2m1x2,
        S8 | S16 | S32 | S64 => Type::Signed { bits: ty.bits() },
        _ => Type::Unsigned { bits: 8 * ty.size() as u32 },
    }
}
