//! The vector back ends. The unit is written once over [`isa::Isa`], which AVX2 and AVX-512
//! implement; tests hold each to the scalar code.
//!
//! Everything here is `#[inline(always)]` and free of closures, so that it is compiled inside
//! [`avx2::kernel`] or [`avx512::kernel`], with their CPU features.
#![allow(unsafe_code)]

mod arithmetic;
pub(crate) mod avx2;
pub(crate) mod avx512;
mod interpolator;
mod isa;
mod kernel;
mod machine;
mod pair;
mod unit;
