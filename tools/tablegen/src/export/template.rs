//! Text that the exports share.

use crate::design::Output;

/// What the bits of an input on one interval mean.
pub(super) fn describe_input(from: f64, to: f64, bits: u32, signed: bool) -> String {
    match signed {
        true => format!("two's complement; the argument is x * {to} / 2^{}", bits - 1),
        false => format!("unsigned; the argument is {from} + x * {} / 2^{bits}", to - from),
    }
}

pub(super) fn describe_result(output: Output) -> String {
    match output {
        Output::Float { .. } => "an f32, truncated".into(),
        Output::Fixed { bits, fraction_bits, signed, .. } => {
            let sign = if signed { "two's complement" } else { "unsigned" };
            format!("{bits} bits, {sign}, in units of 2^{}", -fraction_bits)
        }
    }
}
