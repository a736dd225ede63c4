//! The unit's reduction and packing, with no branch.
//!
//! Every lane goes through the interpolator, and the special cases are laid over the result, the
//! strongest last. `crate::unit` says what each step means.

use super::interpolator::interpolate;
use super::isa::{Isa, Lanes, splat};
use crate::format::{INFINITY, Layout, MIN_NORMAL, NAN, ONE, SIGN, power_of_two};
use crate::rom::{Rom, TANH_BINADES, TANH_MIN_EXPONENT, Table, packed::split};
use crate::unit::{Function, RADIANS_TO_TURNS};

const FRACTION: u32 = MIN_NORMAL - 1;
const QUARTER_TURN: u32 = 1 << 23;

#[inline(always)]
pub(super) fn evaluate<I: Isa>(rom: &Rom, function: Function, x: Lanes<I>) -> Lanes<I> {
    match function {
        Function::Rcp | Function::Rcp64H => rcp(rom, function.layout(), x),
        Function::Rsq | Function::Rsq64H => rsq(rom, function.layout(), x),
        Function::Sqrt => sqrt(rom, x),
        Function::Ex2 => ex2(rom, x),
        Function::Lg2 => lg2(rom, x),
        Function::Tanh => tanh(rom, x),
        Function::Sin => sine(rom, x, turns(x), x),
        Function::Cos => sine(rom, x, turns(x) + QUARTER_TURN, splat(0)),
        Function::RroSin => sine(rom, x, rro(x), x),
        Function::RroCos => sine(rom, x, rro(x) + QUARTER_TURN, splat(0)),
    }
}

#[inline(always)]
fn rcp<I: Isa>(rom: &Rom, layout: Layout, x: Lanes<I>) -> Lanes<I> {
    let high = interpolate(rom, Table::Rcp, x << (24 - layout.fraction_bits)).high;
    let y = value(Table::Rcp, layout, high) + layout.one() - (x & layout.infinity());
    // An infinite operand needs no case of its own: its result underflows.
    let y = y.unless(y.less_signed(layout.min_normal()), 0);
    let y = y.unless((x & layout.infinity()).equals(0), layout.infinity()) | x.sign();
    y.unless(splat(layout.infinity()).less_signed(x.magnitude()), NAN)
}

#[inline(always)]
fn rsq<I: Isa>(rom: &Rom, layout: Layout, x: Lanes<I>) -> Lanes<I> {
    let unbiased = x - layout.one();
    let position = unbiased << (23 - layout.fraction_bits);
    let high = interpolate(rom, Table::Rsq, position).high;
    let one = 1 << (Table::Rsq.scale() - split(Table::Rsq));
    let high = high.unless((position & 0x00ff_ffff).equals(0), one);
    let y = value(Table::Rsq, layout, high) - half_exponent(layout, unbiased);
    y.unless(x.equals(layout.infinity()), 0)
        .unless(splat(layout.infinity()).less_unsigned(x), NAN)
        .unless((x & layout.infinity()).equals(0), x.sign() | layout.infinity())
}

#[inline(always)]
fn sqrt<I: Isa>(rom: &Rom, x: Lanes<I>) -> Lanes<I> {
    // The rows of an odd exponent are packed at half their size, so the exponent rounds up.
    let high = interpolate(rom, Table::Sqrt, x - ONE).high;
    let y =
        value(Table::Sqrt, Layout::F32, high) + half_exponent(Layout::F32, x - (ONE - MIN_NORMAL));
    positive_only(x, y).unless((x & INFINITY).equals(0), x.sign())
}

#[inline(always)]
fn ex2<I: Isa>(rom: &Rom, x: Lanes<I>) -> Lanes<I> {
    // Stopping at 130 keeps the fixed point in range, and still overflows or underflows.
    let magnitude = (x.magnitude().min(130.0_f32.to_bits()) + (23 << 23)).float_to_integer();
    let negative = x.has_bit(31);
    let whole = I::both(negative, (magnitude & FRACTION).equals(0));
    let fixed = magnitude.unless(negative, magnitude ^ !0);
    let fixed = fixed.unless(whole, fixed + 1);

    let high = interpolate(rom, Table::Ex2, fixed).high;
    let y = value(Table::Ex2, Layout::F32, high) + (fixed & !FRACTION);
    y.min(INFINITY)
        .unless(y.less_signed(MIN_NORMAL), 0)
        .unless(splat(128.0_f32.to_bits() - 1).less_signed(x), INFINITY)
        .unless(x.is_nan(), NAN)
}

#[inline(always)]
fn lg2<I: Isa>(rom: &Rom, x: Lanes<I>) -> Lanes<I> {
    // The logarithm has 8 + 36 bits: 30 go in `upper` and 14 in `lower`.
    let sum = interpolate(rom, Table::Lg2, x);
    let upper = (sum.high >> 6) + ((x - ONE).shr_signed(1) & !(FRACTION >> 1));
    let lower = sum.high << 8 | (sum.low >> 2) & 0xff;
    let complement = upper.shr_signed(31);
    let unit = upper.sign() | power_of_two(14 - 36);
    let y = normalize(upper ^ complement, lower ^ complement, 14).float_mul(unit);
    positive_only(x, y.unless(x.equals(ONE), 0)).unless((x & INFINITY).equals(0), SIGN | INFINITY)
}

/// For each binade of tanh, from index 1: how far to shift a fraction to get a position, what
/// to add to that position's row, and the shift of its packed rows.
const TANH_COLUMNS: [[u8; 16]; 3] = {
    let mut columns = [[0; 16]; 3];
    let mut i = 0;
    while i < TANH_BINADES.len() {
        let binade = TANH_BINADES[i];
        columns[0][i + 1] = 6 - binade.index_bits as u8;
        columns[1][i + 1] = binade.first_row as u8;
        columns[2][i + 1] = binade.shift as u8;
        i += 1;
    }
    columns
};

#[inline(always)]
fn tanh<I: Isa>(rom: &Rom, x: Lanes<I>) -> Lanes<I> {
    let [drops, first_rows, shifts] = TANH_COLUMNS;
    let magnitude = x.magnitude();
    let binade = (magnitude - power_of_two(TANH_MIN_EXPONENT - 1)) >> 23 & 15;
    let position =
        ((x & FRACTION) >> binade.look_up_byte(drops)) + (binade.look_up_byte(first_rows) << 17);
    let sum = interpolate(rom, Table::Tanh, position);
    let split = split(Table::Tanh);
    let unit = (binade.look_up_byte(shifts) << 23)
        + power_of_two(split as i32 - Table::Tanh.scale() as i32);
    let y = normalize(sum.high, sum.low, split).float_mul(unit);
    let y = y.unless(splat(8.0_f32.to_bits() - 1).less_signed(magnitude), ONE) | x.sign();
    y.unless(magnitude.less_signed(power_of_two(TANH_MIN_EXPONENT)), x).unless(x.is_nan(), NAN)
}

/// |x| mod 1, in units of 2^-25.
#[inline(always)]
fn turns<I: Isa>(x: Lanes<I>) -> Lanes<I> {
    (x.magnitude().float_fraction() + (25 << 23)).float_to_integer()
}

#[inline(always)]
fn rro<I: Isa>(x: Lanes<I>) -> Lanes<I> {
    // The top 32 bits of a 24 × 24-bit product, from pieces that each fit a lane.
    let (a, b) = (x & FRACTION | MIN_NORMAL, RADIANS_TO_TURNS & FRACTION | MIN_NORMAL);
    let middle = (a & 0xff).mul(b >> 8) + (a.mul(b & 0xff) >> 8);
    let product = (a >> 8).mul(b >> 8) + (middle >> 8);
    let places = (x.magnitude() >> 23) - (127 + 8);
    product << places | product >> (splat(0) - places)
}

/// Where the sine's quarter rises the cosine's falls, so one position is the other's complement.
#[inline(always)]
pub(super) fn sin_cos<I: Isa>(rom: &Rom, x: Lanes<I>) -> (Lanes<I>, Lanes<I>) {
    let angle = turns(x);
    let position = mirrored(angle);
    let sin = sine_at(rom, x, position, angle << 7 ^ x);
    (sin, sine_at(rom, x, position ^ !0, (angle + QUARTER_TURN) << 7))
}

/// `angle` is in units of 2^-25 turn, and `sign` has its sign in bit 31.
#[inline(always)]
fn sine<I: Isa>(rom: &Rom, x: Lanes<I>, angle: Lanes<I>, sign: Lanes<I>) -> Lanes<I> {
    sine_at(rom, x, mirrored(angle), angle << 7 ^ sign)
}

#[inline(always)]
fn mirrored<I: Isa>(angle: Lanes<I>) -> Lanes<I> {
    angle.unless(angle.has_bit(23), angle ^ !0)
}

/// `sign` has the result's sign in bit 31.
#[inline(always)]
fn sine_at<I: Isa>(rom: &Rom, x: Lanes<I>, position: Lanes<I>, sign: Lanes<I>) -> Lanes<I> {
    let sum = interpolate(rom, Table::Sin, position);
    let split = split(Table::Sin);
    let unit = sign.sign() | power_of_two(split as i32 - Table::Sin.scale() as i32);
    let y = normalize(sum.high, sum.low, split).float_mul(unit);
    y.unless(splat(INFINITY - 1).less_signed(x.magnitude()), NAN)
}

/// A table's value as a float, from a sum whose `high` part has 24 bits or more.
#[inline(always)]
fn value<I: Isa>(table: Table, layout: Layout, high: Lanes<I>) -> Lanes<I> {
    let exponent = layout.bias() - 127 - (table.scale() - split(table)) as i32;
    (high.integer_to_float() >> (23 - layout.fraction_bits))
        + (exponent << layout.fraction_bits) as u32
}

/// `upper`, followed by the low `lower_bits` of `lower` as a fraction, rounded toward zero.
///
/// Truncating `upper` first does no harm: if that loses bits, the fraction is below the last place.
#[inline(always)]
fn normalize<I: Isa>(upper: Lanes<I>, lower: Lanes<I>, lower_bits: u32) -> Lanes<I> {
    let carrier = power_of_two(23 - lower_bits as i32);
    let fraction = (lower & ((1 << lower_bits) - 1) | carrier).float_sub(carrier);
    upper.integer_to_float().float_add_toward_zero(fraction)
}

/// floor(e / 2) in the exponent field, from a word with the signed exponent e in that field.
#[inline(always)]
fn half_exponent<I: Isa>(layout: Layout, unbiased: Lanes<I>) -> Lanes<I> {
    unbiased.shr_signed(1) & !(layout.min_normal() - 1)
}

/// `y`, except that +∞ gives +∞, and a negative operand or NaN gives NaN.
#[inline(always)]
fn positive_only<I: Isa>(x: Lanes<I>, y: Lanes<I>) -> Lanes<I> {
    y.unless(x.equals(INFINITY), x).unless(splat(INFINITY).less_unsigned(x), NAN)
}
