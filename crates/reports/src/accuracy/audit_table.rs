//! The table that sets documented bounds against measured errors.

use mufu_analysis::accuracy::{Audit, Kind, Reading, Verdict};
use mufu_numbers::as_power_of_two;
use mufu_pages::{Page, code, text};

/// Each audit comes with the name of its operation's page.
pub(super) fn audit_table<'a>(
    page: &mut Page,
    audits: impl Iterator<Item = (&'a String, &'a Audit)>,
) {
    let row = |(file, audit): (&String, &Audit)| {
        let cells = |reading: &Option<Reading>| {
            let Some(Reading { worst, limit, verdict }) = reading else {
                return ["–".into(), "not swept".into()];
            };
            let size = match audit.documented {
                Kind::Ulps { slope: 0.0, .. } => worst.size(false),
                Kind::Ulps { .. } => format!("{} of {limit}", worst.size(false)),
                _ => as_power_of_two(worst.error),
            };
            let operands: Vec<_> =
                worst.operands.iter().map(|operand| code(&operand.hex())).collect();
            let verdict = match verdict {
                Verdict::Holds => "holds",
                Verdict::HoldsWhereTried => "holds where tried",
                Verdict::Fails => "**fails**",
            };
            [format!("{size} at {}", operands.join(", ")), verdict.to_owned()]
        };
        let ([a, b], [c, d]) = (cells(&audit.from_true), cells(&audit.from_rounded));
        [
            format!("[{}]({file}.md)", code(audit.operation)),
            text(&format!("{} {}", audit.documented, audit.scope)),
            a,
            b,
            c,
            d,
        ]
    };
    page.table(
        [
            "operation",
            "documented",
            "from the true value",
            "verdict",
            "from the correctly rounded",
            "verdict",
        ],
        audits.map(row),
    );
}
