//! The ROM, in the description's language.
//!
//! A table is a private variable: wgpu copies a constant array wherever a variable indexes it. A row
//! has three words, so that all tables fit the 8,192 private bytes that WGSL promises a shader.

use mufu::Rom;
use mufu::rom::{Row, TANH_BINADES, Table};

/// a0 has up to 42 bits. This many low ones are the same in all rows of a table.
const BIAS_BITS: u32 = 10;

/// A paragraph for each table, and one for the binades of tanh.
pub fn all(rom: &Rom) -> String {
    let row = |&Row { a0, a1, a2 }: &Row| format!("Row({:#010x}u, {a1}, {a2})", a0 >> BIAS_BITS);
    let tables = Table::ALL.map(|table| {
        let (name, bias) = (table.name().to_uppercase(), table.grid(0).bias % (1 << BIAS_BITS));
        let rows = rom.table(table).iter().map(row).collect();
        format!(
            "// The sums of {table} have {} fraction bits.\nconst {name}_BIAS: u32 = {bias:#x}u;\n{}",
            table.scale(),
            array(&format!("{name}_ROWS"), "Row", rows)
        )
    });
    let binades =
        TANH_BINADES.map(|binade| format!("Binade({}u, {}u)", binade.first_row, binade.index_bits));
    format!("{}\n\n{}", array("TANH_BINADES", "Binade", binades.into()), tables.join("\n\n"))
}

fn array(name: &str, element: &str, values: Vec<String>) -> String {
    let lines: Vec<_> = values.chunks(3).map(|some| format!("    {},", some.join(", "))).collect();
    format!("var<private> {name} = array<{element}, {}>(\n{}\n);", values.len(), lines.join("\n"))
}
