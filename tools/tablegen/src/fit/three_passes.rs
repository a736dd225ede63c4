//! The "enhanced minimax" of Piñeiro, Oberman, Muller and Bruguera (2005): round one coefficient at
//! a time, and let the next make up for it.

use anyhow::Result;

use super::{Minimax, Segment, Steps};

/// The stored integers c0, c1 and c2 of a segment.
pub fn three_passes(segment: &Segment, minimax: &Minimax, steps: Steps) -> Result<[i64; 3]> {
    let [_, q1, q2] = minimax.coefficients;
    let nearest = |value: f64, i: usize| (value / steps[i]).round();

    let c1 = nearest(q1, 1);
    let linear = c1 * steps[1];
    // u² is the best stand-in for the u that was lost: the two agree at both ends.
    let c2 = nearest(q2 + q1 - linear, 2);

    let rest = [0.0, linear, c2 * steps[2]];
    let errors: Vec<_> = segment.extrema(rest)?.iter().map(|sample| sample.error(rest)).collect();
    let extreme = |pick: fn(f64, f64) -> f64| errors.iter().copied().fold(errors[0], pick);
    let c0 = nearest(extreme(f64::min).midpoint(extreme(f64::max)), 0);
    Ok([c0, c1, c2].map(|c| c as i64))
}
