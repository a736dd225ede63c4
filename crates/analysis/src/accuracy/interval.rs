//! A range of one operand's values.

use std::fmt;

use anyhow::{Context, Result, ensure};
use mufu_numbers::{Float, Shown, Type};
use serde::{Serialize, Serializer};

/// The values from one [rank](Float::rank) to another, both included. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// A type of float.
    pub ty: Type,
    pub first: i64,
    pub last: i64,
}

/// The format in which a float type's values are counted and its errors measured.
#[inline]
pub(super) fn counted_as(ty: Type) -> Float {
    if ty == Type::F64High { Float::F64_HIGH } else { ty.float().unwrap_or(Float::F32) }
}

/// The bits of [that format](counted_as) in an element's first lane.
#[inline(always)]
pub(super) fn counted_bits(ty: Type, element: u64) -> u64 {
    if ty == Type::F64High { element >> 32 } else { ty.lane(element, 0) }
}

impl Interval {
    /// Every value but NaN.
    pub fn all(ty: Type) -> Self {
        Self::nearest(ty, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// From the value nearest to `from`, to the value nearest to `to`.
    pub fn nearest(ty: Type, from: f64, to: f64) -> Self {
        let float = counted_as(ty);
        Self { ty, first: float.rank(float.round(from)), last: float.rank(float.round(to)) }
    }

    /// A user's range; an end that is left out is infinite.
    pub fn between(ty: Type, from: Option<&str>, to: Option<&str>) -> Result<Self> {
        let (float, all) = (counted_as(ty), Self::all(ty));
        let rank = |end: Option<&str>, default| {
            let Some(text) = end else { return Ok(default) };
            let literal =
                mufu_numbers::parse(text, ty, false).with_context(|| format!("`{text}`"))?;
            let bits = counted_bits(ty, literal.bits);
            ensure!(!float.is_nan(bits), "an end of the range is NaN; give numbers");
            Ok(float.rank(bits))
        };
        let range = Self { ty, first: rank(from, all.first)?, last: rank(to, all.last)? };
        ensure!(range.first <= range.last, "the range {range} is reversed; swap its ends");
        ensure!(
            range.first < range.last,
            "the range {range} is empty between its ends, which are the same {ty}; for one value, use `mufu eval`"
        );
        Ok(range)
    }

    #[inline]
    pub fn float(self) -> Float {
        counted_as(self.ty)
    }

    pub fn count(self) -> u64 {
        self.last.abs_diff(self.first) + 1
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last, ..self })
    }

    pub fn contains(self, other: Self) -> bool {
        self.intersect(other) == Some(other)
    }

    /// The same without the infinities, unless it has nothing else.
    #[must_use]
    pub fn finite(self) -> Self {
        let all = Self::all(self.ty);
        self.intersect(Self { first: all.first + 1, last: all.last - 1, ..all }).unwrap_or(self)
    }

    #[inline]
    pub fn value(self, rank: i64) -> f64 {
        self.float().value(self.float().at_rank(rank))
    }

    pub fn ends(self) -> [f64; 2] {
        [self.first, self.last].map(|rank| self.value(rank))
    }

    /// The ranks at which a sweep must be cut for this interval to be made of whole pieces.
    pub fn cuts(self) -> [i64; 2] {
        [self.first, self.last + 1]
    }

    /// The element with the value of this rank in every lane.
    #[inline]
    pub fn element(self, rank: i64) -> u64 {
        let bits = self.float().at_rank(rank);
        if self.ty == Type::F64High { bits << 32 } else { self.ty.in_every_lane(bits) }
    }

    /// The value of this rank. Half of an x2 element is shown alone.
    pub(super) fn shown(self, rank: i64) -> Shown {
        let half = Self { ty: self.ty.half(), ..self };
        Shown { ty: half.ty, bits: half.element(rank) }
    }

    /// At most this many bins of equal width, which fill the interval.
    pub fn bins(self, count: u32) -> Vec<Self> {
        let [from, to] = self.ends().map(|x| x.clamp(f64::MIN, f64::MAX));
        let edge = |i: u32| {
            let share = f64::from(i) / f64::from(count);
            let x = from * (1.0 - share) + to * share;
            Self::nearest(self.ty, x, x).first.clamp(self.first, self.last)
        };
        let edges: Vec<_> =
            [self.first].into_iter().chain((1..count).map(edge)).chain([self.last + 1]).collect();
        let pairs = edges.windows(2).filter(|pair| pair[0] < pair[1]);
        pairs.map(|pair| Self { first: pair[0], last: pair[1] - 1, ..self }).collect()
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.shown(self.first).decimal(), self.shown(self.last).decimal())
    }
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.shown(self.first), self.shown(self.last)].serialize(serializer)
    }
}
