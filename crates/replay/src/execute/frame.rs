//! One call of a routine, and the choice of which of its lanes run next.
//!
//! The earliest block runs first, so lanes that a branch divided meet again where their paths do.
//! That brings nearly every barrier all of its threads at once. Lanes that do come early are
//! *parked* there, until the others arrive or exit.

use mufu::Backend;

use super::aside::Aside;
use super::mask::{CHUNK, Mask};
use super::plan::{Act, Routine};
use super::registers::Registers;
use crate::error::{Error, Result};
use crate::form::cooperation::{WARP, WarpOp};
use crate::form::program::Effect;

/// After this many blocks, later lanes get a turn, since the earliest may be spinning on a lock that
/// those hold.
const TURN_BLOCKS: u32 = 1024;

/// A block, and the index of a step there.
pub(super) type Position = (usize, usize);

pub(super) struct Frame<'a> {
    pub routine: &'a Routine,
    pub registers: Registers,
    pub local_start: u64,
    /// The lanes that made the call, less any that were set aside.
    pub called: Mask,
    /// The index of the element in the first lane, if lanes may be set aside.
    pub first_element: Option<usize>,
    pub asides: Vec<Aside<'a>>,
    /// The lanes that wait at the start of each block, with the earliest block last.
    waiting: Vec<(usize, Mask)>,
    parked: Vec<Parked<'a>>,
    /// Lanes at different steps have been released together, so some may exit before others go on.
    pub has_met_apart: bool,
    /// The blocks that have run while others waited, and the first block of the current turn.
    blocks_run: u32,
    turn_start: usize,
}

struct Parked<'a> {
    position: Position,
    step: &'a Act,
    lanes: Mask,
    /// Other lanes overwrite the values that stay within a block, so these are kept aside.
    saved: Registers,
    is_released: bool,
}

impl<'a> Frame<'a> {
    pub fn new(routine: &'a Routine, registers: Registers, local_start: u64) -> Self {
        let (waiting, parked) = Default::default();
        Self {
            routine,
            registers,
            local_start,
            called: Mask::default(),
            first_element: None,
            asides: Vec::new(),
            waiting,
            parked,
            has_met_apart: false,
            blocks_run: 0,
            turn_start: 0,
        }
    }

    /// No block's result may depend on which ran here before.
    pub fn restart(&mut self) {
        (self.has_met_apart, self.blocks_run, self.turn_start) = (false, 0, 0);
    }

    /// Whether any lanes are elsewhere than in the block that is running.
    #[inline(always)]
    pub fn is_divided(&self) -> bool {
        !self.waiting.is_empty() || !self.parked.is_empty()
    }

    /// Sets lanes aside, if that is allowed, and they leave enough of the tile idle to pay for it.
    pub fn sets_aside(&mut self, backend: Backend, block: usize, lanes: &Mask) -> bool {
        let is_worth_it = || {
            backend.vectorize(
                #[inline(always)]
                || 4 * lanes.count() < 3 * CHUNK * lanes.chunks().count(),
            )
        };
        let Some(start) = self.first_element.filter(|_| is_worth_it()) else { return false };
        let index =
            self.asides.iter().position(|aside| aside.block == block).unwrap_or_else(|| {
                self.asides.push(Aside::new(block, &self.routine.blocks[block].live));
                self.asides.len() - 1
            });
        self.asides[index].add(backend, &self.registers, start, lanes);
        self.called = self.called.without(lanes);
        true
    }

    pub fn wait_at(&mut self, block: usize, lanes: &Mask) {
        match self.waiting.binary_search_by(|(other, _)| block.cmp(other)) {
            Ok(index) => self.waiting[index].1 = self.waiting[index].1.union(lanes),
            Err(index) => self.waiting.insert(index, (block, *lanes)),
        }
    }

    pub fn next_waiting(&mut self) -> Option<(usize, Mask)> {
        self.blocks_run = self.blocks_run.wrapping_add(1);
        if self.blocks_run.is_multiple_of(TURN_BLOCKS) {
            let later = self.blocks_run / TURN_BLOCKS % self.waiting.len().max(1) as u32;
            self.turn_start =
                self.waiting.iter().nth_back(later as usize).map_or(0, |entry| entry.0);
        }
        match self.waiting.partition_point(|&(block, _)| block >= self.turn_start) {
            0 => {
                self.turn_start = 0;
                self.waiting.pop()
            }
            in_turn => Some(self.waiting.remove(in_turn - 1)),
        }
    }

    /// Brings lanes to a step that waits for others. It gives the lanes that can go on, if any.
    pub fn meet(
        &mut self,
        backend: Backend,
        position: Position,
        step: &'a Act,
        mut lanes: Mask,
        live: &Mask,
    ) -> Option<Mask> {
        if let Some(index) =
            self.parked.iter().position(|other| other.position == position && !other.is_released)
        {
            lanes = lanes.union(&self.unpark(backend, index).1);
        }
        if lanes == *live || has_company((step, &self.registers, &lanes), &[], live) {
            return Some(lanes);
        }
        self.parked.push(Parked {
            position,
            step,
            lanes,
            saved: self.registers.clone(),
            is_released: false,
        });
        None
    }

    /// When no other lanes can run: those that are parked and can now go on, if any are parked.
    pub fn next_released(
        &mut self,
        backend: Backend,
        live: &Mask,
    ) -> Result<Option<(Position, Mask)>> {
        if !self.parked.iter().any(|parked| parked.is_released) {
            let groups: Vec<_> = self.parked.iter().map(|p| (p.step, &p.saved, &p.lanes)).collect();
            let verdicts: Vec<_> =
                groups.iter().map(|&group| has_company(group, &groups, live)).collect();
            self.has_met_apart |= verdicts.iter().filter(|&&verdict| verdict).count() > 1;
            self.parked
                .iter_mut()
                .zip(verdicts)
                .for_each(|(parked, verdict)| parked.is_released = verdict);
        }
        match (self.parked.iter().position(|parked| parked.is_released), self.parked.first()) {
            (Some(index), _) => Ok(Some(self.unpark(backend, index))),
            (None, None) => Ok(None),
            (None, Some(Parked { step, lanes, .. })) => {
                let what = if matches!(step.effect, Effect::Barrier) {
                    "a barrier"
                } else {
                    "an instruction of its warp"
                };
                let others = self
                    .parked
                    .get(1)
                    .map(|other| format!("; others wait at line {}", other.step.line));
                let message = format!(
                    "it waits at {what} that some threads never reach{}",
                    others.unwrap_or_default()
                );
                Err(Error::fault(message).at(step.line).in_lane(lanes.lanes().next()))
            }
        }
    }

    fn unpark(&mut self, backend: Backend, index: usize) -> (Position, Mask) {
        let Parked { position, lanes, saved, .. } = self.parked.remove(index);
        for &slot in &self.routine.slots_within_blocks {
            self.registers.pass(backend, slot, &saved, slot, &lanes);
        }
        (position, lanes)
    }
}

/// Some lanes at a step, with their registers.
type Group<'g> = (&'g Act, &'g Registers, &'g Mask);

/// Whether all the threads that a group waits for have come. For a step that has no result, they may
/// have come to another of its kind, among the `parked`.
fn has_company(group @ (step, registers, lanes): Group, parked: &[Group], live: &Mask) -> bool {
    let is_alike = |(other, ..): &&Group| match (&step.effect, &other.effect) {
        (Effect::Barrier, Effect::Barrier) => step.results.is_empty() && other.results.is_empty(),
        (Effect::Warp(WarpOp::Sync), Effect::Warp(WarpOp::Sync)) => true,
        _ => false,
    };
    let company = || parked.iter().filter(is_alike).chain([&group]);
    if let Effect::Warp(_) = step.effect {
        let present = company().fold(Mask::default(), |all, other| all.union(other.2));
        let absent = live.without(&present);
        let is_acting =
            |&lane: &usize| step.guard.is_none_or(|guard| registers.get(guard, lane) != 0);
        let members = |lane| registers.get(step.operands[0], lane) as u32;
        return lanes.warps().all(|(warp, _)| absent.warp(warp) == 0)
            || lanes
                .lanes()
                .filter(is_acting)
                .all(|lane| members(lane) & absent.warp(lane / WARP) == 0);
    }
    lanes.warps().all(|(warp, present)| {
        let lane = warp * WARP + present.trailing_zeros() as usize;
        let [number, count] = [0, 1].map(|place| registers.get(step.operands[place], lane));
        let mut arrived = Mask::default();
        for (step, registers, lanes) in company() {
            lanes
                .lanes()
                .filter(|&lane| registers.get(step.operands[0], lane) == number)
                .for_each(|lane| arrived.insert(lane));
        }
        // A barrier counts whole warps, and never waits for a thread that has exited.
        let absent = live.without(&arrived);
        let warps = arrived.warps().filter(|&(warp, _)| absent.warp(warp) == 0).count();
        absent.is_empty() || (1..=(warps * WARP) as u64).contains(&count)
    })
}
