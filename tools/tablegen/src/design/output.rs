//! The stage that turns a sum into a result.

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

impl Output {
    /// The width of the result.
    pub fn bits(self) -> u32 {
        match self {
            Self::Float { .. } => 32,
            Self::Fixed { bits, .. } => bits,
        }
    }

    /// The least and the greatest integer of a fixed-point result.
    pub fn limits(bits: u32, signed: bool) -> (i64, i64) {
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

    /// The result's bits, for a sum with `scale` fraction bits.
    pub fn word(self, scale: i32, sum: i64) -> u32 {
        self.integer(scale, sum) as u32 & (u32::MAX >> (32 - self.bits()))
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
