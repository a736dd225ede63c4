//! The page with each recipe's source.

use mufu_pages::{Page, text};

use super::findings::Findings;
use super::recipes::COMMON;

pub(super) fn build(findings: &Findings) -> Page {
    let mut page = Page::new("recipes", "The recipes' source");
    page.paragraph(
        "Each defines `sincos1`, or `sincos4` for four phases at once. Call any `load_tables` once in a block, and \
         then `__syncthreads`. `SINES`, `COSINES` and `PAIRS` stand for a table's `ENTRIES` values. All are \
         compiled with `-fmad=false`, and may use what follows. Register counts are those of a kernel that \
         streams four phases a thread. [Overview](README.md).",
    );
    page.source("cuda", COMMON);
    for entry in findings.recipes.iter().filter(|entry| entry.runs_today()) {
        page.heading(&text(entry.recipe.name));
        if let Some(speed) = &entry.speed {
            page.paragraph(format!("{} registers.", speed.registers));
        }
        page.source("cuda", &entry.recipe.code);
    }
    page
}
