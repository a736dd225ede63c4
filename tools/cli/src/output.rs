//! An operation's title, and progress on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::options::Op;

/// An operation's name, with the warning that the pre-Volta ones carry.
pub fn title(op: Op) -> String {
    if op.checked_on_a_card() { op.name.into() } else { format!("{op} (not checked on a card)") }
}

/// A bar that shows only on a terminal, and goes when it is dropped.
pub fn progress_bar(label: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
