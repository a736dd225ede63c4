//! A histogram of distances in ulps.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::shown::grouped;

/// Buckets on each side of zero: 1, 2, 3 to 4, 5 to 8, and so on to 2^33.
const SIDE: usize = 34;

/// How often each signed distance occurred, in buckets that double in width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spread([u64; 2 * SIDE + 1]);

/// The distances `from..=to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bucket {
    pub from: i64,
    pub to: i64,
    pub count: u64,
}

impl Default for Spread {
    fn default() -> Self {
        Self([0; 2 * SIDE + 1])
    }
}

impl Spread {
    #[inline]
    pub fn add(&mut self, ulps: i64, count: u64) {
        let size = ulps.unsigned_abs().min(1 << (SIDE - 1));
        let side = i64::from(u64::BITS - (2 * size).saturating_sub(1).leading_zeros());
        self.0[(SIDE as i64 + ulps.signum() * side) as usize] += count;
    }

    /// The greatest distance that shares a bucket with this one.
    #[inline]
    pub fn last_in_bucket(ulps: i64) -> i64 {
        let far = ulps.unsigned_abs().next_power_of_two() as i64;
        match ulps {
            0 => 0,
            1.. => far,
            _ => -(far / 2 + 1).min(far),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    /// How often the distance was zero.
    pub fn zeros(&self) -> u64 {
        self.0[SIDE]
    }

    /// Every bucket, from the most negative up.
    pub fn buckets(&self) -> impl Iterator<Item = Bucket> {
        (-(SIDE as i64)..).zip(self.0).map(|(side, count)| {
            let far = (1_i64 << side.abs()) / 2;
            let near = (far / 2 + 1).min(far);
            let (from, to) = if side < 0 { (-far, -near) } else { (near, far) };
            Bucket { from, to, count }
        })
    }

    fn occupied(&self) -> impl Iterator<Item = Bucket> {
        self.buckets().filter(|bucket| bucket.count > 0)
    }
}

impl Serialize for Spread {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.occupied())
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |Bucket { from, to, count }| match from == to {
            true => format!("{} at {from:+}", grouped(count)),
            false => format!("{} at {from:+} to {to:+}", grouped(count)),
        };
        f.write_str(&self.occupied().map(entry).collect::<Vec<_>>().join("; "))
    }
}
