//! The steps that wait for other threads, and the exits that end such waits.

use crate::error::{Error, Result};
use crate::execute::plan::steps::Act;
use crate::execute::sync::waits::Waits;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::form::program::Effect;
use crate::form::synchronization::{Barrier, ClusterBarrier};

use super::world::World;

impl World<'_> {
    /// Runs a step that waits for other threads. The lanes that lack them are then blocked.
    #[inline(always)]
    pub fn synchronize(
        &mut self,
        registers: &mut Registers,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let (rank, before) = (
            self.block.position.rank,
            (!self.block.waits.blocked.is_empty()).then_some(self.block.waits.blocked),
        );
        let is_everyone = *lanes == self.block.live;
        if self.shape.threads.gang.blocks > 1
            && matches!(step.effect, Effect::Barrier(_))
            && !Waits::is_passed_by_all(registers, step, lanes, &self.shape.threads.all)
        {
            return Err(Error::limit("a gang does not come to a barrier together"));
        }
        self.check(|checker| checker.arrive(registers, step, lanes, is_everyone));
        let (waits, mut context) = self.waits();
        match step.effect {
            Effect::Warp(op) => waits.in_warps(&mut context, registers, op, step, lanes),
            Effect::Barrier(kind) => {
                waits.at_barrier(&mut context, registers, kind, step, lanes)?
            }
            Effect::ClusterBarrier(kind) => {
                let (phase, waits) = (&mut self.neighbourhood.phase, &mut self.block.waits);
                match kind {
                    ClusterBarrier::Arrive => phase.arrive(rank, lanes)?,
                    ClusterBarrier::Wait => {
                        phase.wait(rank, lanes).map(|()| waits.at_cluster_barrier(lanes))?
                    }
                }
                self.follow_cluster_barrier();
            }
            _ => unreachable!("no other step waits"),
        }
        self.follow_releases();
        // Lanes that meet only each other change nothing for anybody else.
        let leaves_a_mark =
            matches!(step.effect, Effect::Barrier(Barrier::Arrive) | Effect::ClusterBarrier(_));
        if leaves_a_mark || self.block.waits.blocked != *before.as_ref().unwrap_or(&Mask::NONE) {
            self.note_change();
        }
        Ok(())
    }

    /// Ends some threads. Nobody waits for them any more.
    pub fn exit(&mut self, lanes: &Mask) {
        if lanes.is_empty() {
            return;
        }
        self.block.live = self.block.live.without(lanes);
        let is_last = self.block.live.is_empty();
        self.check(|checker| checker.exit(lanes, is_last));
        self.note_change();
        if self.shape.has_clusters {
            self.neighbourhood.phase.exit(self.block.position.rank, lanes);
            self.follow_cluster_barrier();
        }
        if !self.block.waits.blocked.is_empty() {
            let (waits, mut context) = self.waits();
            waits.settle(&mut context);
        }
        self.follow_releases();
    }

    /// Releases the lanes whose phase of the cluster's barrier is complete.
    pub fn follow_cluster_barrier(&mut self) {
        if self.neighbourhood.phase.take_completion() {
            self.check(|checker| checker.complete_cluster_barrier());
        }
        self.block.waits.follow_cluster(&self.neighbourhood.phase, self.block.position.rank);
        self.follow_releases();
    }

    #[inline(always)]
    fn follow_releases(&mut self) {
        if !self.block.waits.blocked.is_empty() || self.block.memo.has_waiting_lanes() {
            let blocked = self.block.waits.blocked;
            self.check(|checker| checker.follow_releases(&blocked));
        }
    }
}
