//! The best real parabola for a row that must pass through windows, or turn where its function does.
//!
//! The integer search only looks nearby, and from the free fit no such row may be near: a parabola
//! that turns at the right input can have a c1 that is thousands of steps away. But the largest
//! error is convex in the coefficients, and each demand is linear, so one golden-section search
//! inside another finds the best.

/// Each shrinks a bracket to 0.618 of itself.
const STEPS: u32 = 48;
/// How much more a missed demand weighs than an error of the same size.
const PENALTY: f64 = 1e4;

/// Positions are u in [0, 1), and values are in the function's own units.
#[derive(Default)]
pub(super) struct Problem {
    /// Positions, with the values wanted there.
    pub samples: Vec<(f64, f64)>,
    /// Positions, with the least and the greatest value allowed there.
    pub windows: Vec<(f64, f64, f64)>,
    /// Positions, with the sign that the slope must have there.
    pub slopes: Vec<(f64, f64)>,
}

impl Problem {
    /// The factors of u and u², where that of u² is a multiple of `step` of at most `steps` steps.
    pub fn solve(&self, step: f64, steps: f64) -> [f64; 2] {
        let (low, high) = self.samples.iter().fold((f64::MAX, f64::MIN), |(low, high), sample| {
            (low.min(sample.1), high.max(sample.1))
        });
        // A parabola that stays within a range has no factor above eight times that range.
        let reach = 16.0 * (high - low) + 4.0 * step;
        let best_slope = |q2: f64| least(|q1| self.cost(q1, q2), reach);
        let cost = |q2: f64| self.cost(best_slope(q2), q2);
        let q2 = least(cost, reach.min(step * steps)) / step;
        let [below, above] = [q2.floor(), q2.ceil()].map(|whole| whole * step);
        let q2 = if cost(below) <= cost(above) { below } else { above };
        [best_slope(q2), q2]
    }

    /// The largest error with the best constant term, and the penalties.
    fn cost(&self, q1: f64, q2: f64) -> f64 {
        let at = |u: f64| (q2 * u + q1) * u;
        let (low, high) =
            self.samples.iter().fold((f64::MAX, f64::MIN), |(low, high), &(u, value)| {
                (low.min(value - at(u)), high.max(value - at(u)))
            });
        let (least, greatest) =
            self.windows.iter().fold((f64::MIN, f64::MAX), |(least, greatest), &(u, from, to)| {
                (least.max(from - at(u)), greatest.min(to - at(u)))
            });
        let q0 = low.midpoint(high).max(least).min(greatest);
        let backward: f64 =
            self.slopes.iter().map(|&(u, sign)| (-sign * (q1 + 2.0 * q2 * u)).max(0.0)).sum();
        (high - q0).max(q0 - low) + PENALTY * ((least - greatest).max(0.0) + backward)
    }
}

/// Where a convex function is least, from `-reach` to `reach`.
fn least(function: impl Fn(f64) -> f64, reach: f64) -> f64 {
    const SHORT: f64 = 0.381_966_011_250_105_1;
    let (mut near, mut far) = (-reach, reach);
    let mut best = near + (far - near) * SHORT;
    let mut height = function(best);
    for _ in 0..STEPS {
        let probe = best + (far - best) * SHORT;
        match function(probe) {
            lower if lower < height => (near, best, height) = (best, probe, lower),
            _ => (far, near) = (near, probe),
        }
    }
    best
}
