//! The types of operands and results.

use std::fmt;

use mufu::{Format, MAX_OPERANDS};

use crate::float::Float;

/// The type of an array's elements. An element of an x2 type has two lanes, the low one first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    E4m3,
    E5m2,
    F16,
    Bf16,
    F32,
    F64,
    /// An f64 of which the unit reads or writes only the high word.
    F64High,
    F16x2,
    Bf16x2,
    E4m3x2,
    E5m2x2,
    E2m1x2,
    Unsigned {
        bits: u32,
    },
    Signed {
        bits: u32,
    },
}

impl Type {
    /// The bytes of an element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::E4m3 | Self::E5m2 | Self::E2m1x2 => 1,
            Self::F16 | Self::Bf16 | Self::E4m3x2 | Self::E5m2x2 => 2,
            Self::F32 | Self::F16x2 | Self::Bf16x2 => 4,
            Self::F64 | Self::F64High => 8,
            Self::Unsigned { bits } | Self::Signed { bits } => bits as usize / 8,
        }
    }

    /// The format of each lane; `None` for an integer.
    #[inline]
    pub const fn float(self) -> Option<Float> {
        Some(match self {
            Self::F16 | Self::F16x2 => Float::F16,
            Self::Bf16 | Self::Bf16x2 => Float::BF16,
            Self::F32 => Float::F32,
            Self::F64 | Self::F64High => Float::F64,
            Self::E4m3 | Self::E4m3x2 => Float::E4M3,
            Self::E5m2 | Self::E5m2x2 => Float::E5M2,
            Self::E2m1x2 => Float::E2M1,
            Self::Unsigned { .. } | Self::Signed { .. } => return None,
        })
    }

    /// The unit's format for this type, if it has one.
    pub fn format(self) -> Option<Format> {
        use Format::*;
        [F32, F16, Bf16, F16x2, Bf16x2, F64].into_iter().find(|&format| Self::from(format) == self)
    }

    #[inline]
    pub const fn lanes(self) -> u32 {
        match self {
            Self::F16x2 | Self::Bf16x2 | Self::E4m3x2 | Self::E5m2x2 | Self::E2m1x2 => 2,
            _ => 1,
        }
    }

    #[inline]
    pub const fn lane_bits(self) -> u32 {
        8 * self.size() as u32 / self.lanes()
    }

    /// The bits of one lane of an element.
    #[inline]
    pub const fn lane(self, bits: u64, lane: u32) -> u64 {
        bits >> (lane * self.lane_bits()) & (u64::MAX >> (64 - self.lane_bits()))
    }

    /// The element that has these bits in every lane.
    pub fn in_every_lane(self, bits: u64) -> u64 {
        (0..self.lanes()).map(|lane| bits << (lane * self.lane_bits())).sum()
    }

    /// The type of one half of a pair of 16-bit floats; any other type is its own.
    pub const fn half(self) -> Self {
        match self {
            Self::F16x2 => Self::F16,
            Self::Bf16x2 => Self::Bf16,
            _ => self,
        }
    }

    /// The value of an integer's bits.
    pub const fn integer(self, bits: u64) -> i128 {
        match self {
            Self::Signed { bits: width } => ((bits << (64 - width)) as i64 >> (64 - width)) as i128,
            _ => bits as i128,
        }
    }

    /// Whether every lane of an element is NaN.
    pub fn is_nan(self, bits: u64) -> bool {
        let nan = |float: Float| (0..self.lanes()).all(|lane| float.is_nan(self.lane(bits, lane)));
        self.float().is_some_and(nan)
    }

    /// An element in which each NaN has become the one with every bit set but the sign.
    #[inline(always)]
    pub fn with_one_nan(self, bits: u64) -> u64 {
        let Some(float) = self.float() else { return bits };
        let lane = |index: u32| {
            let lane = self.lane(bits, index);
            let lane = if float.is_nan(lane) { float.sign_bit() - 1 } else { lane };
            lane << (index * self.lane_bits())
        };
        if self.lanes() == 2 { lane(0) | lane(1) } else { lane(0) }
    }
}

impl From<Format> for Type {
    #[inline]
    fn from(format: Format) -> Self {
        match format {
            Format::F32 => Self::F32,
            Format::F16 => Self::F16,
            Format::Bf16 => Self::Bf16,
            Format::F16x2 => Self::F16x2,
            Format::Bf16x2 => Self::Bf16x2,
            Format::F64 => Self::F64High,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::F64High => "f64".into(),
            Self::Unsigned { bits } => format!("u{bits}"),
            Self::Signed { bits } => format!("s{bits}"),
            _ => format!("{self:?}").to_lowercase(),
        })
    }
}

/// How the elements of a [`Format`] lie in the unit's 32-bit words.
pub trait Words: Copy {
    /// The format of each value in a word.
    fn word_float(self) -> Float;
    /// The word of an element's bits.
    fn word(self, bits: u64) -> u32;
    /// The element's bits that a word stands for.
    fn element(self, word: u32) -> u64;

    /// The words of up to three operands, padded with zeros.
    fn words(self, operands: &[u64]) -> [u32; MAX_OPERANDS] {
        std::array::from_fn(|i| operands.get(i).map_or(0, |&bits| self.word(bits)))
    }
}

impl Words for Format {
    #[inline]
    fn word_float(self) -> Float {
        match self {
            Self::F32 => Float::F32,
            Self::F16 | Self::F16x2 => Float::F16,
            Self::Bf16 | Self::Bf16x2 => Float::BF16,
            Self::F64 => Float::F64_HIGH,
        }
    }

    #[inline]
    fn word(self, bits: u64) -> u32 {
        (if self == Self::F64 { bits >> 32 } else { bits }) as u32
    }

    #[inline]
    fn element(self, word: u32) -> u64 {
        u64::from(word) << if self == Self::F64 { 32 } else { 0 }
    }
}
