//! The first stage: from an operand to a position in a table, or straight to a special result.

use super::function::Function;
use super::pack::{Lookup, truncate};
use crate::format::{Layout, NAN, ONE, SIGN};
use crate::interpolator::Interpolator;
use crate::rom::{TANH_BINADES, TANH_MIN_EXPONENT, Table};

/// The f32 nearest to 1 / 2π.
pub const RADIANS_TO_TURNS: u32 = 0x3e22_f983;

/// What the reduction makes of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduced {
    /// No table is needed.
    Special(Special),
    /// The interpolator takes over.
    Lookup(Lookup),
}

/// A result that needs no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Special {
    /// The result's bits.
    pub result: u32,
    /// The rule that gave it.
    pub rule: &'static str,
}

/// Reduces the operand of one of the unit's functions.
#[inline(always)]
pub fn reduce(function: Function, operand: u32) -> Reduced {
    let x = Operand::decode(operand, function.layout());
    if x.magnitude > x.layout.infinity() {
        return special(NAN, "NaN gives NaN");
    }
    match function {
        Function::Rcp | Function::Rcp64H => rcp(x),
        Function::Rsq | Function::Rsq64H => rsq(x),
        Function::Sqrt => sqrt(x),
        Function::Ex2 => ex2(x),
        Function::Lg2 => lg2(x),
        Function::Tanh => tanh(x),
        _ if x.is_infinite() => special(NAN, "an infinite angle gives NaN"),
        Function::Sin => sine(x.fixed_point(25), x.is_negative()),
        Function::Cos => sine(x.fixed_point(25).wrapping_add(QUARTER_TURN), false),
        Function::RroSin => sine(rro(x), x.is_negative()),
        Function::RroCos => sine(rro(x).wrapping_add(QUARTER_TURN), false),
    }
}

#[inline(always)]
fn rcp(x: Operand) -> Reduced {
    if x.counts_as_zero() {
        special(x.sign | x.layout.infinity(), "zero or a subnormal gives infinity")
    } else if x.is_infinite() {
        special(x.sign, "infinity gives zero")
    } else {
        lookup(Table::Rcp, x.fraction << 1, x.is_negative(), -x.exponent)
    }
}

#[inline(always)]
fn rsq(x: Operand) -> Reduced {
    if x.counts_as_zero() {
        special(x.sign | x.layout.infinity(), "zero or a subnormal gives infinity")
    } else if x.is_negative() {
        special(NAN, "a negative operand gives NaN")
    } else if x.is_infinite() {
        special(0, "infinity gives zero")
    } else if x.root_position() == 0 {
        special(truncate(x.layout, 1, -(x.exponent >> 1)), "a power of four has an exact result")
    } else {
        lookup(Table::Rsq, x.root_position(), false, -(x.exponent >> 1))
    }
}

#[inline(always)]
fn sqrt(x: Operand) -> Reduced {
    if x.counts_as_zero() {
        special(x.sign, "zero or a subnormal gives zero")
    } else if x.is_negative() {
        special(NAN, "a negative operand gives NaN")
    } else if x.is_infinite() {
        special(x.magnitude, "infinity gives infinity")
    } else {
        lookup(Table::Sqrt, x.root_position(), false, x.exponent >> 1)
    }
}

#[inline(always)]
fn ex2(x: Operand) -> Reduced {
    if x.exponent >= 7 {
        return match x.is_negative() {
            true => special(0, "-128 or less gives zero"),
            false => special(x.layout.infinity(), "128 or more gives infinity"),
        };
    }
    // Signed, with 23 fraction bits. The hardware negates by one's complement, which is a unit
    // too low, unless the operand is whole.
    let magnitude = x.fixed_point(23) as i32;
    let complement = -i32::from(x.is_negative());
    let whole = magnitude & FRACTION as i32 == 0;
    let fixed = (magnitude ^ complement) + i32::from(x.is_negative() & whole);
    lookup(Table::Ex2, fixed as u32 & FRACTION, false, fixed >> 23)
}

#[inline(always)]
fn lg2(x: Operand) -> Reduced {
    if x.counts_as_zero() {
        special(SIGN | x.layout.infinity(), "zero or a subnormal gives minus infinity")
    } else if x.is_negative() {
        special(NAN, "a negative operand gives NaN")
    } else if x.is_infinite() {
        special(x.magnitude, "infinity gives infinity")
    } else if x.magnitude == ONE {
        special(0, "1 gives exactly zero")
    } else {
        lookup(Table::Lg2, x.fraction, false, x.exponent)
    }
}

#[inline(always)]
fn tanh(x: Operand) -> Reduced {
    if x.exponent < TANH_MIN_EXPONENT {
        return special(x.sign | x.magnitude, "below 2^-8 the operand is the result");
    }
    let Some(binade) = TANH_BINADES.get((x.exponent - TANH_MIN_EXPONENT) as usize) else {
        return special(x.sign | ONE, "from 8 on the result is 1, with the operand's sign");
    };
    let first = (binade.first_row as u32) << OFFSET_BITS;
    lookup(Table::Tanh, first + (x.fraction >> (6 - binade.index_bits)), x.is_negative(), 0)
}

/// `angle` is in units of 2^-25 turn; its bits above a whole turn are ignored.
#[inline(always)]
fn sine(angle: u32, negative: bool) -> Reduced {
    let second_half = angle & (2 * QUARTER_TURN) != 0;
    // A falling quarter is mirrored by one's complement, which is a unit too low.
    let mirror = 0_u32.wrapping_sub(u32::from(angle & QUARTER_TURN != 0));
    lookup(Table::Sin, (angle ^ mirror) & FRACTION, negative ^ second_half, 0)
}

/// The RRO instruction: |x| / 2π in units of 2^-25 turn. Its multiplier drops the product's low
/// 16 bits, and zeros take their place in a large angle.
#[inline(always)]
fn rro(x: Operand) -> u32 {
    let factor = Operand::decode(RADIANS_TO_TURNS, Layout::F32).significand();
    let product = (u64::from(x.significand()) * u64::from(factor)) >> 16;
    shift_left(product as u32, x.exponent - 8)
}

const OFFSET_BITS: u32 = Interpolator::SILICON.offset_bits();
const FRACTION: u32 = (1 << 23) - 1;
const QUARTER_TURN: u32 = 1 << 23;

#[inline(always)]
fn special(result: u32, rule: &'static str) -> Reduced {
    Reduced::Special(Special { result, rule })
}

/// `position` is the row, followed by the offset.
#[inline(always)]
fn lookup(table: Table, position: u32, negative: bool, exponent: i32) -> Reduced {
    let (row, offset) = ((position >> OFFSET_BITS) as usize, position % (1 << OFFSET_BITS));
    Reduced::Lookup(Lookup { table, row, offset, negative, exponent })
}

/// The low 32 bits of floor(`value` · 2^`distance`).
#[inline(always)]
fn shift_left(value: u32, distance: i32) -> u32 {
    (u64::from(value) << 32).unbounded_shr((32 - distance) as u32) as u32
}

/// The fields of an operand.
#[derive(Clone, Copy)]
struct Operand {
    layout: Layout,
    /// The sign bit, in place.
    sign: u32,
    /// The other bits.
    magnitude: u32,
    /// Unbiased.
    exponent: i32,
    /// The stored fraction, extended with zeros to 23 bits.
    fraction: u32,
}

impl Operand {
    #[inline(always)]
    fn decode(word: u32, layout: Layout) -> Self {
        let magnitude = word & !SIGN;
        Self {
            layout,
            sign: word & SIGN,
            magnitude,
            exponent: (magnitude >> layout.fraction_bits) as i32 - layout.bias(),
            fraction: (word << (23 - layout.fraction_bits)) & FRACTION,
        }
    }

    #[inline(always)]
    fn is_negative(self) -> bool {
        self.sign != 0
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.magnitude == self.layout.infinity()
    }

    #[inline(always)]
    fn counts_as_zero(self) -> bool {
        self.magnitude < self.layout.min_normal()
    }

    /// With 23 fraction bits. A subnormal gets a leading one too, which every user shifts out.
    #[inline(always)]
    fn significand(self) -> u32 {
        1 << 23 | self.fraction
    }

    /// The low 32 bits of floor(|x| · 2^`fraction_bits`).
    #[inline(always)]
    fn fixed_point(self, fraction_bits: i32) -> u32 {
        shift_left(self.significand(), self.exponent + fraction_bits - 23)
    }

    /// The position in a table that covers two binades, [1, 4).
    #[inline(always)]
    fn root_position(self) -> u32 {
        (self.exponent as u32 & 1) << 23 | self.fraction
    }
}
