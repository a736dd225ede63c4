//! The widths of a circuit's interpolator, its rows, and the sum that it makes of them.
//!
//! ```text
//! sum = c0 + c1·offset + c2·square        value = sum / 2^guard_bits, rounded down
//! ```
//!
//! The offset is the key's position in its row, and the square is that of its distance from the row's
//! middle, which is two bits shorter than the offset's own. Everything is unsigned: for a term that
//! falls, the operand is complemented. No partial product is built below the sum's last place.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::netlist::ones;

pub(super) const MAX_GUARD_BITS: u32 = 8;
pub(super) const MAX_COEFFICIENT_BITS: u32 = 30;
pub(super) const MAX_OPERAND_BITS: u32 = 24;
/// A search lists every square.
pub(super) const MAX_SQUARER_BITS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Datapath {
    /// The sum's bits below the value's last place.
    pub guard_bits: u32,
    /// The position of c0's lowest bit in the sum.
    pub c0_shift: u32,
    /// An offset spans 2^(`least_span` + the row's `stretch`) keys. A narrower row gets a part of
    /// its range, and a flat row needs none.
    pub least_span: u32,
    pub greatest_stretch: u32,
    /// c1 times the offset; absent at degree 0.
    pub linear: Option<Multiplier>,
    /// c2 times the square; absent below degree 2.
    pub quadratic: Option<(Squarer, Multiplier)>,
}

/// The operand's top bit adds `coefficient << shift` to the sum, and each lower bit half as much as
/// the one above, rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Multiplier {
    pub coefficient_bits: u32,
    pub operand_bits: u32,
    pub shift: u32,
}

/// It squares a fraction, and builds no partial product below `guard_bits` under its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Squarer {
    pub input_bits: u32,
    pub guard_bits: u32,
}

/// It serves the next 2^`width` keys; the rest is its word in the ROM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredRow", into = "StoredRow")]
pub struct Row {
    pub width: u32,
    /// The line is added.
    pub straight: bool,
    pub stretch: u32,
    /// Its bits above the sum's top are dropped.
    pub c0: i64,
    pub c1: Coefficient,
    pub c2: Coefficient,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coefficient {
    pub falls: bool,
    pub size: u32,
}

type StoredRow = (u32, bool, u32, i64, bool, u32, bool, u32);

impl From<StoredRow> for Row {
    fn from((width, straight, stretch, c0, falls1, size1, falls2, size2): StoredRow) -> Self {
        let (c1, c2) = (
            Coefficient { falls: falls1, size: size1 },
            Coefficient { falls: falls2, size: size2 },
        );
        Self { width, straight, stretch, c0, c1, c2 }
    }
}

impl From<Row> for StoredRow {
    fn from(Row { width, straight, stretch, c0, c1, c2 }: Row) -> Self {
        (width, straight, stretch, c0, c1.falls, c1.size, c2.falls, c2.size)
    }
}

/// The fields of the ROM's word, from its top.
pub(super) const FIELDS: [&str; 7] =
    ["straight", "stretch", "c0", "c1_falls", "c1", "c2_falls", "c2"];

impl Row {
    pub(super) fn is_flat(&self) -> bool {
        self.c1.size == 0 && self.c2.size == 0
    }

    /// In the order of [`FIELDS`].
    pub fn fields(&self) -> [u64; 7] {
        let Self { straight, stretch, c0, c1, c2, .. } = *self;
        [
            straight.into(),
            stretch.into(),
            c0 as u64,
            c1.falls.into(),
            c1.size.into(),
            c2.falls.into(),
            c2.size.into(),
        ]
    }
}

impl Multiplier {
    #[inline]
    pub(super) fn product(&self, coefficient: Coefficient, operand: u32) -> i64 {
        let operand = if coefficient.falls { !operand } else { operand };
        let aligned = i64::from(coefficient.size) << self.shift;
        let partial =
            |i: u32| i64::from(operand >> (self.operand_bits - 1 - i) & 1) * (aligned >> i);
        (0..self.operand_bits).map(partial).sum()
    }

    /// What the product would be of 1 and 1, if nothing were dropped.
    pub(super) fn unit(&self) -> f64 {
        libm::ldexp(1.0, self.shift as i32 + 1 - self.operand_bits as i32)
    }

    fn is_valid(&self) -> bool {
        (1..=MAX_COEFFICIENT_BITS).contains(&self.coefficient_bits)
            && (1..=MAX_OPERAND_BITS).contains(&self.operand_bits)
            && self.shift <= MAX_COEFFICIENT_BITS
    }
}

impl Squarer {
    /// The top `bits` bits of a fraction's square, never too large. Each product of two different
    /// bits is built once, a place higher, and that of a bit with itself is the bit.
    pub(super) fn square(&self, fraction: u32, bits: u32) -> u32 {
        let (fraction, columns) = (u64::from(fraction), bits + self.guard_bits);
        let truncated = |product: u64| product << columns >> (2 * self.input_bits);
        let partials = (0..self.input_bits)
            .filter(|i| fraction >> i & 1 == 1)
            .map(|i| truncated(1 << (2 * i)) + truncated((fraction & ones(i)) << (i + 1)));
        (partials.sum::<u64>() >> self.guard_bits) as u32
    }

    /// Its input: the top bits of an offset's distance from the middle, in ones' complement.
    #[inline]
    pub(super) fn distance(&self, offset: u32, offset_bits: u32) -> u32 {
        let folded = if offset >> (offset_bits - 1) == 1 { offset } else { !offset };
        folded >> (offset_bits - 1 - self.input_bits) & ones(self.input_bits) as u32
    }
}

impl Datapath {
    pub fn degree(&self) -> u32 {
        u32::from(self.linear.is_some()) + u32::from(self.quadratic.is_some())
    }

    pub(super) fn offset_bits(&self) -> u32 {
        self.linear.map_or(0, |linear| linear.operand_bits)
    }

    #[inline]
    pub(super) fn offset(&self, key: u32, stretch: u32) -> u32 {
        let span = self.least_span + stretch;
        ((u64::from(key) & ones(span)) << self.offset_bits() >> span) as u32
    }

    /// The widths of [`FIELDS`].
    pub(super) fn field_bits(&self, value_bits: u32) -> [u32; 7] {
        let [c1, c2] = [self.linear, self.quadratic.map(|(_, multiplier)| multiplier)]
            .map(|multiplier| multiplier.map_or(0, |multiplier| multiplier.coefficient_bits));
        let stretch = u32::BITS - self.greatest_stretch.leading_zeros();
        [1, stretch, value_bits + self.guard_bits - self.c0_shift, c1.min(1), c1, c2.min(1), c2]
    }

    pub(super) fn validate(&self, key_bits: u32, value_bits: u32) -> Result<()> {
        let suits = |(squarer, multiplier): (Squarer, Multiplier)| {
            multiplier.is_valid()
                && (1..self.offset_bits().min(MAX_SQUARER_BITS + 1)).contains(&squarer.input_bits)
                && squarer.guard_bits <= MAX_GUARD_BITS
        };
        ensure!(
            self.guard_bits <= MAX_GUARD_BITS
                && self.c0_shift < value_bits + self.guard_bits
                && self.least_span.saturating_add(self.greatest_stretch) <= key_bits
                && self.linear.is_none_or(|linear| linear.is_valid())
                && self.quadratic.is_none_or(suits),
            "a width of the datapath is out of range"
        );
        Ok(())
    }
}
