//! The Remez exchange for a parabola.
//!
//! The best parabola's error reaches its largest size at four points, with alternating signs. Start
//! from a guess at those points, solve for the parabola that levels the error on them, and exchange
//! one of them for the point where the error is worst. The levelled error grows each time, up to
//! the least that any parabola can reach.

use anyhow::{Result, bail};

use super::segment::{Sample, Segment};

/// Rounds of looking for the error's turning points; a smooth function needs three or four.
const MAX_ROUNDS: usize = 12;
/// Exchanges among the points of one round.
const MAX_EXCHANGES: usize = 50;
/// The worst error may exceed the levelled one by this share.
const TOLERANCE: f64 = 1e-9;
/// The function's values are in doubt by less than this share of the largest.
const NOISE: f64 = 1e-13;
/// A parabola's error turns about four times; far more means that the samples miss the function.
const MAX_EXTREMA: usize = 20;

/// The parabola `q0 + q1·u + q2·u²` with the least largest error for u in [0, 1].
#[derive(Clone, Debug)]
pub struct Minimax {
    pub coefficients: [f64; 3],
    pub error: f64,
}

pub fn minimax(segment: &Segment) -> Result<Minimax> {
    // Near Chebyshev's points, but lopsided: on a symmetric set an even function levels to zero.
    let mut reference = [0, 8, 23, 32].map(|i| segment.grid[i]);
    let size = segment.grid.iter().map(|sample| sample.value.abs()).fold(0.0, f64::max);
    let is_level = |worst: &Sample, fit: &Levelled| {
        worst.error(fit.coefficients).abs() <= fit.error.abs() * (1.0 + TOLERANCE) + size * NOISE
    };
    let mut points = segment.grid.clone();
    let mut fit = level(&reference);
    for _ in 0..MAX_ROUNDS {
        for _ in 0..MAX_EXCHANGES {
            let worst = worst_of(&points, &fit);
            if is_level(worst, &fit) {
                break;
            }
            exchange(&mut reference, worst, &fit);
            fit = level(&reference);
        }
        let is_exact = fit.error.abs() <= size * 16.0 * NOISE;
        let extrema = segment.extrema(fit.coefficients)?;
        if extrema.len() > MAX_EXTREMA && !is_exact {
            break;
        }
        points.extend(extrema);
        if is_level(worst_of(&points, &fit), &fit) {
            return Ok(Minimax { coefficients: fit.coefficients, error: fit.error.abs() });
        }
    }
    bail!(
        "the Remez exchange does not converge on the row from {}: the function jumps or oscillates \
         there; use more index bits, or another interval",
        segment.describe(0.0)
    )
}

/// A parabola whose error at the reference's points is `error`, `-error`, `error`, `-error`.
struct Levelled {
    coefficients: [f64; 3],
    error: f64,
}

fn level(reference: &[Sample; 4]) -> Levelled {
    // Newton's divided differences. The third of any parabola is zero, which gives the error.
    let differences = |mut values: [f64; 4]| {
        for order in 1..4 {
            for i in (order..4).rev() {
                let run = reference[i].u - reference[i - order].u;
                values[i] = (values[i] - values[i - 1]) / run;
            }
        }
        values
    };
    let values = differences(reference.each_ref().map(|sample| sample.value));
    let signs = differences([1.0, -1.0, 1.0, -1.0]);
    let error = values[3] / signs[3];
    let [d0, d1, d2] = std::array::from_fn(|i| values[i] - signs[i] * error);
    let (u0, u1) = (reference[0].u, reference[1].u);
    let q1 = d1 - (u0 + u1) * d2;
    let q0 = d0 + (d2 * u1 - d1) * u0;
    Levelled { coefficients: [q0, q1, d2], error }
}

fn worst_of<'a>(points: &'a [Sample], fit: &Levelled) -> &'a Sample {
    let sizes = points.iter().map(|sample| (sample.error(fit.coefficients).abs(), sample));
    sizes.max_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid is not empty").1
}

/// Puts `point` into the reference, so that the error's signs still alternate.
fn exchange(reference: &mut [Sample; 4], point: &Sample, fit: &Levelled) {
    let like_first = point.error(fit.coefficients).is_sign_negative() == (fit.error < 0.0);
    let has_its_sign = |i: usize| i.is_multiple_of(2) == like_first;
    let position = match reference.iter().filter(|sample| sample.u < point.u).count() {
        0 if !has_its_sign(0) => {
            reference.rotate_right(1);
            0
        }
        4 if !has_its_sign(3) => {
            reference.rotate_left(1);
            3
        }
        next if next < 4 && has_its_sign(next) => next,
        next => next - 1,
    };
    reference[position] = *point;
}
