//! The back ends that evaluate slices.

mod array_loops;
mod choice;

pub(crate) use array_loops::ArrayLoops;
pub use choice::{Backend, BackendError};
