//! NVRTC, which compiles CUDA C++ with no GPU.

mod fit;
mod headers;
mod library;
mod search;

pub(crate) use fit::Target;
pub(crate) use library::{Nvrtc, Product};
