//! Integer division, in the host's f64 arithmetic.
//!
//! A quotient that is not whole lies at least 1/b from a whole number. Where |a| is below 2^53 that is
//! more than its rounding moves it, so it is cut to the right number.

use super::host::{WHOLE_CARRIER, double};
use super::lanes::{Checked, VectorLoop, vector_loop};
use crate::form::types::Type::{self, *};

pub(super) fn choose(gives_remainder: bool, ty: Type) -> Option<VectorLoop> {
    if gives_remainder { of_type::<true>(ty) } else { of_type::<false>(ty) }
}

/// A divisor of zero gives all ones.
fn of_type<const REMAINDER: bool>(ty: Type) -> Option<VectorLoop> {
    #[inline(always)]
    fn narrow<const REMAINDER: bool>(a: f64, b: f64) -> u32 {
        if b == 0.0 { u32::MAX } else { divide::<REMAINDER>(a, b) as u32 }
    }
    Some(match ty {
        U32 => vector_loop!(|a: u32, b: u32| narrow::<REMAINDER>(a.into(), b.into())),
        S32 => {
            vector_loop!(|a: u32, b: u32| narrow::<REMAINDER>((a as i32).into(), (b as i32).into()))
        }
        // Indices are small and positive, and then the sign does not matter.
        U64 | S64 => vector_loop!(|a: u64, b: u64| {
            let as_float = |x: u64| double(WHOLE_CARRIER.to_bits().wrapping_add(x)) - WHOLE_CARRIER;
            let word = divide::<REMAINDER>(as_float(a), as_float(b));
            Checked { word, is_doubted: ((a | b) >> 51 != 0) | (b == 0) }
        }),
        _ => return None,
    })
}

/// The operands are whole, and below 2^51 in size. The result is in two's complement.
#[inline(always)]
fn divide<const REMAINDER: bool>(a: f64, b: f64) -> u64 {
    let quotient = (a / b).trunc();
    let whole = if REMAINDER { a - quotient * b } else { quotient };
    (whole + WHOLE_CARRIER).to_bits().wrapping_sub(WHOLE_CARRIER.to_bits())
}
