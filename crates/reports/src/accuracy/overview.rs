//! The front page, and the audit of the documented bounds.

use mufu_analysis::accuracy::{Reading, Verdict, Worst};
use mufu_numbers::{grouped, significant};
use mufu_pages::{Page, code, text};

use super::audit_table::audit_table;
use super::figures::Figures;

pub(super) fn front_page(figures: &[Figures]) -> Page {
    let mut page = Page::new("README", "Accuracy of NVIDIA's approximate functions");
    let audits = || figures.iter().flat_map(|figures| &figures.bounds);
    let fails = |reading: &Option<Reading>| {
        reading.as_ref().is_some_and(|reading| reading.verdict == Verdict::Fails)
    };
    page.paragraph(format!(
        "The largest errors against the true function, where each is most used. An operation's page has \
         the rest of its range, and plots. Of {} [documented bounds](bounds.md), {} fail when measured \
         from the true value, and {} when measured from the correctly rounded result.",
        audits().count(),
        audits().filter(|audit| fails(&audit.from_true)).count(),
        audits().filter(|audit| fails(&audit.from_rounded)).count(),
    ));
    let row = |Figures { page, title, usual, .. }: &Figures| {
        let cell = |worst: &Option<Worst>, show: fn(&Worst) -> String| {
            worst.as_ref().map_or("–".into(), show)
        };
        [
            format!("[{}]({page}.md)", code(title)),
            text(&format!("{}{}", usual.range, if usual.sampled { ", sampled" } else { "" })),
            cell(&usual.largest_absolute, |worst| significant(worst.error, 3)),
            cell(&usual.largest_relative, |worst| significant(worst.error, 3)),
            cell(&usual.largest_ulps_from_true, |worst| worst.size(false)),
            cell(&usual.largest_ulps_from_rounded, |worst| worst.size(false)),
            usual.correctly_rounded.map_or("–".into(), |share| format!("{:.1}%", 100.0 * share)),
        ]
    };
    let header = [
        "operation",
        "range",
        "absolute",
        "relative",
        "ulps from true",
        "ulps from rounded",
        "correctly rounded",
    ];
    page.table(header, figures.iter().map(row));
    page.paragraph(
        "Every float in a range counts once, so a range that holds zero is mostly tiny values. Where a \
         function crosses zero, its relative error and its ulps grow without limit; read the absolute \
         error there. The figures are also in [figures.json](figures.json).",
    );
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

pub(super) fn audit_page(figures: &[Figures]) -> Page {
    let mut page = Page::new("bounds", "The documented bounds");
    page.paragraph(
        "Each bound in PTX ISA 9.1 and the CUDA C++ Programming Guide, against the largest error measured. \
         \"Error\" can be read from the true value or from the correctly rounded result, so both are given. \
         The Guide counts its ulps from the correctly rounded result, as PTX does for `ex2`. Where a bound \
         grows with x, the input shown is the one that comes nearest to it. [Overview](README.md).",
    );
    audit_table(
        &mut page,
        figures
            .iter()
            .flat_map(|figures| figures.bounds.iter().map(|audit| (&figures.page, audit))),
    );
    page
}
