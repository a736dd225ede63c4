//! The table that sets documented bounds against measured errors.

use mufu_analysis::accuracy::{Audit, Kind, Reading, Verdict};
use mufu_pages::{Page, code, text};

pub(super) fn documented(audit: &Audit) -> String {
    let source = if audit.is_newer { ", in the newer Guide" } else { "" };
    format!("{} {}{source}", audit.documented, audit.scope)
}

/// An error in a bound's own terms, with as many digits as it takes to tell it from the limit.
fn size_text(kind: Kind, Reading { worst, limit, .. }: &Reading) -> String {
    let is_ulps = matches!(kind, Kind::Ulps { .. });
    let [size, bound] = [worst.error, *limit].map(|x| if is_ulps { x } else { x.log2() });
    let rounded = |x: f64, decimals| format!("{x:.decimals$}").parse::<f64>().unwrap_or(x);
    let tells = |&decimals: &usize| {
        worst.error == *limit || rounded(size, decimals) != rounded(bound, decimals)
    };
    let size = rounded(size, (3..15).find(tells).unwrap_or(15));
    match kind {
        Kind::Ulps { slope: 0.0, .. } => format!("{size} ulp"),
        Kind::Ulps { .. } => format!("{size} of {limit} ulp"),
        _ if worst.error == 0.0 => "0".into(),
        _ if worst.error == *limit => format!("exactly 2^{size}"),
        _ => format!("2^{size}"),
    }
}

pub(crate) fn verdict_text(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::HoldsWhereTried => "holds where tried",
        Verdict::Fails => "**fails**",
    }
}

/// Each audit comes with the name of its operation's page.
pub(super) fn audit_table<'a>(
    page: &mut Page,
    audits: impl Iterator<Item = (&'a String, &'a Audit)>,
) {
    let row = |(file, audit): (&String, &Audit)| {
        let cell = |reading: &Option<Reading>| match reading {
            Some(reading) => {
                format!("{} at {}", size_text(audit.documented, reading), reading.worst.location())
            }
            None => "–".into(),
        };
        let is_beyond =
            audit.from_true.as_ref().is_some_and(|reading| reading.verdict == Verdict::Fails);
        [
            format!("[{}]({file}.md)", code(audit.operation)),
            text(&documented(audit)),
            audit
                .from_rounded
                .as_ref()
                .map_or("not swept", |reading| verdict_text(reading.verdict))
                .into(),
            cell(&audit.from_rounded),
            cell(&audit.from_true) + if is_beyond { ", which is more" } else { "" },
        ]
    };
    let header = [
        "operation",
        "documented",
        "verdict",
        "from the correctly rounded result",
        "from the true value",
    ];
    page.table(header, audits.map(row));
}
