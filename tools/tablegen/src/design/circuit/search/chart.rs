//! The plot of a search: area against accuracy.

use mufu_numbers::grouped;
use mufu_pages::{Axis, Chart, Mark};

use super::walk::Trial;
use crate::design::circuit::{Circuit, Scored};

/// A degree that needs more than this many times the least area would squeeze the rest of the plot.
const SHOWN: u32 = 3;

/// `trials` are for the `target`, smallest first, and `others` are circuits for other targets.
pub(super) fn chart(
    chosen: &Circuit,
    score: Scored,
    target: f64,
    trials: &[Trial],
    others: &[(u32, Scored)],
) -> Chart {
    let accuracy = |score: Scored| match score {
        Scored::Fixed(score) => score.good_bits,
        Scored::Float(score) => score.largest_error_ulps,
    };
    let axis = match score {
        Scored::Fixed(_) => "good bits (−log2 of the largest error)",
        Scored::Float(_) => "largest error (ulps)",
    };
    let cells = chosen.area().cells;
    let point = |&(cells, score): &(u32, Scored)| (f64::from(cells), accuracy(score));
    let mut curve: Vec<_> = others.iter().chain([&(cells, score)]).map(point).collect();
    curve.sort_by(|a, b| a.1.total_cmp(&b.1));
    let dot = |(cells, accuracy): (f64, f64)| (cells, accuracy, grouped(cells as u64));

    let other_degrees = (0..=2).filter(|&degree| degree != chosen.degree()).filter_map(|degree| {
        let trial = trials.iter().find(|trial| trial.datapath.degree() == degree)?;
        (trial.cells <= SHOWN * cells)
            .then(|| (f64::from(trial.cells), target, format!("degree {degree}")))
    });
    let title = format!("Area against accuracy: {}", chosen.unit.name);
    Chart::new(title, Axis::linear("estimated area (cells)"), Axis::linear(axis))
        .with("", Mark::Guide(curve))
        .with(
            "other targets, briefly searched",
            Mark::Dots(others.iter().map(point).map(dot).collect()),
        )
        .with("other degrees, sampled", Mark::Dots(other_degrees.collect()))
        .with("chosen", Mark::Dots(vec![dot(point(&(cells, score)))]))
}
