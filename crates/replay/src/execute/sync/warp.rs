//! The instructions by which the threads of a warp exchange values.

use mufu::Simulator;

use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::{Bits, Mask};
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::{Shuffle, Tree, WARP, WarpOp};
use crate::form::op::Op;
use crate::meaning::evaluate;

pub(super) const ABSENT_LANE: &str = "a shuffle reads a thread that takes no part in it; the card leaves that value open, and here it is 0";

/// A value in each lane of a warp.
type Values = [u64; WARP];

/// Runs an instruction in these lanes. If one of them read a lane that is not here, which gives 0,
/// it gives the line of the first shuffle that did.
#[inline(always)]
pub(crate) fn exchange(
    simulator: Simulator,
    registers: &mut Registers,
    op: WarpOp,
    step: &Act,
    lanes: &Mask,
) -> Option<u32> {
    if let Some(quick) = step.in_whole_warps.as_ref().filter(|_| lanes.has_whole_warps()) {
        quick.0(simulator.backend, registers, step.results[0], &step.operands[1..], lanes);
        return None;
    }
    if step.results.is_empty() {
        return None;
    }
    let mut warp = Warp::new(simulator, 0);
    simulator.backend.vectorize(
        #[inline(always)]
        || {
            for (number, present) in lanes.warps() {
                warp.present = present;
                let results = warp.run(
                    op,
                    #[inline(always)]
                    |position| registers.in_warp(step.operands[position], number),
                );
                for (&slot, values) in step.results.iter().zip(&results) {
                    registers.set_in_warp(slot, (number, present), values);
                }
            }
        },
    );
    let first_stage = warp.absent_stages.checked_ilog2()?;
    Some(if let WarpOp::Tree(tree) = op { tree.lines[first_stage as usize] } else { step.line })
}

pub(super) struct Warp<'a> {
    simulator: Simulator<'a>,
    /// A bit for each lane that runs the instruction.
    present: u32,
    /// The bit of a tree's stage that is running. A lone shuffle is one stage.
    stage: u64,
    /// The stages that have read a lane that is not present.
    absent_stages: u64,
}

impl<'a> Warp<'a> {
    pub fn new(simulator: Simulator<'a>, present: u32) -> Self {
        Self { simulator, present, stage: 1, absent_stages: 0 }
    }

    pub fn has_read_an_absent_lane(&self) -> bool {
        self.absent_stages != 0
    }

    /// Only a shuffle and an election have a second result.
    #[inline(always)]
    pub fn run(&mut self, op: WarpOp, operand: impl Fn(usize) -> Values) -> [Values; 2] {
        let mut groups = operand(0);
        groups.iter_mut().for_each(|members| *members &= u64::from(self.present));
        if op == WarpOp::Elect {
            let leaders = groups.map(|members| members.trailing_zeros().into());
            return [leaders, std::array::from_fn(|lane| (leaders[lane] == lane as u64).into())];
        }
        let values = operand(1);
        let result = match op {
            WarpOp::Shuffle(mode) => {
                return self.shuffle(mode, &values, [&operand(2), &operand(3)]);
            }
            WarpOp::Tree(tree) => self.tree(tree, values),
            WarpOp::Reduce(op) => self.reduce(op, &values, &groups),
            WarpOp::Match => {
                for (group, &own) in groups.iter_mut().zip(&values) {
                    *group &= equal_to(own, &values);
                }
                groups
            }
            WarpOp::Ballot => {
                let ayes = !equal_to(0, &values);
                groups.iter_mut().for_each(|group| *group &= ayes);
                groups
            }
            WarpOp::Elect | WarpOp::Sync => groups,
        };
        [result, [0; WARP]]
    }

    /// What each lane reads, and whether its source is in range.
    #[inline(always)]
    fn shuffle(&mut self, mode: Shuffle, values: &Values, [b, c]: [&Values; 2]) -> [Values; 2] {
        let ([mut read, mut is_in_range], mut sources) = ([[0; WARP]; 2], 0);
        for lane in Bits(self.present.into()) {
            let found = mode.source_lane(lane, b[lane], c[lane]);
            let source = found.unwrap_or(lane) % WARP;
            sources |= 1 << source;
            read[lane] = if self.present >> source & 1 == 1 { values[source] } else { 0 };
            is_in_range[lane] = found.is_some().into();
        }
        self.absent_stages |= if sources & !self.present == 0 { 0 } else { self.stage };
        [read, is_in_range]
    }

    #[inline(never)]
    fn tree(&mut self, tree: Tree, mut values: Values) -> Values {
        for distance in tree.stages() {
            self.stage = distance;
            let [others, _] =
                self.shuffle(tree.shuffle, &values, [&[distance; WARP], &[Tree::CLAMP; WARP]]);
            for lane in Bits(self.present.into()) {
                values[lane] =
                    evaluate(self.simulator, tree.op, [values[lane], others[lane], 0, 0]);
            }
        }
        values
    }

    /// Neighbours mostly name the same group, and then share its fold.
    #[inline(never)]
    fn reduce(&self, op: Op, values: &Values, groups: &Values) -> Values {
        let (mut results, mut group, mut folded) = ([0; WARP], 0, 0);
        for lane in Bits(self.present.into()) {
            if groups[lane] != group {
                group = groups[lane];
                let members = Bits(group).map(|member| values[member]);
                folded =
                    members.reduce(|a, b| evaluate(self.simulator, op, [a, b, 0, 0])).unwrap_or(0);
            }
            results[lane] = folded;
        }
        results
    }
}

/// A bit for each lane that has this value.
#[inline(always)]
fn equal_to(wanted: u64, values: &Values) -> u64 {
    let mut lanes = 0;
    for (lane, &value) in values.iter().enumerate() {
        lanes |= u64::from(value == wanted) << lane;
    }
    lanes
}
