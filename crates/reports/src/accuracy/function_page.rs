//! One function's sweep, and its page.

use anyhow::Result;
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Bound, Domain, Subject, Survey, audit};
use mufu_pages::{Page, code, text};

use super::audit_table::audit_table;
use super::figures::Figures;
use super::{sine_plots, table_plot};
use crate::plots;

pub(super) fn build(
    name: String,
    subject: Subject,
    simulator: Simulator,
    domain: &Domain,
    progress: Progress,
) -> Result<(Page, Figures)> {
    let (function, range) = (subject.function, domain.range());
    let usual_ranges: Vec<_> =
        domain.ranges.iter().map(|&each| plots::usual_range(subject, each)).collect();
    let usual = usual_ranges[0];
    let bound_cuts = Bound::on(function).flat_map(|bound| bound.cuts(range.ty));
    let cuts: Vec<_> = bound_cuts.chain(plots::cuts(usual)).collect();
    let whole = Survey::run(subject, domain.clone(), &cuts, progress)?;
    // A sample has too few inputs in the usual range, which therefore gets a sample of its own.
    let resampled = (domain.stride().is_none() && usual_ranges != domain.ranges)
        .then(|| Survey::run(subject, Domain::new(usual_ranges, domain.every), &cuts, &|_| ()))
        .transpose()?;
    let near = resampled.as_ref().unwrap_or(&whole);

    let suffix = match function.results.len() {
        1 => String::new(),
        _ => format!(".{}", function.results[subject.result].name),
    };
    let caveat = if function.identity.checked_on_a_card { "" } else { " (not checked on a card)" };
    let audits = Bound::on(function).map(|bound| audit(bound, subject, &whole));
    let (newer_bounds, bounds) =
        audits.collect::<Result<Vec<_>>>()?.into_iter().partition(|audit| audit.is_newer);
    let figures = Figures {
        page: name,
        title: format!("{function}{suffix}{caveat}"),
        usual: near.summary(subject, usual),
        whole: whole.summary(subject, range),
        bounds,
        newer_bounds,
        card_differs: subject.compared_with.map(|_| whole.region(range, |stats| stats.differing)),
    };

    let mut page = Page::new(&figures.page, &figures.title);
    page.paragraph(introduction(subject));
    let header = ["".into(), format!("on {usual}"), format!("on {range}")].map(|cell| text(&cell));
    let lines = figures.usual.lines().into_iter().zip(figures.whole.lines());
    let rows = lines.map(|((label, a), (_, b))| [label.into(), text(&a), text(&b)]);
    let columns = if usual == range { 2 } else { 3 };
    page.table(&header[..columns], rows.map(|row| row[..columns].to_vec()));
    if figures.audits().next().is_some() {
        page.heading("Documented bounds");
        audit_table(&mut page, figures.audits());
    }

    page.heading("Plots");
    let metric = figures.usual.telling_metric();
    let mut charts = Vec::new();
    if function.operands.len() == 1 {
        charts.push(("error", plots::envelope(subject, near, usual, metric)?));
        charts.extend(plots::by_binade(subject, &whole, metric));
    } else {
        charts.push(("error", plots::error_map(subject, &near.domain, metric)?));
    }
    let title = format!("{}: ulps on {usual}", plots::shortened(function.name()));
    let spread = &figures.usual.ulps_from_rounded;
    charts.push((
        "ulps",
        plots::histogram(title, spread, "inputs", "result − correctly rounded result"),
    ));
    charts.extend(table_plot::zoom(subject, simulator, usual)?.map(|chart| ("segments", chart)));
    charts.extend(sine_plots::staircase(subject)?.map(|chart| ("staircase", chart)));
    charts.extend(sine_plots::growth(subject, domain)?.map(|chart| ("growth", chart)));
    let differing = figures.card_differs.as_ref().filter(|region| region.count > 0);
    charts.extend(differing.map(|_| ("card", plots::differences(subject, &whole))));
    for (name, chart) in charts {
        page.chart(&format!("{}-{name}", figures.page), &chart)?;
    }
    if let Some(region) = differing {
        let region = text(&region.to_string());
        page.paragraph(format!("Inputs on which the card and the model differ: {region}."));
    }
    Ok((page, figures))
}

fn introduction(Subject { function, reference, .. }: Subject) -> String {
    let mut sentences = vec![text(&function.summary)];
    sentences.extend(function.sass.map(|sass| format!("In SASS: {}.", code(sass))));
    let compiler = function.identity.origin.as_ref().and_then(|origin| origin.compiler_text());
    sentences.extend(compiler.map(|compiler| format!("Compiled by {}.", text(&compiler))));
    if !function.same_results_as.is_empty() {
        let names: Vec<_> = function.same_results_as.iter().map(|name| code(name)).collect();
        sentences.push(format!("The same bits come from {}.", names.join(", ")));
    }
    sentences.push(format!("It is measured against {}.", text(&reference.formula().to_string())));
    sentences.join(" ") + " [Overview](README.md)."
}
