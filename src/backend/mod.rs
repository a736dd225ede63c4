//! The back ends that evaluate slices.

mod choice;
mod kernels;
mod shuffles;

pub use choice::{Backend, BackendError};
pub(crate) use kernels::Kernels;
