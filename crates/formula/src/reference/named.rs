//! The catalog's true functions, in f64.

use mufu::rom::{TANH_BINADES, TANH_MIN_EXPONENT, Table, tanh_binade_of};
use mufu::{MAX_OPERANDS, Meaning};

use super::turns::Angle;

/// The true value, to within a few of an f64's ulps. An angle in radians must be an f32's value.
#[inline(always)]
pub fn true_value(meaning: Meaning, [a, b, c]: [f64; MAX_OPERANDS]) -> f64 {
    match meaning {
        Meaning::Sin => Angle::from_radians(a).sin(),
        Meaning::Cos => Angle::from_radians(a).cos(),
        Meaning::Tan => Angle::from_radians(a).tan(),
        Meaning::SinTurns => Angle::from_turns(a).sin(),
        Meaning::CosTurns => Angle::from_turns(a).cos(),
        Meaning::Tanh => libm::tanh(a),
        Meaning::Exp => libm::exp(a),
        Meaning::Exp2 => libm::exp2(a),
        Meaning::Exp10 => libm::exp10(a),
        Meaning::Log => libm::log(a),
        Meaning::Log2 => libm::log2(a),
        Meaning::Log10 => libm::log10(a),
        Meaning::Reciprocal => 1.0 / a,
        Meaning::ReciprocalSqrt => 1.0 / a.sqrt(),
        Meaning::Sqrt => a.sqrt(),
        Meaning::Power => libm::pow(a, b),
        Meaning::Divide => a / b,
        Meaning::Multiply => a * b,
        Meaning::Add => a + b,
        // The product of two f32s is exact, and the sum survives a second rounding.
        Meaning::MultiplyAdd => mufu::arithmetic::sum_rounded_to_odd(a * b, c),
    }
}

/// 1 / √x, correctly rounded.
pub fn rounded_reciprocal_sqrt(x: f64) -> f64 {
    let mut y = 1.0 / x.sqrt();
    if !(x.is_finite() && x > 0.0) {
        return y;
    }
    // A value is significand · 2^exponent, with a whole significand of 53 bits.
    let parts = |value: f64| {
        let (fraction, exponent) = libm::frexp(value);
        (libm::ldexp(fraction, 53) as u128, exponent - 53)
    };
    // The root lies above the midpoint m of y and the next value if x·m² < 1. That product is
    // within 2^-49 of 1, so its difference from 1 fits in the low 128 bits.
    let is_above_midpoint = |y: f64| {
        let ((x, x_exponent), (y, y_exponent)) = (parts(x), parts(y));
        let midpoint = 2 * y + 1;
        let one = 1_u128.unbounded_shl((2 - 2 * y_exponent - x_exponent) as u32);
        ((midpoint * midpoint).wrapping_mul(x).wrapping_sub(one) as i128) < 0
    };
    y = y.next_down().next_down();
    while is_above_midpoint(y) {
        y = y.next_up();
    }
    y
}

/// The argument that a position in a table stands for, and the function that the table holds.
/// `u` in [0, 1] is the position within the row.
pub fn table_point(table: Table, row: usize, u: f64) -> (f64, Meaning) {
    let across = |first_row: usize, rows: usize| ((row - first_row) as f64 + u) / rows as f64;
    let root = || if row < 64 { 1.0 + across(0, 64) } else { 2.0 + 2.0 * across(64, 64) };
    match table {
        Table::Rcp => (1.0 + across(0, 128), Meaning::Reciprocal),
        Table::Rsq => (root(), Meaning::ReciprocalSqrt),
        Table::Sqrt => (root(), Meaning::Sqrt),
        Table::Ex2 => (across(0, 64), Meaning::Exp2),
        Table::Lg2 => (1.0 + across(0, 64), Meaning::Log2),
        Table::Sin => (across(0, 64) / 4.0, Meaning::SinTurns),
        Table::Tanh => {
            let index = tanh_binade_of(row);
            let binade = TANH_BINADES[index];
            let significand = 1.0 + across(binade.first_row, 1 << binade.index_bits);
            (libm::ldexp(significand, index as i32 + TANH_MIN_EXPONENT), Meaning::Tanh)
        }
    }
}

/// What a perfect table would hold at this position.
pub fn table_value(table: Table, row: usize, u: f64) -> f64 {
    let (argument, meaning) = table_point(table, row, u);
    true_value(meaning, [argument, 0.0, 0.0])
}
