//! One result beside the true value.

use mufu::Meaning;
use mufu_numbers::{Float, Shown, Type, grouped, serialize_real, ulps_text};
use serde::Serialize;

use crate::formula::Formula;
use crate::reference::{Reference, Truth, rounded_reciprocal_sqrt, true_value};

/// One lane of one result.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The result's name, followed by `.low` or `.high` for half of an x2 element.
    pub name: String,
    pub result: Shown,
    /// `None` where no true value is known.
    #[serde(flatten)]
    pub deviation: Option<Deviation>,
}

/// How far a result is from the truth.
#[derive(Clone, Debug, Serialize)]
pub struct Deviation {
    #[serde(serialize_with = "serialize_real")]
    pub true_value: f64,
    pub correctly_rounded: Shown,
    /// (result - true value) / `ulp`. `None` unless both are finite.
    pub ulps_from_true: Option<f64>,
    /// How many values lie from the correctly rounded result up to this one. `None` if one is NaN.
    pub ulps_from_rounded: Option<i64>,
    /// The last place that the result has, at the true value.
    #[serde(skip)]
    pub ulp: f64,
    #[serde(skip)]
    both_nan: bool,
}

impl Outcome {
    /// An outcome for each value in a `result` that stands for `meaning` of the `operands`, or
    /// failing that for `formula`.
    pub fn of_lanes(
        name: &str,
        result: Shown,
        meaning: Option<Meaning>,
        formula: Option<&Formula>,
        operands: &[Shown],
    ) -> Vec<Self> {
        let ty = result.ty;
        let suffixes: &[_] = if ty.half() == ty { &[""] } else { &[".low", ".high"] };
        let outcome = |(lane, suffix)| {
            let bits = if ty.half() == ty { result.bits } else { ty.lane(result.bits, lane) };
            let result = Shown { ty: ty.half(), bits };
            let truth = match meaning {
                Some(meaning) => Some(lane_truth(meaning, operands, lane).into()),
                None => formula.and_then(|formula| formula_truth(formula, ty, operands, lane)),
            };
            let deviation = truth.and_then(|truth| Deviation::new(result, truth));
            Self { name: format!("{name}{suffix}"), result, deviation }
        };
        (0..).zip(suffixes).map(outcome).collect()
    }

    /// The element of a float type that holds the correctly rounded result.
    pub fn correctly_rounded(ty: Type, meaning: Meaning, operands: &[Shown]) -> Option<u64> {
        let float = ty.float()?;
        let lane = |lane| float.round(lane_truth(meaning, operands, lane));
        Some((0..ty.lanes()).map(|index| lane(index) << (index * ty.lane_bits())).sum())
    }
}

impl Deviation {
    fn new(result: Shown, truth: Truth) -> Option<Self> {
        let float = result.ty.float()?;
        let written = if result.ty == Type::F64High { Float::F64_HIGH } else { float };
        let rounded = truth.rounded(float);
        let (_, ulps) = truth.error_of(result.value(0), written);
        let comparable = !float.is_nan(result.bits) && !float.is_nan(rounded);
        Some(Self {
            true_value: truth.value,
            correctly_rounded: Shown { bits: rounded, ..result },
            ulps_from_true: ulps.is_finite().then_some(ulps),
            ulps_from_rounded: comparable
                .then(|| float.steps(result.bits).saturating_sub(float.steps(rounded))),
            ulp: written.ulp(truth.beside()),
            both_nan: float.is_nan(result.bits) && float.is_nan(rounded),
        })
    }

    /// The error in words.
    pub fn text(&self) -> String {
        match (self.ulps_from_true, self.ulps_from_rounded) {
            (Some(from_true), Some(steps)) if self.correctly_rounded.ty == Type::F64High => {
                format!(
                    "{} ulp of its 21 bits from the true value, {} f64 values from the correctly \
                 rounded one",
                    ulps_text(from_true),
                    grouped(steps.unsigned_abs())
                )
            }
            (Some(from_true), Some(steps)) => format!(
                "{} ulp from the true value, {} from the correctly rounded one",
                ulps_text(from_true),
                ulps_text(steps as f64)
            ),
            (_, Some(steps)) => format!("{steps} ulp from the correctly rounded result"),
            _ if self.both_nan => "none: both are NaN".into(),
            _ => "one is NaN, and the other is not".into(),
        }
    }
}

/// `None` if the result is no float, or no precision settles the value.
fn formula_truth(formula: &Formula, result: Type, operands: &[Shown], lane: u32) -> Option<Truth> {
    let value = |x: &Shown| (x.ty.lanes() == result.lanes()).then(|| x.value(lane));
    let values: Vec<_> = operands.iter().map(value).collect::<Option<_>>()?;
    Reference::new(formula.clone(), result.float()?).at(&values).ok()
}

fn lane_truth(meaning: Meaning, operands: &[Shown], lane: u32) -> f64 {
    let values = std::array::from_fn(|i| operands.get(i).map_or(0.0, |x| x.value(lane)));
    match meaning {
        // The result may be an f64, for which the plain reference rounds once too often.
        Meaning::ReciprocalSqrt => rounded_reciprocal_sqrt(values[0]),
        _ => true_value(meaning, values),
    }
}
