//! A function's true value at every input of a 16-bit float type, and a result's error against it.

use anyhow::{Result, anyhow};
use mufu_numbers::Float;
use mufu_numbers::reference::Reference;
use rayon::prelude::*;

use super::FloatType;
use crate::expression::Expression;

/// Far below half of bf16's least subnormal.
const NEGLIGIBLE: f64 = 1e-50;

pub(super) struct FloatTruth {
    pub format: Float,
    /// By the input's bits.
    pub values: Vec<f64>,
}

impl FloatTruth {
    pub fn new(function: &Expression, r#type: FloatType) -> Result<Self> {
        let format = r#type.format();
        let reference = Reference::new(function.to_string().parse()?, format);
        let at = |x: f64| {
            let in_doubt = |_| anyhow!("the true value of {function} at x = {x} cannot be settled");
            let value = reference.at(&[x]).map_err(in_doubt)?.beside();
            // What is far below the format's range is known only by its size. Plain arithmetic
            // gives such a zero its sign, as GELU's in its negative tail.
            let plain =
                Some(value).filter(|value| value.abs() < NEGLIGIBLE).map(|_| function.at(x));
            Ok(plain.filter(|plain| plain.abs() < NEGLIGIBLE).unwrap_or(value))
        };
        let value = |bits: u32| {
            let x = format.value(bits.into());
            let direct = if x.is_nan() { x } else { at(x)? };
            match direct.is_nan() && (x == 0.0 || x.is_infinite()) {
                true => limit(at, x, format),
                false => Ok(direct),
            }
        };
        let values: Vec<_> = (0..1 << FloatType::BITS).into_par_iter().map(value).collect();
        Ok(Self { format, values: values.into_iter().collect::<Result<_>>()? })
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
fn limit(at: impl Fn(f64) -> Result<f64>, x: f64, format: Float) -> Result<f64> {
    let sizes = if x == 0.0 { [1e-60, 1e-70] } else { [1e60, 1e70] };
    let [far, near] = sizes.map(|size: f64| at(size.copysign(x)).map(|value| format.round(value)));
    let (far, near) = (far?, near?);
    Ok(if far == near { format.value(near) } else { f64::NAN })
}
