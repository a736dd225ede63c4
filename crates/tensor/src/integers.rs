//! Products of integers, which are exact.

use crate::strip::{LINES, Strip};

/// A type of integer factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its name in PTX")]
pub enum Integer {
    S8,
    U8,
    S4,
    U4,
    B1,
}

/// How integers are multiplied, and added to an s32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRule {
    /// The types of A and of B, which have one width.
    pub factors: [Integer; 2],
    /// Bits are combined by an exclusive or, in place of a product.
    pub is_exclusive: bool,
    /// The result is clamped. If not, it wraps.
    pub saturates: bool,
}

impl Integer {
    /// The bits that one element takes.
    pub const fn bits(self) -> u32 {
        match self {
            Self::S8 | Self::U8 => 8,
            Self::S4 | Self::U4 => 4,
            Self::B1 => 1,
        }
    }

    /// The number that is the element at the low end of a word.
    #[inline(always)]
    pub fn value(self, word: u32) -> i32 {
        let sign = u32::from(matches!(self, Self::S8 | Self::S4)) << (self.bits() - 1);
        (word & ((1 << self.bits()) - 1) ^ sign) as i32 - sign as i32
    }
}

impl IntegerRule {
    /// One instruction's result, from the factors of each of its products and from C.
    pub fn dot(&self, factors: &[[u32; 2]], c: u32) -> u32 {
        let [left, right] = self.factors;
        let term = |&[a, b]: &[u32; 2]| match (left.value(a), right.value(b)) {
            (a, b) if self.is_exclusive => a ^ b,
            (a, b) => a * b,
        };
        self.add(factors.iter().map(term).sum(), c)
    }

    #[inline(always)]
    fn add(&self, products: i32, c: u32) -> u32 {
        let c = c as i32;
        (if self.saturates { c.saturating_add(products) } else { c.wrapping_add(products) }) as u32
    }

    #[inline(always)]
    pub(crate) fn multiply(&self, a: &Strip, b: &Strip, columns: &mut [[u32; LINES]]) {
        let [left, right] = self.factors;
        for (column, sums) in columns.iter_mut().enumerate() {
            let mut products = [0; LINES];
            for (words, others) in a.words().iter().zip(b.words()) {
                let other = others[column % LINES];
                if left == Integer::B1 {
                    for (sum, word) in products.iter_mut().zip(words) {
                        let bits = if self.is_exclusive { word ^ other } else { word & other };
                        *sum += bits.count_ones() as i32;
                    }
                    continue;
                }
                for shift in (0..32).step_by(left.bits() as usize) {
                    let factor = right.value(other >> shift);
                    for (sum, word) in products.iter_mut().zip(words) {
                        *sum += left.value(word >> shift) * factor;
                    }
                }
            }
            for (sum, products) in sums.iter_mut().zip(products) {
                *sum = self.add(products, *sum);
            }
        }
    }
}
