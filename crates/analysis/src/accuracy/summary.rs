//! A survey's totals as the figures that people read.

use std::fmt;

use mufu_function::Identity;
use mufu_numbers::{Shown, Spread, as_power_of_two, grouped, significant, ulps_text};
use serde::Serialize;

use super::interval::Interval;
use super::stats::{Hits, Metric, Signed, Stats};
use super::subject::Subject;
use super::survey::Survey;

/// The most stretches that a region lists; beyond that it gives one that holds them all.
const MAX_STRETCHES: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub function: Identity,
    pub result: String,
    /// What the result is measured against.
    pub true_value: String,
    /// The first operand's range.
    pub range: Interval,
    /// Some inputs of the range were left out.
    pub sampled: bool,
    /// Which were tried, in words.
    pub coverage: String,
    pub inputs: u64,
    /// The inputs outside the function's domain, which count for nothing below.
    pub undefined: u64,
    pub largest_absolute: Option<Worst>,
    pub largest_relative: Option<Worst>,
    pub largest_ulps_from_true: Option<Worst>,
    pub largest_ulps_from_rounded: Option<Worst>,
    pub mean_absolute: Option<Mean>,
    pub mean_ulps: Option<Mean>,
    /// From 0 to 1.
    pub correctly_rounded: Option<f64>,
    pub ulps_from_rounded: Spread,
    /// `None` for a sample, which has no neighbours.
    pub monotonicity_breaks: Option<Region>,
    pub flushed: Region,
    pub saturated: Region,
    pub not_finite: Region,
}

#[derive(Clone, Debug, Serialize)]
pub struct Worst {
    pub error: f64,
    pub operands: Vec<Shown>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Mean {
    /// The mean size of the error.
    pub error: f64,
    /// The mean of result less true value.
    pub bias: f64,
}

/// The inputs at which something happens.
#[derive(Clone, Debug, Serialize)]
pub struct Region {
    pub count: u64,
    /// Stretches of the first operand that hold them all, and start and end on one.
    pub within: Vec<Interval>,
}

impl Survey {
    pub fn worst(&self, stats: &Stats, metric: Metric) -> Option<Worst> {
        let peak = stats.peak(metric);
        (stats.measured > 0)
            .then(|| Worst { error: peak.error, operands: self.domain.operands(peak.at) })
    }

    pub fn region(&self, range: Interval, pick: fn(&Stats) -> Hits) -> Region {
        let hits: Vec<_> = self.within(range).map(|piece| pick(&piece.stats)).collect();
        let merged = |run: &[Hits]| {
            let mut all = Hits::default();
            run.iter().for_each(|&hits| all.merge(hits));
            all
        };
        let mut runs: Vec<_> =
            hits.split(|hits| hits.count == 0).filter(|run| !run.is_empty()).map(merged).collect();
        if runs.len() > MAX_STRETCHES {
            runs = vec![merged(&runs)];
        }
        let within = runs.iter().map(|run| self.domain.span(&(run.first..run.last + 1))).collect();
        Region { count: merged(&runs).count, within }
    }

    /// The figures for the part of the survey in `range`, at whose ends it must have been cut.
    pub fn summary(&self, subject: Subject, range: Interval) -> Summary {
        let total = self.total(range);
        let inputs = self.within(range).map(|piece| piece.inputs.end - piece.inputs.start).sum();
        let (measured, defined) = (total.measured as f64, inputs - total.undefined);
        let mean = |signed: Signed| {
            (measured > 0.0).then(|| Mean {
                error: signed.sum_of_sizes / measured,
                bias: signed.sum / measured,
            })
        };
        Summary {
            function: subject.function.identity.clone(),
            result: subject.function.results[subject.result].name.clone(),
            range,
            true_value: subject.reference.formula().to_string(),
            sampled: self.domain.is_sampled(),
            coverage: self.domain.coverage(),
            inputs,
            undefined: total.undefined,
            largest_absolute: self.worst(&total, Metric::Absolute),
            largest_relative: self.worst(&total, Metric::Relative),
            largest_ulps_from_true: self.worst(&total, Metric::Ulps),
            largest_ulps_from_rounded: self.worst(&total, Metric::UlpsFromRounded),
            mean_absolute: mean(total.absolute),
            mean_ulps: mean(total.ulps),
            correctly_rounded: (defined > 0).then(|| total.spread.zeros() as f64 / defined as f64),
            monotonicity_breaks: (!self.domain.is_sampled())
                .then(|| self.region(range, |stats| stats.reversals)),
            flushed: self.region(range, |stats| stats.flushed),
            saturated: self.region(range, |stats| stats.saturated),
            not_finite: self.region(range, |stats| stats.lost),
            ulps_from_rounded: total.spread,
        }
    }
}

impl Summary {
    /// The measure that says most about these errors.
    pub fn telling_metric(&self) -> Metric {
        let size = |worst: &Option<Worst>| worst.as_ref().map_or(0.0, |worst| worst.error);
        Metric::telling(size(&self.largest_relative), size(&self.largest_ulps_from_true))
    }

    /// The largest error in one of the measures that it has.
    pub fn largest(&self, metric: Metric) -> Option<&Worst> {
        match metric {
            Metric::Absolute => self.largest_absolute.as_ref(),
            Metric::Relative => self.largest_relative.as_ref(),
            Metric::Ulps => self.largest_ulps_from_true.as_ref(),
            Metric::UlpsFromRounded => self.largest_ulps_from_rounded.as_ref(),
            Metric::AbsoluteFromRounded | Metric::RelativeFromRounded => None,
        }
    }

    /// Each figure's label, and the figure in words.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let or_none = |text: Option<String>| text.unwrap_or("not measured".into());
        let worst = |worst: &Option<Worst>, small: bool| {
            or_none(
                worst
                    .as_ref()
                    .map(|worst| format!("{} at {}", worst.size(small), worst.location())),
            )
        };
        let mean = |mean: Option<Mean>| {
            or_none(mean.map(|mean| {
                format!(
                    "{}, with a bias of {}",
                    significant(mean.error, 4),
                    significant(mean.bias, 4)
                )
            }))
        };
        let outside = match self.undefined {
            0 => String::new(),
            1 => "; one input is outside the function's domain".into(),
            count => format!("; {} are outside the function's domain", grouped(count)),
        };
        vec![
            ("inputs", format!("{}, {}{outside}", grouped(self.inputs), self.coverage)),
            ("largest absolute error", worst(&self.largest_absolute, true)),
            ("largest relative error", worst(&self.largest_relative, true)),
            ("most ulps from the true value", worst(&self.largest_ulps_from_true, false)),
            ("most ulps from correctly rounded", worst(&self.largest_ulps_from_rounded, false)),
            ("mean absolute error", mean(self.mean_absolute)),
            ("mean error in ulps", mean(self.mean_ulps)),
            (
                "correctly rounded",
                or_none(self.correctly_rounded.map(|share| format!("{:.4}%", 100.0 * share))),
            ),
            (
                "breaks of monotonicity",
                or_none(self.monotonicity_breaks.as_ref().map(Region::to_string)),
            ),
            ("flushed to zero", self.flushed.to_string()),
            ("saturated", self.saturated.to_string()),
            ("wrongly infinite or NaN", self.not_finite.to_string()),
        ]
    }
}

impl Worst {
    /// The error; a `small` one as a power of two as well, and a count of ulps in full.
    pub fn size(&self, small: bool) -> String {
        match self.error {
            error if small && error > 0.0 => {
                format!("{} ({})", significant(error, 4), as_power_of_two(error))
            }
            error => ulps_text(error),
        }
    }

    pub fn location(&self) -> String {
        self.operands.iter().map(Shown::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let within: Vec<_> = self.within.iter().map(Interval::to_string).collect();
        match self.count {
            0 => f.write_str("none"),
            count => write!(f, "{}, within {}", grouped(count), within.join(" and ")),
        }
    }
}
