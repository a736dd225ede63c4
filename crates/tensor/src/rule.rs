//! One element of D = A·B + C. This is the specification, which the vector code is tested against.

use crate::format::{Finite, Format, power_of_two};

/// How one [architecture](crate::Architecture) multiplies floats of some formats.
///
/// It adds the products in *batches* along k, and each batch's result is the next one's C. Within a batch
/// all terms are aligned to the largest, and what falls off their low ends is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub(crate) factors: [Format; 2],
    pub(crate) sum: Format,
    /// The products in a batch.
    pub(crate) length: usize,
    /// The bits that a term keeps below the batch's exponent.
    pub(crate) term_bits: u32,
    /// The bits that a result keeps below its leading one.
    pub(crate) result_bits: u32,
    /// The least that a batch's exponent can be.
    pub(crate) floor: i32,
}

/// How one batch went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// C, and then each product.
    pub terms: Vec<Term>,
    /// Each term is cut to a multiple of 2 to this power; `None` if one is not finite.
    pub unit: Option<i32>,
    /// The sum of what is kept, before it is rounded.
    pub sum: f64,
    /// The bits of the rounded sum.
    pub result: u32,
}

/// One term of a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// Its exact value.
    pub exact: f64,
    /// What the alignment leaves of that.
    pub kept: f64,
}

impl Rule {
    /// The formats of A and of B.
    pub const fn factors(&self) -> [Format; 2] {
        self.factors
    }

    /// The format of C and of D.
    pub const fn sum(&self) -> Format {
        self.sum
    }

    /// The products in a batch.
    pub const fn batch_length(&self) -> usize {
        self.length
    }

    /// One instruction's result, from the factors of each of its products and from C.
    pub fn dot(&self, factors: &[[u32; 2]], c: u32) -> u32 {
        factors.chunks(self.length).fold(c, |c, batch| self.batch(batch, c))
    }

    fn batch(&self, factors: &[[u32; 2]], c: u32) -> u32 {
        let Some(unit) = self.unit(factors, c) else {
            return self.special(self.values(factors, c).sum());
        };
        let sum = self.terms(factors, c).flatten().map(|term| term.in_units(unit)).sum();
        self.round(sum, unit)
    }

    /// C, and then each exact product; `None` for one that is not finite.
    fn terms(&self, factors: &[[u32; 2]], c: u32) -> impl Iterator<Item = Option<Finite>> {
        let [left, right] = self.factors;
        let products =
            factors.iter().map(move |&[a, b]| Some(left.finite(a)?.times(right.finite(b)?)));
        std::iter::once(self.sum.finite(c)).chain(products)
    }

    fn values(&self, factors: &[[u32; 2]], c: u32) -> impl Iterator<Item = f64> {
        let [left, right] = self.factors;
        let products = factors.iter().map(move |&[a, b]| left.value(a) * right.value(b));
        std::iter::once(self.sum.value(c)).chain(products)
    }

    /// The exponent of the last place that the terms keep. A zero has no say in that.
    fn unit(&self, factors: &[[u32; 2]], c: u32) -> Option<i32> {
        let largest = self.terms(factors, c).try_fold(self.floor, |largest, term| {
            term.map(
                |term| if term.significand == 0 { largest } else { largest.max(term.exponent) },
            )
        });
        Some(largest? - self.term_bits as i32)
    }

    /// The bits of `sum` · 2^`unit`. An f32 is rounded toward zero, and an f16 to nearest even.
    fn round(&self, sum: i64, unit: i32) -> u32 {
        let (format, magnitude) = (self.sum, sum.unsigned_abs());
        let Some(leading) = magnitude.checked_ilog2() else { return 0 };
        let exponent = (unit + leading as i32).max(1 - format.bias());
        let dropped = exponent - self.result_bits as i32 - unit;
        let rounded = match (dropped, format) {
            (..=0, _) => magnitude << -dropped,
            (_, Format::F16) => {
                let (below_half, is_odd) = ((1 << (dropped - 1)) - 1, magnitude >> dropped & 1);
                (magnitude + below_half + is_odd) >> dropped
            }
            _ => magnitude >> dropped,
        };
        // The significand's leading one, and any carry, add to the exponent's field.
        let field = ((exponent + format.bias() - 1) as u64) << format.fraction_bits();
        let bits = field + (rounded << (format.fraction_bits() - self.result_bits));
        let bits = bits.min(format.least_special().into()) as u32;
        if sum < 0 && bits != 0 { format.sign() | bits } else { bits }
    }

    /// The bits of an infinity or a NaN.
    fn special(&self, value: f64) -> u32 {
        match value {
            f64::INFINITY => self.sum.least_special(),
            f64::NEG_INFINITY => self.sum.sign() | self.sum.least_special(),
            _ => self.sum.sign() - 1,
        }
    }

    /// The batches of [`dot`](Self::dot), term by term.
    pub fn explain(&self, factors: &[[u32; 2]], mut c: u32) -> Vec<Batch> {
        let explained = |factors| {
            let unit = self.unit(factors, c);
            let term = |(exact, finite): (f64, Option<Finite>)| {
                let kept =
                    |(term, unit): (Finite, _)| term.in_units(unit) as f64 * power_of_two(unit);
                Term { exact, kept: finite.zip(unit).map_or(exact, kept) }
            };
            let terms =
                Vec::from_iter(self.values(factors, c).zip(self.terms(factors, c)).map(term));
            c = self.batch(factors, c);
            Batch { unit, sum: terms.iter().map(|term| term.kept).sum(), terms, result: c }
        };
        factors.chunks(self.length).map(explained).collect()
    }
}
