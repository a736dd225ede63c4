//! What a range reduction leaves its table to do: the values that each position allows.

use std::sync::Arc;

use mufu_numbers::{Float, power_of_two};

use crate::design::circuit::float::{Curve, doubt};
use crate::expression::Expression;

/// A span's curve is fitted in so many parts, and probed at so many steps.
const PARTS: usize = 64;
const PROBES: usize = 1024;

/// For an argument and the function there: what the value should stand for, and how far off that may be.
pub(super) type Wanted = Arc<dyn Fn(f64, f64) -> (f64, f64) + Send + Sync>;

/// A table's demands, before its widths are chosen.
#[derive(Clone)]
pub(super) struct Demand {
    curve: Arc<Curve>,
    /// The positions are shared equally among so many spans of arguments, and some more that no input has.
    spans: usize,
    wanted: Wanted,
    /// Over the probes: the least and the greatest value, and the least error that any but an exact zero may have.
    pub least: f64,
    pub greatest: f64,
    pub least_slack: f64,
    /// How many times its slack a value would move across one span, where it moves fastest.
    steepness: f64,
}

/// How a value's integer stands for a number.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    /// As the bits of such a float, with 2^`least` as its exponent 0. Rounding to it adds to the slack.
    Float {
        format: Float,
        least: i32,
    },
    Fixed {
        point: i32,
    },
}

pub(crate) struct Band {
    pub(super) demand: Demand,
    pub(super) scale: Scale,
    pub(super) position_bits: u32,
    /// A position p stands for those from p + `reach[0]` to p + `reach[1]`, which need not be whole.
    pub(super) reach: [f64; 2],
    /// The least and the greatest value of all, and the value of position 0 if that must be exact.
    pub(super) limits: [i64; 2],
    pub(super) first: Option<i64>,
}

impl Demand {
    /// `steps` is the most inputs that a span has. `None` if the function is not finite and smooth.
    pub fn new(
        function: &Expression,
        spans: &[(f64, f64)],
        steps: u64,
        wanted: Wanted,
    ) -> Option<Self> {
        let parts = |&(from, to): &(f64, f64)| {
            let at = move |part: usize| from + (to - from) * (part as f64 / PARTS as f64);
            (0..PARTS).map(move |part| (at(part), at(part + 1)))
        };
        let curve = Arc::new(Curve::new(function, &Vec::from_iter(spans.iter().flat_map(parts)))?);
        let (least, greatest, least_slack, steepness) = (f64::MAX, 0.0, f64::MAX, 0.0);
        let mut demand =
            Self { curve, spans: spans.len(), wanted, least, greatest, least_slack, steepness };
        let steps = steps.min(PROBES as u64);
        for span in 0..spans.len() {
            let probes: Vec<_> =
                (0..=steps).map(|i| demand.at(span, i as f64 / steps as f64)).collect();
            for (&(before, _), &(value, slack)) in
                [&probes[1]].into_iter().chain(&probes).zip(&probes)
            {
                (value.is_finite() && value >= 0.0).then_some(())?;
                (demand.least, demand.greatest) =
                    (demand.least.min(value), demand.greatest.max(value));
                if slack.is_finite() {
                    demand.least_slack = demand.least_slack.min(slack);
                    demand.steepness =
                        demand.steepness.max((value - before).abs() * steps as f64 / slack);
                }
            }
        }
        Some(demand)
    }

    /// The value and its slack at a share of a span.
    #[inline]
    fn at(&self, span: usize, share: f64) -> (f64, f64) {
        let part = ((share * PARTS as f64) as usize).min(PARTS - 1);
        let (x, truth) = self.curve.at(span * PARTS + part, share * PARTS as f64 - part as f64);
        (self.wanted)(x, truth)
    }

    /// The bits of a position that tell its span.
    pub fn span_bits(&self) -> u32 {
        self.spans.next_power_of_two().ilog2()
    }

    /// The fewest bits of a position across which no value moves by more than twice its slack.
    pub fn least_position_bits(&self) -> u32 {
        self.span_bits() + libm::log2(self.steepness / 2.0).ceil().clamp(2.0, 64.0) as u32
    }

    /// The fixed-point scale whose unit is at most half of every slack.
    pub fn point(&self) -> i32 {
        1 - libm::log2(self.least_slack).floor().clamp(-200.0, 200.0) as i32
    }
}

impl Scale {
    /// A number in units of the value, which need not be whole.
    #[inline]
    pub fn of(self, number: f64) -> f64 {
        match self {
            Self::Float { format, least } => {
                let bits = number.max(0.0).to_bits() as i64 - power_of_two(least).to_bits() as i64;
                bits as f64 * power_of_two(format.fraction_bits as i32 - 52)
            }
            Self::Fixed { point } => number * power_of_two(point),
        }
    }

    /// The error that rounding a number of this size may have. A float's exponent has no limits here.
    #[inline]
    fn rounding(self, size: f64) -> f64 {
        match self {
            Self::Float { format, .. } => unbounded_ulp(size, format) / 2.0,
            Self::Fixed { .. } => 0.0,
        }
    }
}

/// The last place of a true value of this size, at any exponent.
#[inline]
pub(super) fn unbounded_ulp(size: f64, format: Float) -> f64 {
    Float::F64.ulp(size - doubt(size)) * power_of_two(52 - format.fraction_bits as i32)
}

/// Without the call that `f64::floor` is on most targets.
#[inline]
fn floor(number: f64) -> i64 {
    let toward_zero = number.clamp(-1e18, 1e18) as i64;
    toward_zero - i64::from(toward_zero as f64 > number)
}

impl Band {
    /// The least and the greatest value of a position, and the best one. `None` if no input has it.
    #[inline]
    pub fn at(&self, position: u32) -> Option<([i64; 2], f64)> {
        let inner_bits = self.position_bits - self.demand.span_bits();
        let (span, inner) =
            ((position >> inner_bits) as usize, f64::from(position % (1 << inner_bits)));
        if span >= self.demand.spans {
            return None;
        }
        let at =
            |reach: f64| self.demand.at(span, (inner + reach) * power_of_two(-(inner_bits as i32)));
        let start = at(self.reach[0]);
        let end = if self.reach[1] == self.reach[0] { start } else { at(self.reach[1]) };
        let (least, greatest) = (start.0.min(end.0), start.0.max(end.0));
        let slack = start.1.min(end.1) + self.scale.rounding(least) - 2.0 * doubt(greatest);

        let [low, high] =
            self.first.filter(|_| position == 0).map_or(self.limits, |value| [value; 2]);
        let low = low.max(-floor(-self.scale.of(greatest - slack)));
        let high = high.min(floor(self.scale.of(least + slack)));
        Some(([low, high], self.scale.of(start.0.midpoint(end.0))))
    }

    /// The least error that a position allows, in units of the value.
    pub fn tolerance(&self) -> f64 {
        let size = self.demand.least;
        match self.scale {
            Scale::Float { format, .. } => {
                0.5 + self.demand.least_slack / unbounded_ulp(size, format)
            }
            Scale::Fixed { .. } => self.scale.of(self.demand.least_slack),
        }
    }
}
