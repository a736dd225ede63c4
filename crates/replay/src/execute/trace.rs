//! The record of what one thread did.

use mufu::Operation;

use crate::form::types::Type;

/// One instruction that ran, as the assembler's rules left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceStep {
    /// The line of the PTX that it came from.
    pub line: u32,
    /// Its opcode, such as `fma.rn.f32`.
    pub instruction: String,
    /// What it read. For a branch, that is whether it was taken.
    pub operands: Vec<Typed>,
    /// What it wrote.
    pub results: Vec<Typed>,
    /// For an approximate instruction, the operation of the unit's model that gave the result.
    pub unit: Option<&'static Operation>,
}

/// A value with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Typed {
    /// Its type.
    pub ty: Type,
    /// Its bits, with zeros above them.
    pub bits: u64,
}
