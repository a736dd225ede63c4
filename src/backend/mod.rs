//! The back ends that evaluate slices.

mod choice;
mod kernels;

pub use choice::{Backend, BackendError};
pub(crate) use kernels::Kernels;
