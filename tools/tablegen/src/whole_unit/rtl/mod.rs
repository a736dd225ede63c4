//! The unit in SystemVerilog, with its bench and a driver that sweeps every input.

mod rom;
mod vectors;

use anyhow::Result;
use mufu::unit::RADIANS_TO_TURNS;
use mufu::{Operation, Rom};

use super::template::{File, origin};
use crate::template::fill;

/// The instructions, in the order of the module's `op`.
const INSTRUCTIONS: [&str; 8] = ["RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"];

/// The pipeline stages that the templates have.
const LATENCY: u32 = 5;
const TURNS_LATENCY: u32 = 2;

const TEMPLATES: [(&str, &str); 5] = [
    ("mufu_unit.sv", include_str!("mufu_unit.sv.in")),
    ("mufu_turns.sv", include_str!("mufu_turns.sv.in")),
    ("mufu_unit_tb.sv", include_str!("mufu_unit_tb.sv.in")),
    ("mufu_sweep.sv", include_str!("mufu_sweep.sv.in")),
    ("mufu_sweep.cpp", include_str!("mufu_sweep.cpp.in")),
];

/// The modules, the bench with its vectors, and the sweep.
pub fn files(rom: &Rom) -> Result<Vec<File>> {
    let find = |name| mufu::find(&format!("MUFU.{name}"));
    let operations: Vec<&Operation> = INSTRUCTIONS.iter().map(find).collect::<Result<_, _>>()?;
    let names: Vec<_> = operations.iter().map(|op| format!("\n    \"{op}\",")).collect();
    let vectors = vectors::lines(rom, &operations);
    let words = rom::Words::of(rom);
    let values = [
        ("ORIGIN", origin(rom)),
        ("LATENCY", LATENCY.to_string()),
        ("TURNS_LATENCY", TURNS_LATENCY.to_string()),
        ("TABLES", rom::parameters()),
        ("TANH_BINADES", rom::tanh_binades()),
        ("A0_BITS", words.bits[0].to_string()),
        ("A1_BITS", words.bits[1].to_string()),
        ("A2_BITS", words.bits[2].to_string()),
        ("ROM", words.cases()),
        ("FACTOR", format!("{:x}", 1 << 23 | RADIANS_TO_TURNS & 0x7f_ffff)),
        ("VECTORS", vectors.len().to_string()),
        ("NAMES", names.concat() + "\n"),
    ];
    let filled = TEMPLATES.map(|(name, template)| (name, fill(template, &values)));
    Ok(filled.into_iter().chain([("mufu_unit_vectors.hex", vectors.concat())]).collect())
}
