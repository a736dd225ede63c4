//! What the two kinds of number with an error bound have in common.

use std::cmp::Ordering;

use crate::language::functions::Primitive;

/// A real number that is known to lie within a radius of a midpoint. A method gives `None` where
/// the radius is too wide for an answer.
pub(super) trait Ball: Clone {
    /// The natural logarithm of the largest size that a product's factors may have.
    const RANGE: f64;

    /// An exact value, with this ball's precision.
    fn like(&self, value: f64) -> Self;
    /// The interval ±e^`log_size`, or a wider one.
    fn around_zero(&self, log_size: f64) -> Self;
    fn negated(&self) -> Self;
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn over(&self, other: &Self) -> Option<Self>;
    fn floor(&self) -> Option<Self>;
    /// `Equal` only for an exact zero.
    fn sign(&self) -> Option<Ordering>;
    /// Its least and its greatest value, roughly.
    fn ends(&self) -> [f64; 2];
    /// Whether its midpoint is not zero, and lies beyond e^±[`RANGE`](Self::RANGE).
    fn is_extreme(&self) -> bool;

    fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }
}

/// A ball that has functions too.
pub(super) trait Analytic: Ball {
    /// A primitive that is smooth, on an argument in its range.
    fn apply(&self, primitive: Primitive) -> Option<Self>;
}
