//! Finding the range reductions that suit a function, each with a few choices of widths.
//!
//! A function's law is only guessed from a few values. The proof on every input has the last word.

use std::sync::Arc;

use anyhow::Result;
use mufu_numbers::Float;

use super::band::{Band, Demand, Scale, Wanted, unbounded_ulp};
use super::cases::{Case, Cases};
use super::{RangeReduction, Split, exponential, logarithm, periodic, power, saturating};
use crate::design::Demands;
use crate::design::circuit::float::{FloatPorts, FloatTruth, Tolerance};
use crate::netlist::bits_of;

/// Where a law is tried. No two have a simple ratio.
pub(super) const PROBES: [f64; 9] = [0.0123, 0.087, 0.31, 0.77, 1.13, 1.9, 3.7, 9.1, 21.3];
/// How many bits a position may have beyond the fewest that could do, and for an f32, whose searches are long.
const SPARE_BITS: [u32; 4] = [1, 2, 3, 4];
const SPARE_BITS_OF_F32: [u32; 2] = [3, 5];

pub(crate) struct Plan {
    pub range: RangeReduction,
    pub band: Band,
}

pub(crate) struct Planner<'a> {
    pub(super) truth: &'a FloatTruth,
    pub(super) ports: FloatPorts,
    pub(super) tolerance: Tolerance,
    pub(super) monotonic: bool,
    pub(super) cases: Cases,
    pins: Vec<(u32, u32)>,
}

/// A split, with all but the widths that follow from it.
pub(super) struct Draft {
    pub split: Split,
    pub negative: [bool; 2],
    pub underflows: bool,
    pub band: Band,
}

pub(super) fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()) && a.is_finite() && b.is_finite()
}

/// What is left of an error in ulps for a number that is still to be rounded. If that can be more than an
/// ulp, it may reach the next binade, where rounding errs twice as much.
fn before_rounding(ulps: f64) -> f64 {
    (ulps - 0.5).min((ulps - 1.0).max(1.0))
}

impl<'a> Planner<'a> {
    pub fn plans(
        truth: &'a FloatTruth,
        tolerance: Tolerance,
        demands: &Demands,
    ) -> Result<Vec<Plan>> {
        let pins = truth.pins(&demands.pins, tolerance)?;
        let (cases, monotonic) = (Cases::of(truth, tolerance)?, demands.monotonic);
        if cases.served.is_empty() {
            return Ok(Vec::new());
        }
        let planner = Self { truth, ports: truth.ports, tolerance, monotonic, cases, pins };
        let mut plans = Vec::new();
        for kind in
            [power::plans, exponential::plans, logarithm::plans, periodic::plans, saturating::plans]
        {
            if plans.is_empty() {
                plans = kind(&planner).unwrap_or_default();
                plans.retain(|plan: &Plan| plan.range.validate(truth.ports).is_ok());
            }
        }
        Ok(plans)
    }

    /// The function, or NaN.
    pub(super) fn at(&self, x: f64) -> f64 {
        self.truth.function.at(x).unwrap_or(f64::NAN)
    }

    /// Whether a negative input's result has the other sign. `None` unless it has the same size, or is a case's.
    pub(super) fn is_odd(&self) -> Option<bool> {
        let holds = |sign: f64| PROBES.iter().all(|&x| is_close(self.at(-x), sign * self.at(x)));
        let has_one_side =
            self.cases.served.iter().all(|[least, _]| self.size_of(*least) == *least);
        (has_one_side || holds(1.0)).then_some(false).or(holds(-1.0).then_some(true))
    }

    fn size_of(&self, input: u32) -> u32 {
        input & !self.ports.input().sign_bit() as u32
    }

    /// The least and the greatest exponent field of the inputs that no case has.
    pub(super) fn fields(&self) -> [u32; 2] {
        let fields = || {
            self.served_ends().map(|input| self.size_of(input) >> self.ports.input().fraction_bits)
        };
        [fields().min().unwrap_or(0), fields().max().unwrap_or(0)]
    }

    pub(super) fn served_ends(&self) -> impl Iterator<Item = u32> {
        self.cases.served.iter().flatten().copied()
    }

    /// Whether a monotonic function comes near enough to the subnormals for a result to be one.
    pub(super) fn reaches_subnormals(&self) -> bool {
        let output = self.ports.output();
        let near = output.min_normal() + 2.0 * self.tolerance.ulps * output.ulp(0.0);
        !self.ports.flush
            && self.served_ends().any(|input| self.truth.at(input).is_ok_and(|y| y.abs() < near))
    }

    /// The allowed error in ulps of a normal result. One that is shifted into a subnormal is rounded again.
    fn ulps(&self, underflows: bool) -> f64 {
        let ulps = self.tolerance.ulps;
        if underflows && !self.ports.flush { ulps.min(2.0 * ulps - 1.0) } else { ulps }
    }

    /// How far a result may be off before it is rounded, as a share of it, wherever it lies in its binade.
    pub(super) fn relative_slack(&self, underflows: bool) -> f64 {
        libm::ldexp(
            before_rounding(self.ulps(underflows)),
            -1 - self.ports.output().fraction_bits as i32,
        )
    }

    /// For a table whose value is the result's bits, but for its exponent.
    pub(super) fn in_ulps(&self, underflows: bool) -> Wanted {
        let (ulps, output) = (self.ulps(underflows) - 0.5, self.ports.output());
        Arc::new(move |_, truth| (truth.abs(), ulps * unbounded_ulp(truth.abs(), output)))
    }

    /// How far a result of some size may be off before it is rounded, if none is beyond `greatest`.
    pub(super) fn absolute_slack(&self, greatest: f64) -> impl Fn(f64) -> f64 + Copy + use<> {
        let (Tolerance { ulps, floor }, output) = (self.tolerance, self.ports.output());
        // The floor counts only where it is that many ulps or more, and nowhere is an ulp wider than at the top.
        let share = if ulps < 1.0 { 1.0 - 0.5 / ulps } else { (1.0 - 1.0 / ulps).max(0.5) };
        let by_floor = (floor * share).max(floor - output.ulp(greatest.next_down()) / 2.0);
        move |size: f64| (before_rounding(ulps) * output.ulp(size * (1.0 - 1e-9))).max(by_floor)
    }

    /// The widths of a position that are worth a search.
    pub(super) fn position_bits(&self, demand: &Demand) -> Vec<u32> {
        let spare =
            if self.ports.output() == Float::F32 { &SPARE_BITS_OF_F32[..] } else { &SPARE_BITS };
        spare.iter().map(|spare| demand.least_position_bits() + spare).collect()
    }

    /// The same for a position that is the top of so many exact bits, each with its reach.
    pub(super) fn cuts(&self, demand: &Demand, exact_bits: u32) -> Vec<(u32, [f64; 2])> {
        let mut widths: Vec<_> =
            self.position_bits(demand).into_iter().map(|bits| bits.min(exact_bits)).collect();
        widths.dedup();
        widths
            .into_iter()
            .map(|bits| (bits, [0.0, 1.0 - libm::ldexp(1.0, bits as i32 - exact_bits as i32)]))
            .collect()
    }

    /// The scale for a value that is a float's bits, and its least exponent.
    pub(super) fn float_scale(&self, demand: &Demand) -> (Scale, i32) {
        let least = libm::ilogb(demand.least * (1.0 + 1e-9)).clamp(-300, 300);
        (Scale::Float { format: self.ports.output(), least }, least)
    }

    /// Its values may go as far beyond the function's as they are allowed to, unless they must be monotonic.
    pub(super) fn band(
        &self,
        demand: &Demand,
        scale: Scale,
        (position_bits, reach): (u32, [f64; 2]),
    ) -> Band {
        let [least, greatest] =
            [demand.least, demand.greatest].map(|end| scale.of(end).round() as i64);
        let widest = (1 << bits_of(greatest.max(1) as u64).min(62)) - 1;
        let limits = if self.monotonic { [least, greatest] } else { [0, widest] };
        Band { demand: demand.clone(), scale, position_bits, reach, limits, first: None }
    }

    /// The same in fixed point, with every value below the function's greatest. That saves a bit where it is 1.
    pub(super) fn band_below_top(&self, demand: &Demand, cut: (u32, [f64; 2])) -> Band {
        let scale = Scale::Fixed { point: demand.point() };
        let band = self.band(demand, scale, cut);
        Band {
            limits: [
                band.limits[0],
                (scale.of(demand.greatest * (1.0 - 1e-12)).ceil() - 1.0) as i64,
            ],
            ..band
        }
    }

    pub(super) fn plan(&self, draft: Draft) -> Plan {
        self.plan_with(self.cases.clone(), self.fields(), draft)
    }

    pub(super) fn plan_with(&self, mut cases: Cases, fields: [u32; 2], draft: Draft) -> Plan {
        let Draft { split, negative, underflows, band } = draft;
        self.pins
            .iter()
            .for_each(|&(input, result)| cases.insert(Case { first: input, last: input, result }));
        let (position_bits, value_bits) =
            (band.position_bits, bits_of(band.limits[1].max(1) as u64));
        let range = RangeReduction {
            split,
            position_bits,
            value_bits,
            negative,
            fields,
            underflows,
            cases: cases.list,
        };
        Plan { range, band }
    }
}
