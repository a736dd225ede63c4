//! The unit's reduction and packing, with no branch on a single lane.
//!
//! Every lane goes through the interpolator, and the special cases are laid over the result, the
//! strongest last. That is skipped where no lane has one. `crate::unit` says what each step means.
//!
//! # Fixed-point formats
//!
//! `Um.n` is unsigned, with `m` integer and `n` fraction bits; `Sm.n` is two's complement, and `m`
//! counts the sign. A *position* is a row above a 17-bit offset. The interpolator's `high` is:
//!
//! | table | position | `high` |
//! |---|---|---|
//! | rcp, rsq, sqrt | 7 + 17 bits | U1.30 |
//! | ex2 | 6 + 17 bits | the bits of the f32 2^f, less f as U0.23, with 2 more fraction bits |
//! | lg2 | 6 + 17 bits | U1.28 |
//! | sin | 6 + 17 bits | U1.28 |
//! | tanh | 6 + 17 bits | U1.29, divided by the step of the binade's a1 |
//!
//! Adding `n << 23` to an f32's bits multiplies it by 2^n, which is how a float gets `n` fraction
//! bits before it becomes an integer.

use super::interpolator::interpolate;
use super::register::{Lanes, Register, splat};
use crate::format::{INFINITY, Layout, MIN_NORMAL, NAN, ONE, SIGN, power_of_two};
use crate::rom::{Rom, TANH_BINADES, TANH_MIN_EXPONENT, Table, packed::split};
use crate::unit::{Function, RADIANS_TO_TURNS};

const FRACTION: u32 = MIN_NORMAL - 1;
const QUARTER_TURN: u32 = 1 << 23;

#[inline(always)]
pub(super) fn evaluate<R: Register>(rom: &Rom, function: Function, x: Lanes<R>) -> Lanes<R> {
    match function {
        Function::Rcp | Function::Rcp64H => rcp(rom, function.layout(), x),
        Function::Rsq | Function::Rsq64H => rsq(rom, function.layout(), x),
        Function::Sqrt => sqrt(rom, x),
        Function::Ex2 => ex2(rom, x),
        Function::Lg2 => lg2(rom, x),
        Function::Tanh => tanh(rom, x),
        Function::Sin => unless_infinite(x, sine(rom, turns(x), x)),
        Function::Cos => unless_infinite(x, sine(rom, turns(x) + QUARTER_TURN, splat(0))),
        Function::RroSin => unless_infinite(x, sine(rom, rro(x), x)),
        Function::RroCos => unless_infinite(x, sine(rom, rro(x) + QUARTER_TURN, splat(0))),
    }
}

#[inline(always)]
fn rcp<R: Register>(rom: &Rom, layout: Layout, x: Lanes<R>) -> Lanes<R> {
    let high = interpolate(rom, Table::Rcp, x << (24 - layout.fraction_bits)).high;
    let y = value(Table::Rcp, layout, high) + layout.one() - (x & layout.infinity());
    // Below the top 16 exponents, no result underflows.
    if are_ordinary(
        x.magnitude(),
        layout.min_normal(),
        layout.infinity() - 16 * layout.min_normal(),
    ) {
        return y | x.sign();
    }
    // An infinite operand needs no case of its own: its result underflows.
    let y = y.replace_where(y.less_signed(layout.min_normal()), 0);
    let y = y.replace_where((x & layout.infinity()).equals(0), layout.infinity()) | x.sign();
    y.replace_where(splat(layout.infinity()).less_signed(x.magnitude()), NAN)
}

#[inline(always)]
fn rsq<R: Register>(rom: &Rom, layout: Layout, x: Lanes<R>) -> Lanes<R> {
    let unbiased = x - layout.one();
    let position = unbiased << (23 - layout.fraction_bits);
    let high = interpolate(rom, Table::Rsq, position).high;
    let one = 1 << (Table::Rsq.scale() - split(Table::Rsq));
    let high = high.replace_where((position & 0x00ff_ffff).equals(0), one);
    let y = value(Table::Rsq, layout, high) - half_exponent(layout, unbiased);
    if are_ordinary(x, layout.min_normal(), layout.infinity()) {
        return y;
    }
    y.replace_where(x.equals(layout.infinity()), 0)
        .replace_where(splat(layout.infinity()).less_unsigned(x), NAN)
        .replace_where((x & layout.infinity()).equals(0), x.sign() | layout.infinity())
}

#[inline(always)]
fn sqrt<R: Register>(rom: &Rom, x: Lanes<R>) -> Lanes<R> {
    // The rows of an odd exponent are packed at half their size, so the exponent rounds up.
    let high = interpolate(rom, Table::Sqrt, x - ONE).high;
    let y =
        value(Table::Sqrt, Layout::F32, high) + half_exponent(Layout::F32, x - (ONE - MIN_NORMAL));
    if are_ordinary(x, MIN_NORMAL, INFINITY) {
        return y;
    }
    positive_only(x, y).replace_where((x & INFINITY).equals(0), x.sign())
}

#[inline(always)]
fn ex2<R: Register>(rom: &Rom, x: Lanes<R>) -> Lanes<R> {
    // Both are S9.23, where no special case takes over. A negative operand is a unit lower unless it is whole.
    let cut = (x + (23 << 23)).float_to_integer();
    let fixed = cut - (cut << 9).min(x >> 31);
    let y = (interpolate(rom, Table::Ex2, fixed).high >> 2) + fixed;
    if are_ordinary(x.magnitude(), 0, 126.0_f32.to_bits()) {
        return y;
    }
    y.replace_where(x.less_float((-126.0_f32).to_bits()), 0)
        .replace_where(splat(128.0_f32.to_bits() - 1).less_signed(x), INFINITY)
        .replace_where(x.is_nan(), NAN)
}

#[inline(always)]
fn lg2<R: Register>(rom: &Rom, x: Lanes<R>) -> Lanes<R> {
    // The logarithm is S8.36: `upper` is its S10.22 part, and `lower` ends in the other 14 bits.
    let sum = interpolate(rom, Table::Lg2, x);
    let upper = (sum.high >> 6) + ((x - ONE).shr_signed(1) & !(FRACTION >> 1));
    let lower = sum.high << 8 | (sum.low >> 2) & 0xff;
    let complement = upper.shr_signed(31);
    let unit = upper.sign() | power_of_two(14 - 36);
    let y = normalize(upper ^ complement, lower ^ complement, 14).float_mul(unit);
    let y = y.replace_where(x.equals(ONE), 0);
    if are_ordinary(x, MIN_NORMAL, INFINITY) {
        return y;
    }
    positive_only(x, y).replace_where((x & INFINITY).equals(0), SIGN | INFINITY)
}

/// For each binade of tanh, from index 1: how far to shift a fraction to get a position, what
/// to add to that position's row, and the biased exponent of the last place of `high`.
const TANH_COLUMNS: [[u8; 16]; 3] = {
    let mut columns = [[0; 16]; 3];
    let mut i = 0;
    while i < TANH_BINADES.len() {
        let binade = TANH_BINADES[i];
        columns[0][i + 1] = 6 - binade.index_bits as u8;
        columns[1][i + 1] = binade.first_row as u8;
        columns[2][i + 1] = (127 + binade.shift + split(Table::Tanh) - Table::Tanh.scale()) as u8;
        i += 1;
    }
    columns
};

#[inline(always)]
fn tanh<R: Register>(rom: &Rom, x: Lanes<R>) -> Lanes<R> {
    let [drops, first_rows, exponents] = TANH_COLUMNS;
    let magnitude = x.magnitude();
    let binade = (magnitude - power_of_two(TANH_MIN_EXPONENT - 1)) >> 23;
    let position =
        ((x & FRACTION) >> binade.look_up_byte(drops, 0)) + binade.look_up_byte(first_rows, 17);
    let sum = interpolate(rom, Table::Tanh, position);
    let unit = binade.look_up_byte(exponents, 23);
    let y = normalize(sum.high, sum.low, split(Table::Tanh)).float_mul(unit);
    let y = y.replace_where(splat(8.0_f32.to_bits() - 1).less_signed(magnitude), ONE) | x.sign();
    y.replace_where(magnitude.less_signed(power_of_two(TANH_MIN_EXPONENT)), x)
        .replace_where(x.is_nan(), NAN)
}

/// Whether each lane's turns fit the fixed point as they are.
#[inline(always)]
fn are_few_turns<R: Register>(x: Lanes<R>) -> bool {
    are_ordinary(x.magnitude(), 0, 64.0_f32.to_bits())
}

/// |x| as U6.25, rounded down, and less some whole turns.
#[inline(always)]
fn turns<R: Register>(x: Lanes<R>) -> Lanes<R> {
    let few = if are_few_turns(x) { x.magnitude() } else { x.magnitude().float_fraction() };
    (few + (25 << 23)).float_to_integer()
}

/// `y`, or NaN where the angle `x` is infinite or NaN.
#[inline(always)]
fn unless_infinite<R: Register>(x: Lanes<R>, y: Lanes<R>) -> Lanes<R> {
    if are_few_turns(x) {
        return y;
    }
    y.replace_where(splat(INFINITY - 1).less_signed(x.magnitude()), NAN)
}

/// |x| / 2π as U7.25, modulo 2^7.
#[inline(always)]
fn rro<R: Register>(x: Lanes<R>) -> Lanes<R> {
    // The top 32 bits of a 24 × 24-bit product, from pieces that each fit a lane.
    let (a, b) = (x & FRACTION | MIN_NORMAL, RADIANS_TO_TURNS & FRACTION | MIN_NORMAL);
    let middle = (a & 0xff).mul(b >> 8) + (a.mul(b & 0xff) >> 8);
    let product = (a >> 8).mul(b >> 8) + (middle >> 8);
    let distance = (x.magnitude() >> 23) - (127 + 8);
    product << distance | product >> (splat(0) - distance)
}

/// Where the sine's quarter rises the cosine's falls, so one position is the other's complement.
#[inline(always)]
pub(super) fn sin_cos<R: Register>(rom: &Rom, x: Lanes<R>) -> (Lanes<R>, Lanes<R>) {
    let angle = turns(x);
    let position = mirrored(angle);
    let sin = sine_at(rom, position, position << 7 ^ x);
    let cos = sine_at(rom, position ^ !0, (angle + QUARTER_TURN) << 7);
    (unless_infinite(x, sin), unless_infinite(x, cos))
}

/// `angle` is in turns, with 25 fraction bits, and `sign` has its sign in bit 31.
#[inline(always)]
fn sine<R: Register>(rom: &Rom, angle: Lanes<R>, sign: Lanes<R>) -> Lanes<R> {
    let position = mirrored(angle);
    sine_at(rom, position, position << 7 ^ sign)
}

/// The position within a quarter turn, as U0.23 of that quarter, counted from its low end. The
/// bits above still count the quarters, so a shift by 7 gives the sign.
#[inline(always)]
fn mirrored<R: Register>(angle: Lanes<R>) -> Lanes<R> {
    angle.replace_where(angle.has_bit(23), angle ^ (QUARTER_TURN - 1))
}

/// `sign` has the result's sign in bit 31.
#[inline(always)]
fn sine_at<R: Register>(rom: &Rom, position: Lanes<R>, sign: Lanes<R>) -> Lanes<R> {
    let sum = interpolate(rom, Table::Sin, position);
    let split = split(Table::Sin);
    let unit = sign.sign() | power_of_two(split as i32 - Table::Sin.scale() as i32);
    normalize(sum.high, sum.low, split).float_mul(unit)
}

/// A table's value as a float, from a sum whose `high` part has 24 bits or more.
#[inline(always)]
fn value<R: Register>(table: Table, layout: Layout, high: Lanes<R>) -> Lanes<R> {
    let exponent = layout.bias() - 127 - (table.scale() - split(table)) as i32;
    (high.integer_to_float() >> (23 - layout.fraction_bits))
        + (exponent << layout.fraction_bits) as u32
}

/// `upper`, followed by the low `lower_bits` of `lower` as a fraction, rounded toward zero.
///
/// Truncating `upper` first does no harm: if that loses bits, the fraction is below the last place.
#[inline(always)]
fn normalize<R: Register>(upper: Lanes<R>, lower: Lanes<R>, lower_bits: u32) -> Lanes<R> {
    let carrier = power_of_two(23 - lower_bits as i32);
    let fraction = (lower & ((1 << lower_bits) - 1) | carrier).float_sub(carrier);
    upper.integer_to_float().float_add_toward_zero(fraction)
}

/// floor(e / 2) in the exponent field, from a word with the signed exponent e in that field.
#[inline(always)]
fn half_exponent<R: Register>(layout: Layout, unbiased: Lanes<R>) -> Lanes<R> {
    unbiased.shr_signed(1) & !(layout.min_normal() - 1)
}

/// Whether the special cases are to be skipped, since every word is at least `start` and below `end`.
#[inline(always)]
fn are_ordinary<R: Register>(words: Lanes<R>, start: u32, end: u32) -> bool {
    !(words - start).0.any_above(end - start - 1)
}

/// `y`, except that +∞ gives +∞, and a negative operand or NaN gives NaN.
#[inline(always)]
fn positive_only<R: Register>(x: Lanes<R>, y: Lanes<R>) -> Lanes<R> {
    y.replace_where(x.equals(INFINITY), x).replace_where(splat(INFINITY).less_unsigned(x), NAN)
}
