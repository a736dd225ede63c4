//! The loops that run one operation over a tile.
//!
//! The common operations have a loop written in the host's own arithmetic, which the compiler
//! turns into vector code for each back end. Any other runs its scalar meaning lane by lane. No
//! loop needs a rounding mode but the default.

mod chain;
mod convert;
mod directed;
mod division;
mod float;
mod host;
mod integer;
mod lanes;
pub(super) mod permutes;
mod select;
mod shuffle;
#[cfg(test)]
pub(super) mod tests;
mod unit;

pub(crate) use chain::choose as choose_for_chain;
pub(crate) use float::sum;
pub(crate) use lanes::{Lanes, Tile, VectorLoop, Work};
pub(crate) use shuffle::{WarpLoop, choose_for_named_lanes, choose_for_shuffle, choose_for_tree};
pub(crate) use unit::choose_for_uniform;

use crate::form::op::{Mode, Op};
use crate::form::types::Type;

pub(crate) fn choose(op: Op) -> VectorLoop {
    let fast = match op {
        Op::Move(_) | Op::Select(_) | Op::Extract { .. } | Op::Pack(_) => integer::bits(op),
        Op::SelectIf(relation, ty, _) => select::if_related(relation, ty),
        Op::Integer(op, ty) => integer::arithmetic(op, ty),
        Op::Compare { relation, ty, .. } if !ty.is_float() => integer::compare(relation, ty),
        Op::Compare { relation, ty, ftz } => float::compare(relation, ty, ftz),
        Op::Float(op, ty, mode) => float::arithmetic(op, ty, mode),
        Op::Convert { to, from, mode } => convert::choose(to, from, mode),
        Op::Unit(_) => Some(unit::evaluate as VectorLoop),
        Op::Test(..) | Op::Video(_) => None,
    };
    fast.unwrap_or(lanes::by_meaning)
}

/// The same, but where the result is a NaN, it may be any.
pub(crate) fn choose_for_any_nan(op: Op) -> VectorLoop {
    let quick = match op {
        Op::Float(op, Type::F32, Mode::PLAIN | Mode::NEAREST) => float::with_any_nan(op),
        _ => None,
    };
    quick.unwrap_or_else(|| choose(op))
}

pub(crate) fn choose_for_select_of_constants(ty: Type) -> VectorLoop {
    if ty.is_wide() { select::between_constants::<u64> } else { select::between_constants::<u32> }
}
