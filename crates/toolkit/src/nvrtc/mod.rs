//! NVRTC, which compiles CUDA C++ with no GPU.

mod fit;
mod headers;
mod library;
mod locate;

pub use fit::Target;
pub(crate) use library::Compiled;
pub use library::Nvrtc;
