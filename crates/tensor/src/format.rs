//! The floats that a tensor core reads and writes.

use std::fmt;

/// A format of floats. A value is its bits, at the low end of a `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its name in PTX")]
pub enum Format {
    E4m3,
    E5m2,
    F16,
    Bf16,
    /// It is stored as an f32, whose low 13 bits are ignored.
    Tf32,
    F32,
}

/// A float or an exact product of two. It is `significand` · 2^(`exponent` − `fraction_bits`), and is not
/// normalised.
#[derive(Clone, Copy)]
pub(crate) struct Finite {
    pub significand: i64,
    pub exponent: i32,
    pub fraction_bits: u32,
}

impl Format {
    /// The bits that one element takes.
    pub const fn bits(self) -> u32 {
        match self {
            Self::E4m3 | Self::E5m2 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::Tf32 | Self::F32 => 32,
        }
    }

    pub(crate) const fn exponent_bits(self) -> u32 {
        match self {
            Self::E4m3 => 4,
            Self::E5m2 | Self::F16 => 5,
            Self::Bf16 | Self::Tf32 | Self::F32 => 8,
        }
    }

    pub(crate) const fn ignored_bits(self) -> u32 {
        if matches!(self, Self::Tf32) { 13 } else { 0 }
    }

    pub(crate) const fn fraction_bits(self) -> u32 {
        self.bits() - 1 - self.exponent_bits() - self.ignored_bits()
    }

    pub(crate) const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub(crate) const fn sign(self) -> u32 {
        1 << (self.bits() - 1)
    }

    /// Its exponent's field and its fraction.
    #[inline(always)]
    pub(crate) const fn magnitude(self, bits: u32) -> u32 {
        (bits & (self.sign() - 1)) >> self.ignored_bits()
    }

    /// The least magnitude that is not finite. An e4m3 has a NaN there, and no infinity.
    pub(crate) const fn least_special(self) -> u32 {
        match self {
            Self::E4m3 => 0x7f,
            _ => ((1 << self.exponent_bits()) - 1) << self.fraction_bits(),
        }
    }

    /// A subnormal has the least exponent.
    pub(crate) fn finite(self, bits: u32) -> Option<Finite> {
        let (magnitude, fraction_bits) = (self.magnitude(bits), self.fraction_bits());
        let field = (magnitude >> fraction_bits).max(1);
        let significand = i64::from(magnitude - ((field - 1) << fraction_bits));
        (magnitude < self.least_special()).then_some(Finite {
            significand: if bits & self.sign() == 0 { significand } else { -significand },
            exponent: field as i32 - self.bias(),
            fraction_bits,
        })
    }

    /// The number that some bits stand for.
    pub fn value(self, bits: u32) -> f64 {
        let is_infinite = self.magnitude(bits) == self.least_special() && self != Self::E4m3;
        match self.finite(bits) {
            Some(finite) => finite.value(),
            None if !is_infinite => f64::NAN,
            None if bits & self.sign() == 0 => f64::INFINITY,
            None => f64::NEG_INFINITY,
        }
    }
}

impl Finite {
    pub fn times(self, other: Self) -> Self {
        Self {
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
            fraction_bits: self.fraction_bits + other.fraction_bits,
        }
    }

    /// In units of 2^`unit`, cut toward zero. It must be below 2^63 of those, or zero.
    pub fn in_units(self, unit: i32) -> i64 {
        let shift = (self.exponent - self.fraction_bits as i32 - unit).clamp(-63, 63);
        let magnitude = self.significand.abs() << shift.max(0) >> (-shift).max(0);
        magnitude * self.significand.signum()
    }

    pub fn value(self) -> f64 {
        self.significand as f64 * power_of_two(self.exponent - self.fraction_bits as i32)
    }
}

/// It must be a normal f64.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
