//! Results as HTML with a table and a plot, for a notebook.

use anyhow::Result;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Domain, Measurement, Metric, Subject, Survey};
use mufu_analysis::diff::Finding;
use mufu_pages::{Page, code, text};

use crate::plots;

/// Measures one result, and shows it.
pub fn accuracy(
    subject: Subject,
    domain: &Domain,
    limits: &[(Metric, f64)],
    progress: Progress,
) -> Result<(Measurement, String)> {
    let plotted = plots::plotted_ranges(subject, domain);
    let survey = Survey::run(subject, domain.clone(), &plots::cuts(plotted[0]), progress)?;
    let measurement = Measurement::new(subject, &survey, limits)?;

    let mut page = Page::new("accuracy", "Accuracy");
    page.paragraph(text(&measurement.title()));
    let rows = measurement.lines().into_iter().map(|(label, figure)| [label, text(&figure)]);
    page.table(["measure", "figure"], rows);
    let metric = survey.summary(subject, plotted[0]).telling_metric();
    let chart = match plotted[..] {
        [range] => plots::envelope(subject, &survey, range, metric)?,
        _ => plots::error_map(subject, &Domain::sample(plotted, 0), metric)?,
    };
    page.chart("error", &chart)?;
    Ok((measurement, page.to_fragment()))
}

pub fn diff(finding: &Finding) -> Result<String> {
    let mut page = Page::new("diff", "Differences");
    page.paragraph(text(&finding.headline()));
    finding.causes().iter().for_each(|cause| page.paragraph(text(cause)));
    let differences = &finding.differences;
    if differences.count == 0 {
        return Ok(page.to_fragment());
    }
    let rows = differences.first.iter().map(|case| {
        let operands: Vec<_> = case.operands.iter().map(ToString::to_string).collect();
        [
            case.index.to_string(),
            operands.join(", "),
            case.observed.to_string(),
            case.model.to_string(),
        ]
        .map(|cell| code(&cell))
    });
    page.table(["index", "operands", "observed", "model"], rows);
    let title = format!("{}: the results that differ", plots::shortened(&finding.function.name));
    page.chart("ulps", &plots::histogram(title, &differences.ulps, "results", "observed − model"))?;
    Ok(page.to_fragment())
}
