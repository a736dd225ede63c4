//! A row of totals, which a table's first column gives away.

use anyhow::{Result, bail, ensure};

use super::values::Values;
use super::words::{is_missing, is_sheet_error};
use crate::text::{Line, excerpt};

/// Labels of a row whose number is none of the values. Among other labels, only its word shows it.
const SUMMARIES: [&str; 5] = ["sum", "average", "mean", "summe", "gesamt"];
const TOTALS: [&str; 3] = ["total", "totals", "subtotal"];

/// Watches the first column for a row of totals.
#[derive(Default)]
pub(super) struct Labels {
    numbered_rows: u64,
    has_other_labels: bool,
    /// The last row's line, if it is the only one that is not numbered.
    unnumbered_last: Option<u64>,
}

impl Labels {
    pub fn check(&mut self, line: &Line, label: &str, values: &Values) -> Result<()> {
        self.has_other_labels |= self.unnumbered_last.take().is_some();
        let is_numeral = label.ends_with(|c: char| c.is_ascii_digit())
            && label.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        if is_numeral || !self.has_other_labels && values.reads(label) {
            self.numbered_rows += 1;
            return Ok(());
        }
        if is_missing(label) || is_sheet_error(label) {
            return Ok(());
        }
        ensure!(
            !line.text.trim_start().starts_with('#'),
            "{} may be a comment or a row; put a space after the #, or quote the label",
            excerpt(&line.text)
        );
        let breaks_numbering = self.numbered_rows > 1 && !self.has_other_labels;
        let is_word = !label.is_empty() && !label.contains(|c: char| c.is_ascii_digit());
        let shown = || excerpt(label);
        ensure!(!is_summary(label), "{} is a summary, not a value; remove the line", shown());
        ensure!(
            !(breaks_numbering && is_word),
            "{} may be a summary, since the rows above are numbered; number or remove the line",
            shown()
        );
        match breaks_numbering && label.is_empty() {
            true => self.unnumbered_last = Some(line.number),
            false => self.has_other_labels = true,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let Some(number) = self.unnumbered_last else { return Ok(()) };
        bail!(
            "line {number}: it lacks the first cell, as a total does; fill it, or remove the line"
        )
    }
}

fn is_summary(label: &str) -> bool {
    let label = label.trim_end_matches(':');
    let is_in = |list: &[&str], word: &str| list.iter().any(|it| it.eq_ignore_ascii_case(word));
    is_in(&SUMMARIES, label) || label.rsplit(' ').next().is_some_and(|last| is_in(&TOTALS, last))
}
