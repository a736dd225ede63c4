//! Floating-point formats, and the 32-bit words in which the hardware holds them.

use core::fmt;

/// The sign bit of a word.
pub(crate) const SIGN: u32 = 1 << 31;
/// The only NaN that the hardware writes into a word.
pub const NAN: u32 = 0x7fff_ffff;
/// The only NaN that the hardware writes into half a word.
pub const HALF_NAN: u16 = 0x7fff;

/// The type of an operation's operands and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// IEEE binary32.
    F32,
    /// IEEE binary16, held as a `u16`.
    F16,
    /// bfloat16, held as a `u16`.
    Bf16,
    /// Two binary16 values in a `u32`.
    F16x2,
    /// Two bfloat16 values in a `u32`.
    Bf16x2,
    /// IEEE binary64. The hardware reads the high word alone, and clears the result's low word.
    F64,
}

impl Format {
    /// The size of one element of a slice, in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::F16x2 | Self::Bf16x2 => 4,
            Self::F64 => 8,
        }
    }

    /// The format's name in PTX.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F16x2 => "f16x2",
            Self::Bf16x2 => "bf16x2",
            Self::F64 => "f64",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that carries operands and results: a float, or an unsigned integer holding bits.
///
/// Its *word* is what the hardware's 32-bit register holds: a 16-bit value zero-extended, or the
/// high half of a 64-bit one.
pub trait Element: Copy + Default + sealed::Sealed {
    /// The register's contents for this value.
    fn to_word(self) -> u32;
    /// The value that a register's contents stand for.
    fn from_word(word: u32) -> Self;
}

macro_rules! element {
    ($type:ty, $to_word:expr, $from_word:expr) => {
        impl sealed::Sealed for $type {}
        impl Element for $type {
            #[inline(always)]
            fn to_word(self) -> u32 {
                $to_word(self)
            }
            #[inline(always)]
            fn from_word(word: u32) -> Self {
                $from_word(word)
            }
        }
    };
}

element!(u16, u32::from, |word| word as u16);
element!(u32, u32::from, u32::from);
element!(u64, |bits| (bits >> 32) as u32, |word| u64::from(word) << 32);
element!(f32, f32::to_bits, f32::from_bits);
element!(f64, |x: f64| x.to_bits().to_word(), |word| f64::from_bits(u64::from_word(word)));

/// Where the fields of a float lie in a word: a sign, an exponent, then the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The number of stored fraction bits.
    pub fraction_bits: u32,
}

impl Layout {
    /// An f32.
    pub const F32: Self = Self { fraction_bits: 23 };
    /// The high word of an f64.
    pub const F64_HIGH: Self = Self { fraction_bits: 20 };

    /// The exponent's bias.
    #[inline(always)]
    pub const fn bias(self) -> i32 {
        (1 << (30 - self.fraction_bits)) - 1
    }

    /// The bits of the least normal value.
    #[inline(always)]
    pub const fn min_normal(self) -> u32 {
        1 << self.fraction_bits
    }

    /// The bits of 1.
    #[inline(always)]
    pub const fn one(self) -> u32 {
        (self.bias() as u32) << self.fraction_bits
    }

    /// The bits of +∞, which are also the mask of the exponent field.
    #[inline(always)]
    pub const fn infinity(self) -> u32 {
        SIGN - self.min_normal()
    }
}

/// The bits of an f32's +∞.
pub(crate) const INFINITY: u32 = Layout::F32.infinity();
/// The bits of 2^-126, the least normal f32.
pub(crate) const MIN_NORMAL: u32 = Layout::F32.min_normal();
/// The bits of the f32 1.
pub(crate) const ONE: u32 = Layout::F32.one();

/// The bits of the f32 2^`exponent`, for an exponent in -126..=127.
#[inline(always)]
pub(crate) const fn power_of_two(exponent: i32) -> u32 {
    ((exponent + 127) as u32) << 23
}
