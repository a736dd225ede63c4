//! Mathematical functions written as text, and their true values.
//!
//! A [`Formula`] is read from the formula language or from CUDA source, and a [`Reference`] evaluates it.

mod cuda;
mod formula;
mod language;
mod outcome;
mod reference;

pub use cuda::{CudaSource, code_tokens};
pub use formula::Formula;
pub use language::graph::FormulaError;
pub use outcome::{Deviation, Outcome};
pub use reference::{
    INVERSE_TAU, Polynomial, RUN_TOLERANCE, Reference, Truth, Unresolved, rounded_reciprocal_sqrt,
    table_point, table_value, true_value,
};
