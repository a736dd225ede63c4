//! A design as a C header.

use mufu::rom::Row;

use super::{fill, ignored_bits};
use crate::design::{Output, Rounding, TableDesign};

pub(super) fn header(design: &TableDesign) -> String {
    let unit = &design.unit;
    let row = |Row { a0, a1, a2 }| format!("    {{{a0}, {a1}, {a2}}},");
    let output = match unit.output {
        Output::Float { table } => format!(
            "    uint64_t size = (uint64_t)sum >> {ignored} << {ignored};
    int top = 0;
    if (size == 0) return 0;
    while (size >> top >> 1) top++;
    return (uint32_t)(top + 127 - {scale}) << 23 | (uint32_t)(size << (63 - top) << 1 >> 41);",
            ignored = ignored_bits(table),
            scale = unit.scale
        ),
        Output::Fixed { bits, fraction_bits, signed, round } => {
            let (dropped, (least, greatest)) =
                (unit.scale - fraction_bits, Output::limits(bits, signed));
            let half = i64::from(round == Rounding::Nearest) << (dropped - 1);
            format!(
                "    sum += INT64_C({half});
    int64_t y = sum < 0 ? ~(~sum >> {dropped}) : sum >> {dropped};
    y = y < INT64_C({least}) ? INT64_C({least}) : y > INT64_C({greatest}) ? INT64_C({greatest}) : y;
    return (uint32_t)y & {:#x}u;",
                u32::MAX >> (32 - bits)
            )
        }
    };
    let values = [
        ("GUARD", format!("MUFU_TABLE_{}_H", unit.name.to_ascii_uppercase())),
        ("TABLE", design.rows().into_iter().map(row).collect::<Vec<_>>().join("\n")),
        ("OUTPUT", output),
    ];
    fill(include_str!("header.h.in"), unit, &values)
}
