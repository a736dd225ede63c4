//! The study's plots.

use mufu_numbers::significant;
use mufu_pages::{Axis, Chart, Mark};

use super::errors::NEAR_ZERO;
use super::findings::{Entry, Findings, PhaseSource, WORTHWHILE};
use super::recipes::Family;

/// A recipe that takes more than this many times `__sincosf`'s time would squeeze the rest together.
const OFF_THE_PLOT: f64 = 10.0;

/// The height of a recipe's row, in pixels.
const ROW: i32 = 20;

/// Each recipe has a row of its own, so that all have a name. The rows are in order of error, but
/// those that cannot stand in for `__sincosf` come last, where the wanted box does not reach.
pub(super) fn error_against_time(findings: &Findings, source: PhaseSource, setting: &str) -> Chart {
    let point = |entry| Some((entry, findings.ratio(entry, source)?, entry.errors()?.in_range));
    let (mut rows, beyond): (Vec<_>, Vec<_>) = findings
        .recipes
        .iter()
        .filter_map(point)
        .partition(|row: &(&Entry, f64, f64)| row.1 <= OFF_THE_PLOT);
    rows.sort_by(|a, b| {
        a.0.is_drop_in().cmp(&b.0.is_drop_in()).then(a.2.total_cmp(&b.2)).then(b.1.total_cmp(&a.1))
    });
    let beyond: String = beyond
        .iter()
        .map(|(entry, time, _)| format!("; off the plot: {} at {time:.0}", entry.recipe.name))
        .collect();
    let x = Axis::log10(format!("time, as a share of __sincosf's{beyond}"));
    let label = format!("largest error for |x| ≤ {}", significant(findings.question.range, 3));
    let y = Axis::named(label, rows.iter().map(|row| format!("{:.1e}", row.2)).collect());
    let mut chart = Chart::new(format!("Error against time: {setting}"), x, y);
    chart.height = ROW * (rows.len() as i32 + 1);

    let times = || rows.iter().map(|row| row.1);
    let (left, right) =
        (0.6 * times().fold(WORTHWHILE, f64::min), 1.5 * times().fold(2.0, f64::max));
    let limit = findings.question.max_error;
    let first = rows.iter().filter(|row| !row.0.is_drop_in()).count() as f64;
    let accurate = rows.iter().filter(|row| row.0.is_drop_in() && row.2 <= limit).count() as f64;
    let wanted = Mark::Area([(left, first - 0.5), (WORTHWHILE, first + accurate - 0.5)]);
    chart =
        chart.with(format!("wanted: under {WORTHWHILE}, within {}", significant(limit, 3)), wanted);
    for (family, label) in [
        (Some(Family::Unit), "the unit"),
        (Some(Family::Table), "tables"),
        (Some(Family::Polynomial), "polynomials and hybrids"),
        (Some(Family::Library), "the library"),
        (None, "needs other phases, or f64"),
    ] {
        let is_member = |entry: &Entry| entry.is_drop_in().then_some(entry.recipe.family) == family;
        let members = rows.iter().zip(0..).filter(|(row, _)| is_member(row.0));
        let dots =
            members.map(|(row, position)| (row.1, f64::from(position), row.0.recipe.name.into()));
        chart = chart.with(label, Mark::Dots(dots.collect()));
    }
    chart.with("", Mark::Room([(left, 0.0), (right, 0.0)]))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Absolute,
    /// Of the sine alone.
    RelativeNearZero,
}

/// The error of some recipes in each binade.
pub(super) fn error_against_size(
    findings: &Findings,
    title: &str,
    names: &[&str],
    measure: Measure,
) -> Chart {
    let relative = measure == Measure::RelativeNearZero;
    let y = Axis::log10(if relative {
        "largest relative error of the sine"
    } else {
        "largest absolute error"
    });
    let mut chart = Chart::new(title, Axis::log10("|x| (radians)"), y);
    let shown = if relative { 0.0..NEAR_ZERO } else { 1e-3..f64::INFINITY };
    for entry in findings.recipes.iter().filter(|entry| names.contains(&entry.recipe.name)) {
        let binades = entry
            .errors()
            .into_iter()
            .flat_map(|errors| &errors.by_binade)
            .filter(|(size, _)| shown.contains(size));
        // An error far below an f32's last place only stretches the axis.
        let steps = binades.flat_map(|&(size, errors)| {
            [size, 2.0 * size].map(|x| (x, errors[usize::from(relative)].max(1e-9)))
        });
        chart = chart.with(entry.recipe.name, Mark::Line(steps.collect()));
    }
    chart
}
