//! The study's plots.

use mufu_numbers::significant;
use mufu_pages::{Axis, Chart, Mark};

use crate::errors::NEAR_ZERO;
use crate::findings::{Entry, Findings, Supply, WORTHWHILE};
use crate::recipes::Family;

pub(crate) fn error_against_time(findings: &Findings, supply: Supply, setting: &str) -> Chart {
    let y =
        Axis::log10(format!("largest error for |x| ≤ {}", significant(findings.question.range, 3)));
    let mut chart = Chart::new(
        format!("Error against time: {setting}"),
        Axis::log10("time, as a share of __sincosf's"),
        y,
    );
    let point =
        |entry: &Entry| Some((findings.ratio(entry, supply)?, entry.errors.as_ref()?.in_range));
    let points: Vec<_> = findings.recipes.iter().filter_map(point).collect();
    for (family, label) in [
        (Family::Unit, "the unit"),
        (Family::Table, "tables"),
        (Family::Polynomial, "polynomials and hybrids"),
        (Family::Library, "library and f64"),
    ] {
        let members = findings.recipes.iter().filter(|entry| entry.recipe.family == family);
        let dot = |entry: &Entry| point(entry).map(|(x, y)| (x, y, entry.recipe.name.to_owned()));
        chart = chart.with(label, Mark::Dots(members.filter_map(dot).collect()));
    }
    let least = |pick: fn(&(f64, f64)) -> f64, start: f64| {
        0.8 * points.iter().map(pick).fold(start, f64::min)
    };
    let limit = findings.question.max_error;
    let corner = vec![
        (least(|p| p.0, WORTHWHILE), limit),
        (WORTHWHILE, limit),
        (WORTHWHILE, least(|p| p.1, limit)),
    ];
    chart.with(
        format!("wanted: under {WORTHWHILE}, within {}", significant(limit, 3)),
        Mark::Guide(corner),
    )
}

/// The absolute error of some recipes in each binade; or, near zero, their sine's `relative` error.
pub(crate) fn error_against_size(
    findings: &Findings,
    title: &str,
    names: &[&str],
    relative: bool,
) -> Chart {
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
