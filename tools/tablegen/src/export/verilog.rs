//! A netlist as a SystemVerilog module.

use std::collections::BTreeSet;

use super::hex::{keys, layout};
use crate::netlist::{Bit, Field, Netlist, Op, Row, Run, Source, Wire, Word, branches, carry_save};
use crate::template::fill;

const ADDERS: &str = "  // Adders are spelled out, with a multiplexer for each carry: that takes fewer gates than `+`.";

pub(super) fn module(name: &str, description: &str, netlist: &Netlist) -> String {
    let printer = Printer { netlist };
    let mut body = adders(netlist);
    for wire in &netlist.wires {
        let gap = if body.is_empty() { "" } else { "\n" };
        body.extend(wire.comment.map(|comment| format!("{gap}  // {comment}")));
        body.extend(printer.wire(wire).into_iter().map(|line| format!("  {line}")));
    }
    let values = [
        ("BODY", body.join("\n")),
        ("OUTPUT", printer.word(&netlist.output)),
        ("UNUSED", printer.unused()),
        ("INPUT_TOP", (netlist.input_bits() - 1).to_string()),
        ("OUTPUT_TOP", (netlist.output.bits() - 1).to_string()),
        ("VALID_TOP", (netlist.latency - 2).to_string()),
        ("LATENCY", netlist.latency.to_string()),
        ("NAME", name.into()),
        ("DESCRIPTION", description.into()),
    ];
    fill(include_str!("module.sv.in"), &values)
}

/// The functions that the sums call: a ripple-carry adder, and the carries of a carry-save one.
fn adders(netlist: &Netlist) -> Vec<String> {
    let mut functions = BTreeSet::new();
    for wire in &netlist.wires {
        if let Op::Sum(addends) = &wire.op {
            functions.insert((wire.bits, include_str!("adder.sv.in")));
            functions
                .extend((addends.len() > 2).then_some((wire.bits, include_str!("carries.sv.in"))));
        }
    }
    let function = |(bits, template): &(u32, &str)| {
        fill(template.trim_end(), &[("BITS", bits.to_string()), ("TOP", (bits - 1).to_string())])
    };
    functions
        .first()
        .map(|_| ADDERS.into())
        .into_iter()
        .chain(functions.iter().map(function))
        .collect()
}

/// What follows `wire` or `logic` in a declaration.
fn declared(name: &str, bits: u32) -> String {
    if bits == 1 { name.into() } else { format!("[{}:0] {name}", bits - 1) }
}

struct Printer<'a> {
    netlist: &'a Netlist,
}

impl Printer<'_> {
    fn wire(&self, Wire { name, bits, op, .. }: &Wire) -> Vec<String> {
        let assigned = |value: String| vec![format!("wire {} = {value};", declared(name, *bits))];
        match op {
            Op::Input => vec![],
            Op::Field { key, column: 0 } => self.rom(key),
            Op::Field { .. } => vec![],
            Op::Register(a) => vec![
                format!("logic {};", declared(name, *bits)),
                format!("always_ff @(posedge clk) {name} <= {};", self.word(a)),
            ],
            Op::And(a, b) => assigned(format!("{} & {}", self.word(a), self.word(b))),
            Op::Or(a, b) => assigned(format!("{} | {}", self.word(a), self.word(b))),
            Op::Xor(a, b) => assigned(format!("{} ^ {}", self.word(a), self.word(b))),
            Op::Select(condition, a, b) => {
                assigned(format!("{} ? {} : {}", self.word(condition), self.word(a), self.word(b)))
            }
            Op::Sum(addends) => self.sum(name, *bits, addends),
            Op::All(a) => assigned(format!("&{}", self.word(a))),
            Op::Any(a) => assigned(format!("|{}", self.word(a))),
        }
    }

    /// A tree of adders is one function, which a simulator runs once, and not again at each of its levels.
    fn sum(&self, name: &str, bits: u32, addends: &[Word]) -> Vec<String> {
        let (words, top) =
            (Vec::from_iter(addends.iter().map(|addend| self.word(addend))), bits - 1);
        if let [a, b] = &words[..] {
            return vec![format!("wire {} = add_{bits}({a}, {b});", declared(name, bits))];
        }
        let (inputs, mut locals, mut steps) =
            (Vec::from_iter((0..words.len()).map(|i| format!("t{i}"))), vec![], vec![]);
        let [a, b] = carry_save(inputs.clone(), |[a, b, c]| {
            let [sum, carries] = ["s", "k"].map(|kind| format!("{kind}{}", steps.len()));
            steps.push(format!(
                "  {sum} = {a} ^ {b} ^ {c}; {carries} = carries_{bits}({a}, {b}, {c});"
            ));
            locals.push(format!("{sum}, {carries}"));
            [sum, carries]
        });
        let head = [
            format!(
                "function automatic [{top}:0] {name}_of(input [{top}:0] {});",
                inputs.join(", ")
            ),
            format!("  logic [{top}:0] {};", locals.join(", ")),
        ];
        let tail = [
            format!("  {name}_of = add_{bits}({a}, {b});"),
            "endfunction".into(),
            format!(
                "wire {} = {name}_of(\n      {});",
                declared(name, bits),
                words.join(",\n      ")
            ),
        ];
        head.into_iter().chain(steps).chain(tail).collect()
    }

    /// All the table's fields, from a tree of tests on the key. In a function, a simulator follows
    /// one path of it, and not all.
    fn rom(&self, key: &Word) -> Vec<String> {
        let table = &self.netlist.table;
        let (tested, top) = (table.tested(key), key.bits() - 1);
        let (word, low) = (table.word_bits() - 1, key.bits() - tested.bits());
        let mut lines = layout(table);
        lines.extend([
            format!("function automatic [{word}:0] rom(input [{top}:{low}] k);"),
            "  rom =".into(),
        ]);
        self.subtree(&table.rows, 2, ";", &mut lines);
        lines.push("endfunction".into());
        lines.extend(
            table.fields.iter().map(|field| format!("wire {};", declared(field.name, field.bits))),
        );
        let names = table.field_names();
        lines.push(format!("assign {{{}}} = rom({});", names.join(", "), self.word(&tested)));
        lines
    }

    /// `end` is the sign that follows the subtree's expression.
    fn subtree(&self, rows: &[Row], depth: usize, end: &str, lines: &mut Vec<String>) {
        let (indent, table) = ("  ".repeat(depth), &self.netlist.table);
        if let Some((bit, low, high)) = branches(rows) {
            lines.push(format!("{indent}!k[{bit}] ?"));
            self.subtree(low, depth + 1, " :", lines);
            self.subtree(high, depth + 1, end, lines);
        } else {
            let field = |(column, Field { bits, .. }): (usize, &Field)| {
                format!("{bits}'d{}", table.field(&rows[0], column))
            };
            let fields: Vec<_> = table.fields.iter().enumerate().map(field).collect();
            lines.push(format!("{indent}{{{}}}{end}  // {}", fields.join(", "), keys(&rows[0])));
        }
    }

    /// A wire that takes every bit that nothing else reads. Lint tools know it by its name.
    fn unused(&self) -> String {
        let wires = self.netlist.wires.iter().zip(self.netlist.used_bits()).enumerate().rev();
        let bits = wires.flat_map(|(wire, (Wire { bits, .. }, used))| {
            (0..*bits)
                .filter(move |index| used >> index & 1 == 0)
                .map(move |index| Bit::Of { wire, index })
        });
        match Word(bits.collect()) {
            Word(bits) if bits.is_empty() => String::new(),
            unread => format!(
                "\n  // The bits that are dropped.\n  wire unused = ^{};\n",
                self.word(&unread)
            ),
        }
    }

    fn word(&self, word: &Word) -> String {
        let runs: Vec<_> = word.runs().into_iter().rev().map(|run| self.run(run)).collect();
        if let [run] = &runs[..] { run.clone() } else { format!("{{{}}}", runs.join(", ")) }
    }

    fn run(&self, Run { bits, source, .. }: Run) -> String {
        let slice = |wire: usize, low: u32, bits: u32| match &self.netlist.wires[wire] {
            wire if bits == wire.bits => wire.name.clone(),
            Wire { name, .. } if bits == 1 => format!("{name}[{low}]"),
            Wire { name, .. } => format!("{name}[{}:{low}]", low + bits - 1),
        };
        match source {
            Source::Constant(value) => format!("{bits}'h{value:x}"),
            Source::Slice { wire, low } => slice(wire, low, bits),
            Source::Repeated { wire, index } => format!("{{{bits}{{{}}}}}", slice(wire, index, 1)),
        }
    }
}
