//! A function's true value at every input of a 16-bit float type, and a result's error against it.

use anyhow::{Result, bail};
use mufu_numbers::{Float, significant};
use rayon::prelude::*;

use super::FloatType;
use crate::expression::Expression;

/// bf16 reaches down to 2^-133, where a formula such as (1 - cos(x)) / x^2 cancels 266 bits.
const PRECISION: u32 = 320;

pub(super) struct FloatTruth {
    pub format: Float,
    /// By the input's bits.
    pub values: Vec<f64>,
}

impl FloatTruth {
    pub fn new(function: &Expression, r#type: FloatType) -> Result<Self> {
        let format = r#type.format();
        let at = |x: f64| function.exactly_at(&rug::Float::with_val(PRECISION, x)).to_f64();
        let value = |bits: u32| {
            let x = format.value(bits.into());
            let direct = if x.is_nan() { x } else { at(x) };
            match direct.is_nan() && (x == 0.0 || x.is_infinite()) {
                true => limit(at, x, format),
                false => direct,
            }
        };
        let values = (0..1 << FloatType::BITS).into_par_iter().map(value).collect();
        let truth = Self { format, values };
        truth.check_overflow(function)?;
        Ok(truth)
    }

    /// A part of a formula may overflow although the whole does not, as in log(1 + exp(x)). The
    /// values then leave the finite numbers at a step, without having grown to the format's end.
    fn check_overflow(&self, function: &Expression) -> Result<()> {
        let argument = |bits: usize| self.format.value(bits as u64);
        for (bits, three) in self.values.windows(3).enumerate() {
            let (mut finite, mut beyond) = (argument(bits), argument(bits + 1));
            let stays_infinite = three[1].is_infinite() && three[2].is_infinite();
            if !(three[0].is_finite() && stays_infinite && finite != 0.0 && beyond.is_finite()) {
                continue;
            }
            for _ in 0..f64::MANTISSA_DIGITS {
                let middle = finite.midpoint(beyond);
                *(if function.at(middle).is_finite() { &mut finite } else { &mut beyond }) = middle;
            }
            if self.format.value(self.format.round(function.at(finite))).is_finite() {
                bail!(
                    "a part of {function} overflows from x = {}, though the whole does not; write it in \
                     a form that cannot, as (x+abs(x))/2 + log(exp(-abs(x))+1) is for log(1+exp(x))",
                    significant(beyond, 6)
                );
            }
        }
        Ok(())
    }

    /// The correctly rounded result.
    pub fn rounded(&self, input: u32) -> u32 {
        self.format.round(self.values[input as usize]) as u32
    }

    /// Whether only the correctly rounded result will do: at a zero or an infinity, and where that
    /// result is no finite number.
    pub fn is_special(&self, input: u32) -> bool {
        let x = self.format.value(input.into());
        x == 0.0 || !x.is_finite() || !self.format.value(self.rounded(input).into()).is_finite()
    }

    /// A result's absolute error, and that in units of the true value's last place. At a power of
    /// two the unit is the smaller one below it, since the f64 may have been rounded up to there.
    pub fn error(&self, input: u32, result: u32) -> (f64, f64) {
        let (truth, value) = (self.values[input as usize], self.format.value(result.into()));
        let is_right = result == self.rounded(input) || (value.is_nan() && truth.is_nan());
        if is_right && !value.is_finite() {
            return (0.0, 0.0);
        }
        let has_sign = value.is_sign_negative() == truth.is_sign_negative();
        if !is_right && (self.is_special(input) || !value.is_finite() || !has_sign) {
            return (f64::INFINITY, f64::INFINITY);
        }
        let error = (value - truth).abs();
        (error, self.format.in_ulps(error, truth.abs().next_down()))
    }
}

/// The value that a function settles at toward a zero or an infinity where its formula has none, as
/// x·0 at -∞. NaN if it does not settle.
fn limit(at: impl Fn(f64) -> f64, x: f64, format: Float) -> f64 {
    let sizes = if x == 0.0 { [1e-42, 1e-43] } else { [1e290, 1e300] };
    let [far, near] = sizes.map(|size: f64| at(size.copysign(x)));
    if format.round(far) == format.round(near) {
        format.value(format.round(near))
    } else {
        f64::NAN
    }
}
