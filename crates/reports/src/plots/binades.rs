//! Plots with a level for each binade of the operand.

use std::collections::BTreeMap;

use mufu_analysis::accuracy::{Bound, Metric, Piece, Subject, Survey};
use mufu_pages::{Axis, Chart, Mark};

use super::layout::{largest_label, operand_label, title};

/// A level across each binade of the pieces. Subnormals go under half the least normal value.
fn levels<'a>(pieces: impl Iterator<Item = &'a Piece>, level: impl Fn(&[&Piece]) -> f64) -> Mark {
    let mut binades = BTreeMap::new();
    for piece in pieces {
        let float = piece.span.float();
        let field = (float.at_rank(piece.span.first) & !float.sign_bit()) >> float.fraction_bits;
        let size = float.value(field << float.fraction_bits).max(float.min_normal() / 2.0);
        binades.entry(field).or_insert((size, Vec::new())).1.push(piece);
    }
    let steps =
        binades.values().flat_map(|(size, pieces)| [*size, 2.0 * size].map(|x| (x, level(pieces))));
    Mark::Line(steps.collect())
}

/// A line for each sign.
fn with_levels(
    chart: Chart,
    subject: Subject,
    survey: &Survey,
    level: impl Fn(&[&Piece]) -> f64,
) -> Chart {
    [("<", true), (">", false)].into_iter().fold(chart, |chart, (sign, is_negative)| {
        let side = survey.pieces.iter().filter(|piece| (piece.span.first < 0) == is_negative);
        chart.with(format!("{} {sign} 0", subject.function.operands[0].name), levels(side, &level))
    })
}

fn size_axis(subject: Subject) -> Axis {
    Axis::log2(operand_label(subject, &format!("|{}|", subject.function.operands[0].name)))
}

/// The largest error of some pieces; NaN if it is below `floor`.
fn worst(pieces: &[&Piece], metric: Metric, floor: f64) -> f64 {
    let errors = pieces.iter().map(|piece| piece.stats.peak(metric).error);
    errors.filter(|&error| error >= floor).fold(f64::NAN, f64::max)
}

/// The most ulps in each binade, of either sign, held between two sizes. Tiny inputs are left out
/// where they are within an ulp, since they would take most of the axis.
pub(crate) fn worst_by_binade(survey: &Survey, [floor, ceiling]: [f64; 2]) -> Mark {
    levels(survey.pieces.iter(), |pieces| {
        let is_tiny = pieces[0].span.ends()[0].abs() < 2_f64.powi(-24);
        worst(pieces, Metric::Ulps, if is_tiny { 1.0 } else { 0.0 }).clamp(floor, ceiling)
    })
}

/// The worst error in each binade: a named plot for each measure in which a bound is documented,
/// or else one in ulps, and one more if the `telling` measure is the absolute error.
pub(crate) fn by_binade(
    subject: Subject,
    survey: &Survey,
    telling: Metric,
) -> Vec<(&'static str, Chart)> {
    let bounds =
        |metric| Bound::on(subject.function).filter(move |bound| bound.kind.metrics()[0] == metric);
    let is_wanted = |metric| match Bound::on(subject.function).next() {
        Some(_) => bounds(metric).next().is_some(),
        None => metric == Metric::Ulps || metric == Metric::Absolute && metric == telling,
    };
    // Far below a result's last place, an error only stretches the axes.
    let tiny = -(subject.float().fraction_bits as i32) - 12;
    let measures = [
        (Metric::Absolute, "binades-absolute", tiny),
        (Metric::Relative, "binades-relative", tiny),
        (Metric::Ulps, "binades-ulps", -8),
    ];
    let plot = |(metric, name, exponent): (Metric, _, i32)| {
        let floor = 2_f64.powi(exponent);
        let title = title(subject, &format!("worst by binade, above 2^{exponent}"));
        let chart = Chart::new(title, size_axis(subject), Axis::log2(largest_label(metric)));
        let chart = with_levels(chart, subject, survey, |pieces| worst(pieces, metric, floor));
        let with_bound = |chart: Chart, bound: &Bound| {
            let intervals = bound.intervals(survey.domain.range().ty);
            let point = |piece: &Piece| {
                let x = piece.span.ends()[1].abs();
                let applies = intervals.iter().any(|interval| interval.contains(piece.span));
                (x, if applies { bound.kind.limit(x) } else { f64::NAN })
            };
            let positive = survey.pieces.last().is_some_and(|piece| piece.span.last >= 0);
            let side = survey.pieces.iter().filter(|piece| (piece.span.first >= 0) == positive);
            let shown = side.filter(|piece| piece.stats.peak(metric).error >= floor);
            let normal =
                shown.map(point).filter(|point| point.0 >= subject.float().min_normal() / 2.0);
            let label = format!("{}: {} {}", bound.operation, bound.kind, bound.location);
            chart.with(label, Mark::Guide(normal.collect()))
        };
        (name, bounds(metric).fold(chart, with_bound))
    };
    let plots = measures.into_iter().filter(|measure| is_wanted(measure.0)).map(plot);
    plots.filter(|(_, chart)| !chart.series.is_empty()).collect()
}

pub(crate) fn differences(subject: Subject, survey: &Survey) -> Chart {
    let y = Axis::linear("inputs that differ, in each binade");
    let chart =
        Chart::new(title(subject, "where the card and the model differ"), size_axis(subject), y);
    with_levels(chart, subject, survey, |pieces| {
        pieces.iter().map(|piece| piece.stats.differing.count as f64).sum()
    })
}
