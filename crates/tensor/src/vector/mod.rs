//! The rule for many results at once. It is written once, over the registers of AVX2, AVX-512 and NEON.
//!
//! A product of two factors is exact in an f32. Scaled so that its batch's last place is 1, its conversion
//! to an integer cuts off just what the alignment does. Where an f32's range would not do, a result is
//! *doubted*, and comes from the specification instead. Zeros and an infinite C are never doubted.
#![allow(unsafe_code)]

mod batches;
mod decode;
#[cfg(target_arch = "aarch64")]
mod neon;
mod registers;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use batches::COLUMNS;
pub use batches::Room;
pub(crate) use decode::decode;
use mufu::Backend;
use registers::Portable;

use crate::rule::Rule;
use crate::strip::{LINES, Strip};

/// The exponent of a zero. A product's is below half of this just if it has such a factor.
const ZERO: i32 = -1000;
/// That of a factor which is not finite, or is above `GREATEST_FACTOR`. Its value counts as zero, and a
/// product's exponent is above that of an infinity just if it has such a factor.
const IRREGULAR: i32 = 2000;
/// Beside an infinite C, every product of such factors is cut off wholly.
const GREATEST_FACTOR: i32 = 49;

const SIGN: u32 = 1 << 31;

/// It must be a normal f32.
#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) << 23) as u32)
}

pub(crate) fn multiply(
    backend: Backend,
    rule: &Rule,
    a: &Strip,
    b: &Strip,
    columns: &mut [[u32; LINES]],
    room: &mut Room,
) {
    macro_rules! with {
        ($registers:ty) => {
            backend.vectorize(
                #[inline(always)]
                // SAFETY: a `Backend` exists only if the CPU supports it.
                || unsafe { batches::multiply::<$registers>(rule, a, b, columns, room) },
            )
        };
    }
    match backend.name() {
        #[cfg(target_arch = "x86_64")]
        "avx2" => with!(x86::Avx2),
        #[cfg(target_arch = "x86_64")]
        "avx512bw" | "avx512" => with!(x86::Avx512),
        #[cfg(target_arch = "aarch64")]
        "neon" => with!(neon::Neon),
        _ => with!(Portable),
    }
}
