//! The instructions by which the threads of a warp exchange values.

use bytemuck::cast;
use mufu::Simulator;

use super::mask::{Bits, Mask};
use super::plan::Act;
use super::registers::{Registers, Slot, Word};
use crate::form::cooperation::{WARP, WarpOp};
use crate::meaning::evaluate;

/// The usual shuffle, in whole chunks: each lane reads the one whose number differs in `BIT`.
fn butterfly<const BIT: usize>(
    simulator: Simulator,
    registers: &mut Registers,
    [to, from]: [Slot; 2],
    lanes: &Mask,
) {
    simulator.backend.vectorize(
        #[inline(always)]
        || {
            let columns = registers.columns();
            for index in lanes.chunks() {
                // In groups this small, the compiler sees a constant permutation, and not a gather.
                let (from, mut swapped): ([[u32; 16]; 4], _) =
                    (cast(u32::read(columns.at(from), index)), [[0; 16]; 4]);
                for (number, group) in swapped.iter_mut().enumerate() {
                    *group =
                        std::array::from_fn(|lane| from[number ^ (BIT / 16)][lane ^ (BIT % 16)]);
                }
                u32::write(columns.at(to), index, cast(swapped));
            }
        },
    );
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
    if let (Some(bit), &[_, from, _, _], &[to]) =
        (step.butterfly, &step.operands[..], &step.results[..])
        && !(from.is_wide || to.is_wide)
        && lanes.chunks().all(|index| lanes.chunk(index) == u64::MAX)
    {
        let kernels =
            [butterfly::<1>, butterfly::<2>, butterfly::<4>, butterfly::<8>, butterfly::<16>];
        kernels[bit.ilog2() as usize](simulator, registers, [to, from], lanes);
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
