//! Integer loops. Most are the scalar meaning itself, with the operation and type made constant.

use super::division;
use super::lanes::{Lanes, VectorLoop, by_meaning, vector_loop};
use crate::execute::tile::registers::Word;
use crate::form::op::IntegerOp::{self, *};
use crate::form::op::{Op, Relation};
use crate::form::types::Type::{self, *};
use crate::meaning::integer;

/// `bfi` has four operands, but its bounds are nearly always constants, and then make one mask.
fn insert_field<W: Word>(lanes: Lanes) {
    let Op::Integer(_, ty) = lanes.work.op else { unreachable!("it inserts a field") };
    let [Some(start), Some(length)] = [2, 3].map(|position| lanes.constant(position)) else {
        return by_meaning(lanes);
    };
    let field = integer::evaluate(Bfi, ty, [ty.mask(), 0, start, length]);
    let start = field.trailing_zeros() % 64;
    lanes.binary(
        #[inline(always)]
        move |a: W, b: W| W::cut(a.into() << start & field | b.into() & !field),
    );
}

/// The high word of a · b + c, in each half. The hosts multiply every other word of a vector, so this
/// needs no shuffle.
#[inline(always)]
fn high_words(a: u64, b: u64, c: u64) -> u64 {
    const LOW: u64 = u32::MAX as u64;
    let [low, high] = [(a & LOW) * (b & LOW) + (c & LOW), (a >> 32) * (b >> 32) + (c >> 32)];
    low >> 32 | high & !LOW
}

/// The carries out of a + b + c, with no wider word.
#[inline(always)]
fn carry(a: u32, b: u32, c: u32) -> u32 {
    let sum = a.wrapping_add(b);
    u32::from(sum < a) + u32::from(sum.wrapping_add(c) < sum)
}

pub(super) fn bits(op: Op) -> Option<VectorLoop> {
    Some(match op {
        Op::Move(ty) if ty.is_wide() => vector_loop!(|a: u64| a),
        Op::Move(_) => vector_loop!(|a: u32| a),
        Op::Select(ty) if ty.is_wide() => {
            vector_loop!(|a: u64, b: u64, p: u32| if p != 0 { a } else { b })
        }
        Op::Select(_) => vector_loop!(|a: u32, b: u32, p: u32| a ^ (a ^ b) & p.wrapping_sub(1)),
        Op::Pack(half) if half.bits() == 32 => {
            vector_loop!(|a: u32, b: u32| u64::from(b) << 32 | u64::from(a))
        }
        Op::Pack(half) if half.bits() == 16 => vector_loop!(|a: u32, b: u32| b << 16 | a),
        Op::Extract { part, whole, index } => match (part.bits(), whole.bits(), index) {
            (32, 64, 0) => vector_loop!(|a: u64| a as u32),
            (32, 64, _) => vector_loop!(|a: u64| (a >> 32) as u32),
            (16, 32, 0) => vector_loop!(|a: u32| a & 0xffff),
            (16, 32, _) => vector_loop!(|a: u32| a >> 16),
            _ => return None,
        },
        _ => return None,
    })
}

/// Returns the loop if `$op` is among these and `$ty` is `$type`. The words are those of the
/// three operands, and of the result.
macro_rules! return_if {
    ($op:ident, $ty:ident is $type:ident, ($A:ty, $B:ty, $C:ty) -> $R:ty: $($each:expr),+) => {$(
        if ($op, $ty) == ($each, $type) {
            return Some(vector_loop!(|a: $A, b: $B, c: $C| {
                <$R>::cut(integer::evaluate($each, $type, [a.into(), b.into(), c.into(), 0]))
            }));
        }
    )+};
}

#[allow(clippy::useless_conversion, reason = "one body serves both widths")]
pub(super) fn arithmetic(op: IntegerOp, ty: Type) -> Option<VectorLoop> {
    // These give the same bits whatever the sign.
    let is_signless =
        matches!(op, Add | Sub | MulLo | MadLo | Neg | And | Or | Xor | Not | Shl | Carry);
    let ty = if is_signless && ty.is_integer() { Type::integer(ty.bits(), false) } else { ty };
    match (op, ty) {
        (MulHi, U32) => {
            return Some(|lanes| {
                lanes.in_pairs(
                    #[inline(always)]
                    |a, b, _| high_words(a, b, 0),
                )
            });
        }
        (Div | Rem, _) => return division::choose(op == Rem, ty),
        (MadWideHi, U32) => return Some(|lanes| lanes.in_pairs(high_words)),
        (Carry, U32) => return Some(vector_loop!(|a: u32, b: u32, c: u32| carry(a, b, c))),
        (Shl, U64) => return Some(vector_loop!(|a: u64, b: u32| a.unbounded_shl(b))),
        (Shr, U64) => return Some(vector_loop!(|a: u64, b: u32| a.unbounded_shr(b))),
        (Shr, S64) => {
            return Some(vector_loop!(|a: u64, b: u32| (a as i64).unbounded_shr(b) as u64));
        }
        (Shr, S32) => {
            return Some(vector_loop!(|a: u32, b: u32| (a as i32).unbounded_shr(b) as u32));
        }
        // These mostly have a constant, which a loop of two operands keeps in one of the host's registers.
        (Add, U32) => return Some(vector_loop!(|a: u32, b: u32| a.wrapping_add(b))),
        (And, U32) => return Some(vector_loop!(|a: u32, b: u32| a & b)),
        (Or, U32) => return Some(vector_loop!(|a: u32, b: u32| a | b)),
        (Xor, U32) => return Some(vector_loop!(|a: u32, b: u32| a ^ b)),
        (Shl, U32) => return Some(vector_loop!(|a: u32, b: u32| a.unbounded_shl(b))),
        (Shr, U32) => return Some(vector_loop!(|a: u32, b: u32| a.unbounded_shr(b))),
        _ => (),
    }
    return_if!(op, ty is Pred, (u32, u32, u32) -> u32: And, Or, Xor, Not);
    return_if!(op, ty is U16, (u32, u32, u32) -> u32: Add, Sub, MulLo, And, Or, Xor, Shl, Shr);
    return_if!(op, ty is U32, (u32, u32, u32) -> u32: Sub, MulLo, MadLo, Neg, Min, Max);
    return_if!(op, ty is U32, (u32, u32, u32) -> u32: Not, Clz, Popc, Brev, Prmt, Bfe);
    return_if!(op, ty is U32, (u32, u32, u32) -> u32: Shf { left: true, clamp: false }, Shf { left: false, clamp: false });
    return_if!(op, ty is S32, (u32, u32, u32) -> u32: MulHi, Abs, Min, Max, Bfe);
    return_if!(op, ty is U32, (u32, u32, u32) -> u64: MulWide);
    return_if!(op, ty is S32, (u32, u32, u32) -> u64: MulWide);
    return_if!(op, ty is U64, (u64, u64, u64) -> u64: Add, Sub, MulLo, MulHi, MadLo, Neg, And, Or, Xor, Not);
    return_if!(op, ty is U64, (u64, u64, u64) -> u64: Min, Max);
    return_if!(op, ty is S64, (u64, u64, u64) -> u64: MulHi, Abs, Min, Max);
    return_if!(op, ty is U64, (u64, u64, u64) -> u32: Clz);
    return_if!(op, ty is U64, (u64, u64, u32) -> u32: Carry);
    (op == Bfi).then_some(if ty.is_wide() { insert_field::<u64> } else { insert_field::<u32> })
}

#[allow(clippy::useless_conversion, reason = "one body serves both widths")]
pub(super) fn compare(relation: Relation, ty: Type) -> Option<VectorLoop> {
    macro_rules! for_each_relation {
        ($type:ident in $W:ty: $($bits:literal)+) => {
            match relation.0 {
                $($bits => Some(vector_loop!(|a: $W, b: $W| u32::from(integer::compare(Relation($bits), $type, a.into(), b.into())))),)+
                _ => None,
            }
        };
    }
    match ty {
        U16 | U32 => for_each_relation!(U32 in u32: 1 2 3 4 5 6),
        S16 => for_each_relation!(S16 in u32: 1 2 3 4 5 6),
        S32 => for_each_relation!(S32 in u32: 1 2 3 4 5 6),
        U64 => for_each_relation!(U64 in u64: 1 2 3 4 5 6),
        S64 => for_each_relation!(S64 in u64: 1 2 3 4 5 6),
        _ => None,
    }
}
