//! Logarithms: f(2x) = f(x) + c, and f(1) = 0.
//!
//! The result is c times the exponent, plus f of the significand m. Near 1, an error in ulps needs far more
//! bits of that than a table can give. There the table holds f(m) / (m - 1), for m in [3/4, 3/2), and a
//! multiplier puts the factor back.

use std::sync::Arc;

use mufu_numbers::significant;
use serde::{Deserialize, Serialize};

use super::band::{Band, Demand, Scale};
use super::planner::{Draft, PROBES, Plan, Planner, is_close};
use super::wiring::{Interpolator, Reduced, Wiring, bias};
use super::{RangeReduction, Split, Splitting, is_a_bit_position};
use crate::design::circuit::float::FloatPorts;
use crate::netlist::{MAX_WIRE_BITS, Terms, Word, bits_of};

/// The share of the allowed error that the table has. The rest is for c's rounding, and for the complement.
const TABLE_SHARE: f64 = 0.75;
/// The sum's bits below its terms, so that one's complement negates it nearly.
const PADDING: i32 = 2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Logarithm {
    /// The size of c is `step` · 2^-`step_point`.
    step: u64,
    step_point: i32,
    /// The value counts 2^-`point`.
    point: i32,
    /// The value is multiplied by m - 1.
    has_product: bool,
}

pub(super) fn plans(planner: &Planner) -> Option<Vec<Plan>> {
    let step = planner.at(2.0);
    let holds = |&x: &f64| is_close(planner.at(2.0 * x) - planner.at(x), step);
    (step != 0.0 && planner.at(1.0) == 0.0 && PROBES.iter().all(holds) && !planner.is_odd()?)
        .then_some(())?;
    let plain = plans_of(planner, step, false).unwrap_or_default();
    // A product of two roundings may step backward.
    let products = (!planner.monotonic && (plain.is_empty() || planner.tolerance.floor == 0.0))
        .then(|| plans_of(planner, step, true));
    Some(plain.into_iter().chain(products.flatten().unwrap_or_default()).collect())
}

fn plans_of(planner: &Planner, step: f64, has_product: bool) -> Option<Vec<Plan>> {
    let (input, output, size) = (planner.ports.input(), planner.ports.output(), step.abs());
    let most = bias(input) + input.fraction_bits as i32 + 2;
    let (slack, relative) =
        (planner.absolute_slack(size * f64::from(most)), planner.relative_slack(false));
    let (function, steps) = (&planner.truth.function, 1 << input.fraction_bits);
    // With an exponent next to zero, the result is c less the significand's part.
    let demand = if has_product {
        let wanted = move |m: f64, truth: f64| {
            let quotient =
                if m == 1.0 { size / std::f64::consts::LN_2 } else { (truth / (m - 1.0)).abs() };
            (quotient, TABLE_SHARE * relative * quotient * (size / truth.abs() - 1.0).min(1.0))
        };
        Demand::new(function, &[(1.0, 1.5), (0.75, 1.0)], steps, Arc::new(wanted))?
    } else {
        let least = size * libm::ldexp(0.7, -(input.fraction_bits as i32));
        let wanted = move |_, truth: f64| {
            (truth.abs(), TABLE_SHARE * slack(truth.abs().min(size - truth.abs()).max(least)))
        };
        Demand::new(function, &[(1.0, 2.0)], steps, Arc::new(wanted))?
    };

    // The rounding of c counts once for each unit of the exponent. It goes up, so that no sum has the wrong sign.
    let allowed = |units: i32| match has_product {
        true => relative * size * (f64::from(units) - 0.6),
        false => slack(size * f64::from(units - 1)).max(demand.least_slack),
    };
    let error =
        (1..=most).map(|units| allowed(units) / f64::from(units)).fold(f64::MAX, f64::min) / 8.0;
    let rounded = |point: i32| (libm::ldexp(size * (1.0 - 1e-14), point).ceil(), point);
    let (step_size, step_point) =
        (-64..128).map(rounded).find(|&(n, point)| libm::ldexp(n, -point) - size <= error)?;

    let point = demand.point();
    let split = Logarithm { step: step_size as u64, step_point, point, has_product };
    let plan = |cut| {
        let band = match has_product {
            true => planner.band(&demand, Scale::Fixed { point }, cut),
            false => Band { first: Some(0), ..planner.band_below_top(&demand, cut) },
        };
        let least = if has_product {
            size / steps as f64 / 2.0
        } else {
            libm::ldexp(1.0, -split.sum_point(planner.ports))
        };
        let (negative, underflows) = ([step < 0.0; 2], least < output.min_normal());
        planner.plan(Draft { split: Split::Logarithm(split), negative, underflows, band })
    };
    let mut plans: Vec<_> =
        planner.cuts(&demand, input.fraction_bits).into_iter().map(plan).collect();
    plans.retain(|plan| plan.range.validate(planner.ports).is_ok());
    Some(plans)
}

impl Logarithm {
    /// That of the significand's part.
    fn part_point(&self, ports: FloatPorts) -> i32 {
        self.point + if self.has_product { ports.input().fraction_bits as i32 + 1 } else { 0 }
    }

    fn sum_point(&self, ports: FloatPorts) -> i32 {
        self.step_point.max(self.part_point(ports) + PADDING)
    }

    /// With the sign.
    fn sum_bits(&self, ports: FloatPorts) -> u32 {
        let most = bias(ports.input()) as u32 + ports.input().fraction_bits + 2;
        bits_of(self.step.saturating_mul(most.into()))
            + (self.sum_point(ports) - self.step_point) as u32
            + 1
    }
}

impl Splitting for Logarithm {
    fn is_valid(&self, _: &RangeReduction, ports: FloatPorts) -> bool {
        self.step > 0
            && is_a_bit_position(self.step_point)
            && is_a_bit_position(self.point)
            && self.sum_bits(ports) <= MAX_WIRE_BITS
    }

    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced {
        let (input, format, field) = (wiring.normalised(), wiring.ports.input(), wiring.field());
        let (point, bits) = (self.sum_point(wiring.ports), self.sum_bits(wiring.ports));
        let fraction = input.significand.window(0, format.fraction_bits);
        let net = &mut *wiring.net;
        net.part(
            "split the exponent",
            "The exponent, lifted above zero. An input below 1 has the other sign.",
        );
        let is_halved = fraction.top(1).gating(self.has_product.into(), 1);
        let lift = if wiring.range.fields[0] == 0 { format.fraction_bits } else { 0 };
        let count_bits =
            bits_of((wiring.range.fields[1] + lift + u32::from(self.has_product)).into()).max(1);
        let count = net.sum(
            "count",
            count_bits,
            &[input.exponent, Word::constant(lift.into(), count_bits), is_halved.clone()],
        );
        let is_above = net.at_least("is_above_one", &field, bias(format) as u64);
        let flips = net.not("is_below_one", &is_above);
        // In two's complement, with one more fraction bit than the input.
        let offset = net.select(
            "from_one",
            &is_halved,
            &fraction.under(&is_halved),
            &fraction.window(-1, fraction.bits() + 1),
        );

        let value = interpolator(net, &fraction.top(wiring.range.position_bits));
        let (count, negative) =
            (net.register("count_1", &count), net.register("is_below_one_1", &flips));
        net.part(
            "add the exponent",
            "The exponent's part and the significand's, in two's complement.",
        );
        let (mut sum, position) =
            (Terms::new("logarithm", bits), point - self.part_point(wiring.ports));
        if self.has_product {
            let offset = net.register("from_one_1", &offset);
            sum.add_product(net, (&offset, true), &value, position);
        } else {
            sum.add(&value, position);
        }
        sum.add_multiple(net, &count, self.step as i64, point - self.step_point);
        let at_one = (self.step as i64).wrapping_mul((bias(format) + lift as i32).into());
        sum.add_constant(at_one.wrapping_neg(), (point - self.step_point) as u32);
        let sum = sum.sum(net).window(0, bits - 1);
        let size = net.xor("size", &sum, &negative.repeated(sum.bits()));
        Reduced {
            size: wiring.rounded(&size, size.bits() - 1, point, &Word::constant(0, 1)),
            flips,
        }
    }

    fn in_words(&self) -> String {
        let step = significant(libm::ldexp(self.step as f64, -self.step_point), 8);
        let table =
            if self.has_product { ", and the table's value is multiplied by m - 1" } else { "" };
        format!("the exponent is split off and added, times {step}{table}")
    }
}
