//! The checks for hazards, as one block's steps see them: how its threads come to be ordered, and
//! where a suspect value reaches a result.

use std::ops::Range;

use super::checklist::Checklist;
use super::flow;
use super::order::{CLUSTER_BARRIER, COPY_ENGINE, Clock, EXITS, FLAGS, Time};
use super::precedent::Event;
use super::state::{BlockMemo, ClusterMemo, LaunchMemo};
use crate::execute::output::hazards::{Deed, Found, HazardKind, Hazards};
use crate::execute::plan::steps::Act;
use crate::execute::shape::{BlockPosition, Shape};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::execute::tile::taint::{Doubt, Suspect};
use crate::form::address::{LOCAL, Space};
use crate::form::cooperation::WARP;
use crate::form::program::{Access, Effect};
use crate::form::site::Role;
use crate::form::synchronization::{Barrier, ClusterBarrier, Order, Scope};

pub(crate) struct Checker<'a> {
    pub shape: &'a Shape<'a>,
    pub list: &'a Checklist<'a>,
    pub position: BlockPosition,
    pub launch: &'a mut LaunchMemo,
    pub cluster: &'a mut ClusterMemo,
    pub block: &'a mut BlockMemo,
    pub hazards: &'a mut Hazards,
}

impl Checker<'_> {
    /// The number, among all of the launch's, of the block with this rank in the cluster.
    #[inline(always)]
    pub(super) fn number_of(&self, rank: usize) -> u64 {
        self.position.cluster * self.cluster.written.len() as u64 + rank as u64
    }

    /// The present time, which then goes on.
    #[inline(always)]
    pub(super) fn tick(&mut self) -> Time {
        self.launch.now += 1;
        self.launch.now - 1
    }

    pub(super) fn deed(&self, block: u64, lane: usize, site: u32) -> Deed {
        let line = self.list.sites[site as usize].line;
        Deed { block, lane: lane % COPY_ENGINE, line, site: Some(site) }
    }

    /// Lanes come to a step that waits. They may be everyone that the block has left.
    #[inline(always)]
    pub fn arrive(&mut self, registers: &Registers, step: &Act, lanes: &Mask, is_everyone: bool) {
        if self.list.has_readings
            && !matches!(step.effect, Effect::Warp(_) | Effect::Barrier(Barrier::Warpgroup))
        {
            self.start_gathered();
        }
        let now = self.tick();
        match step.effect {
            Effect::Warp(_) | Effect::Barrier(Barrier::Warpgroup) if is_everyone => {
                self.block.order.meet_in_all_warps(now)
            }
            Effect::Warp(_) | Effect::Barrier(Barrier::Warpgroup) => {
                self.block.order.meet_in_warps(lanes, now)
            }
            Effect::Barrier(Barrier::Sync) if is_everyone && self.is_for_all(registers, step) => {
                self.block.order.pass_barrier_together(now);
                // Other blocks of a cluster are not ordered by it.
                if self.cluster.written.len() == 1
                    && !self.cluster.precedent.is_repeated_by_a_barrier()
                {
                    self.catch_up();
                    self.cluster.precedent.add(|| Event::Barrier);
                    self.cluster.interval.clear();
                    if !self.cluster.shared.is_empty() {
                        self.cluster.shared.clear();
                    }
                }
            }
            _ => self.arrive_in_part(registers, step, lanes, now),
        }
    }

    fn is_for_all(&self, registers: &Registers, step: &Act) -> bool {
        let [number, count] = [step.operands[0], step.operands[1]];
        let threads = || registers.get(count, 0) as usize;
        number.is_constant()
            && count.is_constant()
            && (threads() == 0 || threads() >= self.shape.threads.count())
    }

    #[inline(never)]
    fn arrive_in_part(&mut self, registers: &Registers, step: &Act, lanes: &Mask, now: Time) {
        self.block.order.meet_in_warps(lanes, now);
        let waits = matches!(
            step.effect,
            Effect::Barrier(Barrier::Sync) | Effect::ClusterBarrier(ClusterBarrier::Wait)
        );
        for (warp, present) in lanes.warps() {
            let first = warp * WARP + present.trailing_zeros() as usize;
            let means = step
                .operands
                .first()
                .map_or(CLUSTER_BARRIER, |&number| registers.get(number, first) as usize % FLAGS);
            if !matches!(step.effect, Effect::ClusterBarrier(ClusterBarrier::Wait)) {
                self.block.order.release(means, &Mask::of_warp(warp, present), now);
            }
            if waits {
                self.block.barriers[warp] = means as u8;
                self.block.at_barrier.add_in_warp(warp, present);
            }
        }
        if let Effect::ClusterBarrier(ClusterBarrier::Arrive) = step.effect {
            self.release_beyond(Scope::Cluster, lanes, now);
        }
    }

    /// Some lanes may have been released: all but those that are `blocked`.
    #[inline(never)]
    pub fn follow_releases(&mut self, blocked: &Mask) {
        let (now, BlockMemo { order, at_barrier, barriers, blocked: before, .. }) =
            (self.tick(), &mut *self.block);
        order.meet_in_warps(&std::mem::replace(before, *blocked).without(blocked), now);
        let released = at_barrier.without(blocked);
        *at_barrier = at_barrier.without(&released);
        for (warp, present) in released.warps() {
            let (lanes, means) = (&Mask::of_warp(warp, present), barriers[warp].into());
            order.acquire(means, lanes);
            order.acquire(EXITS, lanes);
            if means == CLUSTER_BARRIER {
                order.learn(
                    lanes,
                    &Clock { cluster: self.cluster.barrier_complete, ..Clock::default() },
                );
            }
        }
    }

    pub fn complete_cluster_barrier(&mut self) {
        self.cluster.barrier_complete = self.tick();
    }

    /// A thread that exits has arrived at every barrier that still comes.
    pub fn exit(&mut self, lanes: &Mask, is_last: bool) {
        let now = self.tick();
        if !is_last {
            self.block.order.release(EXITS, lanes, now);
        }
        self.release_beyond(Scope::Cluster, lanes, now);
    }

    pub fn fence(&mut self, scope: Scope, lanes: &Mask) {
        let now = self.tick();
        self.block.order.release(FLAGS, lanes, now);
        self.release_beyond(scope, lanes, now);
    }

    pub fn fence_proxies(&mut self) {
        self.cluster.written[self.position.rank].fence();
    }

    #[inline(always)]
    pub(super) fn release_beyond(&mut self, scope: Scope, lanes: &Mask, now: Time) {
        if scope == Scope::Grid || scope == Scope::Cluster && self.shape.has_clusters {
            let past = self.block.order.past_of(lanes, now);
            self.cluster
                .released
                .get_mut(self.position.rank)
                .into_iter()
                .for_each(|released| released.join(&past));
            if scope == Scope::Grid {
                self.block.fenced.get_or_insert_default().join(&past);
            }
        }
    }

    /// These lanes store, perhaps to a flag. Other blocks can learn of what was fenced and comes before it.
    #[inline(never)]
    pub(super) fn publish(&mut self, lanes: &Mask) {
        let (now, number) = (self.tick(), self.number_of(self.position.rank));
        let Some(fenced) = &self.block.fenced else { return };
        let (past, warps) =
            (self.block.order.past_of(lanes, now), self.shape.threads.count().div_ceil(WARP));
        let released = self.launch.released.entry(number).or_insert_with(|| vec![0; warps]);
        for (warp, own) in released.iter_mut().enumerate() {
            *own = past.warps[warp].min(fenced.warps[warp]).max(*own);
        }
    }

    /// The order that a volatile, ordered or atomic access gives, just after it. It is not kept for each
    /// flag: a thread that reads any learns of all that has been released until then.
    pub fn signal(&mut self, registers: &Registers, access: &Access, step: &Act, lanes: &Mask) {
        let site = self.list.sites[access.site as usize];
        let (now, is_read) = (
            self.tick(),
            step.results_are_read && (site.role == Role::Atomic || access.order != Order::Weak),
        );
        if matches!(site.role, Role::Signal | Role::Atomic) {
            if self.list.has_flags {
                self.block.order.release(FLAGS, lanes, now);
            }
            let is_release = matches!(access.order, Order::Release | Order::AcquireRelease);
            self.release_beyond(if is_release { access.scope } else { Scope::Block }, lanes, now);
        }
        if is_read && site.steers {
            self.block.order.acquire(FLAGS, lanes);
        }
        if is_read && (access.space == Space::Generic || self.shape.has_clusters) {
            let address = lanes
                .first_lane()
                .map_or(0, |lane| access.generic(registers.get(step.operands[0], lane)));
            let grid = if access.space == Space::Generic {
                self.time_seen_at(address, site.role, now)
            } else {
                0
            };
            self.block.order.learn(
                lanes,
                &Clock { cluster: if grid > 0 { grid } else { now }, grid, ..Clock::default() },
            );
        }
    }

    /// A block may leave `grid.sync()` long after the others, and learns only what came before its end.
    fn time_seen_at(&mut self, address: u64, role: Role, now: Time) -> Time {
        if self.shape.grid_barrier == 0 || address.wrapping_sub(self.shape.grid_barrier) >= 8 {
            return now;
        }
        self.launch.grid_arrivals += u64::from(role == Role::Atomic);
        if role == Role::Atomic && self.launch.grid_arrivals.is_multiple_of(self.shape.blocks()) {
            self.launch.grid_complete = now;
        }
        self.launch.grid_complete
    }

    /// These lanes start a call whose frame is at this offset.
    pub fn enter(&mut self, frame: u64, lanes: &Mask) {
        self.block.local.forget_from(frame, lanes);
    }

    /// Follows the stains of a step's operands, before it runs in the `acting` ones of the `active` lanes.
    #[inline(never)]
    pub fn follow_stains(
        &mut self,
        registers: &mut Registers,
        step: &Act,
        active: &Mask,
        acting: &Mask,
    ) {
        step.guard.into_iter().for_each(|guard| self.use_of(registers, guard, active, step.line));
        // The others are passed on, or looked at where they are stored.
        let decisive = match step.effect {
            Effect::Load(_) | Effect::Store(_) | Effect::Call | Effect::Warp(_) => {
                &step.operands[..1]
            }
            Effect::Product(_) => &[],
            _ => &step.operands,
        };
        decisive.iter().for_each(|&slot| self.use_of(registers, slot, acting, step.line));
        step.results.iter().for_each(|result| registers.taint.clean(result.key(), active));
        if let Effect::Warp(op) = step.effect {
            flow::through_warp(registers, op, step, acting);
        }
    }

    /// Reports a value that decides something in these lanes, if it is stained.
    pub fn use_of(&mut self, registers: &Registers, slot: Slot, lanes: &Mask, line: u32) {
        for (lane, stain) in registers.taint.stains(slot.key(), lanes) {
            if !registers.taint.is_astray(lane) {
                self.report(stain.suspect, Some((lane, line)));
            }
        }
    }

    /// A thread prints the arguments that lie at these addresses.
    pub fn print(&mut self, lane: usize, arguments: Range<u64>, line: u32) {
        let local = &self.block.local;
        let stained = |address: u64| {
            local
                .stains
                .get(&(lane, address.checked_sub(LOCAL)? as usize))
                .filter(|_| !local.has(lane, address, 1))
        };
        if let Some(stain) = arguments.into_iter().find_map(stained) {
            self.report(stain.suspect, Some((lane, line)));
        }
    }

    /// `used` is the lane and the line at which its value reaches a result.
    pub(super) fn report(
        &mut self,
        Suspect { doubt, site, lane, address }: Suspect,
        used: Option<(usize, u32)>,
    ) {
        let block = self.number_of(self.position.rank);
        let own = self.deed(block, lane.into(), site);
        let used = used.map(|(lane, line)| Deed { block, lane, line, site: None });
        let other =
            |site, rank: u8, lane: u16| self.deed(self.number_of(rank.into()), lane.into(), site);
        let (kind, first, second) = match doubt {
            Doubt::Unwritten | Doubt::Padding => (HazardKind::UnwrittenRead, own, used),
            Doubt::Overrun => (HazardKind::Overrun, own, used),
            Doubt::Unawaited(site, rank, lane) => {
                (HazardKind::UnawaitedCopy, other(site, rank, lane), Some(own))
            }
            Doubt::Racing(site, rank, lane) => {
                (HazardKind::Race, other(site, rank, lane), Some(own))
            }
        };
        self.hazards.add(Found { kind, address, first, second });
    }
}
