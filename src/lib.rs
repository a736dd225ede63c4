//! NVIDIA's special-function unit (MUFU) in software, bit for bit.
//!
//! One value at a time, by layer ([`sass`], [`ptx`], [`cuda`]):
//!
//! ```
//! assert_eq!(mufu::cuda::fast_sinf(1.0).to_bits(), 0x3f57_6aa3);
//! assert_eq!(mufu::ptx::div_full_f32(4.6875, 0.9375), 5.0000005);
//! ```
//!
//! Whole slices, by name, on the CPU's widest vectors:
//!
//! ```
//! let expf = mufu::find("__expf")?;
//! let x = [0.0_f32, 1.0, -100.0];
//! let mut y = [0.0; 3];
//! expf.map(&[&x], &mut [&mut y])?;
//! assert_eq!(y, x.map(mufu::cuda::fast_expf));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Simulator`] does the same with another [`Rom`] or a chosen [`Backend`].
//!
//! # Layers
//!
//! Each uses only those before it: [`interpolator`], [`rom`], [`unit`](mod@unit) and
//! [`arithmetic`], the instruction sequences of [`ptx`] and [`cuda`], and the catalog
//! ([`operations`], [`find`]). The scalar code is the specification.
//!
//! # Floating-point modes
//!
//! Like all Rust code, the crate assumes that the thread rounds to nearest and keeps subnormals.
#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![warn(missing_docs)]

pub mod arithmetic;
mod backend;
mod catalog;
pub mod format;
pub mod interpolator;
mod isa;
mod machine;
mod meaning;
mod model;
mod operation;
pub mod rom;
mod simulator;
mod slices;
pub mod tables;
pub mod unit;
mod vector;

pub use backend::{Backend, BackendError};
pub use catalog::{UnknownOperation, find, operations};
pub use format::{Element, Format};
pub use isa::{cuda, ptx, sass};
pub use machine::{MAX_OPERANDS, MAX_RESULTS, trace};
pub use meaning::Meaning;
pub use operation::{Gpu, Layer, Operation};
pub use rom::Rom;
pub use simulator::Simulator;
pub use slices::MapError;

/// The manual's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
