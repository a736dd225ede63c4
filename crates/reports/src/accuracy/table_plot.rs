//! The plot that shows the rows of the unit's table.

use anyhow::Result;
use mufu::Simulator;
use mufu_analysis::accuracy::{Domain, Interval, Metric, Subject, Survey};
use mufu_function::Step;
use mufu_pages::{Chart, Mark};

use crate::plots;

/// The table rows in a zoom.
const ZOOM_ROWS: usize = 4;

/// The error across a few rows of the table, with their borders.
pub(super) fn zoom(
    subject: Subject,
    simulator: Simulator,
    usual: Interval,
) -> Result<Option<Chart>> {
    let (function, float) = (subject.function, usual.float());
    if !function.is_led_by_one_table() {
        return Ok(None);
    }
    let row = |rank: i64| {
        let operands = vec![usual.element(rank); function.operands.len()];
        function.trace(simulator, &operands).ok()?.iter().flat_map(Step::rows).next()
    };
    let [from, to] = usual.ends();
    let start = Interval::nearest(usual.ty, 0.41 * from + 0.59 * to, to).first;
    let step = 1 << float.fraction_bits.saturating_sub(14);
    let ranks = (start / step * step + step..=usual.last).step_by(step as usize).take(1 << 16);
    // A 16-bit format has so few inputs in a row that it takes more rows to fill a plot.
    let rows = if float.bits() == 16 { 4 * ZOOM_ROWS } else { ZOOM_ROWS };
    let borders: Vec<_> =
        ranks.filter(|&rank| row(rank) != row(rank - step)).take(rows + 1).collect();
    let (1, [first, .., last], Some((table, _))) =
        (function.operands.len(), &borders[..], row(start))
    else {
        return Ok(None);
    };

    let range = Interval { first: *first, last: *last - 1, ..usual };
    let cuts: Vec<_> = plots::cuts(range);
    let survey = Survey::run(
        Subject { compared_with: None, ..subject },
        Domain::new(vec![range], 1),
        &cuts,
        &|_| (),
    )?;
    let ulps = survey.total(range).ulps;
    let border = |&rank: &i64| {
        [ulps.least, ulps.greatest, f64::NAN].map(|y| (float.value(float.at_rank(rank)), y))
    };
    let title = format!("{function}: {} segments of the {table} table", borders.len() - 1);
    let chart = Chart::new(title, plots::operand_axis(subject, 0), plots::error_axis(Metric::Ulps))
        .with("from the least error to the greatest", plots::band(&survey, range, Metric::Ulps))
        .with("borders between rows", Mark::Guide(borders.iter().flat_map(border).collect()));
    Ok(Some(chart))
}
