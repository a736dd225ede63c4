//! The true values of a run of neighbouring floats, from few evaluations.
//!
//! The formula is first evaluated on one ball that holds the whole run. If that succeeds, no branch,
//! pole or sharp bend lies within it. Then a polynomial through six true values stands in for the
//! rest, provided that it also meets five others. Otherwise the run is halved.
//!
//! The fit must hold to 2^-43. A sweep evaluates each worst case singly, and each rounding that the fit leaves
//! in doubt. In its means, an error below 2^-40 of the value counts as none.

use mufu_numbers::power_of_two;

use super::escalate::{Reference, Unresolved};
use super::evaluate::Evaluation;
use super::pair::Pair;
use super::truth::TOLERANCE;
use super::value::Value;

/// The relative error allowed in a run's true values.
pub const RUN_TOLERANCE: f64 = power_of_two(-40);
/// How nearly the polynomial must meet the values that check it.
const FIT: f64 = RUN_TOLERANCE / 8.0;
/// A shorter run is cheaper to evaluate input by input.
const SHORTEST: usize = 48;

/// Where in the run the polynomial is fitted, near Chebyshev's points, and where it is checked.
const NODES: [f64; 6] = [0.0, 1.0, 0.345, 0.655, 0.095, 0.905];
const CHECKS: [f64; 5] = [0.5, 0.035, 0.965, 0.21, 0.79];

impl Reference {
    /// Gives the true value for each `x`, within [`RUN_TOLERANCE`] of its size or of the format's
    /// least normal value. They must be evenly spaced floats of at most 32 bits, in one binade.
    #[inline(always)]
    pub fn along(&self, x: &[f64], truths: &mut [f64]) -> Result<(), Unresolved> {
        if self.along_a_wave(x, truths)? {
            return Ok(());
        }
        // They are evenly spaced, so two tell for all.
        let are_even = x.iter().take(2).all(|x| x % 2.0 == 0.0);
        self.by_parts(x, truths, are_even)
    }

    /// The same for any numbers in ascending order.
    pub fn between(&self, x: &[f64], truths: &mut [f64]) -> Result<(), Unresolved> {
        self.by_parts(x, truths, false)
    }

    /// A polynomial that is as near to the function from one number to another, if there is one.
    pub fn polynomial(&self, from: f64, to: f64) -> Result<Option<Polynomial>, Unresolved> {
        self.fit(&|share| from + (to - from) * share, false)
    }

    #[inline(always)]
    fn by_parts(&self, x: &[f64], truths: &mut [f64], are_even: bool) -> Result<(), Unresolved> {
        let mut parts = vec![(0, x.len())];
        while let Some((start, end)) = parts.pop() {
            let (x, truths) = (&x[start..end], &mut truths[start..end]);
            let nearest = |share: f64| x[(share * (x.len() - 1) as f64).round() as usize];
            if x.len() < SHORTEST {
                for (truth, &x) in truths.iter_mut().zip(x) {
                    *truth = self.within(0.99 * RUN_TOLERANCE, &[x])?.value;
                }
            } else if let Some(fit) = self.fit(&nearest, are_even)? {
                truths.iter_mut().zip(x).for_each(|(truth, &x)| *truth = fit.at(x));
            } else {
                parts.extend([(start, start.midpoint(end)), (start.midpoint(end), end)]);
            }
        }
        Ok(())
    }

    /// `x` gives the input at each share of the way through the run.
    #[inline(never)]
    fn fit(
        &self,
        x: &dyn Fn(f64) -> f64,
        are_even: bool,
    ) -> Result<Option<Polynomial>, Unresolved> {
        let (first, last) = (x(0.0), x(1.0));
        if first * last <= 0.0 {
            return Ok(None);
        }
        let whole = Pair::new(first.midpoint(last), 0.0, (last - first).abs() / 2.0);
        let operand = |_| Value::Finite(whole, None);
        let mut evaluation =
            Evaluation::new(&self.program, &self.pair_constants, &operand, Pair::exact(1.0));
        evaluation.operand_is_even = are_even;
        let floor = self.float.min_normal();
        match evaluation.result().and_then(Value::plain) {
            Some(Value::Special(value)) => return Ok(Some(Polynomial::constant(value))),
            Some(Value::Finite(ball, _))
                if ball.radius <= TOLERANCE * ball.high.abs().max(floor) =>
            {
                return Ok(Some(Polynomial::constant(ball.high)));
            }
            Some(Value::Finite(ball, _)) if ball.radius.is_finite() => (),
            _ => return Ok(None),
        }

        let point = |share: f64| {
            let x = x(share);
            self.at(&[x]).map(|truth| (x, truth.value))
        };
        let nodes = NODES.into_iter().map(point).collect::<Result<Vec<_>, _>>()?;
        let crosses_zero = nodes.iter().any(|node| node.1.signum() != nodes[0].1.signum());
        let least = nodes.iter().map(|node| node.1.abs()).fold(f64::INFINITY, f64::min);
        let allowed = FIT * if crosses_zero { floor } else { least.max(floor) };
        let polynomial = Polynomial::through(&nodes);
        let mut size = f64::INFINITY;
        for share in CHECKS {
            let (x, truth) = point(share)?;
            let miss = (polynomial.at(x) - truth).abs();
            if miss.is_nan() || miss > allowed {
                return Ok(None);
            }
            size = size.min(truth.abs());
        }
        // A run that dips toward zero between its nodes needs more digits there.
        let largest = nodes.iter().map(|node| node.1.abs()).fold(0.0, f64::max);
        Ok((largest <= 4.0 * least.min(size).max(floor)).then_some(polynomial))
    }
}

/// A polynomial in (x - `origin`)·`scale`.
pub struct Polynomial {
    origin: f64,
    scale: f64,
    /// From the constant up.
    coefficients: [f64; NODES.len()],
}

impl Polynomial {
    fn constant(value: f64) -> Self {
        let mut coefficients = [0.0; NODES.len()];
        coefficients[0] = value;
        Self { origin: 0.0, scale: 0.0, coefficients }
    }

    /// Newton's divided differences, multiplied out. The first two points are the run's ends.
    fn through(points: &[(f64, f64)]) -> Self {
        let (origin, scale) =
            (points[0].0.midpoint(points[1].0), 2.0 / (points[1].0 - points[0].0));
        let u = |i: usize| (points[i].0 - origin) * scale;
        let mut c: [f64; NODES.len()] = std::array::from_fn(|i| points[i].1);
        for order in 1..c.len() {
            for i in (order..c.len()).rev() {
                c[i] = (c[i] - c[i - 1]) / (u(i) - u(i - order));
            }
        }
        for node in (0..c.len() - 1).rev() {
            for i in node..c.len() - 1 {
                c[i] -= u(node) * c[i + 1];
            }
        }
        Self { origin, scale, coefficients: c }
    }

    #[inline(always)]
    pub fn at(&self, x: f64) -> f64 {
        let (u, [a, b, c, d, e, f]) = ((x - self.origin) * self.scale, self.coefficients);
        a + u * (b + u * (c + u * (d + u * (e + u * f))))
    }
}
