//! NVIDIA's compilers and tools, none of which needs a card: from a user's text to a program. They are
//! found at run time, so a program that links this crate builds and starts without them.

mod assembler;
mod cache;
mod environment;
mod error;
mod flags;
mod naming;
mod nvrtc;
mod search;

pub use assembler::Cubin;
pub use error::ToolError;
pub use flags::FAST_MATH;
pub use naming::{
    CompiledKernel, CompiledModule, Declared, FLOAT_TYPES, KernelSource, Loading, Naming,
};
pub use nvrtc::{Nvrtc, Target};
