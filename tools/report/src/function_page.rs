//! One operation's sweep, and its page.

use std::f64::consts::PI;

use anyhow::Result;
use mufu::{Meaning, Simulator};
use mufu_accuracy::{Audit, Bound, Domain, Interval, Region, Subject, Summary, Survey, audit};
use mufu_pages::{Page, code, text};
use mufu_sweep::Progress;
use serde::Serialize;

use crate::{overview, plots, sine_plots};

#[derive(Serialize)]
pub(crate) struct Figures {
    /// The page's file, without its extension.
    pub page: String,
    pub title: String,
    /// On the range where the function is most used.
    pub usual: Summary,
    /// On all that was swept.
    pub whole: Summary,
    pub bounds: Vec<Audit>,
    /// Where the card and the model differ; `None` without a card.
    pub card_differs: Option<Region>,
}

/// Where a function is most used, or else the finite part of `swept`.
fn usual_range(meaning: Meaning, swept: Interval) -> Interval {
    use Meaning::*;
    let (from, to) = match meaning {
        Sin | Cos => (-PI, PI),
        SinTurns | CosTurns => (-0.5, 0.5),
        Tan => (-1.5, 1.5),
        Tanh | Exp | Exp2 | Exp10 => (-8.0, 8.0),
        Log | Log2 | Log10 => (0.25, 4.0),
        _ => (1.0, 4.0),
    };
    let usual = Interval::nearest(swept.format, from, to)
        .intersect(swept)
        .filter(|usual| usual.count() > 1);
    let all = Interval::all(swept.format);
    usual
        .or(swept.intersect(Interval { first: all.first + 1, last: all.last - 1, ..all }))
        .unwrap_or(swept)
}

pub(crate) fn build(
    subject: Subject,
    simulator: Simulator,
    range: Interval,
    progress: Progress,
) -> Result<(Page, Figures)> {
    let (op, operands) = (subject.op, subject.op.operands.len());
    let usual = usual_range(subject.meaning(), range);
    let bound_cuts = Bound::on(op).flat_map(|bound| bound.cuts(op.format));
    let cuts: Vec<_> =
        bound_cuts.chain(plots::bins(usual).into_iter().flat_map(Interval::cuts)).collect();
    let whole = Survey::run(subject, Domain(vec![range; operands]), &cuts, progress)?;
    // Every operand of a sample must lie in the usual range, which needs a sample of its own.
    let resampled = (operands > 1)
        .then(|| Survey::run(subject, Domain(vec![usual; operands]), &cuts, &|_| ()))
        .transpose()?;
    let near = resampled.as_ref().unwrap_or(&whole);

    let suffix = if op.results.len() > 1 {
        format!(".{}", op.results[subject.result])
    } else {
        String::new()
    };
    let caveat = if op.checked_on_a_card() { "" } else { " (not checked on a card)" };
    let figures = Figures {
        page: op.function.to_owned() + &suffix.replace('.', "_"),
        title: format!("{op}{suffix}{caveat}"),
        usual: near.summary(subject, usual),
        whole: whole.summary(subject, range),
        bounds: Bound::on(op).map(|bound| audit(bound, subject, &whole)).collect::<Result<_>>()?,
        card_differs: subject.rival.map(|_| whole.region(range, |stats| stats.differing)),
    };

    let mut page = Page::new(&figures.page, &figures.title);
    let twins = mufu::operations().filter(|other| *other != op && other.same_results_as(op));
    let twins = twins.map(|twin| code(twin.name)).collect::<Vec<_>>().join(", ");
    let twins = if twins.is_empty() { twins } else { format!(" The same bits come from {twins}.") };
    page.paragraph(format!(
        "{} In SASS: {}.{twins} [Overview](README.md).",
        op.summary,
        code(op.sass)
    ));
    let header = ["".into(), format!("on {usual}"), format!("on {range}")].map(|cell| text(&cell));
    let lines = figures.usual.lines().into_iter().zip(figures.whole.lines());
    page.table(header, lines.map(|((label, a), (_, b))| [label.into(), text(&a), text(&b)]));
    if !figures.bounds.is_empty() {
        page.heading("Documented bounds");
        overview::audit_table(&mut page, figures.bounds.iter().map(|audit| (&figures.page, audit)));
    }

    page.heading("Plots");
    let mut charts = vec![("error", plots::envelope(subject, near, usual))];
    charts.extend(plots::by_binade(subject, &whole));
    charts.push(("ulps", plots::histogram(&figures)));
    charts.extend(plots::zoom(subject, simulator, usual)?.map(|chart| ("segments", chart)));
    charts.extend(sine_plots::staircase(subject)?.map(|chart| ("staircase", chart)));
    charts.extend(sine_plots::growth(subject, range)?.map(|chart| ("growth", chart)));
    charts.extend(subject.rival.map(|_| ("card", plots::differences(subject, &whole))));
    for (name, chart) in charts {
        page.chart(&format!("{}-{name}", figures.page), &chart)?;
    }
    if let Some(region) = &figures.card_differs {
        page.paragraph(format!(
            "Inputs on which the card and the model differ: {}.",
            text(&region.to_string())
        ));
    }
    Ok((page, figures))
}
