//! The test bench of an exported module, and its vectors.

use crate::netlist::Netlist;
use crate::template::fill;

pub(super) fn source(name: &str, netlist: &Netlist, vectors: usize) -> String {
    let values = [
        ("VECTORS", vectors.to_string()),
        ("LATENCY", netlist.latency.to_string()),
        ("INPUT_BITS", netlist.input_bits().to_string()),
        ("OUTPUT_BITS", netlist.output.bits().to_string()),
        ("NAME", name.into()),
    ];
    fill(include_str!("bench.sv.in"), &values)
}

/// Each input, with its result.
pub(super) fn vectors(netlist: &Netlist, inputs: &[u32]) -> String {
    inputs.iter().zip(netlist.evaluate(inputs)).map(|(x, y)| format!("{x:08x} {y:08x}\n")).collect()
}
