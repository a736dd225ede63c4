//! The programs that run a port on every input, and print its digests.

use mufu::{Format, Operation};

use super::link::PREFIX;
use super::sequences::name;
use crate::template::fill;

pub fn c(operations: &[&Operation]) -> String {
    let line = |op: &&Operation| {
        let (operands, results) = (op.operands.len(), op.results.len());
        format!("    X(\"{op}\", {}, {operands}, {results}, {})", name(op), evaluation(op, "[i]"))
    };
    let lines: Vec<_> = operations.iter().map(line).collect();
    fill(include_str!("mufu_digests.c.in"), &[("OPERATIONS", lines.join(" \\\n"))])
}

pub fn wgsl(operations: &[&Operation]) -> String {
    let line =
        |op: &&Operation| format!("\"{op}\": ({}, \"{}\"),", op.results.len(), evaluation(op, ""));
    let lines: Vec<_> = operations.iter().map(line).collect();
    // The key stands in a comment, so that the template is Python that the linters can read.
    include_str!("mufu_digests.py").replace("# @OPERATIONS@", &lines.join("\n    "))
}

/// The statement that gets `y` and `z` from `a`, `b` and `c`, each followed by `index`.
fn evaluation(op: &Operation, index: &str) -> String {
    let mask = if matches!(op.format, Format::F16 | Format::Bf16) { " & 0xffffu" } else { "" };
    let operands = ["a", "b", "c"].map(|operand| format!("{operand}{index}{mask}"));
    let (name, operands) = (name(op), operands[..op.operands.len()].join(", "));
    match op.results {
        [_] => format!("y{index} = {PREFIX}{name}({operands})"),
        _ => format!("{PREFIX}{name}({operands}, &y{index}, &z{index})"),
    }
}
