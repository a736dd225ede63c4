//! NVRTC, which compiles CUDA C++ with no GPU.

mod headers;
mod library;
mod search;

pub(crate) use library::{Nvrtc, Product};
