//! One result beside the true value.

use mufu::{Format, Meaning, Operation};
use serde::Serialize;

use crate::reference::true_value;
use crate::{FormatExt, Shown, serialize_real, ulps_text};

/// One value of one result, and how far it is from the truth.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The result's name, followed by `.low` or `.high` for half of an x2 element.
    pub name: String,
    pub result: Shown,
    #[serde(serialize_with = "serialize_real")]
    pub true_value: f64,
    pub correctly_rounded: Shown,
    /// (result - true value) / ulp(true value). `None` unless both are finite.
    pub ulps_from_true: Option<f64>,
    /// How many values lie from the correctly rounded result up to this one. `None` if one is NaN.
    pub ulps_from_rounded: Option<i64>,
}

impl Outcome {
    /// An outcome for each value in the `results` that `op` gave for the elements `operands`.
    pub fn all(op: &Operation, operands: &[u64], results: &[u32]) -> Vec<Self> {
        let format = op.format;
        let suffixes: &[_] = if format.lanes() == 2 { &[".low", ".high"] } else { &[""] };
        let mut outcomes = Vec::new();
        for ((name, &meaning), &word) in op.results.iter().zip(op.meanings).zip(results) {
            for (lane, suffix) in (0..).zip(suffixes) {
                let truth = lane_truth(format, meaning, operands, lane);
                let word = format.word(format.lane(format.element(word), lane));
                outcomes.push(Self::new(
                    format!("{name}{suffix}"),
                    format.lane_format(),
                    word,
                    truth,
                ));
            }
        }
        outcomes
    }

    /// The element that holds the correctly rounded result for the elements `operands`, to the
    /// format's full precision.
    pub fn correctly_rounded(format: Format, meaning: Meaning, operands: &[u64]) -> u64 {
        let lane = |lane| format.float().round(lane_truth(format, meaning, operands, lane));
        (0..format.lanes()).map(|index| lane(index) << (16 * index)).sum()
    }

    fn new(name: String, format: Format, word: u32, truth: f64) -> Self {
        let float = format.word_float();
        let (bits, rounded) = (u64::from(word), float.round(truth));
        let ulps = float.in_ulps(float.value(bits) - truth, truth);
        let comparable = !float.is_nan(bits) && !float.is_nan(rounded);
        Self {
            name,
            result: Shown::word(format, word),
            true_value: truth,
            correctly_rounded: Shown::word(format, rounded as u32),
            ulps_from_true: ulps.is_finite().then_some(ulps),
            ulps_from_rounded: comparable.then(|| float.steps(bits) - float.steps(rounded)),
        }
    }

    /// The error in words.
    pub fn error_text(&self) -> String {
        match (self.ulps_from_true, self.ulps_from_rounded) {
            (Some(from_true), Some(from_rounded)) => format!(
                "{} ulp from the true value, {} from the correctly rounded one",
                ulps_text(from_true),
                ulps_text(from_rounded as f64)
            ),
            (_, Some(steps)) => format!("{steps} ulp from the correctly rounded result"),
            _ if self.result == self.correctly_rounded => "none: both are NaN".into(),
            _ => "one is NaN, and the other is not".into(),
        }
    }
}

fn lane_truth(format: Format, meaning: Meaning, operands: &[u64], lane: u32) -> f64 {
    let value = |i| operands.get(i).map_or(0.0, |&bits| Shown { format, bits }.value(lane));
    true_value(meaning, std::array::from_fn(value))
}
