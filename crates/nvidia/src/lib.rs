//! NVIDIA's compiler and driver. Both are loaded at run time, so a program that links this crate
//! builds and starts without them.
#![allow(unsafe_code, reason = "this is the GPU layer")]

mod card;
mod error;
mod function;
mod mapper;
mod naming;
mod nvrtc;
pub mod sincos;

pub use card::Card;
pub use error::GpuError;
pub use function::CardFunction;
pub use naming::{CompiledKernel, FAST_MATH, FLOAT_TYPES, KernelSource, Naming};
