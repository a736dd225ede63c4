//! The page with the recipes' errors.

use std::f64::consts::TAU;

use anyhow::Result;
use mufu::unit::RADIANS_TO_TURNS;
use mufu_numbers::{grouped, significant};
use mufu_pages::{Page, text};

use super::errors::{Errors, LARGE, NEAR_ZERO};
use super::findings::{Entry, Findings};
use super::plots::{Measure, error_against_size};
use super::recipes::Family;

/// A remedy counts as working if it divides the error by at least this.
const CURE: f64 = 10.0;

pub(super) fn build(findings: &Findings) -> Result<Page> {
    let mut page = Page::new("errors", "The recipes' errors");
    let inputs = |stride: u32| match stride {
        1 => "every f32".into(),
        _ => format!("one f32 in {}", grouped(stride.into())),
    };
    let (inputs, plotted) = (inputs(findings.stride), inputs(findings.plotted_stride));
    let others =
        if findings.setting.is_some() { "on the card" } else { "by replaying NVRTC's code" };
    page.paragraph(format!(
        "The largest absolute error of the sine or the cosine, over {inputs} of the range. Near zero \
         is |x| ≤ {NEAR_ZERO}. A recipe that has a CPU version is measured on the model, and the others \
         {others}. For half-turns x is in units of π. An f64 result is measured after rounding to \
         f32, which alone costs {}. The plots show {plotted}. [Overview](README.md).",
        significant(f64::from(f32::EPSILON) / 4.0, 1)
    ));
    let large = format!("|x| ≤ {}", grouped(LARGE as u64));
    let header =
        ["recipe", "|x| ≤ π", &large, "near zero", "sine near zero, relative", "CPU and card"];
    page.table(header, findings.recipes.iter().map(row));

    let plot = |page: &mut Page, file, title, names: &[&str], measure| {
        page.chart(file, &error_against_size(findings, title, names, measure))
    };
    page.heading("Large arguments");
    let remedies = ["__sincosf", "phase correction", "FMA remainder", "Cody-Waite", "sincosf"];
    plot(&mut page, "large", "Mending the error at large arguments", &remedies, Measure::Absolute)?;

    page.heading("The phase correction");
    phase_correction(&mut page, findings, &large);
    let both = [
        "__sincosf",
        "phase correction",
        "__sincosf before Volta",
        "phase correction before Volta",
    ];
    plot(
        &mut page,
        "correction",
        "The phase correction under both reductions",
        &both,
        Measure::Absolute,
    )?;

    page.heading("Tables and polynomials");
    let names = distinct_approximations(findings);
    plot(&mut page, "tables", "Tables and polynomials", &names, Measure::Absolute)?;

    page.heading("Near zero");
    let near_zero = ["__sincosf", "small arguments", "near-minimax", "sincosf"];
    plot(&mut page, "near-zero", "The sine near zero", &near_zero, Measure::RelativeNearZero)?;
    Ok(page)
}

fn row(entry: &Entry) -> Vec<String> {
    let errors = entry.errors();
    let picks: [fn(&Errors) -> f64; 4] =
        [|e| e.half_turn, |e| e.large, |e| e.near_zero, |e| e.near_zero_relative];
    let figures =
        picks.map(|pick| errors.map_or("–".into(), |errors| format!("{:.2e}", pick(errors))));
    let check = match (errors.and_then(|errors| errors.card_differences), &entry.not_run) {
        (Some(0), _) => "same bits".into(),
        (Some(count), _) => format!("**{} differ**", grouped(count)),
        _ if entry.replayed_errors.is_some() => "replayed, with no card".into(),
        (None, Some(reason)) => format!("not run: {}", text(reason)),
        (None, None) => "no CPU version".into(),
    };
    [text(entry.recipe.name)].into_iter().chain(figures).chain([check]).collect()
}

/// The tables and polynomials, less those that are as wrong as an earlier one: a table gives the
/// same results wherever it is kept, and a hybrid is as good as its polynomial.
fn distinct_approximations(findings: &Findings) -> Vec<&'static str> {
    let mut seen = Vec::new();
    let is_new = |entry: &&Entry| {
        let Some(errors) = entry.errors() else { return false };
        let is_new = !seen.contains(&errors.half_turn) && !errors.by_binade.is_empty();
        seen.push(errors.half_turn);
        is_new
    };
    let is_approximation =
        |entry: &&Entry| matches!(entry.recipe.family, Family::Table | Family::Polynomial);
    findings
        .recipes
        .iter()
        .filter(is_approximation)
        .filter(is_new)
        .map(|entry| entry.recipe.name)
        .collect()
}

fn phase_correction(page: &mut Page, findings: &Findings, range: &str) {
    let effect = |without: &str, with: &str| {
        let (before, after) = (findings.errors_of(without)?.large, findings.errors_of(with)?.large);
        let verdict = if before >= CURE * after { "works" } else { "does little" };
        Some(format!("{verdict}: for {range} it takes the error from {before:.2e} to {after:.2e}"))
    };
    let effect = |without, with| effect(without, with).unwrap_or("was not measured".into());
    let shortfall = 1.0 - TAU * f64::from(f32::from_bits(RADIANS_TO_TURNS));
    page.paragraph(format!(
        "The f32 nearest to 1/2π is too small by a share of {}, so the unit sees an angle that is short \
         by that share of x. The phase correction turns the result forward by about as much. Before \
         Volta, the product with that constant was kept to the unit's own resolution. There the \
         correction {}. (That reduction is a model, not checked on a card.)",
        significant(shortfall, 3),
        effect("__sincosf before Volta", "phase correction before Volta"),
    ));
    page.paragraph(format!(
        "Since Volta the product is an FMUL.RZ, which truncates it to 24 bits. That loses a different \
         share of each x, which no fixed factor can give back. Here the correction {}. The FMA \
         remainder computes what was really lost, and {}.",
        effect("__sincosf", "phase correction"),
        effect("__sincosf", "FMA remainder"),
    ));
}
