//! Binary floating point of any width, in integer arithmetic. It needs no rounding mode from the
//! host, and rounds each result once.

use crate::form::op::Rounding;
use crate::form::types::Type;

/// A format: a sign, an exponent and a fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
    top: Top,
}

/// What the greatest exponent holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    InfinityAndNans,
    /// Numbers, but for one NaN with every bit set.
    OneNan,
    Numbers,
}

/// A float's value, or an exact result that has yet to be rounded.
#[derive(Clone, Copy)]
pub(super) enum Real {
    Nan,
    Infinite { negative: bool },
    Finite(Finite),
}

/// ±`significand` · 2^`exponent`. In an inexact value, bit 0 of the significand is *sticky*: it is
/// set for whatever lies below, and is at least two places below any format's last.
#[derive(Clone, Copy)]
pub(super) struct Finite {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Format {
    /// The format of each lane of a float type. `tf32` is without its 13 low zeros.
    pub fn of(ty: Type) -> Self {
        let (exponent_bits, fraction_bits, top) = match ty.lane() {
            Type::F64 => (11, 52, Top::InfinityAndNans),
            Type::Tf32 => (8, 10, Top::InfinityAndNans),
            Type::Bf16 => (8, 7, Top::InfinityAndNans),
            Type::F16 => (5, 10, Top::InfinityAndNans),
            Type::E5m2x2 => (5, 2, Top::InfinityAndNans),
            Type::E4m3x2 => (4, 3, Top::OneNan),
            Type::E3m2x2 => (3, 2, Top::Numbers),
            Type::E2m3x2 => (2, 3, Top::Numbers),
            Type::E2m1x2 => (2, 1, Top::Numbers),
            _ => (8, 23, Top::InfinityAndNans),
        };
        Self { exponent_bits, fraction_bits, top }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    fn signed(self, negative: bool, magnitude: u64) -> u64 {
        if negative { self.sign_bit() | magnitude } else { magnitude }
    }

    /// The bits of the greatest finite value. In a format that has infinity, that comes next.
    pub fn greatest(self) -> u64 {
        match self.top {
            Top::InfinityAndNans => self.sign_bit() - self.least_normal() - 1,
            Top::OneNan => self.sign_bit() - 2,
            Top::Numbers => self.sign_bit() - 1,
        }
    }

    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits
    }

    /// The card's NaN, with every bit set but the sign. In a format with no NaN that is the
    /// greatest value, which is what a conversion gives.
    pub fn nan(self) -> u64 {
        self.sign_bit() - 1
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.greatest() + u64::from(self.top == Top::InfinityAndNans)
    }

    /// A subnormal as a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if self.magnitude(bits) < self.least_normal() { bits & self.sign_bit() } else { bits }
    }

    pub fn decode(self, bits: u64) -> Real {
        let (negative, magnitude) = (bits & self.sign_bit() != 0, self.magnitude(bits));
        if magnitude > self.greatest() {
            return if self.is_nan(bits) { Real::Nan } else { Real::Infinite { negative } };
        }
        // The subnormals share the unit of the first binade.
        let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
        Real::Finite(Finite {
            negative,
            significand: (magnitude - (binade << self.fraction_bits)).into(),
            exponent: binade as i32 + 1 - self.bias() - self.fraction_bits as i32,
        })
    }

    /// The bits of a value. With `ftz`, one that is below the normal range after rounding with an
    /// unbounded exponent is a zero. In a format with no infinity, an overflow gives NaN's bits.
    pub fn round(self, value: Real, rounding: Rounding, ftz: bool) -> u64 {
        let x = match value {
            Real::Nan => return self.nan(),
            Real::Infinite { negative } => {
                return self.signed(negative, (self.greatest() + 1).min(self.nan()));
            }
            Real::Finite(x) => x,
        };
        let Some(top) = x.significand.checked_ilog2() else { return self.signed(x.negative, 0) };
        let (least_binade, binade) = (1 - self.bias(), x.exponent + top as i32);
        let binade = if ftz { binade } else { binade.max(least_binade) };
        // The leading one of `units` carries into the exponent's field.
        let units = x.rounded_to_units(binade - self.fraction_bits as i32, rounding);
        let magnitude = (i128::from(binade - least_binade) << self.fraction_bits) + units as i128;
        if ftz && magnitude < self.least_normal().into() {
            return self.signed(x.negative, 0);
        }
        if magnitude <= self.greatest().into() {
            return self.signed(x.negative, magnitude as u64);
        }
        let toward_zero = if x.negative { Rounding::Up } else { Rounding::Down };
        match rounding == Rounding::TowardZero || rounding == toward_zero {
            true => self.signed(x.negative, self.greatest()),
            false => self.round(Real::Infinite { negative: x.negative }, rounding, ftz),
        }
    }
}

impl Finite {
    /// The magnitude as a whole number of units of 2^`unit`. That must be below 2^127.
    pub fn rounded_to_units(self, unit: i32, rounding: Rounding) -> u128 {
        // Two bits below the unit: the half, and a sticky one.
        let quarters = match u32::try_from(unit - 2 - self.exponent) {
            Ok(dropped) => shift_right_sticky(self.significand, dropped),
            Err(_) => self.significand << (self.exponent + 2 - unit),
        };
        let (whole, rest) = (quarters >> 2, quarters & 3);
        let up = match rounding {
            Rounding::NearestEven => rest > 2 || rest == 2 && whole & 1 == 1,
            Rounding::NearestAway => rest >= 2,
            Rounding::TowardZero => false,
            Rounding::Down => rest > 0 && self.negative,
            Rounding::Up => rest > 0 && !self.negative,
        };
        whole + u128::from(up)
    }

    /// The same value, with its leading one at bit `top`. It must not be zero, nor reach beyond.
    fn normalized(self, top: u32) -> Self {
        let shift = top - self.significand.ilog2();
        Self {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }
}

fn shift_right_sticky(bits: u128, distance: u32) -> u128 {
    let kept = bits.unbounded_shr(distance);
    kept | u128::from(kept.unbounded_shl(distance) != bits)
}

impl Real {
    pub const ONE: Self = Self::Finite(Finite { negative: false, significand: 1, exponent: 0 });

    fn zero(negative: bool) -> Self {
        Self::Finite(Finite { negative, significand: 0, exponent: 0 })
    }

    fn is_zero(self) -> bool {
        matches!(self, Self::Finite(Finite { significand: 0, .. }))
    }

    pub fn is_negative(self) -> bool {
        matches!(
            self,
            Self::Infinite { negative: true } | Self::Finite(Finite { negative: true, .. })
        )
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Nan => self,
            Self::Infinite { negative } => Self::Infinite { negative: !negative },
            Self::Finite(x) => Self::Finite(Finite { negative: !x.negative, ..x }),
        }
    }

    /// The sum of two exact values of at most 106 bits. The rounding decides only a zero's sign.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self::zero(rounding == Rounding::Down);
        let same_sign = self.is_negative() == other.is_negative();
        match (self, other) {
            (Self::Nan, _) | (_, Self::Nan) => Self::Nan,
            (Self::Infinite { .. }, Self::Infinite { .. }) if !same_sign => Self::Nan,
            (Self::Infinite { .. }, _) => self,
            (_, Self::Infinite { .. }) => other,
            _ if self.is_zero() && other.is_zero() && !same_sign => cancelled,
            _ if self.is_zero() => other,
            _ if other.is_zero() => self,
            (Self::Finite(a), Self::Finite(b)) => {
                // Twenty zeros lie below each, so bits are lost only where little can cancel.
                let (a, b) = (a.normalized(125), b.normalized(125));
                let a_is_larger = (a.exponent, a.significand) > (b.exponent, b.significand);
                let (large, small) = if a_is_larger { (a, b) } else { (b, a) };
                let aligned =
                    shift_right_sticky(small.significand, (large.exponent - small.exponent) as u32);
                match if same_sign {
                    large.significand + aligned
                } else {
                    large.significand - aligned
                } {
                    0 => cancelled,
                    significand => Self::Finite(Finite { significand, ..large }),
                }
            }
        }
    }

    /// The exact product, which must have at most 106 bits.
    pub fn times(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => Self::Finite(Finite {
                negative,
                significand: a.significand * b.significand,
                exponent: a.exponent + b.exponent,
            }),
            (Self::Nan, _) | (_, Self::Nan) => Self::Nan,
            _ if self.is_zero() || other.is_zero() => Self::Nan,
            _ => Self::Infinite { negative },
        }
    }

    /// The quotient of two values of at most 53 bits, to at least 63 bits with a sticky one.
    pub fn over(self, divisor: Self) -> Self {
        let negative = self.is_negative() != divisor.is_negative();
        match (self, divisor) {
            (Self::Nan, _) | (_, Self::Nan) | (Self::Infinite { .. }, Self::Infinite { .. }) => {
                Self::Nan
            }
            _ if self.is_zero() && divisor.is_zero() => Self::Nan,
            (Self::Infinite { .. }, _) => Self::Infinite { negative },
            _ if divisor.is_zero() => Self::Infinite { negative },
            (Self::Finite(a), Self::Finite(b)) if !self.is_zero() => {
                let (a, b) = (a.normalized(125), b.normalized(62));
                let sticky = u128::from(!a.significand.is_multiple_of(b.significand));
                let significand = (a.significand / b.significand) | sticky;
                Self::Finite(Finite { negative, significand, exponent: a.exponent - b.exponent })
            }
            _ => Self::zero(negative),
        }
    }

    /// The square root, to at least 62 bits with a sticky one.
    pub fn root(self) -> Self {
        match self {
            _ if self.is_zero() => self,
            _ if self.is_negative() => Self::Nan,
            Self::Finite(x) => {
                let x = x.normalized(124);
                let square = x.significand << (x.exponent & 1);
                let root = square.isqrt();
                let significand = root | u128::from(root * root != square);
                Self::Finite(Finite { significand, exponent: x.exponent >> 1, ..x })
            }
            _ => self,
        }
    }
}
