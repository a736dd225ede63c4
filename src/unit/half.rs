//! The converters on either side of the unit, for its 16-bit forms.

use crate::format::{HALF_NAN, INFINITY, SIGN, power_of_two};

/// A 16-bit floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// IEEE binary16.
    F16,
    /// bfloat16.
    Bf16,
}

const F16_INFINITY: u32 = 0x7c00;
/// The difference between the two formats' exponent biases, in an f32's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The fraction bits that an f32 has beyond an f16's.
const EXTRA_BITS: u32 = 13;
/// An f16 subnormal is a multiple of this, 2^-24.
const F16_QUANTUM: f32 = f32::from_bits(power_of_two(-24));

impl Half {
    /// The bits of the f32 with the same value.
    #[inline(always)]
    pub fn widen(self, half: u16) -> u32 {
        let half = u32::from(half);
        if self == Self::Bf16 {
            return half << 16;
        }
        let magnitude = match half & 0x7fff {
            subnormal @ ..0x400 => (subnormal as f32 * F16_QUANTUM).to_bits(),
            normal @ ..F16_INFINITY => (normal << EXTRA_BITS) + REBIAS,
            special => special << EXTRA_BITS | INFINITY,
        };
        (half << 16) & SIGN | magnitude
    }

    /// An f32 rounded toward zero. Subnormals are kept, and 2^16 or more is an f16's infinity.
    #[inline(always)]
    pub fn narrow(self, word: u32) -> u16 {
        let magnitude = word & !SIGN;
        if magnitude > INFINITY {
            return HALF_NAN;
        }
        let narrowed = if self == Self::Bf16 {
            magnitude >> 16
        } else if magnitude >= power_of_two(16) {
            F16_INFINITY
        } else if magnitude >= power_of_two(-14) {
            (magnitude - REBIAS) >> EXTRA_BITS
        } else {
            (f32::from_bits(magnitude) / F16_QUANTUM) as u32
        };
        ((word & SIGN) >> 16 | narrowed) as u16
    }
}
