//! Powers, such as the reciprocal and the roots: f(2^`period` · x) = 2^`step` · f(x).
//!
//! The exponent is split into a count of periods, and a rest that goes into the position above the fraction.

use serde::{Deserialize, Serialize};

use super::band::Demand;
use super::planner::{Draft, PROBES, Plan, Planner, is_close};
use super::wiring::{EXPONENT_BITS, Interpolator, Reduced, Wiring, bias};
use super::{RangeReduction, Split, Splitting, is_a_bit_position};
use crate::design::circuit::float::FloatPorts;
use crate::netlist::{Terms, Word};

const MAX_PERIOD: u32 = 4;
const MAX_STEP: i32 = 16;
/// A multiple of every period, which lifts the least subnormal's exponent above zero.
const LIFT: i32 = 24;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Power {
    period: u32,
    step: i32,
    /// The exponent of the table's least value.
    least_exponent: i32,
}

pub(super) fn plans(planner: &Planner) -> Option<Vec<Plan>> {
    let law = |period: u32| {
        let ratio = |x: f64| planner.at(libm::ldexp(x, period as i32)) / planner.at(x);
        let step = libm::log2(ratio(1.0)).round() as i32;
        let holds = PROBES.iter().all(|&x| is_close(ratio(x), libm::ldexp(1.0, step)));
        (holds && step != 0).then_some((period, step))
    };
    let (period, step) = (1..=MAX_PERIOD).find_map(law)?;
    let (input, is_negative) = (planner.ports.input(), planner.at(1.0) < 0.0);
    let negative = [is_negative, is_negative != planner.is_odd()?];

    // The table's binades are those of the period in which 1 lies.
    let lowest = -(bias(input) % period as i32);
    let binade = |rest: i32| (libm::ldexp(1.0, lowest + rest), libm::ldexp(2.0, lowest + rest));
    let (spans, underflows) =
        (Vec::from_iter((0..period as i32).map(binade)), planner.reaches_subnormals());
    let demand = Demand::new(
        &planner.truth.function,
        &spans,
        1 << input.fraction_bits,
        planner.in_ulps(underflows),
    )?;
    let (scale, least_exponent) = planner.float_scale(&demand);
    let plan = |cut| {
        let split = Split::Power(Power { period, step, least_exponent });
        planner.plan(Draft { split, negative, underflows, band: planner.band(&demand, scale, cut) })
    };
    Some(
        planner
            .cuts(&demand, demand.span_bits() + input.fraction_bits)
            .into_iter()
            .map(plan)
            .collect(),
    )
}

impl Power {
    fn rest_bits(&self) -> u32 {
        self.period.next_power_of_two().ilog2()
    }
}

impl Splitting for Power {
    fn is_valid(&self, range: &RangeReduction, _: FloatPorts) -> bool {
        (1..=MAX_PERIOD).contains(&self.period)
            && (-MAX_STEP..=MAX_STEP).contains(&self.step)
            && is_a_bit_position(self.least_exponent)
            && range.position_bits > self.rest_bits()
    }

    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced {
        let (input, rest_bits) = (wiring.normalised(), self.rest_bits());
        let (net, mut count_at_one) =
            (&mut *wiring.net, bias(wiring.ports.input()) / self.period as i32);
        net.part("split the exponent", "The exponent is so many periods, and a rest.");
        let (count, rest) = if self.period.is_power_of_two() {
            let sign = input.exponent.top(1).0[0];
            (input.exponent.padded_window(rest_bits as i32, EXPONENT_BITS, sign), input.exponent)
        } else {
            // Below 2^9, a number's third is 171/512 of it, rounded down.
            let lifted = net.plus("lifted", 9, LIFT.into(), &input.exponent);
            let mut thirds = Terms::new("thirds", 17);
            thirds.add_multiple(net, &lifted, 171, 0);
            let count = thirds.sum(net).top(8);
            count_at_one += LIFT / 3;
            // In two bits, less three times a number is plus that number.
            (count.clone(), net.sum("rest", 2, &[lifted, count]))
        };
        let fraction = input.significand.window(0, input.significand.bits() - 1);
        let position = fraction
            .top(wiring.range.position_bits - rest_bits)
            .under(&Word(rest.0[..rest_bits as usize].into()));
        let value = interpolator(wiring.net, &position);
        wiring
            .scaled(&value, self.least_exponent - self.step * count_at_one, self.step, &count)
            .into()
    }

    fn in_words(&self) -> String {
        format!("the exponent is split off, as f({}x) = 2^{} f(x)", 1 << self.period, self.step)
    }
}
