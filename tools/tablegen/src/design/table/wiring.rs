//! A table as a netlist. Its four stages are the ROM and the squarer, the multipliers, the adder, and the output.

use mufu::rom::Table;

use super::columns::{self, Column};
use super::{TableDesign, Unit};
use crate::design::{Output, Rounding};
use crate::netlist::{Netlist, Terms, Word};

/// The clock edges from an input to its result.
const LATENCY: u32 = 4;

pub(super) fn wire(design: &TableDesign) -> Netlist {
    let (unit, columns) = (&design.unit, Column::all_of(design));
    let (mut net, x) = Netlist::new(unit.input_bits(), LATENCY);
    net.part("ROM", "The input's top bits pick a row, and the rest are the offset.");
    let position = net.xor("position", &x, &Word::constant(unit.input_word(0).into(), x.bits()));
    let offset = position.window(0, unit.row_bits).top(unit.offset_bits);
    let fields = net.look_up(columns::table(&columns), &position.top(unit.index_bits()));

    let mut terms = Vec::new();
    for (column, field) in columns.iter().zip(&fields) {
        let coefficient = net.register(&format!("{}_1", column.name()), field);
        let term = match column.degree {
            0 => coefficient,
            1 => {
                let offset = net.register("offset_1", &offset);
                net.part("c1 × offset", "The linear term, exactly.");
                product(&mut net, "linear", (&coefficient, column.signed), &offset)
            }
            _ => {
                let square = square(&mut net, unit, &offset);
                net.part("c2 × square", "The quadratic term, exactly.");
                product(&mut net, "quadratic", (&coefficient, column.signed), &square)
            }
        };
        terms.push(net.register(&format!("term{}_2", column.degree), &term));
    }
    let sum = sum(&mut net, unit, &columns, &terms);
    let result = match unit.output {
        Output::Float { table } => truncate(&mut net, &sum, table, unit.scale),
        Output::Fixed { fraction_bits, .. } => {
            let dropped = (unit.scale - fraction_bits) as u32;
            saturate(&mut net, &sum.top(sum.bits() - dropped), unit.output)
        }
    };
    net.output = net.register("result_4", &result);
    net
}

fn square(net: &mut Netlist, unit: &Unit, offset: &Word) -> Word {
    net.part("squarer", "The offset's square, without its low partial products.");
    let first_column = unit.interpolator().first_column() as i32;
    let square = net.square(offset, first_column, first_column, unit.square_bits + 1);
    net.register("square_1", &square.top(unit.square_bits))
}

fn product(
    net: &mut Netlist,
    name: &'static str,
    coefficient: (&Word, bool),
    operand: &Word,
) -> Word {
    let mut terms = Terms::new(name, coefficient.0.bits() + operand.bits());
    terms.add_product(net, coefficient, operand, 0);
    terms.sum(net)
}

/// In two's complement, with the unit's `scale` fraction bits.
fn sum(net: &mut Netlist, unit: &Unit, columns: &[Column], terms: &[Word]) -> Word {
    let (result_bits, half) = match unit.output {
        Output::Float { .. } => (24, 0),
        Output::Fixed { bits, fraction_bits, round, .. } => {
            let dropped = (unit.scale - fraction_bits) as u32;
            (bits + dropped, i64::from(round == Rounding::Nearest) << (dropped - 1))
        }
    };
    // A bit for the sign, and two for the carries of three terms and a constant.
    let tops = columns.iter().zip(terms).map(|(column, term)| column.shift + term.bits());
    let mut sum = Terms::new("sum", tops.fold(result_bits, u32::max) + 3);
    net.part("sum", "The exact sum, with whatever rounds it.");
    sum.add_constant(half + columns[0].bias, 0);
    for (column, term) in columns.iter().zip(terms) {
        match (column.signed, column.negated) {
            (true, _) => sum.add_signed(net, term, column.shift),
            (_, true) => sum.subtract(net, term, column.shift as i32),
            _ => sum.add(term, column.shift as i32),
        }
    }
    let sum = sum.sum(net);
    net.register("sum_3", &sum)
}

/// As the silicon's packer. No sum of such a table is negative.
fn truncate(net: &mut Netlist, sum: &Word, table: Table, scale: i32) -> Word {
    net.part("normalise", "The sum as an f32, truncated.");
    let ignored = if table == Table::Lg2 { 2 } else { 0 };
    let size = sum.window(ignored, sum.bits() - 1 - ignored as u32);
    let (significand, zeros) = net.normalise("size", &size, size.bits() - 1);
    let exponent = net.minus("exponent", 8, (127 + sum.bits() as i32 - 2 - scale).into(), &zeros);
    let exponent = net.and("field", &exponent, &significand.top(1).repeated(8));
    significand.top(24).window(0, 23).under(&exponent).window(0, 32)
}

fn saturate(net: &mut Netlist, whole: &Word, output: Output) -> Word {
    net.part("saturate", "The sum without its low bits, or the nearest end of the result's range.");
    let (bits, (least, greatest)) = (output.bits(), output.integers());
    let (negative, size_bits) = (whole.top(1), bits - u32::from(least < 0));
    let upper = whole.top(whole.bits() - size_bits);
    let signs =
        if least < 0 { negative.repeated(upper.bits()) } else { Word::constant(0, upper.bits()) };
    let excess = net.xor("excess", &upper, &signs);
    let is_beyond = net.any("is_beyond", &excess);
    let end = net.xor("limit", &Word::constant(greatest as u64, bits), &negative.repeated(bits));
    net.select("result", &is_beyond, &end, &whole.window(0, bits))
}
