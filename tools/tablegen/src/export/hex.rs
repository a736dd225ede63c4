//! A ROM's words, for `$readmemh`.

use crate::netlist::{Field, Row, Table};

pub(super) fn file(table: &Table) -> String {
    let digits = table.word_bits().div_ceil(4) as usize;
    let has_wide_rows = table.rows.iter().any(|row| row.width > 0);
    let line = |row: &Row| match has_wide_rows {
        true => format!("{:0digits$x} // {}\n", row.word, keys(row)),
        false => format!("{:0digits$x}\n", row.word),
    };
    layout(table).into_iter().map(|line| line + "\n").chain(table.rows.iter().map(line)).collect()
}

/// A word's fields, as `//` comment lines.
pub(super) fn layout(table: &Table) -> Vec<String> {
    let line = |Field { name, bits, meaning }: &Field| {
        let meaning = meaning.as_ref().map_or(String::new(), |meaning| format!(", {meaning}"));
        format!("//   {name}: {bits} bits{meaning}")
    };
    let heading = format!("// A ROM word is {{{}}}:", table.field_names().join(", "));
    [heading].into_iter().chain(table.fields.iter().map(line)).collect()
}

pub(super) fn keys(row: &Row) -> String {
    match row.width {
        0 => format!("key {:#x}", row.first),
        _ => format!("keys {:#x} to {:#x}", row.first, row.last()),
    }
}
