//! Selects that need no predicate from memory, or no arms from there.

use super::lanes::{Lanes, VectorLoop, by_meaning};
use crate::execute::tile::registers::Word;
use crate::form::op::{Op, Relation};
use crate::form::types::Type;

/// A select between the constants `work.constants[0]`, for a false predicate and a true one.
pub(super) fn between_constants<W: Word>(lanes: Lanes) {
    let [no, yes] = lanes.work.constants[0];
    // An `if` here would become a gather from the two constants' addresses.
    let (yes, change) = (W::cut(yes), W::cut(yes ^ no));
    lanes.ternary(
        #[inline(always)]
        move |_: W, _: W, p: u32| W::cut(yes.into() ^ change.into() & u64::from(p).wrapping_sub(1)),
    );
}

pub(super) fn if_related(relation: Relation, ty: Type) -> Option<VectorLoop> {
    macro_rules! comparing {
        ($value:expr) => {
            match Relation::NAMES[usize::from(relation.0)] {
                "lt" => |lanes| where_it_holds(lanes, |x, limit| $value(x) < $value(limit)),
                "le" => |lanes| where_it_holds(lanes, |x, limit| $value(x) <= $value(limit)),
                "gt" => |lanes| where_it_holds(lanes, |x, limit| $value(x) > $value(limit)),
                "ge" => |lanes| where_it_holds(lanes, |x, limit| $value(x) >= $value(limit)),
                "eq" => |lanes| where_it_holds(lanes, |x, limit| $value(x) == $value(limit)),
                "ne" => |lanes| {
                    where_it_holds(lanes, |x, limit| {
                        ($value(x) < $value(limit)) | ($value(x) > $value(limit))
                    })
                },
                _ => |lanes| {
                    where_it_holds(lanes, |x, limit| {
                        $value(x).partial_cmp(&$value(limit)).is_some()
                    })
                },
            }
        };
    }
    Some(match ty {
        _ if relation.0 >= Relation::UNORDERED || relation.0 == 0 => return None,
        Type::F32 => comparing!(f32::from_bits),
        Type::U32 => comparing!(u32::from),
        Type::S32 => comparing!(u32::cast_signed),
        _ => return None,
    })
}

#[inline(always)]
fn where_it_holds(lanes: Lanes, holds: impl Fn(u32, u32) -> bool) {
    let (Op::SelectIf(.., mask), Some(limit)) = (lanes.work.op, lanes.constant(3).map(u32::cut))
    else {
        return by_meaning(lanes);
    };
    lanes.ternary(
        #[inline(always)]
        move |yes: u32, no: u32, x: u32| {
            no ^ (yes ^ no) & u32::from(holds(x & mask, limit)).wrapping_neg()
        },
    );
}
