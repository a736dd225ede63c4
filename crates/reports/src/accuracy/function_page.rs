//! One operation's sweep, and its page.

use std::f64::consts::PI;

use anyhow::Result;
use mufu::{Meaning, Simulator};
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Bound, Domain, Interval, Subject, Survey, audit};
use mufu_function::Function;
use mufu_pages::{Page, code, text};

use super::audit_table::audit_table;
use super::figures::Figures;
use super::{plots, sine_plots};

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

pub(super) fn build(
    subject: Subject,
    simulator: Simulator,
    range: Interval,
    progress: Progress,
) -> Result<(Page, Figures)> {
    let (function, operands) = (subject.function, subject.function.operands.len());
    let usual = usual_range(subject.meaning, range);
    let bound_cuts = Bound::on(function).flat_map(|bound| bound.cuts(subject.format));
    let cuts: Vec<_> =
        bound_cuts.chain(plots::bins(usual).into_iter().flat_map(Interval::cuts)).collect();
    let whole = Survey::run(subject, Domain(vec![range; operands]), &cuts, progress)?;
    // Every operand of a sample must lie in the usual range, which needs a sample of its own.
    let resampled = (operands > 1)
        .then(|| Survey::run(subject, Domain(vec![usual; operands]), &cuts, &|_| ()))
        .transpose()?;
    let near = resampled.as_ref().unwrap_or(&whole);

    let suffix = if function.results.len() > 1 {
        format!(".{}", function.results[subject.result].name)
    } else {
        String::new()
    };
    let caveat = if function.identity.checked_on_a_card { "" } else { " (not checked on a card)" };
    let figures = Figures {
        page: function.identifier.clone() + &suffix.replace('.', "_"),
        title: format!("{function}{suffix}{caveat}"),
        usual: near.summary(subject, usual),
        whole: whole.summary(subject, range),
        bounds: Bound::on(function)
            .map(|bound| audit(bound, subject, &whole))
            .collect::<Result<_>>()?,
        card_differs: subject.compared_with.map(|_| whole.region(range, |stats| stats.differing)),
    };

    let mut page = Page::new(&figures.page, &figures.title);
    page.paragraph(introduction(subject.function));
    let header = ["".into(), format!("on {usual}"), format!("on {range}")].map(|cell| text(&cell));
    let lines = figures.usual.lines().into_iter().zip(figures.whole.lines());
    page.table(header, lines.map(|((label, a), (_, b))| [label.into(), text(&a), text(&b)]));
    if !figures.bounds.is_empty() {
        page.heading("Documented bounds");
        audit_table(&mut page, figures.bounds.iter().map(|audit| (&figures.page, audit)));
    }

    page.heading("Plots");
    let mut charts = vec![("error", plots::envelope(subject, near, usual))];
    charts.extend(plots::by_binade(subject, &whole));
    charts.push(("ulps", plots::histogram(&figures)));
    charts.extend(plots::zoom(subject, simulator, usual)?.map(|chart| ("segments", chart)));
    charts.extend(sine_plots::staircase(subject)?.map(|chart| ("staircase", chart)));
    charts.extend(sine_plots::growth(subject, range)?.map(|chart| ("growth", chart)));
    charts.extend(subject.compared_with.map(|_| ("card", plots::differences(subject, &whole))));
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

fn introduction(function: &Function) -> String {
    let mut sentences = vec![text(&function.summary)];
    sentences.extend(function.sass.map(|sass| format!("In SASS: {}.", code(sass))));
    if !function.same_results_as.is_empty() {
        let names: Vec<_> = function.same_results_as.iter().map(|name| code(name)).collect();
        sentences.push(format!("The same bits come from {}.", names.join(", ")));
    }
    sentences.join(" ") + " [Overview](README.md)."
}
