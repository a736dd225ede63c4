//! The front page, and the audit of the documented bounds.

use mufu_analysis::accuracy::{Audit, Verdict};
use mufu_numbers::grouped;
use mufu_pages::{Page, code, text};

use super::audit_table::{audit_table, documented};
use super::figures::Figures;

pub(super) fn front_page(figures: &[Figures]) -> Page {
    let mut page = Page::new("README", "Accuracy of NVIDIA's approximate functions");
    page.paragraph(
        "Each function's largest error from the true value, where it is most used, in the measure that \
         suits it. That is ulps while they are few, and then the relative error. Where a function comes \
         near zero and its error does not, both are huge, so the absolute error is given. A function's \
         page has every measure, the rest of its range, and plots.",
    );
    let row = |Figures { page, title, usual, .. }: &Figures| {
        let metric = usual.telling_metric();
        let worst = usual.largest(metric);
        let coverage = if usual.sampled { ", sampled" } else { "" };
        [
            format!("[{}]({page}.md)", code(title)),
            text(&format!("{}{coverage}", usual.range)),
            worst.map_or("–".into(), |worst| metric.text(worst.error)),
            worst.map_or("–".into(), |worst| text(&worst.location())),
        ]
    };
    page.table(["function", "range", "largest error", "at"], figures.iter().map(row));
    page.paragraph(verdict(figures) + "The figures are also in [figures.json](figures.json).");
    let differing: Vec<_> = figures
        .iter()
        .flat_map(|figures| &figures.card_differs)
        .map(|region| region.count)
        .collect();
    if !differing.is_empty() {
        page.paragraph(format!(
            "The results are the card's. The model differs from it on {} inputs.",
            grouped(differing.iter().sum())
        ));
    }
    page
}

/// How many bounds fail as NVIDIA reads them, and which.
fn verdict(figures: &[Figures]) -> String {
    let audits = || figures.iter().flat_map(Figures::audits).map(|(_, audit)| audit);
    let fails =
        |audit: &&Audit| audit.from_rounded.as_ref().is_some_and(|r| r.verdict == Verdict::Fails);
    let name = |audit: &Audit| format!("{}, {}", code(audit.operation), text(&documented(audit)));
    let failing: Vec<_> = audits().filter(fails).map(name).collect();
    let which = match failing.len() {
        0 => "none fails".into(),
        1 => format!("one fails: {}", failing[0]),
        count => format!("{count} fail: {}", failing.join("; ")),
    };
    match audits().count() {
        0 => "No [documented bound](bounds.md) applies to these functions. ".into(),
        count => format!(
            "Of {count} [documented bounds](bounds.md), read as NVIDIA reads them, {which}. "
        ),
    }
}

pub(super) fn audit_page(figures: &[Figures]) -> Page {
    let mut page = Page::new("bounds", "The documented bounds");
    page.paragraph(
        "Each bound in PTX ISA 9.1 and the CUDA C++ Programming Guide, against the largest error measured. \
         NVIDIA counts an error from the correctly rounded result, and the verdict does the same. The \
         error from the true value stands beside it, and can be up to half an ulp more. The newer CUDA \
         Programming Guide tightens one bound, and says that its bounds are not guaranteed. Where a bound \
         grows with x, the input shown is the one that comes nearest to it. [Overview](README.md).",
    );
    audit_table(&mut page, figures.iter().flat_map(Figures::audits));
    page
}
