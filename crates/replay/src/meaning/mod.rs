//! What each operation means, one value at a time. This is the specification, which the vector code
//! is tested against.
//!
//! A value is its bits in a `u64`, with zeros above its type's width. A predicate is 0 or 1.

mod convert;
mod float;
pub(crate) mod integer;
mod soft;
mod video;

pub(crate) use convert::convert;
use mufu::Simulator;

use crate::form::op::{MAX_OPERANDS, Op};

pub(crate) fn evaluate(simulator: Simulator, op: Op, [a, b, c, d]: [u64; MAX_OPERANDS]) -> u64 {
    match op {
        Op::Move(_) => a,
        Op::Select(_) => {
            if c != 0 {
                a
            } else {
                b
            }
        }
        Op::SelectIf(relation, ty, mask) => {
            let c = c & u64::from(mask);
            let holds = evaluate(simulator, Op::Compare { relation, ty, ftz: false }, [c, d, 0, 0]);
            evaluate(simulator, Op::Select(ty), [a, b, holds, 0])
        }
        Op::Extract { part, index, .. } => a >> (index * part.bits()) & part.mask(),
        Op::Pack(half) => a | b << half.bits(),
        Op::Integer(op, ty) if ty.lanes() == 2 => {
            let lane = |shift: u32| {
                integer::evaluate(op, ty.lane(), [a, b, c, d].map(|x| x >> shift & 0xffff))
            };
            lane(0) | lane(16) << 16
        }
        Op::Integer(op, ty) => integer::evaluate(op, ty, [a, b, c, d]),
        Op::Video(op) => video::evaluate(op, [a, b, c]),
        Op::Float(op, ty, mode) => float::arithmetic(op, ty, mode, [a, b, c]),
        Op::Unit(op) => {
            // The unit has only the high word of an f64.
            let shift = if op.ty().is_wide() { 32 } else { 0 };
            u64::from(simulator.evaluate(op.0, [a, b, c].map(|x| (x >> shift) as u32))[0]) << shift
        }
        Op::Compare { relation, ty, .. } if !ty.is_float() => {
            integer::compare(relation, ty, a, b).into()
        }
        Op::Compare { relation, ty, ftz } => float::compare(relation, ty, ftz, a, b).into(),
        Op::Test(classes, ty) => float::test(classes, ty, a).into(),
        Op::Convert { to, from, mode } => convert(to, from, mode, [a, b]),
    }
}
