//! Integer arithmetic, logic and bit fields. It is all inlined, so that a loop over a constant
//! operation and type becomes vector code.

use crate::form::op::{IntegerOp, MAX_OPERANDS, Relation};
use crate::form::types::Type;

/// What `bfind` and `fns` give when there is no such bit.
const NOT_FOUND: u64 = 0xffff_ffff;

/// The number that an integer's bits stand for.
#[inline(always)]
pub(super) fn value(ty: Type, bits: u64) -> i128 {
    if ty.is_signed() { (ty.extend(bits) as i64).into() } else { bits.into() }
}

/// The bits of the nearest number that the type has.
#[inline(always)]
pub(super) fn saturate(ty: Type, x: i128) -> u64 {
    let greatest = i128::from(ty.mask() >> u32::from(ty.is_signed()));
    x.clamp(if ty.is_signed() { -greatest - 1 } else { 0 }, greatest) as u64 & ty.mask()
}

#[inline(always)]
fn less(ty: Type, a: u64, b: u64) -> bool {
    if ty.is_signed() { (ty.extend(a) as i64) < ty.extend(b) as i64 } else { a < b }
}

#[inline(always)]
pub(crate) fn compare(Relation(relation): Relation, ty: Type, a: u64, b: u64) -> bool {
    (relation & Relation::LESS != 0) & less(ty, a, b)
        | (relation & Relation::EQUAL != 0) & (a == b)
        | (relation & Relation::GREATER != 0) & less(ty, b, a)
}

/// A word whose low `count` bits are set.
#[inline(always)]
fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}

/// A field's low `count` bits, extended to 64 by its sign or by zeros.
#[inline(always)]
fn extend(bits: u64, count: u64, signed: bool) -> u64 {
    let negative = signed && count > 0 && bits >> (count - 1) & 1 == 1;
    if negative { bits | !ones(count) } else { bits & ones(count) }
}

/// A field's start or length. The manual takes its low byte, but for 64 bits the card takes it all.
#[inline(always)]
fn field_bound(ty: Type, operand: u64) -> u64 {
    if ty.is_wide() { operand } else { operand & 0xff }
}

#[inline(always)]
pub(crate) fn evaluate(op: IntegerOp, ty: Type, [a, b, c, d]: [u64; MAX_OPERANDS]) -> u64 {
    use IntegerOp::*;
    let (width, signed) = (u64::from(ty.bits()), ty.is_signed());
    let product_of_24 = || extend(a, 24, signed).wrapping_mul(extend(b, 24, signed));
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        AddSat => saturate(ty, value(ty, a) + value(ty, b)),
        SubSat => saturate(ty, value(ty, a) - value(ty, b)),
        Carry if !ty.is_wide() => (a + b + c) >> width,
        Carry => ((u128::from(a) + u128::from(b) + u128::from(c)) >> width) as u64,
        MulLo => a.wrapping_mul(b),
        MulHi if !ty.is_wide() => ty.extend(a).wrapping_mul(ty.extend(b)) >> width,
        MulHi => (value(ty, a).wrapping_mul(value(ty, b)) >> width) as u64,
        MulWide => return ty.extend(a).wrapping_mul(ty.extend(b)) & ones(2 * width),
        MadLo => a.wrapping_mul(b).wrapping_add(c),
        MadWideHi => (a * b + c) >> 32,
        Mul24Lo => product_of_24(),
        Mul24Hi => product_of_24() >> 16,
        Sad => c.wrapping_add(value(ty, a).abs_diff(value(ty, b)) as u64),
        Div => value(ty, a).checked_div(value(ty, b)).map_or(u64::MAX, |quotient| quotient as u64),
        Rem => value(ty, a).checked_rem(value(ty, b)).map_or(u64::MAX, |rest| rest as u64),
        Abs => {
            if less(ty, a, 0) {
                a.wrapping_neg()
            } else {
                a
            }
        }
        Neg => a.wrapping_neg(),
        Min => {
            if less(ty, a, b) {
                a
            } else {
                b
            }
        }
        Max => {
            if less(ty, a, b) {
                b
            } else {
                a
            }
        }
        Dot { terms, first, second_signed } => {
            let (terms, first) = (u64::from(terms), u64::from(first));
            let term = |i: u64| {
                let left = extend(a >> (32 / terms * i), 32 / terms, signed);
                left.wrapping_mul(extend(b >> (8 * (first + i)), 8, second_signed))
            };
            (0..terms).map(term).fold(c, u64::wrapping_add)
        }
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Lop3 => {
            // Bit 4a + 2b + c of the table `d` is the result for those bits of the operands.
            let literal = |x: u64, wanted: u64| if wanted != 0 { x } else { !x };
            let minterm = |i: u64| literal(a, i & 4) & literal(b, i & 2) & literal(c, i & 1);
            (0..8).filter(|i| d >> i & 1 == 1).map(minterm).fold(0, |all, one| all | one)
        }
        Shl if ty.is_wide() => a.unbounded_shl(b as u32),
        Shl => (a as u32).unbounded_shl(b as u32).into(),
        Shr if signed => (ty.extend(a) as i64 >> b.min(63)) as u64,
        Shr if ty.is_wide() => a.unbounded_shr(b as u32),
        Shr => (a as u32).unbounded_shr(b as u32).into(),
        Shf { left, clamp } => {
            let (both, distance) = (b << 32 | a, if clamp { c.min(32) } else { c & 31 });
            if left { both << distance >> 32 } else { both >> distance }
        }
        Popc => a.count_ones().into(),
        Clz => u64::from(a.leading_zeros()) - (64 - width),
        Bfind { shift_amount } => {
            let significant = if less(ty, a, 0) { !a & ty.mask() } else { a };
            let position =
                |top: u32| if shift_amount { width - 1 - u64::from(top) } else { top.into() };
            significant.checked_ilog2().map_or(NOT_FOUND, position)
        }
        Fns => nth_set_bit(a, b, c as i32),
        Brev => a.reverse_bits() >> (64 - width),
        Bfe => {
            // A signed field that reaches beyond the operand is filled with the operand's sign.
            let (start, length) = (field_bound(ty, b), field_bound(ty, c).min(64));
            let shifted = match signed {
                true => (ty.extend(a) as i64 >> start.min(63)) as u64,
                false => a.unbounded_shr(start as u32),
            };
            extend(shifted, length, signed)
        }
        Bfi => {
            let start = field_bound(ty, c) as u32;
            let field = ones(field_bound(ty, d)).unbounded_shl(start);
            b & !field | a.unbounded_shl(start) & field
        }
        Szext { clamp } => extend(a, if clamp { b.min(32) } else { b & 31 }, signed),
        Bmsk { clamp: true } => ones(b.min(32)) << a.min(32),
        Bmsk { clamp: false } => ones(b & 31) << (a & 31),
        Prmt => {
            let byte = |i: u64| {
                let selector = c >> (4 * i);
                let chosen = (b << 32 | a) >> (8 * (selector & 7)) & 0xff;
                (if selector & 8 != 0 { (chosen >> 7) * 0xff } else { chosen }) << (8 * i)
            };
            byte(0) | byte(1) | byte(2) | byte(3)
        }
    };
    result & ty.mask()
}

/// The position of the `count`th set bit from `start` on: upward, or for a negative count downward.
fn nth_set_bit(mask: u64, start: u64, count: i32) -> u64 {
    let (is_set, skipped) =
        (|position: &u64| mask >> position & 1 == 1, count.unsigned_abs() as usize);
    let found = match count {
        _ if start > 31 => None,
        // The card's answer, where the count has no magnitude.
        i32::MIN => Some(0),
        0 => Some(start).filter(is_set),
        1.. => (start..32).filter(is_set).nth(skipped - 1),
        _ => (0..=start).rev().filter(is_set).nth(skipped - 1),
    };
    found.unwrap_or(NOT_FOUND)
}
