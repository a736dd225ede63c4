//! Differences that come from the way in which numbers were printed.

use mufu_function::{Function, Model};
use mufu_numbers::Float;

use super::chunk::Chunk;

/// Between the ends of a short interval, the model is monotonic only to within this many ulps.
const WOBBLE_ULPS: f64 = 4.0;

/// The significant decimal digits that carry any value of a format.
pub(super) fn digits_needed(float: Float) -> u32 {
    (f64::from(float.fraction_bits + 1) * std::f64::consts::LOG10_2).ceil() as u32 + 1
}

/// Whether each observed result is the model's bits, read as a number.
pub(super) fn are_decimal_bits(function: &Function, model: &[u64], observed: &[u64]) -> bool {
    function.results.iter().zip(model).zip(observed).all(|((port, &bits), &observed)| {
        port.ty.float().is_some_and(|float| float.round(bits as f64) == observed)
    })
}

/// A value from a file, and how far printing may have moved it.
struct Printed {
    float: Float,
    value: f64,
    slack: f64,
}

/// Whether the observed results lie among those that the model gives for operands that print the
/// same, give or take their own printing.
pub(super) fn explains(model: Model, chunk: &Chunk, row: usize) -> bool {
    let Some(printed) = printed_values(chunk, row) else { return false };
    let (operands, results) = printed.split_at(model.function.operands.len());
    // Each operand at the low end of what prints the same, in the middle, or at the high end.
    let corner = |number: usize| {
        let nudged = operands.iter().zip(0..).map(|(x, position)| {
            let side = [-1.0, 0.0, 1.0][number / 3_usize.pow(position) % 3];
            x.float.round(x.value + side * x.slack)
        });
        model.results_of(&nudged.collect::<Vec<_>>()).ok()
    };
    let corners: Vec<_> = (0..3_usize.pow(operands.len() as u32)).filter_map(corner).collect();
    results.iter().enumerate().all(|(index, y)| {
        let values = corners.iter().map(|results| y.float.value(results[index]));
        let (low, high) = values.fold((f64::NAN, f64::NAN), |(a, b), y| (a.min(y), b.max(y)));
        let ulps = match (low < high, y.slack > 0.0) {
            (true, _) => WOBBLE_ULPS,
            (false, true) => 0.5,
            (false, false) => 0.0,
        };
        let margin = y.slack + ulps * y.float.ulp(y.value);
        // A lone result that nothing has blurred cannot be why the row differs.
        let blurred = low < high || margin > 0.0 || results.len() > 1;
        blurred && (low - margin..=high + margin).contains(&y.value)
    })
}

/// The row's value in each file; `None` unless each is a single float.
fn printed_values(chunk: &Chunk, row: usize) -> Option<Vec<Printed>> {
    let ports = chunk.function.operands.iter().chain(&chunk.function.results);
    ports
        .enumerate()
        .map(|(file, port)| {
            let float = port.ty.float().filter(|_| port.ty.lanes() == 1)?;
            let value = float.value(chunk.columns[file][row]);
            let printing = chunk.readers[file].printing();
            let slack =
                printing.map_or(0.0, |printing| printing.slack(value, digits_needed(float)));
            Some(Printed { float, value, slack })
        })
        .collect()
}
