//! A function's true value at each input of a float type, and the results that it allows.

use anyhow::{Result, ensure};
use mufu_formula::{RUN_TOLERANCE, Reference};
use mufu_numbers::Float;
use rayon::prelude::*;

use super::FloatPorts;
use crate::expression::{Expression, is_negligible};

/// The share of the allowed error that is used. The rest covers the rounding of an f64.
const MARGIN: f64 = 1.0 - 1e-9;
/// An input of at most so many bits has all its true values listed. Those of a wider one are fitted.
const LISTED_BITS: u32 = 16;

/// A result is the correctly rounded one, or has an error under `ulps` or of at most `floor`.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub ulps: f64,
    pub floor: f64,
}

impl Tolerance {
    /// The allowed error at a true value of this size. At a power of two the unit is the smaller one
    /// below it, since the true value may have been rounded up to there.
    #[inline]
    pub(crate) fn at(self, size: f64, output: Float) -> f64 {
        (self.ulps * output.ulp(size.next_down())).max(self.floor) * MARGIN
    }
}

/// A bound on the error of a fitted true value, twice over: once for a search, and once for its proof.
#[inline]
pub(crate) fn doubt(truth: f64) -> f64 {
    4.0 * RUN_TOLERANCE * truth.abs()
}

pub(crate) struct FloatTruth {
    pub function: Expression,
    pub ports: FloatPorts,
    /// Its values round to the result's type as the exact ones do.
    reference: Reference,
    /// By the input's bits, or empty.
    listed: Vec<f64>,
}

impl FloatTruth {
    pub fn new(function: &Expression, ports: FloatPorts) -> Result<Self> {
        let reference = Reference::new(function.reference().formula().clone(), ports.output());
        let mut truth = Self { function: function.clone(), ports, reference, listed: Vec::new() };
        if ports.input().bits() <= LISTED_BITS {
            let inputs = (0..1 << ports.input().bits()).into_par_iter();
            let values: Vec<_> = inputs.map(|input| truth.at(input)).collect();
            truth.listed = values.into_iter().collect::<Result<_>>()?;
        }
        Ok(truth)
    }

    pub fn is_listed(&self) -> bool {
        !self.listed.is_empty()
    }

    /// The value of an input, as the unit takes it.
    #[inline]
    pub fn argument(&self, input: u32) -> f64 {
        let x = self.ports.input().value(input.into());
        if self.ports.flush && x.abs() < self.ports.input().min_normal() {
            0.0_f64.copysign(x)
        } else {
            x
        }
    }

    /// The true value, with no fitting.
    pub fn at(&self, input: u32) -> Result<f64> {
        if let Some(&value) = self.listed.get(input as usize) {
            return Ok(value);
        }
        let x = self.argument(input);
        let direct = if x.is_nan() { x } else { self.evaluate(x)? };
        if direct.is_nan() && (x == 0.0 || x.is_infinite()) { self.limit(x) } else { Ok(direct) }
    }

    fn evaluate(&self, x: f64) -> Result<f64> {
        let truth = self.reference.at(&[x]).map_err(|_| self.function.in_doubt(x))?;
        Ok(self.function.with_sign(x, truth.beside()))
    }

    /// The value that a function settles at toward a zero or an infinity where its formula has none, as
    /// x·0 at -∞. NaN if it does not settle.
    fn limit(&self, x: f64) -> Result<f64> {
        let output = self.ports.output();
        let rounded = |size: f64| self.evaluate(size.copysign(x)).map(|y| output.round(y));
        let [far, near] = if x == 0.0 { [1e-60, 1e-70] } else { [1e60, 1e70] };
        // Those are even integers, at which sinpi would seem to have settled.
        let swings = x != 0.0 && rounded(1e13 + 0.3)? != rounded(1e13 + 1.1)?;
        Ok(if rounded(far)? == rounded(near)? && !swings {
            output.value(rounded(near)?)
        } else {
            f64::NAN
        })
    }

    /// Those of the inputs from `first` on, which lie in one binade unless they are listed.
    #[inline(always)]
    pub fn along(&self, first: u32, x: &mut [f64], truths: &mut [f64]) -> Result<()> {
        let last = x.len() - 1;
        let (start, end) = (self.argument(first), self.argument(first + last as u32));
        if self.is_listed() {
            x.iter_mut().enumerate().for_each(|(i, x)| *x = self.argument(first + i as u32));
            truths.copy_from_slice(&self.listed[first as usize..][..=last]);
            return Ok(());
        }
        if end == 0.0 || end.is_nan() {
            x.fill(end);
            truths.fill(self.at(first + 1)?);
        } else {
            let step = (end - start) / last as f64;
            x.iter_mut().enumerate().for_each(|(i, x)| *x = start + step * f64::from(i as i32));
            self.function
                .reference()
                .along(x, truths)
                .map_err(|_| self.function.in_doubt(start))?;
            self.give_signs(x, truths);
        }
        // It may be a zero or an infinity.
        (x[0], truths[0]) = (start, self.at(first)?);
        Ok(())
    }

    #[inline(always)]
    fn give_signs(&self, x: &[f64], truths: &mut [f64]) {
        let [first, last] = [1, x.len() - 1].map(|i| self.function.with_sign(x[i], truths[i]));
        let is_one_tail =
            is_negligible(first) && is_negligible(last) && first.signum() == last.signum();
        if !truths.iter().fold(false, |has, &truth| has | is_negligible(truth)) {
            return;
        }
        for (truth, &x) in truths.iter_mut().zip(x).filter(|(truth, _)| is_negligible(**truth)) {
            *truth = if is_one_tail { first } else { self.function.with_sign(x, *truth) };
        }
    }

    /// A fitted true value, or the exact one where the doubt in it could decide about a result.
    #[inline(always)]
    pub fn settled(&self, input: u32, fitted: f64, tolerance: Tolerance) -> Result<f64> {
        let (output, size) = (self.ports.output(), fitted.abs());
        let is_delicate = tolerance.ulps < 0.75 && tolerance.floor < output.ulp(size)
            || size > output.value(output.infinity() - 1)
            || self.ports.flush && size < output.min_normal();
        let is_unsure =
            || self.rounded(fitted - doubt(fitted)) != self.rounded(fitted + doubt(fitted));
        if is_delicate && size.is_normal() && is_unsure() { self.at(input) } else { Ok(fitted) }
    }

    /// The correctly rounded result. A type with no infinity gives its greatest number instead.
    #[inline(always)]
    pub fn rounded(&self, truth: f64) -> u32 {
        let output = self.ports.output();
        let bits = output.round(truth);
        let is_flushed =
            self.ports.flush && (bits & !output.sign_bit()) >> output.fraction_bits == 0;
        (if is_flushed { bits & output.sign_bit() } else { bits }) as u32
    }

    /// Whether only the correctly rounded result will do: at a zero or an infinity, for a NaN, and on overflow.
    #[inline(always)]
    fn is_special(&self, x: f64, truth: f64, rounded: u32) -> bool {
        let output = self.ports.output();
        let is_at_top = u64::from(rounded) & !output.sign_bit() >= output.infinity();
        let is_greatest = !output.has_infinity() && truth.abs() <= output.value(output.infinity());
        x == 0.0 || !x.is_finite() || is_at_top && !is_greatest
    }

    /// A result's absolute error, and that in units of the true value's last place. Both are zero where
    /// it is the one right result that is no approximation, and infinite for a wrong kind or sign.
    #[inline(always)]
    pub fn error(&self, x: f64, truth: f64, result: u32) -> (f64, f64) {
        let (output, rounded) = (self.ports.output(), self.rounded(truth));
        let value = output.value(result.into());
        let is_flushed = self.ports.flush && value.abs() < output.min_normal();
        if result == rounded {
            let saturates = !output.has_infinity() && truth.abs() > output.value(output.infinity());
            if !value.is_finite() || is_flushed || saturates {
                return (0.0, 0.0);
            }
        } else if value.is_nan() && truth.is_nan() {
            return (0.0, 0.0);
        } else if self.is_special(x, truth, rounded)
            || !value.is_finite()
            || value.is_sign_negative() != truth.is_sign_negative()
            || is_flushed && value != 0.0
        {
            return (f64::INFINITY, f64::INFINITY);
        }
        let (error, size) = ((value - truth).abs(), (truth.abs() - self.doubt(truth)).next_down());
        (error, output.in_ulps(error, size))
    }

    #[inline(always)]
    pub fn doubt(&self, truth: f64) -> f64 {
        if self.is_listed() { 0.0 } else { doubt(truth) }
    }

    /// The bits of the least and the greatest result in size that an input allows. If the unit flushes, a
    /// subnormal among them stands for zero.
    pub fn allowed(&self, x: f64, truth: f64, tolerance: Tolerance) -> [u32; 2] {
        let (output, rounded) = (self.ports.output(), self.rounded(truth));
        let (sign, size) = (rounded & output.sign_bit() as u32, truth.abs());
        let (mut low, mut high) = (rounded ^ sign, rounded ^ sign);
        if !self.is_special(x, truth, rounded) {
            let doubt = 2.0 * self.doubt(truth);
            let reach = tolerance.at(size - doubt, output) - doubt;
            let (least, greatest) = ((size - reach).max(0.0), size + reach);
            let [near_least, near_greatest] = [least, greatest].map(|end| output.round(end));
            low = low.min(near_least as u32 + u32::from(output.value(near_least) < least));
            high =
                high.max(near_greatest as u32 - u32::from(output.value(near_greatest) > greatest));
        }
        if self.ports.flush {
            let least_normal = 1 << output.fraction_bits;
            (low, high) =
                (if low == 0 { 0 } else { low.max(least_normal) }, high.max(least_normal - 1));
        }
        [sign | low, sign | high]
    }

    pub fn allows(&self, input: u32, result: u32, tolerance: Tolerance) -> Result<bool> {
        let (x, truth) = (self.argument(input), self.at(input)?);
        let [low, high] = self.allowed(x, truth, tolerance);
        Ok((low..=high).contains(&result))
    }

    /// The bits of each pin's input and result.
    pub fn pins(&self, pins: &[(f64, f64)], tolerance: Tolerance) -> Result<Vec<(u32, u32)>> {
        let pins = pins.iter().map(|&pin| self.pin(pin, tolerance)).collect::<Result<Vec<_>>>()?;
        let is_clear = |a: &(u32, u32)| pins.iter().all(|b| a.0 != b.0 || a.1 == b.1);
        ensure!(pins.iter().all(is_clear), "one pin contradicts another");
        Ok(pins)
    }

    fn pin(&self, (x, y): (f64, f64), tolerance: Tolerance) -> Result<(u32, u32)> {
        let bits = |value: f64, format: Float, name| {
            let nearest = format.value(format.round(value));
            ensure!(nearest == value, "the pin's {value} is no {name}; the nearest is {nearest}");
            Ok(format.round(value) as u32)
        };
        let FloatPorts { r#type, output_type, .. } = self.ports;
        let input = bits(x, self.ports.input(), r#type)?;
        let result = bits(y, self.ports.output(), output_type.unwrap_or(r#type))?;
        ensure!(
            self.allows(input, result, tolerance)? && self.rounded(y) == result,
            "the pin {x}={y} is too far from the function for the target"
        );
        Ok((input, result))
    }
}
