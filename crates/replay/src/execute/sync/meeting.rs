//! The threads of a warp that have come to a shuffle, a vote or their kin before the other members.
//!
//! They meet those that come to any instruction of the same kind with the same members, as on the two
//! sides of a branch.

use mufu::Simulator;

use super::warp::{ABSENT_LANE, Warp};
use crate::execute::output::findings::Findings;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::{Bits, Mask};
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::{Tree, WARP, WarpOp};
use crate::meaning::evaluate;

#[derive(Default)]
pub(super) struct Meetings {
    lanes: Mask,
    /// By lane.
    requests: Vec<Request>,
}

#[derive(Clone, Copy)]
struct Request {
    op: WarpOp,
    /// The members come first.
    operands: [u64; 4],
    line: u32,
}

impl Request {
    /// A tree meets others one stage at a time, as the shuffles that it was made from would.
    fn now(self) -> Self {
        let WarpOp::Tree(tree) = self.op else { return self };
        let ([members, value, ..], stage) = (self.operands, tree.distances.ilog2());
        let operands = [members, value, 1 << stage, Tree::CLAMP];
        Self { op: WarpOp::Shuffle(tree.shuffle), operands, line: tree.lines[stage as usize] }
    }
}

impl Meetings {
    pub fn add(&mut self, registers: &Registers, op: WarpOp, step: &Act, lanes: &Mask) {
        let blank = Request { op, operands: [0; 4], line: step.line };
        self.requests
            .resize(self.requests.len().max(lanes.extent().end.next_multiple_of(WARP)), blank);
        self.lanes = self.lanes.union(lanes);
        for lane in lanes.lanes() {
            let operand =
                |position| step.operands.get(position).map_or(0, |&slot| registers.get(slot, lane));
            self.requests[lane] = Request { operands: std::array::from_fn(operand), ..blank };
        }
    }

    /// Runs each meeting whose members have all come or exited. `release` gets each lane's results.
    pub fn settle(
        &mut self,
        simulator: Simulator,
        live: &Mask,
        findings: &mut Findings,
        mut release: impl FnMut(usize, [u64; 2]),
    ) {
        let warps = self.lanes;
        for (warp, mut waiting) in warps.warps() {
            let requests = &mut self.requests[warp * WARP..][..WARP];
            while let Some(present) = whole_group(requests, waiting, live.warp(warp)) {
                let now: [_; WARP] = std::array::from_fn(|lane| requests[lane].now());
                let Request { op, line, .. } = now[present.trailing_zeros() as usize];
                let mut meeting = Warp::new(simulator, present);
                let [first, second] =
                    meeting.run(op, |position| now.map(|request| request.operands[position]));
                if meeting.has_read_an_absent_lane() {
                    findings.note(ABSENT_LANE, line);
                }
                for lane in Bits(present.into()) {
                    if let Some(result) = advance(simulator, &mut requests[lane], first[lane]) {
                        release(warp * WARP + lane, [result, second[lane]]);
                        waiting &= !(1 << lane);
                    }
                }
            }
            self.lanes.take_warp(warp);
            self.lanes.add_in_warp(warp, waiting);
        }
    }
}

/// Some of the waiting lanes that ask for the same, and lack none of their members.
fn whole_group(requests: &[Request], waiting: u32, live: u32) -> Option<u32> {
    let kind = |lane: usize| (requests[lane].now().op, requests[lane].operands[0] as u32);
    let mut left = waiting;
    while left != 0 {
        let wanted @ (_, members) = kind(left.trailing_zeros() as usize);
        let group = Bits(left.into())
            .filter(|&lane| kind(lane) == wanted)
            .fold(0, |all, lane| all | 1 << lane);
        if members & live & !group == 0 {
            return Some(group);
        }
        left &= !group;
    }
    None
}

/// Takes in what a meeting gave, and gives the instruction's result unless it has stages left.
fn advance(simulator: Simulator, request: &mut Request, given: u64) -> Option<u64> {
    let WarpOp::Tree(tree) = &mut request.op else { return Some(given) };
    request.operands[1] = evaluate(simulator, tree.op, [request.operands[1], given, 0, 0]);
    if tree.distances.is_power_of_two() {
        return Some(request.operands[1]);
    }
    tree.distances ^= 1 << tree.distances.ilog2();
    None
}
