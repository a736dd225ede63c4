//! The instructions by which the threads of a warp exchange values.

use mufu::Simulator;

use super::mask::{Bits, Mask};
use super::plan::Act;
use super::registers::{Registers, Slot, Word, chunks, chunks_mut};
use crate::form::cooperation::{WARP, WarpOp};
use crate::meaning::evaluate;

/// The usual shuffle: whole warps, with a constant pattern and one result.
fn permute<W: Word>(
    registers: &mut Registers,
    to: Slot,
    from: Slot,
    sources: &[u8; WARP],
    lanes: &Mask,
) {
    let (to, [from]) = registers.split(to, [from]);
    let to = chunks_mut::<W>(to).as_flattened_mut().as_chunks_mut::<WARP>().0;
    let from = chunks::<W>(from).as_flattened().as_chunks::<WARP>().0;
    for (warp, _) in lanes.warps() {
        let (to, from) = (&mut to[warp], &from[warp % from.len()]);
        to.iter_mut().zip(sources).for_each(|(to, &source)| *to = from[usize::from(source) % WARP]);
    }
}

/// Runs an instruction in these lanes. It tells whether one of them read a lane that is not here,
/// which gives 0.
pub(super) fn exchange(
    simulator: Simulator,
    registers: &mut Registers,
    op: WarpOp,
    step: &Act,
    lanes: &Mask,
) -> bool {
    if let (Some(sources), &[_, from, _, _], &[to]) =
        (&step.shuffle_sources, &step.operands[..], &step.results[..])
        && !(from.is_wide || to.is_wide)
        && lanes.warps().all(|(_, present)| present == u32::MAX)
    {
        permute::<u32>(registers, to, from, sources, lanes);
        return false;
    }
    let mut read_absent = false;
    for (warp, present) in lanes.warps() {
        for lane in Bits(present.into()) {
            let operand =
                |place: usize, lane: usize| registers.get(step.operands[place], warp * WARP + lane);
            let members = Bits(operand(0, lane) & u64::from(present));
            let those = |holds: &dyn Fn(usize) -> bool| {
                members.filter(|&other| holds(other)).map(|other| 1 << other).sum()
            };
            let results = match op {
                WarpOp::Shuffle(mode) => {
                    let source = mode.source_lane(lane, operand(2, lane), operand(3, lane));
                    let is_present = present >> source.unwrap_or(lane) & 1 == 1;
                    read_absent |= !is_present;
                    [
                        if is_present { operand(1, source.unwrap_or(lane)) } else { 0 },
                        source.is_some().into(),
                    ]
                }
                WarpOp::Reduce(op) => {
                    let values = members.map(|other| operand(1, other));
                    [values.reduce(|a, b| evaluate(simulator, op, [a, b, 0, 0])).unwrap_or(0), 0]
                }
                WarpOp::Match => [those(&|other| operand(1, other) == operand(1, lane)), 0],
                WarpOp::Ballot => [those(&|other| operand(1, other) != 0), 0],
                WarpOp::Sync => [0, 0],
            };
            for (&slot, bits) in step.results.iter().zip(results) {
                registers.set(slot, warp * WARP + lane, bits);
            }
        }
    }
    read_absent
}
