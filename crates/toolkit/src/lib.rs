//! NVIDIA's compilers and tools, none of which needs a card: from a user's text to a program. They are
//! found at run time, so a program that links this crate builds and starts without them.

mod assembler;
mod cache;
mod compiler;
mod environment;
mod error;
mod flags;
mod naming;
mod nvcc;
mod nvrtc;
mod program;
mod ptxas;
mod search;
mod unit;

pub use assembler::Cubin;
pub use error::ToolError;
pub use flags::FAST_MATH;
pub use naming::{
    CompiledKernel, CompiledModule, Declared, FLOAT_TYPES, KernelSource, Loading, Naming,
};
pub use nvrtc::{Nvrtc, Target};
