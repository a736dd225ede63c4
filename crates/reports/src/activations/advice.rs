//! The advice that one type's figures support.

use mufu_analysis::accuracy::{Interval, Metric};
use mufu_numbers::{significant, ulps_text};
use mufu_pages::text;

use crate::compare::Form;

/// A form is as good as the best if it is within one ulp, or within this factor of the best's ulps.
const AS_GOOD: f64 = 1.5;

/// A correctly rounded division costs a card about this many instructions more than the one counted.
const DIVISION: usize = 8;

fn work(form: &Form) -> usize {
    form.cost.instructions.most + DIVISION * form.cost.divisions_and_roots.most
}

/// A result that is wrongly infinite is worse than any error.
fn ulps(form: &Form) -> f64 {
    if form.summary.not_finite.count > 0 { f64::INFINITY } else { form.largest(Metric::Ulps) }
}

/// How the advice chooses, in words.
pub(super) fn rule() -> String {
    format!(
        "The advice names the cheapest form that stays within 1 ulp, or else within {AS_GOOD} times the \
         best form's error. Cost is the number of instructions, with {DIVISION} added as an estimate for \
         each correctly rounded division."
    )
}

/// The form to use. There must be one.
pub(super) fn choice(forms: &[Form]) -> &Form {
    let best = forms.iter().map(ulps).fold(f64::INFINITY, f64::min);
    let limit = if best <= 1.0 { 1.0 } else { AS_GOOD * best };
    forms
        .iter()
        .filter(|form| ulps(form) <= limit)
        .min_by_key(|form| work(form))
        .unwrap_or(&forms[0])
}

/// Which form to use, and what the cheapest gives up.
pub(super) fn advice(forms: &[Form]) -> String {
    let chosen = choice(forms);
    let name = |form: &Form| format!("*{}*", text(&form.name));
    let error = ulps_text(chosen.largest(Metric::Ulps));
    let first = format!("Use {}, which errs by at most {error} ulp.", name(chosen));
    let Some(cheapest) =
        forms.iter().filter(|form| work(form) < work(chosen)).min_by_key(|form| work(form))
    else {
        return first + " No form here is cheaper.";
    };
    // A range that holds only tiny values is no use to anyone.
    let is_useful = |range: &Interval| range.ends()[1] - range.ends()[0] > 1.0;
    let trusted = cheapest.within_one_ulp.as_ref().and_then(|trust| trust.range).filter(is_useful);
    let within =
        trusted.map(|range| format!(" is within 1 ulp on {}, but", text(&range.to_string())));
    format!(
        "{first} The cheapest, {},{} errs by up to {} ulp, and by up to {} in absolute terms.",
        name(cheapest),
        within.unwrap_or_default(),
        ulps_text(cheapest.largest(Metric::Ulps)),
        significant(cheapest.largest(Metric::Absolute), 2),
    )
}
