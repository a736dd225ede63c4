//! What one instruction does to its matrices, whichever their type.

use mufu::Backend;

use crate::integers::IntegerRule;
use crate::rule::Rule;
use crate::strip::{DEPTH, LINES, Strip};
use crate::vector::{self, Room};

/// The rule of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is its rule")]
pub enum Arithmetic {
    Floats(Rule),
    Integers(IntegerRule),
}

impl Arithmetic {
    /// The bits of one element of A or of B.
    pub const fn factor_bits(&self) -> u32 {
        match self {
            Self::Floats(rule) => rule.factors[0].bits(),
            Self::Integers(rule) => rule.factors[0].bits(),
        }
    }

    /// The bits of one element of C or of D.
    pub const fn sum_bits(&self) -> u32 {
        match self {
            Self::Floats(rule) => rule.sum.bits(),
            Self::Integers(_) => 32,
        }
    }

    /// One result, from the factors of each of its products and from C.
    pub fn dot(&self, factors: &[[u32; 2]], c: u32) -> u32 {
        match self {
            Self::Floats(rule) => rule.dot(factors, c),
            Self::Integers(rule) => rule.dot(factors, c),
        }
    }

    /// Decodes a strip of A, which is side 0, or of B, for any number of [products](Self::multiply).
    ///
    /// # Panics
    /// If it has over 32 floats along k.
    pub fn prepare(&self, backend: Backend, side: usize, strip: &mut Strip) {
        let Self::Floats(rule) = self else { return };
        assert!(strip.words().len() * 32 <= DEPTH * self.factor_bits() as usize);
        backend.vectorize(
            #[inline(always)]
            || vector::decode(rule.factors[side], strip),
        );
    }

    /// Adds the product of two prepared strips to the sums in each of B's first columns.
    ///
    /// # Panics
    /// If the columns are more than a strip has, or no multiple of 8.
    pub fn multiply(
        &self,
        backend: Backend,
        a: &Strip,
        b: &Strip,
        columns: &mut [[u32; LINES]],
        room: &mut Room,
    ) {
        assert!(columns.len() <= LINES && columns.len().is_multiple_of(vector::COLUMNS));
        match self {
            Self::Floats(rule) => vector::multiply(backend, rule, a, b, columns, room),
            Self::Integers(rule) => backend.vectorize(
                #[inline(always)]
                || rule.multiply(a, b, columns),
            ),
        }
    }
}
