//! How much work a function does for one input.

use std::fmt;

use anyhow::Result;
use mufu::trace::Instruction;
use mufu_function::{Model, Step};
use serde::Serialize;

use crate::accuracy::Interval;

/// The inputs that are traced.
const TRACES: u32 = 64;

/// What runs for one input, on the path that it takes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    /// Of PTX after the assembler's rules. An approximate instruction counts as the machine
    /// instructions that it stands for.
    pub instructions: Count,
    /// Those among them that run in the special-function unit.
    pub unit_operations: Count,
    /// Correctly rounded divisions, reciprocals and roots. Each counts as one instruction above,
    /// but on a card it is a routine of its own that starts from the unit's estimate.
    pub divisions_and_roots: Count,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Count {
    pub least: usize,
    pub most: usize,
}

impl Cost {
    /// Over inputs that are evenly spaced in a range for each operand.
    pub fn of(model: Model, ranges: &[Interval]) -> Result<Self> {
        let bins: Vec<_> = ranges.iter().map(|range| range.bins(TRACES)).collect();
        let trace = |index: usize| {
            // The operands step through their ranges at different speeds.
            let bins = bins
                .iter()
                .zip((1..).step_by(2))
                .map(|(bins, speed)| bins[index * speed % bins.len()]);
            let operands: Vec<_> =
                bins.map(|bin| bin.element(bin.first.midpoint(bin.last))).collect();
            model.function.trace(model.simulator, &operands)
        };
        let traces = (0..TRACES as usize).map(trace).collect::<Result<Vec<_>>>()?;
        let count = |of_step: fn(&Step) -> usize| {
            let totals = || traces.iter().map(|steps| steps.iter().map(of_step).sum());
            Count { least: totals().min().unwrap_or(0), most: totals().max().unwrap_or(0) }
        };
        Ok(Self {
            instructions: count(|step| {
                step.unit.as_ref().map_or(1, |unit| unit.trace.steps().count())
            }),
            unit_operations: count(|step| {
                let steps = step.unit.iter().flat_map(|unit| unit.trace.steps());
                steps.filter(|step| matches!(step.instruction, Instruction::Unit(..))).count()
            }),
            divisions_and_roots: count(|step| {
                let is_routine = |opcode: &str| {
                    ["div.r", "rcp.r", "sqrt.r"].iter().any(|s| opcode.starts_with(s))
                };
                step.instruction.as_ref().is_some_and(|each| is_routine(&each.opcode)).into()
            }),
        })
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { least, most } = self;
        if least == most { write!(f, "{most}") } else { write!(f, "{least} to {most}") }
    }
}
