//! PTX's types.

use std::fmt;

/// The type of a value. PTX's untyped `.b32` and its kin count as unsigned. A type that ends in
/// `x2` packs two lanes, with the first in the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its name in PTX")]
pub enum Type {
    Pred,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    U16x2,
    S16x2,
    F16,
    Bf16,
    Tf32,
    F32,
    F64,
    F16x2,
    Bf16x2,
    F32x2,
    E4m3x2,
    E5m2x2,
    E2m3x2,
    E3m2x2,
    E2m1x2,
}

use Type::*;

#[rustfmt::skip]
const NAMES: [(&str, Type); 28] = [
    ("pred", Pred), ("u8", U8), ("u16", U16), ("u32", U32), ("u64", U64),
    ("s8", S8), ("s16", S16), ("s32", S32), ("s64", S64), ("u16x2", U16x2), ("s16x2", S16x2),
    ("f16", F16), ("bf16", Bf16), ("tf32", Tf32), ("f32", F32), ("f64", F64),
    ("f16x2", F16x2), ("bf16x2", Bf16x2), ("f32x2", F32x2), ("e4m3x2", E4m3x2), ("e5m2x2", E5m2x2),
    ("e2m3x2", E2m3x2), ("e3m2x2", E3m2x2), ("e2m1x2", E2m1x2),
    ("b8", U8), ("b16", U16), ("b32", U32), ("b64", U64),
];

impl Type {
    /// The type with this name in PTX, without its dot.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// The width of a value.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Pred => 1,
            U8 | S8 | E2m1x2 => 8,
            U16 | S16 | F16 | Bf16 | E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 => 16,
            U32 | S32 | U16x2 | S16x2 | Tf32 | F32 | F16x2 | Bf16x2 => 32,
            U64 | S64 | F64 | F32x2 => 64,
        }
    }

    /// The bytes of an element in an array. A predicate takes one, which is 0 or 1.
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    #[inline(always)]
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether it needs a 64-bit register.
    #[inline(always)]
    pub(crate) const fn is_wide(self) -> bool {
        self.bits() == 64
    }

    #[inline(always)]
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, S8 | S16 | S32 | S64 | S16x2)
    }

    /// Whether it is one integer.
    pub(crate) const fn is_integer(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
    }

    /// Whether Hopper has no instruction for it.
    pub(crate) const fn needs_blackwell(self) -> bool {
        matches!(self, E2m1x2 | E2m3x2 | E3m2x2 | F32x2)
    }

    /// Whether its lanes are floats.
    pub const fn is_float(self) -> bool {
        !self.is_integer() && !matches!(self, Pred | U16x2 | S16x2)
    }

    #[inline(always)]
    pub(crate) const fn lanes(self) -> u32 {
        match self {
            U16x2 | S16x2 | F16x2 | Bf16x2 | F32x2 => 2,
            E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 | E2m1x2 => 2,
            _ => 1,
        }
    }

    /// The type of one lane, where PTX has a name for that.
    pub(crate) const fn lane(self) -> Self {
        match self {
            U16x2 => U16,
            S16x2 => S16,
            F16x2 => F16,
            Bf16x2 => Bf16,
            F32x2 => F32,
            _ => self,
        }
    }

    /// The narrowest integer of at least this many bits.
    #[inline(always)]
    pub(crate) const fn integer(bits: u32, signed: bool) -> Self {
        match (bits, signed) {
            (..=8, false) => U8,
            (..=8, true) => S8,
            (..=16, false) => U16,
            (..=16, true) => S16,
            (..=32, false) => U32,
            (..=32, true) => S32,
            (_, false) => U64,
            (_, true) => S64,
        }
    }

    /// An integer's bits, extended to 64 by its sign or by zeros.
    #[inline(always)]
    pub(crate) const fn extend(self, bits: u64) -> u64 {
        let spare = 64 - self.bits();
        if self.is_signed() { ((bits << spare) as i64 >> spare) as u64 } else { bits }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES.iter().find(|entry| entry.1 == *self).map_or("", |entry| entry.0))
    }
}
