//! Rules that try the integers near the minimax parabola. The silicon's sqrt and tanh follow these
//! better than the three passes.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::{Minimax, Segment, Steps};

/// How far a coefficient may lie from its real value, in steps.
const REACH: i64 = 2;
const SAMPLES: u32 = 512;

/// Of the pairs c0, c1 near the minimax values, takes the one with the least largest error while c2
/// is still real, or of several the one with the lowest c2. Then truncates c2.
pub fn best_pair(segment: &Segment, minimax: &Minimax, steps: Steps) -> Result<[i64; 3]> {
    let candidates = pairs(segment, minimax, steps)?.into_iter().map(|pair| {
        let (error, correction) = best_square_term(&pair.left);
        (error, (minimax.coefficients[2] + correction) / steps[2], pair.stored)
    });
    let best = candidates.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (_, c2, [c0, c1]) = best.expect("there are candidates");
    Ok([c0, c1, c2.trunc() as i64])
}

/// Of the same pairs, each with the c2 near the one that makes up for its c1, takes the triple with
/// the least largest error.
pub fn best_triple(segment: &Segment, minimax: &Minimax, steps: Steps) -> Result<[i64; 3]> {
    let [_, q1, q2] = minimax.coefficients;
    let mut best = (f64::INFINITY, [0; 3]);
    for Pair { stored: [c0, c1], left } in pairs(segment, minimax, steps)? {
        for c2 in near((q2 + q1 - c1 as f64 * steps[1]) / steps[2]) {
            let correction = c2 as f64 * steps[2] - q2;
            let errors = left.iter().map(|(square, r)| (r - correction * square).abs());
            let error = errors.fold(0.0, f64::max);
            if error < best.0 {
                best = (error, [c0, c1, c2]);
            }
        }
    }
    Ok(best.1)
}

fn near(steps: f64) -> RangeInclusive<i64> {
    let centre = steps.round() as i64;
    centre.saturating_sub(REACH)..=centre.saturating_add(REACH)
}

struct Pair {
    /// c0 and c1.
    stored: [i64; 2],
    /// u², and the function less the parabola of this pair and the minimax square term.
    left: Vec<(f64, f64)>,
}

fn pairs(segment: &Segment, minimax: &Minimax, steps: Steps) -> Result<Vec<Pair>> {
    let residual = |i: u32| {
        let sample = segment.sample(f64::from(i) / f64::from(SAMPLES))?;
        Ok((sample.u, sample.error(minimax.coefficients)))
    };
    let residuals = (0..=SAMPLES).map(residual).collect::<Result<Vec<_>>>()?;
    let [q0, q1, _] = minimax.coefficients;
    let pair = |c0: i64, c1: i64| {
        let (d0, d1) = (q0 - c0 as f64 * steps[0], q1 - c1 as f64 * steps[1]);
        Pair {
            stored: [c0, c1],
            left: residuals.iter().map(|&(u, r)| (u * u, r + d0 + d1 * u)).collect(),
        }
    };
    Ok(near(q0 / steps[0]).flat_map(|c0| near(q1 / steps[1]).map(move |c1| pair(c0, c1))).collect())
}

/// For points `(u², r)` that start at u = 0: the least largest size of `r - t·u²`, and the middle of
/// the factors `t` that reach it. There is a range of them when the error at u = 0 is the largest.
fn best_square_term(points: &[(f64, f64)]) -> (f64, f64) {
    let factors = |error: f64| {
        points[1..].iter().fold((f64::MIN, f64::MAX), |(low, high), &(square, r)| {
            (low.max((r - error) / square), high.min((r + error) / square))
        })
    };
    let is_reached = |error| factors(error).0 <= factors(error).1;
    let mut too_low = points[0].1.abs();
    let mut error = points.iter().map(|point| point.1.abs()).fold(0.0, f64::max);
    if is_reached(too_low) {
        error = too_low;
    }
    while error - too_low > 1e-9 * error {
        let middle = too_low.midpoint(error);
        *(if is_reached(middle) { &mut error } else { &mut too_low }) = middle;
    }
    let (low, high) = factors(error);
    (error, low.midpoint(high))
}
