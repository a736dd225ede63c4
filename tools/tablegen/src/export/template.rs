//! Text that the exports share.

use crate::design::Output;

/// A template with each `@KEY@` replaced, in the order of the values.
pub(super) fn fill<'a>(
    template: &str,
    values: impl IntoIterator<Item = &'a (&'a str, String)>,
) -> String {
    values
        .into_iter()
        .fold(template.into(), |text, (key, value)| text.replace(&format!("@{key}@"), value))
}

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
