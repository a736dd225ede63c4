//! Binary floating-point formats of any width, with f64 as the common ground.

/// An IEEE-style format: a sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    top: Top,
}

/// What the greatest exponent holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Top {
    InfinityAndNans,
    /// Numbers, but for one NaN with every bit set.
    OneNan,
    Numbers,
}

impl Float {
    pub const F16: Self = Self::ieee(5, 10);
    pub const BF16: Self = Self::ieee(8, 7);
    pub const F32: Self = Self::ieee(8, 23);
    pub const F64: Self = Self::ieee(11, 52);
    /// The high word of an f64, which is all that the unit reads and writes of one.
    pub const F64_HIGH: Self = Self::ieee(11, 20);

    pub const E5M2: Self = Self::ieee(5, 2);
    pub const E4M3: Self = Self { top: Top::OneNan, ..Self::ieee(4, 3) };
    pub const E2M1: Self = Self { top: Top::Numbers, ..Self::ieee(2, 1) };

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self { exponent_bits, fraction_bits, top: Top::InfinityAndNans }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline]
    pub const fn has_infinity(self) -> bool {
        matches!(self.top, Top::InfinityAndNans)
    }

    /// The bits of +∞, or in a format without it those of the greatest number.
    #[inline]
    pub const fn infinity(self) -> u64 {
        match self.top {
            Top::InfinityAndNans => self.sign_bit() - (1 << self.fraction_bits),
            Top::OneNan => self.sign_bit() - 2,
            Top::Numbers => self.sign_bit() - 1,
        }
    }

    #[inline]
    pub const fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - self.has_infinity() as i32
    }

    #[inline]
    pub const fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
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
            Self::F64 | Self::F64_HIGH => f64::from_bits(bits << (64 - self.bits())),
            Self::E5M2 => Self::F16.value(bits << 8),
            _ => self.value_without_infinity(bits),
        }
    }

    fn value_without_infinity(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
        let significand = magnitude - (binade << self.fraction_bits);
        let unit = power_of_two(self.min_exponent() + binade as i32 - self.fraction_bits as i32);
        let size = if self.is_nan(bits) { f64::NAN } else { significand as f64 * unit };
        if bits & self.sign_bit() == 0 { size } else { -size }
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
        sign | ((field << self.fraction_bits) + whole + u64::from(up)).min(self.infinity())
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

    /// The position of a value in the order of all values, where -0 is -1 and +0 is 0.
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
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
