//! The steps of one evaluation.

use mufu::Format;
use mufu::rom::Table;
use mufu::trace::{self, Trace};
use mufu::unit::Evaluation;
use mufu_numbers::Shown;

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
