//! What the pattern of an instruction's result depends on.
//!
//! It always depends on the operands' patterns. Of their first lanes it mostly needs little: a sum's needs
//! nothing, and a product's only the factors. The less a key holds, the more often it comes again.

use super::patterns::Patterns;
use crate::execute::tile::registers::{Implicit, PatternId};
use crate::form::op::{IntegerOp, MAX_OPERANDS, Mode, Op};
use crate::form::types::Type::{self, *};

pub(super) type Operands = [Implicit; MAX_OPERANDS];

/// Where an instruction has the same key twice, its results have the same pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Key {
    patterns: [PatternId; MAX_OPERANDS],
    firsts: [u64; MAX_OPERANDS],
    /// Those are the operands' first lanes, and not just what matters of them.
    is_whole: bool,
}

impl Key {
    #[inline(always)]
    pub fn of(op: Op, operands: Operands, patterns: &Patterns) -> Self {
        let ([a, b, c, d], part) = (operands, what_matters(op, operands, patterns));
        Self {
            patterns: [a.pattern, b.pattern, c.pattern, d.pattern],
            firsts: part.map_or([a.first, b.first, c.first, d.first], |[x, y]| [x, y, 0, 0]),
            is_whole: part.is_none(),
        }
    }
}

/// `None` if all of the first lanes may matter.
#[inline(always)]
fn what_matters(op: Op, [a, b, c, _]: Operands, patterns: &Patterns) -> Option<[u64; 2]> {
    use IntegerOp::*;
    let (op, ty) = match op {
        Op::Move(_) => return Some([0; 2]),
        Op::Select(_) => {
            return Some([if c.is_uniform() { 0 } else { a.first.wrapping_sub(b.first) }, c.first]);
        }
        Op::Convert { to: U32 | S32, from: U32 | S32 | U64 | S64, mode: Mode::PLAIN } => {
            return Some([0; 2]);
        }
        Op::Convert { to: U64 | S64, from: from @ (U32 | S32), mode: Mode::PLAIN } => {
            return range(a, from, patterns).map(|_| [0; 2]);
        }
        // A comparison depends on its operands just as the lesser of them does.
        Op::Compare { ty, .. } => (Min, ty),
        Op::Integer(op, ty) => (op, ty),
        _ => return None,
    };
    let factors =
        [if b.is_uniform() { 0 } else { a.first }, if a.is_uniform() { 0 } else { b.first }];
    match op {
        _ if !matches!(ty, U32 | S32 | U64 | S64) => None,
        Add | Sub | Neg | Not => Some([0; 2]),
        MulLo | MadLo => Some(factors),
        MulWide => range(a, ty, patterns).and(range(b, ty, patterns)).map(|_| factors),
        Shl if b.is_uniform() => Some([0, b.first]),
        Min | Max => {
            let ([a_low, a_high], [b_low, b_high]) =
                (range(a, ty, patterns)?, range(b, ty, patterns)?);
            Some(match () {
                _ if a_high < b_low => [0, 1],
                _ if a_low > b_high => [0, 2],
                _ => [a_low.wrapping_sub(b_low), 0],
            })
        }
        // Above some bit, all lanes have the same operands, and so the same result.
        And | Or | Xor => {
            let unsigned = Type::integer(ty.bits(), false);
            let ([a_low, a_high], [b_low, b_high]) =
                (range(a, unsigned, patterns)?, range(b, unsigned, patterns)?);
            let varying = u64::MAX.unbounded_shr((a_low ^ a_high | b_low ^ b_high).leading_zeros());
            Some([a.first & varying, b.first & varying])
        }
        Shr if b.is_uniform() && b.first < ty.bits().into() => Some([
            phase(range(a, ty, patterns)?, |x| x & ((1 << b.first) - 1), 1 << b.first),
            b.first,
        ]),
        Div | Rem if b.is_uniform() && b.first > 0 => {
            let ([low, high], unsigned) =
                (range(a, Type::integer(ty.bits(), false), patterns)?, ty.mask() >> 1);
            (high.max(b.first) <= unsigned)
                .then(|| [phase([low, high], |x| x % b.first, b.first), b.first])
        }
        _ => None,
    }
}

/// The least of a value's lanes and the greatest, unless the type's numbers wrap round between them. Signed
/// numbers have their sign bits flipped, which keeps their order.
#[inline(always)]
fn range(value: Implicit, ty: Type, patterns: &Patterns) -> Option<[u64; 2]> {
    let (first, [least, greatest]) =
        (value.first ^ u64::from(ty.is_signed()) << (ty.bits() - 1), patterns.ends(value));
    let high = first.checked_add_signed(greatest).filter(|&high| high <= ty.mask())?;
    Some([first.checked_add_signed(least)?, high])
}

/// Where the multiples of a divisor fall in a range; the divisor itself if all of that has one quotient.
#[inline(always)]
fn phase([low, high]: [u64; 2], remainder: impl Fn(u64) -> u64, divisor: u64) -> u64 {
    if high - low < divisor - remainder(low) { divisor } else { remainder(low) }
}
