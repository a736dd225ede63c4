//! What the bits of a fixed-point input stand for, and which of them a test bench tries.

use mufu_numbers::mix;

/// How many random inputs a test bench gets, besides the ends of every row.
const RANDOM_INPUTS: u64 = 10_000;

/// For an input on one interval.
pub(super) fn input_in_words(from: f64, to: f64, bits: u32, signed: bool) -> String {
    match signed {
        true => format!("{bits} bits, two's complement; the argument is x * {to} / 2^{}", bits - 1),
        false => {
            format!("{bits} bits, unsigned; the argument is {from} + x * {} / 2^{bits}", to - from)
        }
    }
}

/// Numbers below `count`, the same on every run.
pub(super) fn random_inputs(count: u64) -> impl Iterator<Item = u32> {
    (1..=RANDOM_INPUTS).map(move |i| (mix(i) % count) as u32)
}
