//! The page on CUDA's library.

use std::collections::BTreeSet;

use anyhow::Result;
use mufu_analysis::accuracy::Verdict;
use mufu_numbers::{grouped, ulps_text};
use mufu_pages::{Axis, Chart, Mark, Page, code, text};

use super::sweep::{Case, MODERATE, Sweep};
use crate::accuracy::verdict_text;

/// A function with more ulps than this would squeeze the others together on the plot.
const OFF_THE_PLOT: f64 = 10.0;
/// The height of a function's row there, in pixels.
const ROW: i32 = 19;

fn location(case: &Case) -> String {
    text(&format!("{} ({})", case.bits, case.value))
}

fn ulps(case: &Case) -> String {
    if case.error < 100.0 { format!("{:.4}", case.error) } else { ulps_text(case.error) }
}

fn coverage(sweep: &Sweep) -> String {
    if sweep.every == 1 { "all".into() } else { format!("1 in {}", grouped(sweep.every)) }
}

pub(super) fn build(sweeps: &[Sweep]) -> Result<Page> {
    let mut page = Page::new("README", "How accurate CUDA's library is");
    let plain: Vec<_> = sweeps.iter().filter(|sweep| !sweep.fast_math).collect();
    page.paragraph(summary(sweeps, &plain));
    let row = |sweep: &&Sweep| {
        let mut cells = vec![
            code(&sweep.function),
            coverage(sweep),
            ulps(&sweep.ulps_from_true),
            location(&sweep.ulps_from_true),
        ];
        cells.extend(sweep.bound.iter().flat_map(|bound| {
            [
                text(&bound.documented),
                ulps_text(bound.measured.error),
                verdict_text(bound.verdict).into(),
            ]
        }));
        let fast = sweeps.iter().find(|other| other.fast_math && other.function == sweep.function);
        cells.extend(fast.into_iter().flat_map(|fast| {
            [
                coverage(fast),
                ulps(&fast.ulps_from_true),
                fast.moderate.metric.text(fast.moderate.error),
            ]
        }));
        cells
    };
    let moderate = format!("fast math: for 2^{} ≤ |x| ≤ {}", MODERATE.0, MODERATE.1);
    let header = [
        "function",
        "inputs",
        "ulps from the true value",
        "at",
        "documented",
        "ulps from correctly rounded",
        "verdict",
        "fast math: inputs",
        "fast math: ulps",
        &moderate,
    ];
    page.table(header, plain.iter().map(row));
    page.paragraph(
        "NVIDIA counts ulps from the correctly rounded result, and so does the verdict, on the inputs that \
         the bound covers. The documented bounds are those of the CUDA Programming Guide 13.1.",
    );
    page.paragraph(
        "Fast math is `--use_fast_math`. It flushes subnormal operands and results to zero, which alone \
         costs millions of ulps, so the last column leaves out the smallest inputs and the large ones. \
         It gives the absolute error where a function comes near zero and its error does not. The \
         functions that only round, such as `floorf`, are exact and are not listed.",
    );
    let lost = sweeps.iter().filter(|sweep| sweep.wrongly_not_finite > 0).map(|sweep| {
        let mode = if sweep.fast_math { " with fast math" } else { "" };
        format!("{}{mode} on {}", code(&sweep.function), grouped(sweep.wrongly_not_finite))
    });
    let lost: Vec<_> = lost.collect();
    if !lost.is_empty() {
        page.paragraph(format!(
            "A result that is infinite or NaN where the correctly rounded one is not, or the reverse, has no \
             error in ulps. Among the inputs tried, that happens to {}.",
            lost.join("; ")
        ));
    }
    page.chart("ulps", &chart(&plain))?;
    page.paragraph("The figures are also in [figures.json](figures.json).");
    Ok(page)
}

fn summary(sweeps: &[Sweep], plain: &[&Sweep]) -> String {
    let compilers: BTreeSet<_> = sweeps.iter().map(|sweep| text(&sweep.compiler)).collect();
    let whole = |fast_math| {
        sweeps.iter().filter(|sweep| sweep.every == 1 && sweep.fast_math == fast_math).count()
    };
    let coverage = match whole(false) + whole(true) == sweeps.len() {
        true => "Every f32 was tried.".into(),
        false => format!(
            "Every f32 was tried for {} of them with default flags, and for {} with fast math. The others say \
             what share was tried, and their true maximum may be higher.",
            whole(false),
            whole(true)
        ),
    };
    let fails =
        |sweep: &&&Sweep| sweep.bound.as_ref().is_some_and(|bound| bound.verdict == Verdict::Fails);
    let failing: Vec<_> = plain.iter().filter(fails).map(|sweep| code(&sweep.function)).collect();
    let verdict = match failing.is_empty() {
        true => "None goes beyond the bound that is listed for it.".into(),
        false => {
            format!("These go beyond the bound that is listed for them: {}.", failing.join(", "))
        }
    };
    format!(
        "The largest error of {} one-operand f32 functions, replayed from the code of {}. {coverage} {verdict}",
        plain.len(),
        Vec::from_iter(compilers).join(" and ")
    )
}

fn chart(plain: &[&Sweep]) -> Chart {
    let (mut shown, beyond): (Vec<&Sweep>, Vec<_>) =
        plain.iter().partition(|sweep| sweep.ulps_from_true.error <= OFF_THE_PLOT);
    shown.sort_by(|a, b| b.ulps_from_true.error.total_cmp(&a.ulps_from_true.error));
    let beyond: Vec<_> = beyond.iter().map(|sweep| sweep.function.as_str()).collect();
    let note = if beyond.is_empty() {
        String::new()
    } else {
        format!("; off the plot: {}", beyond.join(", "))
    };
    let y = Axis::named("", shown.iter().map(|sweep| ulps(&sweep.ulps_from_true)).collect());
    let x = Axis::linear(format!("ulps from the true value{note}"));
    let chart = Chart {
        height: ROW * (shown.len() as i32 + 1),
        ..Chart::new("The largest error of each function", x, y)
    };
    let dots = |is_whole: bool| {
        let rows = shown.iter().zip(0..).filter(|(sweep, _)| (sweep.every == 1) == is_whole);
        Mark::Dots(
            rows.map(|(sweep, row)| {
                (sweep.ulps_from_true.error, f64::from(row), sweep.function.clone())
            })
            .collect(),
        )
    };
    chart
        .with("over every input", dots(true))
        .with("over a share of them", dots(false))
        .with("", Mark::Room([(0.0, 0.0), (1.0, 0.0)]))
}
