//! The stage that turns a sum into a result.

use std::fmt;

use anyhow::{Result, ensure};
use mufu::format::Layout;
use mufu::rom::Table;
use mufu::unit::{Lookup, pack};
use mufu_numbers::Float;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Output {
    /// The silicon's truncating f32 packer, as it serves this table.
    Float {
        #[serde(with = "by_name")]
        table: Table,
    },
    /// An integer that counts 2^-`fraction_bits`, and saturates at its ends.
    Fixed { bits: u32, fraction_bits: i32, signed: bool, round: Rounding },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// To nearest; a tie goes up.
    Nearest,
    /// Down, by dropping bits.
    Truncate,
}

/// Below 2^this, true values would lack the digits to judge a result.
const LEAST_SIZE: i32 = -110;

/// The least `n` with `size < 2^n`; 0 for no size at all.
pub(super) fn bits_above_point(size: f64) -> i32 {
    if size > 0.0 { libm::frexp(size).1 } else { 0 }
}

impl Output {
    /// A fixed-point result with as few integer bits as hold zero, `least` and `greatest`. By
    /// default it is signed if `least` is negative.
    pub(super) fn holding(
        (least, greatest): (f64, f64),
        bits: u32,
        signed: Option<bool>,
        round: Rounding,
    ) -> Result<Self> {
        let signed = signed.unwrap_or(least < 0.0);
        ensure!(
            signed || least >= 0.0,
            "the function falls to {least}, so its result must be signed"
        );
        Self::validate_fixed(bits, 0)?;
        let integer_bits = bits_above_point(greatest.max((-least).next_down()));
        ensure!(
            integer_bits > LEAST_SIZE,
            "the function's values are all below 2^{LEAST_SIZE}; scale it up"
        );
        let fraction_bits = bits as i32 - i32::from(signed) - integer_bits;
        Self::validate_fixed(bits, fraction_bits)?;
        Ok(Self::Fixed { bits, fraction_bits, signed, round })
    }

    pub(super) fn validate_fixed(bits: u32, fraction_bits: i32) -> Result<()> {
        ensure!((2..=32).contains(&bits), "the result may have 2 to 32 bits, not {bits}");
        ensure!(
            (-500..500).contains(&fraction_bits),
            "the function's values are too large or too small"
        );
        Ok(())
    }

    /// The width at which the last place of such a result is a quarter of 2^-`target_bits` or less.
    pub(super) fn bits_for(self, target_bits: f64) -> u32 {
        let lacking = target_bits.ceil() + 2.0 + libm::log2(self.ulp(0.0));
        (f64::from(self.bits()) + lacking).clamp(2.0, 32.0) as u32
    }

    pub(super) fn check_pinned(self, y: f64) -> Result<()> {
        let nearest = self.nearest(y);
        ensure!(
            nearest == y,
            "the pinned result {y} is not one that the unit can give; the nearest is {nearest}"
        );
        Ok(())
    }

    /// The least and the greatest of the results, as integers.
    pub(super) fn integers(self) -> (i64, i64) {
        Self::limits(self.bits(), matches!(self, Self::Fixed { signed: true, .. }))
    }

    /// The value of a result's bits.
    #[inline]
    pub(super) fn decode(self, word: u32) -> f64 {
        if let Self::Float { .. } = self {
            return Float::F32.value(word.into());
        }
        let wraps = i64::from(word) > self.integers().1;
        (i64::from(word) - (i64::from(wraps) << self.bits())) as f64 * self.ulp(0.0)
    }

    /// The width of the result.
    pub fn bits(self) -> u32 {
        match self {
            Self::Float { .. } => 32,
            Self::Fixed { bits, .. } => bits,
        }
    }

    /// The least and the greatest integer of a fixed-point result.
    fn limits(bits: u32, signed: bool) -> (i64, i64) {
        let least = if signed { -(1 << (bits - 1)) } else { 0 };
        (least, least + (1 << bits) - 1)
    }

    /// A fixed-point result as an integer, or a float's bits.
    #[inline]
    fn integer(self, scale: i32, sum: i64) -> i64 {
        match self {
            Self::Float { table } => {
                let lookup = Lookup { table, row: 0, offset: 0, negative: false, exponent: 0 };
                pack(Layout::F32, lookup, sum.max(0)).into()
            }
            Self::Fixed { bits, fraction_bits, signed, round } => {
                let (dropped, (least, greatest)) =
                    (scale - fraction_bits, Self::limits(bits, signed));
                let half = i64::from(round == Rounding::Nearest) << (dropped - 1);
                ((sum + half) >> dropped).clamp(least, greatest)
            }
        }
    }

    /// The result's value. It never falls as the sum rises.
    #[inline]
    pub fn value(self, scale: i32, sum: i64) -> f64 {
        let integer = self.integer(scale, sum);
        match self {
            Self::Float { .. } => Float::F32.value(integer as u64),
            Self::Fixed { .. } => integer as f64 * self.ulp(0.0),
        }
    }

    /// The unit in the last place of a result near `value`.
    #[inline]
    pub fn ulp(self, value: f64) -> f64 {
        match self {
            Self::Float { .. } => Float::F32.ulp(value),
            Self::Fixed { fraction_bits, .. } => {
                f64::from_bits(((1023 - fraction_bits) as u64) << 52)
            }
        }
    }

    /// The possible result that is nearest to `value`.
    pub fn nearest(self, value: f64) -> f64 {
        match self {
            Self::Float { .. } => f64::from(value as f32),
            Self::Fixed { bits, signed, .. } => {
                let (least, greatest) = Self::limits(bits, signed);
                (value / self.ulp(0.0)).round().clamp(least as f64, greatest as f64) * self.ulp(0.0)
            }
        }
    }

    /// How far below the sum a result lies, on average.
    pub fn mean_rounding_loss(self, value: f64) -> f64 {
        if matches!(self, Self::Fixed { round: Rounding::Nearest, .. }) {
            0.0
        } else {
            self.ulp(value) / 2.0
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Float { .. } => f.write_str("a truncated f32"),
            Self::Fixed { bits, fraction_bits, signed, .. } => {
                let sign = if signed { "two's complement" } else { "unsigned" };
                write!(f, "{bits} bits, {sign}, in units of 2^{}", -fraction_bits)
            }
        }
    }
}

mod by_name {
    use mufu::rom::Table;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(table: &Table, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(table.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Table, D::Error> {
        Table::named(&String::deserialize(deserializer)?)
            .ok_or_else(|| Error::custom("no such table"))
    }
}
