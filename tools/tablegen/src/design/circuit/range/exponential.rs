//! Exponentials: f(x) = f(0) · 2^(c·x).
//!
//! The product c·x goes to fixed point. Its fraction is the position, and its integer goes into the result's exponent.

use mufu_numbers::significant;
use serde::{Deserialize, Serialize};

use super::band::Demand;
use super::planner::{Draft, PROBES, Plan, Planner, is_close};
use super::wiring::{EXPONENT_BITS, Interpolator, Reduced, Wiring};
use super::{RangeReduction, Split, Splitting, is_a_bit_position};
use crate::design::circuit::float::FloatPorts;
use crate::netlist::{Terms, Word, bits_of, signed_digits};

/// In positions: how far the factor's rounding may move the product, and how far its dropped bits may.
const DRIFT: f64 = 0.25;
const MAX_GUARD_BITS: u32 = 8;
const MAX_FACTOR_BITS: u32 = 50;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Exponential {
    /// The size of c is `factor` · 2^-`point`.
    factor: u64,
    point: i32,
    /// c is negative.
    falls: bool,
    /// The product's terms keep so many bits below the position's last.
    guard_bits: u32,
    /// The exponent of the table's least value.
    least_exponent: i32,
}

pub(super) fn plans(planner: &Planner) -> Option<Vec<Plan>> {
    let at_zero = planner.at(0.0);
    let rate_to = |x: f64| libm::log2(planner.at(x) / at_zero) / x;
    // Far from zero, the function shows its rate to more digits.
    let rate = rate_to(64.0 / rate_to(1.0 / 64.0));
    let holds = |x: f64| is_close(planner.at(x / rate), at_zero * libm::exp2(x));
    (rate.is_normal() && at_zero.is_normal() && PROBES.iter().all(|&x| holds(x) && holds(-x)))
        .then_some(())?;

    let underflows = planner.reaches_subnormals();
    let demand = Demand::new(
        &planner.truth.function,
        &[(0.0, 1.0 / rate)],
        u64::MAX,
        planner.in_ulps(underflows),
    )?;
    let (scale, least_exponent) = planner.float_scale(&demand);
    let largest =
        planner.served_ends().map(|input| planner.truth.argument(input).abs()).fold(0.0, f64::max);
    let plan = |bits: u32| {
        let with_point = |point: i32| {
            let factor = libm::ldexp(rate.abs(), point).round();
            let drift = (libm::ldexp(factor, -point) - rate.abs()).abs()
                * libm::ldexp(largest, bits as i32);
            (factor >= 1.0 && drift <= DRIFT).then_some((factor as u64, point, drift))
        };
        let (factor, point, drift) = (-64..128).find_map(with_point)?;
        // A dropped bit lowers a term that is added, and raises one that is subtracted.
        let digits = signed_digits(factor as i64);
        let subtracted = digits.iter().filter(|digit| digit.1).count();
        let [low, high] =
            if digits.len() == 1 { [0; 2] } else { [subtracted, digits.len() - subtracted] };
        let guard_bits = bits_of((low.max(high) as f64 / DRIFT) as u64).saturating_sub(1);
        let lost = drift + libm::ldexp(low.max(high) as f64, -(guard_bits as i32));

        let split = Split::Exponential(Exponential {
            factor,
            point,
            falls: rate < 0.0,
            guard_bits,
            least_exponent,
        });
        let band = planner.band(&demand, scale, (bits, [-lost, 1.0 + lost]));
        Some(planner.plan(Draft { split, negative: [at_zero < 0.0; 2], underflows, band }))
    };
    Some(planner.position_bits(&demand).into_iter().filter_map(plan).collect())
}

impl Splitting for Exponential {
    fn is_valid(&self, _: &RangeReduction, _: FloatPorts) -> bool {
        (1..1 << MAX_FACTOR_BITS).contains(&self.factor)
            && self.guard_bits <= MAX_GUARD_BITS
            && is_a_bit_position(self.point)
            && is_a_bit_position(self.least_exponent)
    }

    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced {
        let (input, exponents, position_bits) =
            (wiring.unpacked(), wiring.exponents(), wiring.range.position_bits);
        let bits = position_bits + EXPONENT_BITS;
        let position =
            wiring.last_place(exponents[1]) - self.point + (position_bits + self.guard_bits) as i32;
        let length = (input.significand.bits() + bits_of(self.factor)) as i32 + position;
        wiring
            .net
            .part("multiply by the rate", "The significand times a constant, by shifts and sums.");
        let mut product = Terms::new("product", (length.max(1) as u32).min(bits + self.guard_bits));
        product.add_multiple(wiring.net, &input.significand, self.factor as i64, position);
        let product = product.sum(wiring.net);
        let product = product.top(product.bits().saturating_sub(self.guard_bits).max(1));

        wiring.net.part(
            "split the exponent",
            "The power of two in fixed point. One's complement negates it.",
        );
        let size = wiring.aligned(&product, &input.exponent, exponents, bits);
        let sign = wiring.sign();
        let negative =
            wiring.net.xor("power_is_negative", &sign, &Word::constant(self.falls.into(), 1));
        let power = wiring.net.xor("power", &size, &negative.repeated(bits));
        let value = interpolator(wiring.net, &power.window(0, position_bits));
        wiring.scaled(&value, self.least_exponent, 1, &power.top(EXPONENT_BITS)).into()
    }

    fn in_words(&self) -> String {
        let rate =
            libm::ldexp(self.factor as f64, -self.point) * if self.falls { -1.0 } else { 1.0 };
        format!("the integer part of {} x goes into the exponent", significant(rate, 8))
    }
}
