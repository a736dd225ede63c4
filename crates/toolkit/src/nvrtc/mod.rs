//! NVRTC, which compiles CUDA C++ with no GPU.

mod fit;
mod headers;
mod library;
mod locate;
mod unit;

pub use fit::Target;
pub use library::Nvrtc;
pub(crate) use unit::TranslationUnit;
