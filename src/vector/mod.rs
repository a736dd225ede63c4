//! The vector back ends. The unit is written once over [`register::Register`], which AVX2 and AVX-512
//! implement; tests hold each to the scalar code.
//!
//! Everything here is `#[inline(always)]` and free of closures, so that it is compiled inside
//! [`avx2::kernel`] or [`avx512::kernel`], with their CPU features.
#![allow(unsafe_code)]

mod arithmetic;
pub(crate) mod avx2;
pub(crate) mod avx512;
mod interpolator;
mod kernel;
mod machine;
mod macros;
mod pair;
mod register;
mod unit;
