//! How stained bits flow from a step's operands to its results.
//!
//! Bits that a mask, a shift or a select leaves out stain nothing, so padding that is loaded and
//! then dropped is no mistake.

use mufu::Simulator;

use crate::execute::plan::steps::{Act, Compute};
use crate::execute::tile::mask::{Bits, Mask};
use crate::execute::tile::registers::Registers;
use crate::execute::tile::taint::Stain;
use crate::execute::vector::Work;
use crate::form::cooperation::{Shuffle, Tree, WARP, WarpOp};
use crate::form::op::{IntegerOp, MAX_OPERANDS, Op};
use crate::meaning::evaluate;

/// It must come before the step itself.
pub(crate) fn through_computation(
    simulator: Simulator,
    registers: &mut Registers,
    step: &Compute,
    lanes: &Mask,
) {
    let Work { op, operands, result, .. } = step.work;
    let (taint, mut stains) = (&registers.taint, Vec::new());
    for (position, slot) in
        operands.iter().enumerate().filter(|&(position, slot)| !operands[..position].contains(slot))
    {
        for (lane, stain) in taint.stains(slot.key(), lanes) {
            let values = operands.map(|slot| registers.get(slot, lane));
            // The result with the stained bits all clear, and all set.
            let with = |bits: u64| {
                let own = |i: usize| {
                    if operands[i] == *slot {
                        values[i] & !stain.bits | bits & stain.bits
                    } else {
                        values[i]
                    }
                };
                let limited: [_; MAX_OPERANDS] = std::array::from_fn(own);
                evaluate(simulator, op, limited)
            };
            let bits = match reach(op, position) {
                Reach::SameBits => with(0) ^ with(u64::MAX),
                Reach::AllOrNone
                    if with(0) == with(u64::MAX) && with(0x5555_5555_5555_5555) == with(0) =>
                {
                    0
                }
                Reach::SameHalf => (0..2)
                    .map(|half| op.result().lane().mask() << (half * op.result().lane().bits()))
                    .filter(|half| stain.bits & half != 0)
                    .sum(),
                _ => op.result().mask(),
            };
            let is_moved = matches!(reach(op, position), Reach::SameBits);
            stains.push((
                lane,
                if is_moved { Stain { bits, ..stain } } else { stain.computed(bits) },
            ));
        }
    }
    registers.taint.replace(result.key(), lanes, stains);
}

/// Which bits of a result some bits of an operand can change.
pub(crate) enum Reach {
    /// Each bit of the result has one bit of the operand for its source, or none.
    SameBits,
    /// Any, unless another operand is zero.
    AllOrNone,
    SameHalf,
    All,
}

pub(crate) fn reach(op: Op, position: usize) -> Reach {
    use IntegerOp::*;
    match (op, position) {
        (Op::Move(_) | Op::Select(_) | Op::Extract { .. } | Op::Pack(_), _)
        | (Op::SelectIf(..) | Op::Integer(Shf { .. } | Prmt | Bfi, _), 0 | 1)
        | (Op::Integer(And | Or | Xor | Not | Lop3 | Brev, _), _)
        | (Op::Integer(Shl | Shr | Bfe | Szext { .. }, _), 0) => Reach::SameBits,
        (Op::Convert { to, from, mode }, _)
            if to.is_integer() && from.is_integer() && !mode.sat =>
        {
            Reach::SameBits
        }
        (Op::Integer(MulLo | MulWide | MadLo, _), 0 | 1) => Reach::AllOrNone,
        (Op::Integer(_, ty) | Op::Float(_, ty, _), _) if ty.lanes() == 2 => Reach::SameHalf,
        _ => Reach::All,
    }
}

/// The same for an instruction of a warp. A lane that comes to it later brings no stain.
pub(crate) fn through_warp(registers: &mut Registers, op: WarpOp, step: &Act, lanes: &Mask) {
    let mut stains = Vec::new();
    let stained =
        step.operands.get(1).map_or(Mask::NONE, |value| registers.taint.lanes(value.key(), lanes));
    for (warp, sources) in stained.warps() {
        let operand = |position: usize, lane: usize| {
            registers.get(step.operands[position], warp * WARP + lane)
        };
        let own: [_; WARP] = std::array::from_fn(|lane| {
            registers
                .taint
                .get(step.operands[1].key(), warp * WARP + lane)
                .filter(|_| sources >> lane & 1 == 1)
        });
        let read = |from: &[Option<Stain>; WARP], mode: Shuffle, lane, b, c| {
            from[mode.source_lane(lane, b, c).unwrap_or(lane) % WARP]
        };
        let spread = |stain: Stain| stain.computed(u32::MAX.into());
        let given: [_; WARP] = match op {
            WarpOp::Shuffle(mode) => std::array::from_fn(|lane| {
                read(&own, mode, lane, operand(2, lane), operand(3, lane))
            }),
            WarpOp::Tree(tree) => tree.stages().fold(own, |before, distance| {
                std::array::from_fn(|lane| {
                    before[lane]
                        .or(read(&before, tree.shuffle, lane, distance, Tree::CLAMP))
                        .map(spread)
                })
            }),
            _ => std::array::from_fn(|lane| {
                let members = operand(0, lane) & u64::from(sources);
                let stain = own[Bits(members).next()?]?;
                Some(if matches!(op, WarpOp::Reduce(_)) {
                    spread(stain)
                } else {
                    stain.computed(members)
                })
            }),
        };
        stains.extend(
            Bits(lanes.warp(warp).into())
                .filter_map(|lane| Some((warp * WARP + lane, given[lane]?))),
        );
    }
    for result in &step.results {
        registers.taint.replace(result.key(), lanes, std::mem::take(&mut stains));
    }
}
