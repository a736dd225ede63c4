//! The study's plots.

use mufu_numbers::significant;
use mufu_pages::{Axis, Chart, Mark};

use super::errors::NEAR_ZERO;
use super::findings::{Entry, Findings, PhaseSource, WORTHWHILE};
use super::recipes::Family;

/// A recipe that takes more than this many times `__sincosf`'s time would squeeze the rest together.
const OFF_THE_PLOT: f64 = 10.0;

/// Shares of `__sincosf`'s time that differ by less than this look the same on the plot.
const SAME_TIME: f64 = 0.02;

/// Only the recipes that no other beats in both error and time get a name, with the fastest and the
/// most accurate of each family: more would not be legible.
pub(super) fn error_against_time(findings: &Findings, source: PhaseSource, setting: &str) -> Chart {
    let point =
        |entry: &Entry| Some((findings.ratio(entry, source)?, entry.errors.as_ref()?.in_range));
    let (shown, beyond): (Vec<_>, Vec<_>) = findings
        .recipes
        .iter()
        .filter_map(|entry| Some((entry, point(entry)?)))
        .partition(|(_, (time, _))| *time <= OFF_THE_PLOT);
    let beyond: String = beyond
        .iter()
        .map(|(entry, (time, _))| format!("; off the plot: {} at {time:.0}", entry.recipe.name))
        .collect();
    let x = Axis::log10(format!("time, as a share of __sincosf's{beyond}"));
    let y =
        Axis::log10(format!("largest error for |x| ≤ {}", significant(findings.question.range, 3)));
    let mut chart =
        Chart { height: 480, ..Chart::new(format!("Error against time: {setting}"), x, y) };

    let dot = |&(entry, (time, error)): &(&Entry, (f64, f64))| {
        let beats = |(other, (t, e)): &(&Entry, (f64, f64))| {
            other.is_drop_in() && *t < time + SAME_TIME && *e < error
        };
        let family =
            || shown.iter().filter(|(other, _)| other.recipe.family == entry.recipe.family);
        let leads_family = family().all(|(_, (t, _))| time <= *t)
            || family().all(|(_, (t, e))| (error, time) <= (*e, *t));
        let is_named = leads_family
            || std::ptr::eq(entry, &findings.recipes[0])
            || !entry.recipe.doubles && !shown.iter().any(beats);
        (time, error, if is_named { entry.recipe.name.into() } else { String::new() })
    };
    for (family, label) in [
        (Family::Unit, "the unit"),
        (Family::Table, "tables"),
        (Family::Polynomial, "polynomials and hybrids"),
        (Family::Library, "library and f64"),
    ] {
        let members = shown.iter().filter(|(entry, _)| entry.recipe.family == family);
        chart = chart.with(label, Mark::Dots(members.map(dot).collect()));
    }
    let limit = findings.question.max_error;
    let (left, bottom) = shown
        .iter()
        .fold((WORTHWHILE, limit), |(x, y), (_, point)| (x.min(point.0), y.min(point.1)));
    let corner = vec![(0.8 * left, limit), (WORTHWHILE, limit), (WORTHWHILE, 0.8 * bottom)];
    chart.with(
        format!("wanted: under {WORTHWHILE}, within {}", significant(limit, 3)),
        Mark::Guide(corner),
    )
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
            .errors
            .iter()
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
