//! A netlist as a C header. Its registers only delay, so they are left out.

use super::hex::layout;
use crate::netlist::{Netlist, Op, Run, Source, Table, Word, ones};
use crate::template::fill;

pub(super) fn header(name: &str, description: &str, netlist: &Netlist) -> String {
    let (printer, used) = (Printer { netlist }, netlist.used_bits());
    let mut body =
        vec![if used[0] == 0 { "(void)bits;" } else { "const uint64_t x = bits;" }.to_owned()];
    let (mut comment, mut has_row) = (None, false);
    for (wire, used) in netlist.wires.iter().zip(used) {
        comment = wire.comment.or(comment);
        let Some(value) = printer.value(&wire.op).filter(|_| used != 0) else { continue };
        body.extend(comment.take().map(|comment| format!("// {comment}")));
        if let Op::Field { key, .. } = &wire.op
            && !std::mem::replace(&mut has_row, true)
        {
            body.push(format!("const uint64_t *row = {name}_row({});", printer.word(key)));
        }
        body.push(format!("const uint64_t {} = {value};", wire.name));
    }
    let values = [
        ("ROM", if has_row { rom(&netlist.table) } else { String::new() }),
        ("BODY", body.iter().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")),
        ("OUTPUT", printer.word(&netlist.output)),
        ("GUARD", format!("MUFU_TABLE_{}_H", name.to_ascii_uppercase())),
        ("NAME", name.into()),
        ("DESCRIPTION", description.into()),
    ];
    fill(include_str!("header.h.in"), &values)
}

fn rom(table: &Table) -> String {
    let rows: Vec<_> = table
        .rows
        .iter()
        .map(|row| format!("    {{{:#x}{}}},", row.first, table.fields_in_words(row, ", ")))
        .collect();
    let values = [
        ("LAYOUT", layout(table).join("\n")),
        ("ROWS", rows.len().to_string()),
        ("COLUMNS", (table.fields.len() + 1).to_string()),
        ("TABLE", rows.join("\n")),
    ];
    fill(include_str!("rom.h.in"), &values)
}

struct Printer<'a> {
    netlist: &'a Netlist,
}

impl Printer<'_> {
    /// The expression for a wire that needs a variable.
    fn value(&self, op: &Op) -> Option<String> {
        Some(match op {
            Op::Input | Op::Register(_) => return None,
            Op::Field { column, .. } => format!("row[{}]", column + 1),
            Op::And(a, b) => format!("{} & {}", self.word(a), self.word(b)),
            Op::Or(a, b) => format!("{} | {}", self.word(a), self.word(b)),
            Op::Xor(a, b) => format!("{} ^ {}", self.word(a), self.word(b)),
            Op::Select(condition, a, b) => {
                format!("{} ? {} : {}", self.word(condition), self.word(a), self.word(b))
            }
            Op::Sum(addends) => addends
                .iter()
                .map(|addend| self.word(addend))
                .collect::<Vec<_>>()
                .join("\n        + "),
            Op::All(a) => format!("{} == {:#x}", self.word(a), ones(a.bits())),
            Op::Any(a) => format!("{} != 0", self.word(a)),
        })
    }

    /// An expression that any operator can take as it is.
    fn word(&self, word: &Word) -> String {
        let undelayed = self.netlist.undelayed(word);
        let terms: Vec<_> =
            undelayed.runs().into_iter().rev().filter_map(|run| self.run(run)).collect();
        match &terms[..] {
            [] => "0".into(),
            [term] => term.clone(),
            _ => format!("({})", terms.join(" | ")),
        }
    }

    /// A run in its place, unless it is zero.
    fn run(&self, Run { position, bits, source }: Run) -> Option<String> {
        let slice = |wire: usize, low: u32, bits: u32| {
            let wire = &self.netlist.wires[wire];
            let shifted =
                if low == 0 { wire.name.clone() } else { format!("({} >> {low})", wire.name) };
            // Only the input and a sum can have bits beyond their width.
            match low + bits == wire.bits && !matches!(wire.op, Op::Input | Op::Sum(_)) {
                true => shifted,
                false => format!("({shifted} & {:#x})", ones(bits)),
            }
        };
        match source {
            Source::Constant(0) => None,
            Source::Constant(value) => Some(format!("{:#x}u", value << position)),
            Source::Slice { wire, low } if position == 0 => Some(slice(wire, low, bits)),
            Source::Slice { wire, low } => {
                Some(format!("({} << {position})", slice(wire, low, bits)))
            }
            Source::Repeated { wire, index } => {
                Some(format!("(-{} & {:#x})", slice(wire, index, 1), ones(bits) << position))
            }
        }
    }
}
