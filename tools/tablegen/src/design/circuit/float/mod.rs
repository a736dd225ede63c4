//! Units that take and give floats: their types, their true values, and the proof on every input.

mod curve;
mod proof;
mod truth;
mod types;

pub(super) use curve::Curve;
pub use proof::FloatScore;
pub use truth::Tolerance;
pub(super) use truth::{FloatTruth, doubt};
pub use types::{FloatPorts, FloatType};
