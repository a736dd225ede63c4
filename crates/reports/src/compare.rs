//! Several ways of writing one function, side by side.

use std::path::Path;

use anyhow::Result;
use mufu_analysis::accuracy::{Domain, Interval, Metric, Subject, Summary, Survey, Trust, trust};
use mufu_analysis::{Cost, Progress};
use mufu_formula::Reference;
use mufu_function::Model;
use mufu_numbers::{grouped, significant, ulps_text};
use mufu_pages::{Axis, Chart, Mark, Page, Provenance, code, text};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{plots, stored};

/// Errors below this many ulps only stretch a plot's axis.
const FEW_ULPS: f64 = 1.0 / 64.0;

/// One way of writing the function, and what was measured.
#[derive(Serialize)]
pub struct Form {
    /// What the table and the plots call it.
    pub name: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// `None` for several operands.
    pub within_one_ulp: Option<Trust>,
    pub cost: Cost,
    /// The largest absolute error and the most ulps across the plotted range, and ulps by binade.
    #[serde(skip)]
    lines: Option<[Mark; 3]>,
    #[serde(skip)]
    map: Option<Chart>,
}

impl Form {
    /// The plots show the `plotted` ranges, or else the usual ones.
    pub fn measure(
        name: String,
        model: Model,
        reference: &Reference,
        domain: &Domain,
        plotted: Option<Vec<Interval>>,
        progress: Progress,
    ) -> Result<Self> {
        let subject = Subject::new(&model, 0, reference);
        let plotted = plotted.unwrap_or_else(|| plots::plotted_ranges(subject, domain));
        let survey = Survey::run(subject, domain.clone(), &plots::cuts(plotted[0]), progress)?;
        let (summary, cost) = (survey.summary(subject, domain.range()), Cost::of(model, &plotted)?);
        if domain.ranges.len() > 1 {
            let map = plots::error_map(subject, &Domain::sample(plotted, 0), Metric::Ulps)?;
            return Ok(Self {
                name,
                summary,
                within_one_ulp: None,
                cost,
                lines: None,
                map: Some(map),
            });
        }
        let across = |metric, [floor, ceiling]: [f64; 2]| {
            let point = |bin: Interval| {
                let ([from, to], total) = (bin.ends(), survey.total(bin));
                (total.measured > 0)
                    .then(|| (from.midpoint(to), total.peak(metric).error.clamp(floor, ceiling)))
            };
            Mark::Line(plots::bins(plotted[0]).into_iter().filter_map(point).collect())
        };
        // Beyond a few times the significand, ulps only say that every digit is lost.
        let ulps = [FEW_ULPS, 8.0 / subject.float().ulp(1.0)];
        let absolute = [FEW_ULPS * FEW_ULPS * subject.float().ulp(1.0), f64::INFINITY];
        let lines = [
            across(Metric::Ulps, ulps),
            across(Metric::Absolute, absolute),
            plots::worst_by_binade(&survey, ulps),
        ];
        let within_one_ulp = Some(trust(subject, &survey, Metric::Ulps, 1.0)?);
        Ok(Self { name, summary, within_one_ulp, cost, lines: Some(lines), map: None })
    }

    pub(crate) fn largest(&self, metric: Metric) -> f64 {
        self.summary.largest(metric).map_or(0.0, |worst| worst.error)
    }

    /// Its figures in words, under [`HEADER`].
    pub fn cells(&self) -> [String; 8] {
        let Cost { instructions, unit_operations, divisions_and_roots } = self.cost;
        let worst = |metric, size: fn(f64) -> String| {
            self.summary.largest(metric).map_or("–".into(), |worst| {
                let operands: Vec<_> = worst.operands.iter().map(|x| x.decimal()).collect();
                format!("{} at {}", size(worst.error), operands.join(", "))
            })
        };
        let trusted = self.within_one_ulp.as_ref().map(|trust| trust.range);
        [
            self.name.clone(),
            worst(Metric::Ulps, ulps_text),
            worst(Metric::Absolute, |error| significant(error, 3)),
            trusted.flatten().map_or("–".into(), |range| range.to_string()),
            grouped(self.summary.not_finite.count),
            instructions.to_string(),
            unit_operations.to_string(),
            divisions_and_roots.to_string(),
        ]
    }
}

pub const HEADER: [&str; 8] = [
    "form",
    "most ulps",
    "largest absolute error",
    "within 1 ulp on",
    "wrongly infinite or NaN",
    "instructions",
    "unit operations",
    "divisions and roots",
];

/// How to read the table.
pub(crate) const METHOD: &str = "Errors are from the true value, and ulps are those of the result's type. \
    The range within 1 ulp is the widest one around the function's centre. The last three columns count \
    what runs for one input, over the plotted range: instructions of PTX, with an approximate one counted \
    as its machine instructions; those that run in the special-function unit; and correctly rounded \
    divisions and roots. Each of the last counts as one instruction here, but a card runs it as a routine \
    of several, with a unit operation of its own. None of these is a time. The plots are cut off at \
    errors too small to matter, and at so many ulps that no digit is left.";

/// Adds the table and the plots. The plots' files start with `prefix`.
pub(crate) fn add_to_page(
    page: &mut Page,
    prefix: &str,
    subject: &str,
    forms: &[Form],
) -> Result<()> {
    page.table(HEADER, forms.iter().map(|form| form.cells().map(|cell| text(&cell))));
    let kinds = [
        ("ulps", "error in ulps", Metric::Ulps, false),
        ("absolute", "absolute error", Metric::Absolute, false),
        ("binades", "worst by binade", Metric::Ulps, true),
    ];
    for (index, (file, what, metric, by_size)) in kinds.into_iter().enumerate() {
        let x = if by_size { Axis::log2("|x|") } else { Axis::linear("x") };
        let mut chart =
            Chart::new(format!("{subject}: {what}"), x, Axis::log10(plots::largest_label(metric)));
        chart.layered = true;
        for (form, lines) in forms.iter().filter_map(|form| Some((form, form.lines.as_ref()?))) {
            chart = chart.with(plots::shortened(&form.name), lines[index].clone());
        }
        if !chart.series.is_empty() {
            page.chart(&format!("{prefix}{file}"), &chart)?;
        }
    }
    for (number, map) in (1..).zip(forms.iter().filter_map(|form| form.map.as_ref())) {
        page.chart(&format!("{prefix}map-{number}"), map)?;
    }
    Ok(())
}

/// Writes the page of `mufu compare`, and returns its figures. There must be a form.
pub fn save(forms: &[Form], folder: &Path, made_by: &Provenance) -> Result<Value> {
    let Summary { true_value, range, inputs, coverage, .. } = &forms[0].summary;
    let mut page = Page::new("README", "Ways to write one function");
    let source = |form: &Form| {
        let identity = &form.summary.function;
        let compiler = identity.origin.as_ref().and_then(|origin| origin.compiler_text());
        [text(&form.name), code(&identity.name), text(&compiler.unwrap_or("–".into()))]
    };
    page.paragraph(text(&format!(
        "Each is measured against {true_value}, on {} inputs in {range}: {coverage}.",
        grouped(*inputs)
    )));
    page.table(["form", "function", "compiled by"], forms.iter().map(source));
    add_to_page(&mut page, "", &plots::shortened(true_value), forms)?;
    page.paragraph(METHOD);
    page.sign(made_by);
    page.save(folder)?;
    let figures = json!({"version": stored::VERSION, "made_by": made_by, "forms": forms});
    stored::write(folder, &figures)?;
    Ok(figures)
}
