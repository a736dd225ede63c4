//! The plots that every operation gets. Each point stands for a whole bin of inputs.

use std::collections::BTreeMap;

use anyhow::Result;
use mufu::{Meaning, Simulator};
use mufu_analysis::accuracy::{Bound, Domain, Interval, Metric, Piece, Subject, Survey};
use mufu_function::Step;
use mufu_numbers::{Bucket, Words};
use mufu_pages::{Axis, Chart, Mark};

use super::figures::Figures;

const BINS: u32 = 360;
/// The table rows in a zoom.
const ZOOM_ROWS: usize = 4;

/// Bins of equal width that fill an interval.
pub(super) fn bins(range: Interval) -> Vec<Interval> {
    let [from, to] = range.ends().map(|x| x.clamp(f64::MIN, f64::MAX));
    let edge = |i: u32| {
        let share = f64::from(i) / f64::from(BINS);
        let x = from * (1.0 - share) + to * share;
        Interval::nearest(range.format, x, x).first.clamp(range.first, range.last)
    };
    let mut edges: Vec<_> =
        [range.first].into_iter().chain((1..BINS).map(edge)).chain([range.last + 1]).collect();
    edges.dedup();
    edges
        .windows(2)
        .filter(|pair| pair[0] < pair[1])
        .map(|pair| Interval { first: pair[0], last: pair[1] - 1, ..range })
        .collect()
}

/// Whether a function crosses zero in a way that makes its ulps say little.
fn is_judged_absolutely(meaning: Meaning) -> bool {
    use Meaning::*;
    matches!(meaning, Sin | Cos | SinTurns | CosTurns | Tan | Log | Log2 | Log10)
}

fn argument(subject: Subject) -> String {
    let unit = match subject.meaning {
        Meaning::Sin | Meaning::Cos | Meaning::Tan => " (radians)",
        Meaning::SinTurns | Meaning::CosTurns => " (turns)",
        _ => "",
    };
    format!("{}{unit}", subject.function.operands[0].name)
}

fn band(survey: &Survey, range: Interval, absolute: bool) -> Mark {
    let point = |bin: Interval| {
        let (total, [from, to]) = (survey.total(bin), bin.ends());
        let signed = if absolute { total.absolute } else { total.ulps };
        (from.midpoint(to), signed.least, signed.greatest)
    };
    Mark::Band(bins(range).into_iter().map(point).collect())
}

fn error_axis(absolute: bool) -> Axis {
    Axis::linear(if absolute {
        "result − true value (absolute)"
    } else {
        "result − true value (ulps)"
    })
}

/// `survey` must have been cut at the [`bins`] of `range`.
pub(super) fn envelope(subject: Subject, survey: &Survey, range: Interval) -> Chart {
    let absolute = is_judged_absolutely(subject.meaning);
    Chart::new(
        format!("{}: signed error", subject.function),
        Axis::linear(argument(subject)),
        error_axis(absolute),
    )
    .with("from the least error to the greatest", band(survey, range, absolute))
}

/// For each sign, each binade's pieces under its least size; subnormals go under half the least
/// normal.
fn binades(survey: &Survey) -> [BTreeMap<u64, (f64, Vec<&Piece>)>; 2] {
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for piece in &survey.pieces {
        let float = piece.span.float();
        let field = (float.at_rank(piece.span.first) & !float.sign_bit()) >> float.fraction_bits;
        let size = float.value(field << float.fraction_bits).max(float.min_normal() / 2.0);
        sides[usize::from(piece.span.first < 0)]
            .entry(field)
            .or_insert((size, Vec::new()))
            .1
            .push(piece);
    }
    sides
}

/// A level across each binade, with a line for each sign.
fn with_levels(
    mut chart: Chart,
    subject: Subject,
    survey: &Survey,
    level: impl Fn(&[&Piece]) -> f64,
) -> Chart {
    for (side, sign) in binades(survey).iter().zip([">", "<"]).rev() {
        let steps = side
            .values()
            .flat_map(|(size, pieces)| [*size, 2.0 * size].map(|x| (x, level(pieces))));
        chart = chart.with(
            format!("{} {sign} 0", subject.function.operands[0].name),
            Mark::Line(steps.collect()),
        );
    }
    chart
}

fn size_axis(subject: Subject) -> Axis {
    let name = &subject.function.operands[0].name;
    Axis::log2(argument(subject).replacen(name, &format!("|{name}|"), 1))
}

/// The worst error in each binade: a named plot for each measure in which a bound is documented.
pub(super) fn by_binade(subject: Subject, survey: &Survey) -> Vec<(&'static str, Chart)> {
    let bounds =
        |metric| Bound::on(subject.function).filter(move |bound| bound.kind.metrics()[0] == metric);
    let by_default =
        if is_judged_absolutely(subject.meaning) { Metric::Absolute } else { Metric::Ulps };
    let is_wanted = |metric| match Bound::on(subject.function).next() {
        Some(_) => bounds(metric).next().is_some(),
        None => metric == by_default,
    };
    // Far below a result's last place, an error only stretches the axes.
    let tiny = -(subject.format.word_float().fraction_bits as i32) - 12;
    let measures = [
        (Metric::Absolute, "binades-absolute", "largest absolute error", tiny),
        (Metric::Relative, "binades-relative", "largest relative error", tiny),
        (Metric::Ulps, "binades-ulps", "largest error (ulps from the true value)", -8),
    ];
    let plot = |(metric, name, label, floor): (Metric, _, &str, i32)| {
        let shown = |piece: &Piece| {
            Some(piece.stats.peak(metric).error).filter(|&error| error >= 2_f64.powi(floor))
        };
        let title = format!("{}: worst error by binade, where above 2^{floor}", subject.function);
        let chart = Chart::new(title, size_axis(subject), Axis::log2(label));
        let worst = |pieces: &[&Piece]| {
            pieces.iter().filter_map(|piece| shown(piece)).fold(f64::NAN, f64::max)
        };
        let chart =
            bounds(metric).fold(with_levels(chart, subject, survey, worst), |chart, bound| {
                let intervals = bound.intervals(subject.format);
                let point = |piece: &Piece| {
                    let x = piece.span.ends()[1].abs();
                    let applies = intervals.iter().any(|interval| interval.contains(piece.span));
                    (x, if applies { bound.kind.limit(x) } else { f64::NAN })
                };
                let positive = survey.pieces.last().is_some_and(|piece| piece.span.last >= 0);
                let side = survey.pieces.iter().filter(|piece| (piece.span.first >= 0) == positive);
                let points = side.filter(|piece| shown(piece).is_some()).map(point).collect();
                chart.with(
                    format!("{}: {} {}", bound.operation, bound.kind, bound.place),
                    Mark::Guide(points),
                )
            });
        (name, chart)
    };
    measures.into_iter().filter(|measure| is_wanted(measure.0)).map(plot).collect()
}

pub(super) fn differences(subject: Subject, survey: &Survey) -> Chart {
    let title = format!("{}: where the card and the model differ", subject.function);
    let chart =
        Chart::new(title, size_axis(subject), Axis::linear("inputs that differ, in each binade"));
    with_levels(chart, subject, survey, |pieces| {
        pieces.iter().map(|piece| piece.stats.differing.count as f64).sum()
    })
}

pub(super) fn histogram(figures: &Figures) -> Chart {
    const REACH: i64 = 16;
    let all: Vec<_> = figures.usual.ulps_from_rounded.buckets().collect();
    let total = |pick: &dyn Fn(&&Bucket) -> bool| {
        all.iter().filter(pick).map(|bucket| bucket.count).sum::<u64>()
    };
    let name = |&Bucket { from, to, .. }: &Bucket| {
        if from == to { from.to_string() } else { format!("{from}…{to}") }
    };
    let inner = all
        .iter()
        .filter(|bucket| bucket.from >= -REACH && bucket.to <= REACH)
        .map(|bucket| (name(bucket), bucket.count));
    let (names, counts): (Vec<_>, Vec<_>) =
        [(format!("< -{REACH}"), total(&|bucket| bucket.from < -REACH))]
            .into_iter()
            .chain(inner)
            .chain([(format!("> {REACH}"), total(&|bucket| bucket.to > REACH))])
            .unzip();
    let bars = counts.iter().enumerate().map(|(i, &count)| (i as f64, count as f64)).collect();
    let title = format!("{}: ulps on {}", figures.usual.function.name, figures.usual.range);
    Chart::new(
        title,
        Axis::named("result − correctly rounded result (ulps)", names),
        Axis::log10("inputs"),
    )
    .with("", Mark::Bars(bars))
}

/// The error across a few rows of the table, with their borders.
pub(super) fn zoom(
    subject: Subject,
    simulator: Simulator,
    usual: Interval,
) -> Result<Option<Chart>> {
    let (function, float) = (subject.function, usual.float());
    let row = |rank: i64| {
        let operands =
            vec![usual.format.element(float.at_rank(rank) as u32); function.operands.len()];
        function.trace(simulator, &operands).ok()?.iter().flat_map(Step::rows).next()
    };
    let [from, to] = usual.ends();
    let start = Interval::nearest(usual.format, 0.41 * from + 0.59 * to, to).first;
    let step = 1 << float.fraction_bits.saturating_sub(14);
    let ranks = (start / step * step + step..=usual.last).step_by(step as usize).take(1 << 16);
    // A 16-bit format has so few inputs in a row that it takes more rows to fill a plot.
    let rows = if float.bits() == 16 { 4 * ZOOM_ROWS } else { ZOOM_ROWS };
    let borders: Vec<_> =
        ranks.filter(|&rank| row(rank) != row(rank - step)).take(rows + 1).collect();
    let (1, [first, .., last], Some((table, _))) =
        (function.operands.len(), &borders[..], row(start))
    else {
        return Ok(None);
    };

    let range = Interval { first: *first, last: *last - 1, ..usual };
    let cuts: Vec<_> = bins(range).into_iter().flat_map(Interval::cuts).collect();
    let survey = Survey::run(
        Subject { compared_with: None, ..subject },
        Domain(vec![range]),
        &cuts,
        &|_| (),
    )?;
    let ulps = survey.total(range).ulps;
    let border = |&rank: &i64| {
        [ulps.least, ulps.greatest, f64::NAN].map(|y| (float.value(float.at_rank(rank)), y))
    };
    let title = format!("{function}: {} segments of the {table} table", borders.len() - 1);
    let chart = Chart::new(title, Axis::linear(argument(subject)), error_axis(false))
        .with("from the least error to the greatest", band(&survey, range, false))
        .with("borders between rows", Mark::Guide(borders.iter().flat_map(border).collect()));
    Ok(Some(chart))
}
