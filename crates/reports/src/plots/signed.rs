//! The error across a range: signed for one operand, and as a map for two.

use anyhow::Result;
use mufu_analysis::accuracy::{Bound, Domain, Interval, Kind, Metric, Subject, Survey};
use mufu_numbers::Type;
use mufu_pages::{Chart, Mark};

use super::layout::{bins, error_axis, largest_label, operand_axis, title};

/// A bound that is this many times the error would flatten the plot, so it is only named.
const FAR_BOUND: f64 = 4.0;
/// The cells of a map, and the most samples in each, as a power of two.
const COLUMNS: u32 = 48;
const ROWS: u32 = 24;
const CELL_BITS: u32 = 13;
const F64_CELL_BITS: u32 = 7;

/// `metric` is the absolute error or ulps.
pub(crate) fn band(survey: &Survey, range: Interval, metric: Metric) -> Mark {
    let point = |bin: Interval| {
        let (total, [from, to]) = (survey.total(bin), bin.ends());
        let signed = if metric == Metric::Absolute { total.absolute } else { total.ulps };
        (from.midpoint(to), signed.least, signed.greatest)
    };
    Mark::Band(bins(range).into_iter().map(point).collect())
}

/// The signed error, with its worst case and its bounds. The survey must be cut for this `range`.
pub(crate) fn envelope(
    subject: Subject,
    survey: &Survey,
    range: Interval,
    metric: Metric,
) -> Result<Chart> {
    let metric = if metric == Metric::Absolute { metric } else { Metric::Ulps };
    let (x, y) = (operand_axis(subject, 0), error_axis(metric));
    let mut chart = Chart::new(title(subject, "signed error"), x, y)
        .with("from the least error to the greatest", band(survey, range, metric));
    let total = survey.total(range);
    let Some(worst) = survey.worst(&total, metric) else { return Ok(chart) };
    let signed = if metric == Metric::Absolute { total.absolute } else { total.ulps };
    let error = if signed.greatest >= -signed.least { worst.error } else { -worst.error };
    let (x, size) = (worst.operands[0], metric.text(worst.error));
    let dot = Mark::Dots(vec![(x.value(0), error, String::new())]);
    chart = chart.with(format!("worst: {size} at {}", x.decimal()), dot);

    for bound in Bound::on(subject.function) {
        let limits = limits(subject, bound, range, metric)?;
        let least = limits.iter().map(|point| point.1).fold(f64::NAN, f64::min);
        let name = format!("{} {}", bound.kind, bound.location);
        if least > FAR_BOUND * worst.error {
            chart.x.label += &format!("; off the plot: {name}");
            continue;
        }
        let mirrored = limits.iter().map(|&(x, limit)| (x, -limit));
        let both = limits.iter().copied().chain([(f64::NAN, f64::NAN)]).chain(mirrored);
        chart = chart.with(format!("bound: {name}"), Mark::Guide(both.collect()));
    }
    Ok(chart)
}

/// A bound in each bin, in the plot's measure; NaN where it does not apply.
fn limits(
    subject: Subject,
    bound: &Bound,
    range: Interval,
    metric: Metric,
) -> Result<Vec<(f64, f64)>> {
    let (float, scope) = (subject.float(), bound.intervals(range.ty));
    let point = |bin: Interval| {
        let x = bin.value(bin.first.midpoint(bin.last));
        let truth = subject.reference.at(&[x])?.value;
        let absolute = bound.kind.limit(x)
            * match bound.kind {
                Kind::Absolute(_) => 1.0,
                Kind::Relative(_) => truth.abs(),
                Kind::Ulps { .. } => float.ulp(truth),
            };
        let limit =
            if metric == Metric::Absolute { absolute } else { float.in_ulps(absolute, truth) };
        Ok((x, if scope.iter().any(|part| part.contains(bin)) { limit } else { f64::NAN }))
    };
    bins(range).into_iter().map(point).collect()
}

/// The largest error against the first two operands, from a sample for each cell.
pub(crate) fn error_map(subject: Subject, domain: &Domain, metric: Metric) -> Result<Chart> {
    let columns = domain.ranges[0].bins(COLUMNS);
    let edges = |bin: Interval, whole: Interval| {
        [bin.first, whole.last.min(bin.last + 1)].map(|rank| bin.value(rank))
    };
    let mut cells = Vec::new();
    for row in domain.ranges[1].bins(ROWS) {
        for &column in &columns {
            let ranges = [&[column, row], &domain.ranges[2..]].concat();
            let cell =
                Domain::sample(ranges, if row.ty == Type::F64 { F64_CELL_BITS } else { CELL_BITS });
            let survey =
                Survey::run(Subject { compared_with: None, ..subject }, cell, &[], &|_| ())?;
            let ([left, right], [bottom, top]) =
                (edges(column, domain.ranges[0]), edges(row, domain.ranges[1]));
            let worst = survey.worst(&survey.total(column), metric);
            cells.extend(worst.map(|worst| ([(left, bottom), (right, top)], worst.error)));
        }
    }
    let (a, b) = (operand_axis(subject, 0), operand_axis(subject, 1));
    Ok(Chart::new(title(subject, "error by both operands, sampled"), a, b)
        .with(largest_label(metric), Mark::Cells(cells)))
}
