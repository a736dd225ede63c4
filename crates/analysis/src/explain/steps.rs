//! Facts about the steps of a trace, for both their description and the split of their error.

use mufu::Format;
use mufu::interpolator::Interpolator;
use mufu::trace::{Instruction, Trace};
use mufu::unit::{Half, Lookup};

/// Whether the unit runs after the step with this index.
pub(super) fn precedes_unit(trace: &Trace, index: usize) -> bool {
    trace.steps().skip(index + 1).any(|step| matches!(step.instruction, Instruction::Unit(..)))
}

/// The format of the floats that pass between the steps of an operation on `format`.
pub(super) fn inner_format(format: Format) -> Format {
    if format == Format::F64 { format } else { Format::F32 }
}

pub(super) fn half_format(half: Half) -> Format {
    if half == Half::F16 { Format::F16 } else { Format::Bf16 }
}

/// The position within its row, in [0, 1).
pub(super) fn position(lookup: Lookup) -> f64 {
    f64::from(lookup.offset) / f64::from(Interpolator::SILICON.offsets())
}

/// What an instruction outside the unit would give if it did not round.
pub(super) fn exact_arithmetic(instruction: Instruction, x: &[f64]) -> f64 {
    match instruction {
        Instruction::Mul(..) => x[0] * x[1],
        Instruction::Add(_) => x[0] + x[1],
        Instruction::Fma(_) => x[0] * x[1] + x[2],
        _ => x[0],
    }
}
