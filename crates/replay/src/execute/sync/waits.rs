//! Which of a block's threads are blocked, at a barrier or at an instruction of their warp.
//!
//! It keeps what each has asked for, so threads meet wherever they are in the program, and in any call.
//! Mostly all that an instruction waits for come to it together, and then nothing is kept.

use mufu::Simulator;

use super::barrier::{BARRIERS, NamedBarrier, Release};
use super::cluster::ClusterPhase;
use super::meeting::Meetings;
use super::warp;
use crate::error::{Error, Result};
use crate::execute::output::findings::Findings;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::{Bits, Mask};
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::{WARP, WarpOp};
use crate::form::product::WARPGROUP;
use crate::form::synchronization::Barrier;
use crate::limits;

const EXITED: &str =
    "some threads exit and never reach this barrier; as on the card, the others go on without them";

#[derive(Default)]
pub(crate) struct Waits {
    pub blocked: Mask,
    /// The lanes that were released with results, and have not yet taken them.
    answered: Mask,
    /// By lane.
    answers: Vec<[u64; 2]>,
    barriers: Vec<NamedBarrier>,
    meetings: Meetings,
    at_cluster_barrier: Mask,
}

/// What a wait depends on and reports to.
pub(crate) struct Context<'a> {
    pub simulator: Simulator<'a>,
    pub all: &'a Mask,
    /// Those that have not exited.
    pub live: &'a Mask,
    pub findings: &'a mut Findings,
}

impl Waits {
    /// A block that has ended leaves no thread blocked, but perhaps arrivals that nobody awaited.
    pub fn reset(&mut self) {
        self.barriers.clear();
    }

    /// Whether no lane is blocked, or has results to take.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        self.blocked.is_empty() && self.answered.is_empty()
    }

    /// The number of the named barrier at which a lane is blocked.
    pub fn barrier_of(&self, lane: usize) -> Option<usize> {
        self.barriers.iter().position(|barrier| barrier.holds(lane))
    }

    /// Runs an instruction of a warp wherever all of its members are here, and blocks the other lanes.
    #[inline(always)]
    pub fn in_warps(
        &mut self,
        context: &mut Context,
        registers: &mut Registers,
        op: WarpOp,
        step: &Act,
        lanes: &Mask,
    ) {
        let mut together = lanes;
        let (early, rest);
        if lanes != context.live {
            early = with_absent_members(registers, step, lanes, context.live);
            if !early.is_empty() {
                self.blocked = self.blocked.union(&early);
                self.meetings.add(registers, op, step, &early);
                self.settle(context);
                rest = lanes.without(&early);
                together = &rest;
            }
        }
        if let Some(line) = warp::exchange(context.simulator, registers, op, step, together) {
            context.findings.note(warp::ABSENT_LANE, line);
        }
    }

    /// Whether these lanes are `all`, at a barrier that is for all of them and gives nothing.
    #[inline(always)]
    pub fn is_passed_by_all(registers: &Registers, step: &Act, lanes: &Mask, all: &Mask) -> bool {
        let is_below = |position: usize, limit: usize| {
            step.operands[position].is_constant()
                && registers.get(step.operands[position], 0) < limit as u64
        };
        step.results.is_empty() && is_below(0, BARRIERS) && is_below(1, 1) && lanes == all
    }

    pub fn at_barrier(
        &mut self,
        context: &mut Context,
        registers: &mut Registers,
        kind: Barrier,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let [number, count, predicate] = [0, 1, 2].map(|position| step.operands[position]);
        if kind == Barrier::Warpgroup && lanes.has_whole_warpgroups() {
            return Ok(());
        }
        let is_idle = || {
            self.barriers.get(registers.get(number, 0) as usize).is_none_or(NamedBarrier::is_idle)
        };
        if kind == Barrier::Sync
            && Self::is_passed_by_all(registers, step, lanes, context.all)
            && is_idle()
        {
            return Ok(());
        }
        for (warp, present) in lanes.warps() {
            let first = warp * WARP + present.trailing_zeros() as usize;
            let [number, count] = [number, count].map(|slot| registers.get(slot, first) as usize);
            if number >= BARRIERS || !count.is_multiple_of(WARP) || count > limits::BLOCK_THREADS {
                let problem = format!(
                    "there is no barrier {number} for {count} threads; there are 16, and they count whole warps"
                );
                return Err(Error::fault(problem).in_lane(Some(first)));
            }
            let number =
                if kind == Barrier::Warpgroup { BARRIERS + first / WARPGROUP } else { number };
            let voters = Bits(if step.results.is_empty() { 0 } else { present.into() });
            let ayes = voters.fold(0, |ayes, lane| {
                ayes | (registers.get(predicate, warp * WARP + lane) as u32) << lane
            });
            self.barriers.resize_with(self.barriers.len().max(number + 1), NamedBarrier::default);
            self.barriers[number].add((warp, present), ayes, count as u16, kind == Barrier::Arrive);
            self.barriers[number].line = step.line;
        }
        step.results
            .iter()
            .for_each(|&count| registers.fill(context.simulator.backend, count, lanes, 0));
        self.blocked = self.blocked.union(lanes);
        self.settle(context);
        Ok(())
    }

    pub fn at_cluster_barrier(&mut self, lanes: &Mask) {
        (self.blocked, self.at_cluster_barrier) =
            (self.blocked.union(lanes), self.at_cluster_barrier.union(lanes));
    }

    /// Releases the lanes whose phase of the cluster's barrier is complete. The block has this rank there.
    #[inline(always)]
    pub fn follow_cluster(&mut self, phase: &ClusterPhase, rank: usize) {
        if !self.at_cluster_barrier.is_empty() {
            let released = self.at_cluster_barrier.without(phase.incomplete(rank));
            self.at_cluster_barrier = self.at_cluster_barrier.without(&released);
            self.blocked = self.blocked.without(&released);
        }
    }

    /// Releases the lanes that have nobody left to wait for, after some have come or exited.
    #[inline(never)]
    pub fn settle(&mut self, Context { simulator, all, live, findings }: &mut Context) {
        let (mut released, mut answered, answers) =
            (Mask::default(), Mask::default(), &mut self.answers);
        answers.resize(all.extent().end, [0; 2]);
        self.meetings.settle(*simulator, live, findings, |lane, results| {
            answered.insert(lane);
            answers[lane] = results;
        });
        for barrier in self.barriers.iter_mut().filter(|barrier| !barrier.is_idle()) {
            let line = barrier.line;
            barrier.settle(live, |Release { lanes, ayes, is_for_all }| {
                released = released.union(&lanes);
                // A reduction gave its lanes zero as they came.
                if ayes > 0 {
                    answered = answered.union(&lanes);
                    lanes.lanes().for_each(|lane| answers[lane] = [ayes, 0]);
                }
                if is_for_all && live != all {
                    findings.note(EXITED, line);
                }
            });
        }
        self.blocked = self.blocked.without(&released.union(&answered));
        self.answered = self.answered.union(&answered);
    }

    /// Gives lanes that have been released the results of the step at which they waited.
    pub fn deliver(&mut self, registers: &mut Registers, step: &Act, lanes: &Mask) {
        let answered = self.answered.intersection(lanes);
        self.answered = self.answered.without(&answered);
        for (position, &slot) in step.results.iter().enumerate() {
            answered
                .lanes()
                .for_each(|lane| registers.set(slot, lane, self.answers[lane][position]));
        }
    }
}

/// The lanes of the warps in which one of these names a member that is elsewhere.
fn with_absent_members(registers: &Registers, step: &Act, lanes: &Mask, live: &Mask) -> Mask {
    let mut early = Mask::default();
    for (warp, present) in lanes.warps() {
        let absent = live.warp(warp) & !present;
        let lacks = |lane| registers.get(step.operands[0], warp * WARP + lane) as u32 & absent != 0;
        if absent != 0 && Bits(present.into()).any(lacks) {
            early.add_in_warp(warp, present);
        }
    }
    early
}
