//! The plot of a search: area against accuracy.

use mufu_numbers::grouped;
use mufu_pages::{Axis, Chart, Mark};

use crate::design::circuit::Circuit;

/// A degree that needs more than this many times the least area would squeeze the rest of the plot.
const SHOWN: u32 = 3;

/// A number of cells, and an accuracy.
pub(super) type Point = (u32, f64);

/// `by_degree` has estimates for the target, and `others` are for other targets.
pub(super) fn chart(
    chosen: &Circuit,
    (cells, accuracy): Point,
    (target, counts_ulps): (f64, bool),
    by_degree: [Option<u32>; 3],
    others: &[Point],
) -> Chart {
    let axis = if counts_ulps {
        "largest error (ulps)"
    } else {
        "good bits (−log2 of the largest error)"
    };
    let point = |&(cells, accuracy): &Point| (f64::from(cells), accuracy);
    let mut curve: Vec<_> = others.iter().chain([&(cells, accuracy)]).map(point).collect();
    curve.sort_by(|a, b| a.1.total_cmp(&b.1));
    let dot = |(cells, accuracy): (f64, f64)| (cells, accuracy, grouped(cells as u64));

    let other_degrees = (0..=2).filter(|&degree| degree != chosen.degree()).filter_map(|degree| {
        let own = by_degree[degree as usize].filter(|&own| own <= SHOWN * cells)?;
        Some((f64::from(own), target, format!("degree {degree}")))
    });
    let title = format!("Area against accuracy: {}", chosen.unit.name);
    Chart::new(title, Axis::linear("estimated area (cells)"), Axis::linear(axis))
        .with("", Mark::Guide(curve))
        .with(
            "other targets, briefly searched",
            Mark::Dots(others.iter().map(point).map(dot).collect()),
        )
        .with("other degrees, sampled", Mark::Dots(other_degrees.collect()))
        .with("chosen", Mark::Dots(vec![dot(point(&(cells, accuracy)))]))
}
