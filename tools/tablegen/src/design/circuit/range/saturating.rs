//! Functions that settle at a constant on both sides, as tanh and the sigmoid do, for an absolute error.
//!
//! Between the tails, the input's size goes to fixed point. A negative input's result is the table's value,
//! with either sign, or a constant less that value. Without such a symmetry, the sign goes into the position.

use std::sync::Arc;

use mufu_numbers::significant;
use serde::{Deserialize, Serialize};

use super::band::Demand;
use super::planner::{Draft, PROBES, Plan, Planner, is_close};
use super::wiring::{Interpolator, Reduced, Wiring, bias};
use super::{RangeReduction, Split, Splitting, is_a_bit_position};
use crate::design::circuit::float::FloatPorts;
use crate::netlist::{Word, bits_of};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Saturating {
    /// The value counts 2^-`point`.
    point: i32,
    negative_side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    /// The value is the result's size.
    Alike,
    /// That size is this less the value.
    Reflected(u32),
    /// It has the upper half of the positions.
    Apart,
}

pub(super) fn plans(planner: &Planner) -> Option<Vec<Plan>> {
    let (input, top) = (planner.ports.input(), planner.fields()[1] as i32);
    (planner.tolerance.floor > 0.0 && top < bias(input) + input.max_exponent()).then_some(())?;
    let end = libm::ldexp(2.0, top.max(1) - bias(input));
    let sizes = |sign: f64| (1..=64).map(move |i| planner.at(sign * end * f64::from(i) / 64.0));
    let is_negative = |sign: f64| {
        let (has_negative, has_positive) =
            (sizes(sign).any(|y| y < 0.0), sizes(sign).any(|y| y > 0.0));
        (!(has_negative && has_positive)).then_some(has_negative)
    };
    let negative = [is_negative(1.0)?, is_negative(-1.0)?];
    let greatest =
        sizes(1.0).chain(sizes(-1.0)).map(f64::abs).fold(planner.at(0.0).abs(), f64::max);

    let (slack, sum) = (planner.absolute_slack(greatest), 2.0 * planner.at(0.0).abs());
    let reflects = |&x: &f64| is_close(planner.at(x).abs() + planner.at(-x).abs(), sum);
    let demand = |spans: &[(f64, f64)], sum: f64| {
        let wanted =
            move |_, truth: f64| (truth.abs(), slack(truth.abs().min(sum - truth.abs()).max(0.0)));
        Demand::new(&planner.truth.function, spans, u64::MAX, Arc::new(wanted))
    };
    let reflected = || {
        let demand = demand(&[(0.0, end)], sum).filter(|_| PROBES.iter().all(reflects))?;
        let units = libm::ldexp(sum, demand.point());
        (units == f64::from(units as u32)).then_some((demand, Side::Reflected(units as u32)))
    };
    let (demand, negative_side) = match planner.is_odd() {
        Some(_) => (demand(&[(0.0, end)], f64::INFINITY)?, Side::Alike),
        None => reflected()
            .or_else(|| Some((demand(&[(0.0, end), (0.0, -end)], f64::INFINITY)?, Side::Apart)))?,
    };
    (demand.least_slack > 0.0).then_some(())?;

    let point = demand.point();
    let plan = |bits: u32| {
        let underflows = libm::ldexp(1.0, -point) < planner.ports.output().min_normal();
        let (split, band) = (
            Saturating { point, negative_side },
            planner.band_below_top(&demand, (bits, [0.0, 1.0])),
        );
        planner.plan(Draft { split: Split::Saturating(split), negative, underflows, band })
    };
    Some(planner.position_bits(&demand).into_iter().map(plan).collect())
}

impl Splitting for Saturating {
    fn is_valid(&self, _: &RangeReduction, _: FloatPorts) -> bool {
        is_a_bit_position(self.point)
    }

    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced {
        let (input, exponents, sign) = (wiring.unpacked(), wiring.exponents(), wiring.sign());
        let bits = wiring.range.position_bits - u32::from(self.negative_side == Side::Apart);
        wiring.net.part(
            "to fixed point",
            "The input's size, between the tails in which the function saturates.",
        );
        let point = bits as i32 - (exponents[1] + 1 - bias(wiring.ports.input()));
        let position = wiring.fixed_point(&input, exponents, point, bits).under(&sign);
        let mut size = interpolator(wiring.net, &position.window(0, wiring.range.position_bits));

        if let Side::Reflected(sum) = self.negative_side {
            let (net, bits) = (&mut *wiring.net, bits_of(sum.into()).max(1));
            let negative = net.register("is_reflected_1", &sign);
            net.part("reflect", "A negative input's result is a constant less the value.");
            let flipped = net.xor("flipped", &size.window(0, bits), &negative.repeated(bits));
            size =
                net.sum("reflected", bits, &[flipped, negative.gating(u64::from(sum) + 1, bits)]);
        }
        wiring.rounded(&size, size.bits() - 1, self.point, &Word::constant(0, 1)).into()
    }

    fn in_words(&self) -> String {
        let symmetry = match self.negative_side {
            Side::Alike => "its size is even".into(),
            Side::Reflected(sum) => {
                format!("f(-x) = {} - f(x)", significant(libm::ldexp(sum.into(), -self.point), 8))
            }
            Side::Apart => "it has no symmetry".into(),
        };
        format!("fixed point between the tails where it saturates; {symmetry}")
    }
}
