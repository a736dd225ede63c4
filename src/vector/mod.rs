//! The vector back ends. The unit is written once over [`register::Register`], which AVX2, AVX-512
//! and NEON implement; tests hold each to the scalar code.
//!
//! Everything here is `#[inline(always)]` and free of closures, so that it is compiled inside a back
//! end's `array_loop`, with its CPU features.
//!
//! Every lane goes through the interpolator, and special cases are laid over the result where some lane
//! needs them. Several registers are in flight, to fill the gaps in a long chain of dependent steps. AVX2 loads
//! each lane's row singly, where AVX-512 permutes; it also has no rounding toward zero, so it rounds to nearest
//! and steps back. No multiplier is handed a subnormal, which Intel's cores are slow on.
//!
//! This file alone asks which processor the build is for. A back end for another is [`absent`].
#![allow(unsafe_code)]
#![cfg_attr(
    not(all(feature = "std", any(target_arch = "x86_64", target_arch = "aarch64"))),
    allow(dead_code, unused_imports, unused_macros, reason = "no back end is built")
)]

pub(crate) mod absent;
mod arithmetic;
mod array_loop;
mod interpolator;
mod machine;
mod macros;
mod register;
mod toward_zero;
mod unit;

#[cfg(all(feature = "std", target_arch = "x86_64"))]
mod x86;
#[cfg(all(feature = "std", target_arch = "x86_64"))]
pub(crate) use x86::{avx2, avx512, avx512bw, prefetch};
#[cfg(not(all(feature = "std", target_arch = "x86_64")))]
pub(crate) use {absent as avx2, absent as avx512, absent as avx512bw, absent::prefetch};

#[cfg(all(feature = "std", target_arch = "aarch64", target_endian = "little"))]
pub(crate) mod neon;
#[cfg(not(all(feature = "std", target_arch = "aarch64", target_endian = "little")))]
pub(crate) use absent as neon;
