//! A documented bound, set against what was measured.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::bounds::{Bound, Kind};
use super::domain::Domain;
use super::interval::Interval;
use super::stats::Metric;
use super::subject::Subject;
use super::summary::Worst;
use super::survey::{Piece, Survey};

#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    pub operation: &'static str,
    pub documented: Kind,
    pub scope: &'static str,
    /// Only the newer CUDA Programming Guide gives it.
    #[serde(skip)]
    pub is_newer: bool,
    /// `None` where none of the bound's inputs was measured.
    pub from_true: Option<Reading>,
    /// NVIDIA's own reading.
    pub from_rounded: Option<Reading>,
}

/// A bound under one reading of "error".
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// The input that comes nearest to its limit, or goes furthest beyond it.
    #[serde(flatten)]
    pub worst: Worst,
    /// The bound at that input.
    pub limit: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Holds,
    /// It holds on the inputs that were tried, which are not all.
    HoldsWhereTried,
    Fails,
}

/// Audits a bound on a survey that was cut at the bound's [cuts](Bound::cuts).
pub fn audit(bound: &Bound, subject: Subject, survey: &Survey) -> Result<Audit> {
    let (swept, ty) = (survey.domain.range(), survey.domain.range().ty);
    let divisors = bound.divisors(ty).map(|divisors| divisors.intersect(survey.domain.ranges[1]));
    let resampled = divisors
        .flatten()
        .map(|b| {
            Survey::run(subject, Domain::new(vec![swept, b], survey.domain.every), &[], &|_| ())
        })
        .transpose()?;
    let survey = resampled.as_ref().unwrap_or(survey);

    let intervals = if divisors == Some(None) { Vec::new() } else { bound.intervals(ty) };
    let pieces = || intervals.iter().flat_map(|&interval| survey.within(interval));
    let complete =
        !survey.domain.is_sampled() && intervals.iter().all(|&interval| swept.contains(interval));
    let reading = |metric: Metric| {
        let excess = |piece: &Piece| piece.stats.peak(metric).error / limit(bound, piece.span);
        let measured = pieces().filter(|piece| piece.stats.measured > 0);
        let piece = measured.max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
        // An overflow that comes a few ulps early has no size, but does have a distance in ulps.
        let excused = |piece: &Piece| {
            let far = piece
                .stats
                .spread
                .buckets()
                .filter(|b| b.count > 0)
                .map(|b| b.from.abs().max(b.to.abs()))
                .max();
            matches!(bound.kind, Kind::Ulps { .. })
                && far.is_some_and(|far| far as f64 <= limit(bound, piece.span))
        };
        let verdict =
            if excess(piece) > 1.0 || pieces().any(|p| p.stats.lost.count > 0 && !excused(p)) {
                Verdict::Fails
            } else if complete {
                Verdict::Holds
            } else {
                Verdict::HoldsWhereTried
            };
        Some(Reading {
            worst: survey.worst(&piece.stats, metric)?,
            limit: limit(bound, piece.span),
            verdict,
        })
    };
    let [from_true, from_rounded] = bound.kind.metrics().map(reading);
    Ok(Audit {
        operation: bound.operation,
        documented: bound.kind,
        scope: bound.location,
        is_newer: bound.is_newer,
        from_true,
        from_rounded,
    })
}

fn limit(bound: &Bound, span: Interval) -> f64 {
    let [low, high] = span.ends().map(|x| bound.kind.limit(x));
    low.min(high)
}
