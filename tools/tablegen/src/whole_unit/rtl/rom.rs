//! The seven tables as one ROM, for one interpolator.
//!
//! Each row is divided by its a1's step, which keeps the multipliers narrow; the exponent makes up
//! for it. Only sqrt's a0 loses a bit by that, far below the 24 that a result keeps.

use mufu::Rom;
use mufu::rom::{TANH_BINADES, TANH_MIN_EXPONENT, Table};

/// This many low bits of a0 are the same in all rows of a table, and are not stored.
const BIAS_BITS: u32 = 12;

/// Every row's stored coefficients, and the widths of their magnitudes.
pub struct Words {
    rows: Vec<(Table, usize, [i64; 3])>,
    pub bits: [u32; 3],
}

impl Words {
    pub fn of(rom: &Rom) -> Self {
        let mut rows = Vec::new();
        for table in Table::ALL {
            for (index, row) in rom.table(table).iter().enumerate() {
                let step = table.grid(index).shifts[1];
                let [a0, a1, a2] = row.coefficients().map(|a| a >> step);
                rows.push((table, index, [a0 >> BIAS_BITS, a1, a2]));
            }
        }
        let bits = std::array::from_fn(|i| {
            rows.iter().fold(1, |all, (_, _, stored)| all | stored[i].unsigned_abs()).ilog2() + 1
        });
        Self { rows, bits }
    }

    /// The arms of the ROM's `case`.
    pub fn cases(&self) -> String {
        let signed = |a: i64, bits: u32| {
            format!("{}, {bits}'d{}", if a < 0 { "NEG" } else { "POS" }, a.unsigned_abs())
        };
        let arm = |&(table, index, [a0, a1, a2]): &(Table, usize, [i64; 3])| {
            let heading = if index == 0 { format!("      // {table}\n") } else { String::new() };
            let (a1, a2) = (signed(a1, self.bits[1]), signed(a2, self.bits[2]));
            let (address, a0_bits) = (first_row(table) + index, self.bits[0]);
            format!("{heading}      10'd{address}: word = {{{a0_bits}'h{a0:08x}, {a1}, {a2}}};")
        };
        self.rows.iter().map(arm).collect::<Vec<_>>().join("\n")
    }
}

/// The larger tables come first, so each starts at a multiple of its size: an address needs no adder.
fn first_row(table: Table) -> usize {
    Table::ALL.iter().take_while(|&&other| other != table).map(|other| other.rows()).sum()
}

/// The declarations of each table's `_ROW`, `_BIAS` and `_SCALE`.
pub fn parameters() -> String {
    let declare = |bits: u32, suffix: &str, value: fn(Table) -> String| {
        let each = Table::ALL
            .map(|table| format!("{}_{suffix} = {}", table.name().to_uppercase(), value(table)));
        let (first, rest) = (each[..4].join(", "), each[4..].join(", "));
        format!("  localparam logic [{}:0] {first},\n      {rest};", bits - 1)
    };
    let bias = |table: Table| format!("'h{:x}", table.grid(0).bias % (1 << BIAS_BITS));
    [
        declare(10, "ROW", |table| first_row(table).to_string()),
        declare(BIAS_BITS, "BIAS", bias),
        declare(9, "SCALE", |table| table.scale().to_string()),
    ]
    .join("\n")
}

/// The arms of the `case` on a TANH operand's exponent field.
pub fn tanh_binades() -> String {
    let arms = TANH_BINADES.iter().zip(127 + TANH_MIN_EXPONENT..).map(|(binade, field)| {
        let (first, bits, shift) = (binade.first_row, binade.index_bits, binade.shift);
        let values = format!("{{6'd{first}, 3'd{bits}, 2'd{shift}}}");
        format!("      8'd{field}: {{tanh_first, tanh_bits, tanh_shift}} = {values};")
    });
    arms.collect::<Vec<_>>().join("\n")
}
