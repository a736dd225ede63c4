//! The instruction set in which every operation is written, once.
//!
//! Four kinds of machine run it: [`Scalar`], the specification; the tracer, which records what
//! the scalar machine does; the writer, which lists every instruction; and the vector back ends.

mod idioms;
pub(crate) mod instructions;
#[cfg(test)]
pub(crate) mod listing;
mod program;
mod scalar;
mod sequence;
pub mod trace;

pub(crate) use idioms::Idioms;
pub(crate) use instructions::Condition;
pub(crate) use scalar::Scalar;
pub(crate) use sequence::{Arrays, Sequence, pad};
pub use sequence::{MAX_OPERANDS, MAX_RESULTS};
