//! The true values of a function that oscillates, on a run of floats that are too far apart to fit.
//!
//! Each input is a known angle plus one of a few steps, so the addition theorems give its sine and
//! cosine. Far from zero, the Bessel functions are those with slowly changing weights.

use std::f64::consts::FRAC_2_PI;

use mufu_numbers::power_of_two;

use super::escalate::{Reference, Unresolved};
use super::turns::Angle;

/// The inputs that share one evaluation of the sine and the cosine.
const ROTATED: usize = 256;
/// The addition theorems err by 2^-50, which is too much for a sum that cancels to less than this.
const CANCELLED: f64 = power_of_two(-9);
/// From here on, the terms that [`Hankel`] leaves out are below 2^-77.
const FAR: f64 = 1024.0;

impl Reference {
    /// Does the work of [`along`](Self::along) if the formula is such a function, and tells whether it is.
    #[inline(always)]
    pub(super) fn along_a_wave(&self, x: &[f64], truths: &mut [f64]) -> Result<bool, Unresolved> {
        if self.along_turns(x, truths) {
            return Ok(true);
        }
        let Some(name) = self.formula.lone_call().filter(|_| x.len() > ROTATED) else {
            return Ok(false);
        };
        let exactly = |x: f64| Ok(self.at(&[x])?.value);
        match (name, Hankel::named(name)) {
            _ if x[0].abs() < 1.0 || !x[0].is_finite() => return Ok(false),
            ("sin", _) => rotate(x, truths, 0, |_, sin, _| (sin, sin.abs()), exactly)?,
            ("cos", _) => rotate(x, truths, 0, |_, _, cos| (cos, cos.abs()), exactly)?,
            ("tan", _) => {
                let tan = |_, sin: f64, cos: f64| (sin / cos, sin.abs().min(cos.abs()));
                rotate(x, truths, 0, tan, exactly)?
            }
            (_, Some(form)) if x[0] >= FAR || x[0] <= -FAR && name.starts_with('j') => {
                let form = if x[0] < 0.0 { form.mirrored() } else { form };
                let singly = |x: f64| form.near_a_zero(x).map_or_else(|| exactly(x), Ok);
                rotate(
                    x,
                    truths,
                    form.eighths,
                    #[inline(always)]
                    |x, sin, cos| {
                        let [a, b] = form.terms(x, sin, cos);
                        (envelope(x) * (a - b), (a - b).abs())
                    },
                    singly,
                )?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The same for `sinpi` and `cospi` of x times a power of two, whose angles are exact.
    fn along_turns(&self, x: &[f64], truths: &mut [f64]) -> bool {
        let Some((name @ ("sinpi" | "cospi"), factor)) = self.formula.scaled_call() else {
            return false;
        };
        let [first, second, ..] = *x else { return false };
        // Nearer inputs are fitted, and even integers are all alike.
        let is_sparse = (power_of_two(-18)..2.0).contains(&((second - first) * factor).abs());
        let is_exact = libm::frexp(factor).0 == 0.5 && first.is_finite();
        if is_exact && (is_sparse || (second - first).abs() * factor >= 2.0) {
            let wave = |x: f64| {
                let angle = Angle::from_turns(x * factor / 2.0);
                // An exact zero is positive, as the definitions have it.
                0.0 + if name == "sinpi" { angle.sin() } else { angle.cos() }
            };
            match is_sparse {
                true => truths.iter_mut().zip(x).for_each(|(truth, &x)| *truth = wave(x)),
                false => truths.fill(wave(first)),
            }
            return true;
        }
        false
    }
}

/// `wave` takes an input, and the sine and cosine of that less some `eighths` of a turn. It gives a
/// true value, and the least of the sums in it. Where that has cancelled, the value comes from `singly`.
#[inline(always)]
fn rotate(
    x: &[f64],
    truths: &mut [f64],
    eighths: u8,
    wave: impl Fn(f64, f64, f64) -> (f64, f64),
    singly: impl Fn(f64) -> Result<f64, Unresolved>,
) -> Result<(), Unresolved> {
    let steps: [_; ROTATED] = std::array::from_fn(|i| Angle::from_radians(x[i] - x[0]));
    let (step_sin, step_cos) = (steps.map(Angle::sin), steps.map(Angle::cos));
    let mut sums = [0.0; ROTATED];
    for (x, truths) in x.chunks(ROTATED).zip(truths.chunks_mut(ROTATED)) {
        let first = Angle::lagging(x[0], eighths);
        let (s, c) = (first.sin(), first.cos());
        let steps = x.iter().zip(step_sin.iter().zip(&step_cos));
        for ((truth, sum), (&x, (u, v))) in truths.iter_mut().zip(&mut sums).zip(steps) {
            (*truth, *sum) = wave(x, s * v + c * u, c * v - s * u);
        }
        for ((x, truths), sums) in x.chunks(32).zip(truths.chunks_mut(32)).zip(sums.chunks(32)) {
            if sums.iter().fold(false, |any, &sum| any | (sum < CANCELLED)) {
                for i in (0..x.len()).filter(|&i| sums[i] < CANCELLED) {
                    truths[i] = singly(x[i])?;
                }
            }
        }
    }
    Ok(())
}

/// Hankel's expansion of a Bessel function (DLMF 10.17.3 and 10.17.4), as √(2 / π|x|) · (P cos θ - Q sin θ).
#[derive(Clone, Copy)]
struct Hankel {
    /// θ is x less this many eighths of a turn.
    eighths: u8,
    /// Of the powers of 1/x. The even ones are in P, and the odd ones in Q.
    coefficients: [f64; 8],
    is_odd: bool,
}

impl Hankel {
    fn named(name: &str) -> Option<Self> {
        let (order, eighths) = match name {
            "j0" => (0.0, 1),
            "j1" => (1.0, 3),
            "y0" => (0.0, 3),
            "y1" => (1.0, 5),
            _ => return None,
        };
        let mut coefficients = [1.0; 8];
        for k in 1..coefficients.len() {
            let (odd, sign) = ((2 * k - 1) as f64, if k % 2 == 0 { -1.0 } else { 1.0 });
            let ratio = (4.0 * order * order - odd * odd) / (8 * k) as f64;
            coefficients[k] = sign * ratio * coefficients[k - 1];
        }
        Some(Self { eighths, coefficients, is_odd: order == 1.0 })
    }

    /// The same for negative x. There θ and Q change their signs, and an odd function gains half a turn.
    fn mirrored(self) -> Self {
        Self { eighths: (8 - self.eighths + 4 * u8::from(self.is_odd)) % 8, ..self }
    }

    /// P cos θ and Q sin θ.
    #[inline(always)]
    fn terms(&self, x: f64, sin: f64, cos: f64) -> [f64; 2] {
        let (inverse, c) = (1.0 / x, self.coefficients);
        let square = inverse * inverse;
        let p = c[0] + square * (c[2] + square * (c[4] + square * c[6]));
        let q = c[1] + square * (c[3] + square * (c[5] + square * c[7]));
        [p * cos, q * inverse * sin]
    }

    /// An angle that is reduced by itself has a cosine that is good to its last bits, however small.
    /// `None` if the two terms cancel too.
    fn near_a_zero(&self, x: f64) -> Option<f64> {
        let angle = Angle::lagging(x, self.eighths);
        let [a, b] = self.terms(x, angle.sin(), angle.cos());
        ((a - b).abs() >= CANCELLED * b.abs()).then(|| envelope(x) * (a - b))
    }
}

#[inline(always)]
fn envelope(x: f64) -> f64 {
    (FRAC_2_PI / x.abs()).sqrt()
}
