//! The test bench of an exported module, and its vectors.

use mufu_numbers::mix;

use crate::template::fill;

/// How many random inputs a test bench gets, besides the ends of every row.
const RANDOM_VECTORS: u64 = 10_000;

/// An exported module, as its bench sees it.
pub(super) struct Module<'a> {
    pub name: &'a str,
    pub input_bits: u32,
    pub output_bits: u32,
    /// The clock edges from an input to its result; at least two.
    pub latency: u32,
    pub source: String,
}

/// Numbers below `count`, the same on every run.
pub(super) fn random_inputs(count: u32) -> impl Iterator<Item = u32> {
    (1..=RANDOM_VECTORS).map(move |i| (mix(i) % u64::from(count)) as u32)
}

impl Module<'_> {
    /// The suffixes and contents of the module, its bench, and these inputs with their results.
    pub fn files(self, vectors: &[(u32, u32)]) -> Vec<(&'static str, String)> {
        let values = [
            ("VECTORS", vectors.len().to_string()),
            ("LATENCY", self.latency.to_string()),
            ("INPUT_BITS", self.input_bits.to_string()),
            ("OUTPUT_BITS", self.output_bits.to_string()),
            ("NAME", self.name.into()),
        ];
        vec![
            ("_interpolator.sv", self.source),
            ("_tb.sv", fill(include_str!("bench.sv.in"), &values)),
            ("_vectors.hex", vectors.iter().map(|(x, y)| format!("{x:08x} {y:08x}\n")).collect()),
        ]
    }
}
