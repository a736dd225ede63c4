//! A design as SystemVerilog.

use super::fields::{Field, Fields};
use super::{fill, ignored_bits};
use crate::design::{Output, Rounding, TableDesign};

/// The clock edges from an input to its result.
pub(super) const LATENCY: u32 = 4;

pub(super) fn module(design: &TableDesign) -> String {
    let (unit, fields) = (&design.unit, Fields::of(design));
    let (index_bits, word_bits) = (unit.index_bits(), fields.word_bits());
    let entry = |(row, word)| format!("      {index_bits}'d{row}: word_1 <= {word_bits}'h{word};");

    // A bit for the sign, and two for the carries of three terms and a rounding constant.
    let factors = [0, unit.offset_bits, unit.square_bits];
    let term_bits =
        fields.0.iter().zip(factors).map(|(field, factor)| field.bits + field.shift + factor);
    let result_bits = match unit.output {
        Output::Float { .. } => 24,
        Output::Fixed { bits, fraction_bits, .. } => bits + (unit.scale - fraction_bits) as u32,
    };
    let sum_bits = term_bits.fold(result_bits, u32::max) + 3;

    let mut top = word_bits;
    let mut slice = |(i, field): (usize, &Field)| {
        if field.bits == 0 {
            return format!("  wire signed [1:0] c{i} = '0;  // Synthesis removes this term.");
        }
        let sign = if field.signed { format!("word_1[{}]", top - 1) } else { "1'b0".into() };
        let line = format!(
            "  wire signed [{}:0] c{i} = {{{sign}, word_1[{}:{}]}};",
            field.bits,
            top - 1,
            top - field.bits
        );
        top -= field.bits;
        line
    };
    let term = |(i, field): (usize, &Field)| {
        format!(" {} (term{i}_2 <<< {})", if field.negated { '-' } else { '+' }, field.shift)
    };
    let (constant, output) = output_stage(design, sum_bits);
    let values = [
        ("WORD_LAYOUT", fields.describe()),
        ("WORD_BITS", word_bits.to_string()),
        ("SUM_BITS", sum_bits.to_string()),
        ("ROM", fields.words().enumerate().map(entry).collect::<Vec<_>>().join("\n")),
        ("FIELDS", fields.0.iter().enumerate().map(&mut slice).collect::<Vec<_>>().join("\n")),
        (
            "SUM",
            format!("{sum_bits}'sd{}", constant + fields.0[0].bias)
                + &fields.0.iter().enumerate().map(term).collect::<String>(),
        ),
        ("OUTPUT", output),
        ("LATENCY", LATENCY.to_string()),
    ];
    fill(include_str!("interpolator.sv.in"), unit, &values)
}

/// The constant that the adder takes for rounding, and the logic that sets `result` from `sum_3`.
fn output_stage(design: &TableDesign, sum_bits: u32) -> (i64, String) {
    let scale = design.unit.scale;
    match design.unit.output {
        Output::Float { table } => {
            let logic = format!(
                "  // Normalise and truncate.
  function automatic [7:0] leading_one(input [SUM_BITS-1:0] value);
    leading_one = 0;
    for (int i = 0; i < SUM_BITS; i++) if (value[i]) leading_one = 8'(i);
  endfunction
  wire [SUM_BITS-1:0] size = sum_3 >> {ignored} << {ignored};
  wire [7:0] top = leading_one(size);
  wire [22:0] fraction = 23'((size << (8'(SUM_BITS - 1) - top)) >> (SUM_BITS - 24));
  wire [7:0] exponent = top + 8'd{};
  wire [31:0] result = size == 0 ? 32'd0 : {{1'b0, exponent, fraction}};",
                127 - scale,
                ignored = ignored_bits(table)
            );
            (0, logic)
        }
        Output::Fixed { bits, fraction_bits, signed, round } => {
            let (dropped, (least, greatest)) =
                (scale - fraction_bits, Output::limits(bits, signed));
            let logic = format!(
                "  // Drop the low bits and saturate.
  localparam signed [SUM_BITS-1:0] LEAST = -{sum_bits}'sd{}, GREATEST = {sum_bits}'sd{greatest};
  wire signed [SUM_BITS-1:0] whole = sum_3 >>> {dropped};
  wire [{top}:0] result = {bits}'(whole < LEAST ? LEAST : whole > GREATEST ? GREATEST : whole);",
                -least,
                top = bits - 1
            );
            (i64::from(round == Rounding::Nearest) << (dropped - 1), logic)
        }
    }
}
