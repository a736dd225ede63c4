//! What the plots share: their ranges, bins, titles and axes.

use mufu::Meaning;
use mufu_analysis::accuracy::{Domain, Interval, Metric, Subject};
use mufu_pages::Axis;

const BINS: u32 = 360;
/// The most of a function's name that fits in a title or a legend.
const NAME_LETTERS: usize = 52;

pub(crate) fn bins(range: Interval) -> Vec<Interval> {
    range.bins(BINS)
}

/// Where a survey must be cut for a plot of this range.
pub(crate) fn cuts(range: Interval) -> Vec<i64> {
    bins(range).into_iter().flat_map(Interval::cuts).collect()
}

/// Where a function is most used, or else the finite part of `swept`. For a function that is not
/// one of the catalog's, a user's finite range says that best.
pub(crate) fn usual_range(subject: Subject, swept: Interval) -> Interval {
    use Meaning::*;
    let (from, to) = match subject.reference.formula().meaning() {
        None if swept.finite() == swept => return swept,
        Some(Sin | Cos) => (-std::f64::consts::PI, std::f64::consts::PI),
        Some(SinTurns | CosTurns) => (-0.5, 0.5),
        Some(Tan) => (-1.5, 1.5),
        None | Some(Tanh | Exp | Exp2 | Exp10) => (-8.0, 8.0),
        Some(Log | Log2 | Log10) => (0.25, 4.0),
        Some(_) => (1.0, 4.0),
    };
    let usual = Interval::nearest(swept.ty, from, to).intersect(swept);
    usual.filter(|usual| usual.count() > 1).unwrap_or(swept.finite())
}

/// The ranges that were asked for if they are finite, and else the usual ones.
pub(crate) fn plotted_ranges(subject: Subject, domain: &Domain) -> Vec<Interval> {
    let plotted = |&range: &Interval| {
        if range.finite() == range { range } else { usual_range(subject, range) }
    };
    domain.ranges.iter().map(plotted).collect()
}

pub(crate) fn shortened(name: &str) -> String {
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    match name.char_indices().nth(NAME_LETTERS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

pub(super) fn title(subject: Subject, what: &str) -> String {
    format!("{}: {what}", shortened(subject.function.name()))
}

pub(super) fn operand_label(subject: Subject, name: &str) -> String {
    let unit = match subject.reference.formula().meaning() {
        Some(Meaning::Sin | Meaning::Cos | Meaning::Tan) => " (radians)",
        Some(Meaning::SinTurns | Meaning::CosTurns) => " (turns)",
        _ => "",
    };
    format!("{name}{unit}")
}

pub(crate) fn operand_axis(subject: Subject, operand: usize) -> Axis {
    Axis::linear(operand_label(subject, &subject.function.operands[operand].name))
}

pub(crate) fn error_axis(metric: Metric) -> Axis {
    let unit = if metric == Metric::Absolute { "absolute" } else { "ulps" };
    Axis::linear(format!("result − true value ({unit})"))
}

pub(crate) fn largest_label(metric: Metric) -> &'static str {
    match metric {
        Metric::Absolute => "largest absolute error",
        Metric::Relative => "largest relative error",
        _ => "largest error (ulps from the true value)",
    }
}
