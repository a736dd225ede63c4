//! Binary floating-point formats of any width, with f64 as the common ground.

use mufu::{Format, MAX_OPERANDS};

/// An IEEE-style format: a sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Float {
    pub const F16: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const BF16: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub const F32: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const F64: Self = Self { exponent_bits: 11, fraction_bits: 52 };
    /// The high word of an f64, which is all that the unit reads and writes of one.
    pub const F64_HIGH: Self = Self { exponent_bits: 11, fraction_bits: 20 };

    #[inline]
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of +∞.
    #[inline]
    pub const fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    #[inline]
    pub const fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    #[inline]
    pub const fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    #[inline]
    pub fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent())
    }

    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign_bit() > self.infinity()
    }

    /// The exact value of these bits.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 => f32::from_bits(mufu::unit::Half::F16.widen(bits as u16)).into(),
            _ => f64::from_bits(bits << (64 - self.bits())),
        }
    }

    /// The bits of the nearest value, ties to even. NaN gives the hardware's.
    #[inline]
    pub fn round(self, value: f64) -> u64 {
        if value.is_nan() {
            return self.sign_bit() - 1;
        }
        if self == Self::F32 {
            return (value as f32).to_bits().into();
        }
        let (field, fraction) =
            ((value.to_bits() >> 52) as i32 & 0x7ff, value.to_bits() % (1 << 52));
        let significand = fraction | u64::from(field != 0) << 52;
        self.round_scaled(value.is_sign_negative(), significand, field.max(1) - 1075)
    }

    /// The bits of the value nearest to ±`significand` · 2^`exponent`, ties to even.
    pub fn round_scaled(self, negative: bool, significand: u64, exponent: i32) -> u64 {
        let sign = if negative { self.sign_bit() } else { 0 };
        let Some(top) = significand.checked_ilog2() else { return sign };
        let binade = (exponent + top as i32).max(self.min_exponent());
        if binade > self.max_exponent() {
            return sign | self.infinity();
        }
        // In units of the last place, with 64 fraction bits; beyond those the value is zero anyway.
        let dropped = binade - self.fraction_bits as i32 - exponent;
        let fixed = u128::from(significand).unbounded_shl((64 - dropped) as u32);
        let (whole, rest) = ((fixed >> 64) as u64, fixed as u64);
        let up = rest > 1 << 63 || (rest == 1 << 63 && whole & 1 == 1);
        let field = (binade - self.min_exponent()) as u64;
        sign | ((field << self.fraction_bits) + whole + u64::from(up))
    }

    /// The spacing of this format's values in the binade of `value`. It is that of the subnormals
    /// below the normal range, zero included, and that of the top binade above it.
    #[inline]
    pub fn ulp(self, value: f64) -> f64 {
        power_of_two(self.binade(value)) * power_of_two(-(self.fraction_bits as i32))
    }

    /// `error` over the [`ulp`](Self::ulp) of `value`, with no division.
    #[inline]
    pub fn in_ulps(self, error: f64, value: f64) -> f64 {
        error * power_of_two(1 - self.binade(value)) * power_of_two(self.fraction_bits as i32 - 1)
    }

    #[inline]
    fn binade(self, value: f64) -> i32 {
        let exponent = ((value.to_bits() >> 52) as i32 & 0x7ff) - 1023;
        exponent.clamp(self.min_exponent(), self.max_exponent())
    }

    /// How many values lie from zero up to this one; negative below zero. Both zeros give 0.
    #[inline]
    pub const fn steps(self, bits: u64) -> i64 {
        let magnitude = (bits & !self.sign_bit()) as i64;
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    /// The place of a value in the order of all values, where -0 is -1 and +0 is 0.
    #[inline]
    pub const fn rank(self, bits: u64) -> i64 {
        self.steps(bits) - (bits & self.sign_bit() != 0) as i64
    }

    /// The bits of the value with this [`rank`](Self::rank).
    #[inline]
    pub const fn at_rank(self, rank: i64) -> u64 {
        if rank < 0 { !rank as u64 | self.sign_bit() } else { rank as u64 }
    }
}

/// 2^`exponent`, for an exponent in an f64's normal range.
#[inline]
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// How a [`Format`]'s elements divide into floats.
pub trait FormatExt: Copy {
    /// The format of each value in an element.
    fn float(self) -> Float;
    /// The format of each value in a word. Results are rounded to it, and ulps are its own.
    fn word_float(self) -> Float;
    /// The format of one half of an x2 element; any other format is its own.
    fn lane_format(self) -> Format;
    /// The number of values in an element: 2 for the x2 formats.
    fn lanes(self) -> u32;
    /// The word of an element's bits.
    fn word(self, bits: u64) -> u32;
    /// The element's bits that a word stands for.
    fn element(self, word: u32) -> u64;

    /// The bits of one value in an element.
    fn lane(self, bits: u64, lane: u32) -> u64 {
        let width = self.float().bits();
        bits >> (lane * width) & (u64::MAX >> (64 - width))
    }

    /// The words of up to three operands, padded with zeros.
    fn words(self, operands: &[u64]) -> [u32; MAX_OPERANDS] {
        std::array::from_fn(|i| operands.get(i).map_or(0, |&bits| self.word(bits)))
    }
}

impl FormatExt for Format {
    #[inline]
    fn float(self) -> Float {
        match self {
            Self::F32 => Float::F32,
            Self::F16 | Self::F16x2 => Float::F16,
            Self::Bf16 | Self::Bf16x2 => Float::BF16,
            Self::F64 => Float::F64,
        }
    }

    #[inline]
    fn word_float(self) -> Float {
        if self == Self::F64 { Float::F64_HIGH } else { self.float() }
    }

    fn lane_format(self) -> Format {
        match self {
            Self::F16x2 => Self::F16,
            Self::Bf16x2 => Self::Bf16,
            _ => self,
        }
    }

    #[inline]
    fn lanes(self) -> u32 {
        if matches!(self, Self::F16x2 | Self::Bf16x2) { 2 } else { 1 }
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
