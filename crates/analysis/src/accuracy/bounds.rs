//! The error bounds in NVIDIA's PTX ISA 9.1, the CUDA C++ Programming Guide, and the newer CUDA
//! Programming Guide that follows it.

use std::f64::consts::PI;

use mufu_function::Function;
use mufu_numbers::Type;
use serde::Serialize;

use super::interval::Interval;
use super::library_bounds::LIBRARY;
use super::stats::Metric;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// At most 2^this.
    Absolute(f64),
    /// At most 2^this.
    Relative(f64),
    /// At most `base + floor(|slope · x|)`.
    Ulps { base: f64, slope: f64 },
}

/// Where a bound applies.
#[derive(Clone, Copy, Debug)]
enum Scope {
    Everywhere,
    Closed(f64, f64),
    Open(f64, f64),
    /// Outside the closed interval.
    Beyond(f64, f64),
    /// Outside the open interval.
    FromEnds(f64, f64),
    /// The second operand lies in the closed interval; its sign changes no error.
    Divisor(f64, f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub operation: &'static str,
    pub kind: Kind,
    scope: Scope,
    /// The scope, in words.
    pub location: &'static str,
    /// Only the newer CUDA Programming Guide gives it.
    pub is_newer: bool,
}

const fn bound(
    operation: &'static str,
    kind: Kind,
    (scope, location): (Scope, &'static str),
) -> Bound {
    Bound { operation, kind, scope, location, is_newer: false }
}

const fn ulps(base: f64) -> Kind {
    Kind::Ulps { base, slope: 0.0 }
}

const ALL: (Scope, &str) = (Scope::Everywhere, "everywhere");
const HALF_TURN: (Scope, &str) = (Scope::Closed(-PI, PI), "on [-π, π]");
const TURN: (Scope, &str) = (Scope::Closed(-2.0 * PI, 2.0 * PI), "on [-2π, 2π]");
const FIFTY_TURNS: (Scope, &str) = (Scope::Closed(-100.0 * PI, 100.0 * PI), "on [-100π, 100π]");
const NEAR_ONE: (Scope, &str) = (Scope::Closed(0.5, 2.0), "on [0.5, 2]");
const FAR_FROM_ONE: (Scope, &str) = (Scope::Beyond(0.5, 2.0), "outside [0.5, 2]");
const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

#[rustfmt::skip]
const BOUNDS: [Bound; 28] = {
    use Kind::{Absolute, Relative, Ulps};
    [
        bound("sin.approx.f32", Absolute(-20.5), TURN),
        bound("sin.approx.f32", Absolute(-14.7), FIFTY_TURNS),
        bound("cos.approx.f32", Absolute(-20.5), TURN),
        bound("cos.approx.f32", Absolute(-14.7), FIFTY_TURNS),
        bound("ex2.approx.f32", ulps(2.0), ALL),
        bound("lg2.approx.f32", Absolute(-22.0), (Scope::Open(0.5, 2.0), "on (0.5, 2)")),
        bound("lg2.approx.f32", Relative(-22.0), (Scope::FromEnds(0.5, 2.0), "outside (0.5, 2)")),
        bound("rcp.approx.f32", ulps(1.0), ALL),
        bound("rsqrt.approx.f32", Relative(-22.9), ALL),
        bound("sqrt.approx.f32", Relative(-23.0), ALL),
        bound("tanh.approx.f32", Relative(-11.0), ALL),
        bound("div.approx.f32", ulps(2.0), (Scope::Divisor(LEAST_NORMAL, 1.0 / LEAST_NORMAL), "for |b| in [2^-126, 2^126]")),
        bound("div.full.f32", ulps(2.0), ALL),
        bound("ex2.approx.f16", Relative(-9.9), ALL),
        bound("ex2.approx.ftz.bf16", Relative(-7.0), (Scope::Closed(-126.0, f64::INFINITY), "where .ftz flushes nothing")),
        bound("tanh.approx.f16", Absolute(-10.987), ALL),
        bound("tanh.approx.bf16", Absolute(-8.0), ALL),
        bound("__sinf", Absolute(-21.41), HALF_TURN),
        bound("__cosf", Absolute(-21.19), HALF_TURN),
        Bound { is_newer: true, ..bound("__cosf", Absolute(-21.41), HALF_TURN) },
        bound("__expf", Ulps { base: 2.0, slope: 1.173 }, ALL),
        bound("__exp10f", Ulps { base: 2.0, slope: 2.97 }, ALL),
        bound("__logf", Absolute(-21.41), NEAR_ONE),
        bound("__logf", ulps(3.0), FAR_FROM_ONE),
        bound("__log2f", Absolute(-22.0), NEAR_ONE),
        bound("__log2f", ulps(2.0), FAR_FROM_ONE),
        bound("__log10f", Absolute(-24.0), NEAR_ONE),
        bound("__log10f", ulps(3.0), FAR_FROM_ONE),
    ]
};

impl Kind {
    /// The measure from the true value, and that from the correctly rounded result.
    pub fn metrics(self) -> [Metric; 2] {
        match self {
            Self::Absolute(_) => [Metric::Absolute, Metric::AbsoluteFromRounded],
            Self::Relative(_) => [Metric::Relative, Metric::RelativeFromRounded],
            Self::Ulps { .. } => [Metric::Ulps, Metric::UlpsFromRounded],
        }
    }

    /// The largest error allowed at `x`.
    pub fn limit(self, x: f64) -> f64 {
        match self {
            Self::Absolute(exponent) | Self::Relative(exponent) => libm::exp2(exponent),
            Self::Ulps { base, slope } => base + (slope * x.abs().min(f32::MAX.into())).floor(),
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Absolute(exponent) => write!(f, "absolute 2^{exponent}"),
            Self::Relative(exponent) => write!(f, "relative 2^{exponent}"),
            Self::Ulps { base, slope: 0.0 } => write!(f, "{base} ulp"),
            Self::Ulps { base, slope } => write!(f, "{base} + floor(|{slope}x|) ulp"),
        }
    }
}

impl Bound {
    /// The bounds on a function, or on another with the same results.
    pub fn on(function: &Function) -> impl Iterator<Item = &'static Self> {
        let names = function.documented_names();
        BOUNDS.iter().filter(move |bound| names.contains(&bound.operation))
    }

    /// The bound on a function of CUDA's library, under default flags.
    pub fn in_library(name: &str) -> Option<Self> {
        let &(operation, most) = LIBRARY.iter().find(|entry| entry.0 == name)?;
        let scope = match operation {
            "lgammaf" => (Scope::Beyond(-10.001, -2.264), "outside [-10.001, -2.264]"),
            "j0f" | "j1f" | "y0f" | "y1f" => (Scope::Open(-8.0, 8.0), "for |x| < 8"),
            _ => ALL,
        };
        Some(bound(operation, ulps(most), scope))
    }

    /// The first operand's values to which it applies.
    pub fn intervals(&self, ty: Type) -> Vec<Interval> {
        let all = Interval::all(ty);
        let inside = |from: f64, to: f64, open: bool| {
            let near = Interval::nearest(ty, from, to);
            let [low, high] = near.ends();
            let (first, last) = (
                near.first + i64::from(open || low < from),
                near.last - i64::from(open || high > to),
            );
            Interval { first, last, ty }
        };
        let outside = |hole: Interval| {
            vec![Interval { last: hole.first - 1, ..all }, Interval { first: hole.last + 1, ..all }]
        };
        match self.scope {
            Scope::Everywhere | Scope::Divisor(..) => vec![all],
            Scope::Closed(from, to) => vec![inside(from, to, false)],
            Scope::Open(from, to) => vec![inside(from, to, true)],
            Scope::Beyond(from, to) => outside(inside(from, to, false)),
            Scope::FromEnds(from, to) => outside(inside(from, to, true)),
        }
    }

    /// The second operand's values to which it applies, if not all.
    pub(super) fn divisors(&self, ty: Type) -> Option<Interval> {
        let Scope::Divisor(from, to) = self.scope else { return None };
        Some(Interval::nearest(ty, from, to))
    }

    /// The ranks at which a survey must be cut, for the bound to be constant on each piece.
    pub fn cuts(&self, ty: Type) -> Vec<i64> {
        let mut cuts: Vec<_> = self.intervals(ty).into_iter().flat_map(Interval::cuts).collect();
        if let Kind::Ulps { slope: slope @ 1.0.., .. } = self.kind {
            // Beyond this many steps, every result is zero or infinite.
            let steps = (-150..=150).map(|step| f64::from(step) / slope);
            cuts.extend(steps.flat_map(|x| Interval::nearest(ty, x, x).cuts()));
        }
        cuts
    }
}
