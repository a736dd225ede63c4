//! A real card, through NVIDIA's driver. That is loaded at run time, so a program that links this crate
//! builds and starts without it.
#![allow(unsafe_code, reason = "this is the GPU layer")]

mod card;
mod error;
mod function;
mod mapper;
pub mod sincos;

pub use card::Card;
pub use error::GpuError;
pub use function::CardFunction;
