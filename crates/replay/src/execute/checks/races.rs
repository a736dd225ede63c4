//! Finds the earlier accesses that a new one races with.

use super::checker::Checker;
use super::page::Stamp;
use super::shadow::{Encounter, Shadow, Verdict};
use crate::execute::memory::part::{Part, Run};
use crate::execute::memory::region::Region;
use crate::execute::output::hazards::{Found, HazardKind};
use crate::form::cooperation::WARP;
use crate::form::site::Role;

/// The most bytes of the shadow of one cluster's shared memory.
const SHARED_SHADOW_BYTES: usize = 32 << 20;

/// What the caller knows of two accesses that have no order.
pub(super) enum Excuse {
    None,
    /// The new one stores what is there already.
    SameValue,
    /// The one that reads makes no use of the value, or that will show later.
    Unused,
}

impl Checker<'_> {
    /// Adds a part to what is remembered, and reports each race that has no `excuse`.
    #[inline(always)]
    pub(super) fn find_races(
        &mut self,
        part: &Part,
        site: u32,
        excuse: &mut dyn FnMut(&Encounter) -> Excuse,
    ) {
        let role = self.list.sites[site as usize].role;
        if let Region::Shared(rank) = part.region
            && (role.stores() || role == Role::Atomic)
        {
            if self.list.has_readings {
                self.find_overwrites(part, site, rank);
            }
            if !self.cluster.mbarriers.is_empty() {
                self.find_bulk_copies(part, site);
            }
        }
        if !self.admit(part, site) {
            self.compare(part, &self.stamp(site), excuse)
        }
    }

    /// Remembers a part if it plainly races with nothing, and tells whether it is then done with.
    #[inline(always)]
    pub(super) fn admit(&mut self, part: &Part, site: u32) -> bool {
        let stamp = self.stamp(site);
        match part.region {
            _ if stamp.role == Role::Poll => true,
            Region::Global(_) => (self.list.contested(part.address)).is_none_or(
                #[inline(always)]
                |allocation| self.launch.global.admit(allocation, part, &stamp),
            ),
            // The shapes do not tell one block's lanes from another's.
            Region::Shared(_) => {
                self.cluster.written.len() == 1 && self.cluster.interval.admit(part, &stamp)
            }
            Region::Local => true,
        }
    }

    /// Adds a part of shared memory to what is remembered, and looks for no race.
    pub(super) fn remember(&mut self, part: &Part, site: u32) {
        let stamp = self.stamp(site);
        if self.cluster.written.len() > 1 || !self.cluster.interval.keep(part, &stamp) {
            self.compare(part, &stamp, &mut |_| Excuse::Unused);
        }
    }

    #[inline(always)]
    fn stamp(&self, site: u32) -> Stamp {
        let role = self.list.sites[site as usize].role;
        Stamp { block: self.number_of(self.position.rank), time: self.launch.now, site, role }
    }

    #[inline(never)]
    fn compare(
        &mut self,
        part: &Part,
        stamp: &Stamp,
        excuse: &mut dyn FnMut(&Encounter) -> Excuse,
    ) {
        let is_global = matches!(part.region, Region::Global(_));
        if is_global && let Some(allocation) = self.list.contested(part.address) {
            self.launch.global.reach(allocation, part);
        }
        // The judge needs all of the checker but the shadow.
        let mut shadow = std::mem::take(self.shadow(is_global));
        if !is_global {
            shadow.limit(SHARED_SHADOW_BYTES);
            self.cluster.interval.drain((part, stamp), |kept, stamp| {
                let judge = &mut |met: Encounter| unopposed(&met, stamp);
                each_telling_run(kept, stamp, |run| shadow.add(run, stamp, false, judge));
            });
        }
        let keeps_one_reader = is_global && !self.shape.blocks_interact && !self.shape.has_clusters;
        let judge = &mut |met: Encounter| self.judge(&met, stamp, keeps_one_reader, excuse);
        each_telling_run(part, stamp, |run| shadow.add(run, stamp, keeps_one_reader, judge));
        *self.shadow(is_global) = shadow;
    }

    fn shadow(&mut self, is_global: bool) -> &mut Shadow {
        if is_global { self.launch.global.shadow() } else { &mut self.cluster.shared }
    }

    #[inline(always)]
    fn judge(
        &mut self,
        met: &Encounter,
        new: &Stamp,
        keeps_one_reader: bool,
        excuse: &mut dyn FnMut(&Encounter) -> Excuse,
    ) -> Verdict {
        let (old, in_one_block) = (met.earlier, met.earlier.block == new.block);
        if self.is_ordered(met, in_one_block) {
            return after(old, new, in_one_block && met.earlier_lane == met.lane);
        }
        if !old.role.conflicts_with(new.role, in_one_block) {
            let stands_for_it = keeps_one_reader && !in_one_block && old.role == new.role;
            return if stands_for_it { Verdict::Ignore } else { Verdict::KeepBoth };
        }
        match excuse(met) {
            Excuse::SameValue if old.role.stores() => Verdict::Agree,
            Excuse::SameValue | Excuse::Unused => Verdict::KeepBoth,
            Excuse::None => {
                let (first, second) = (
                    self.deed(old.block, met.earlier_lane, old.site),
                    self.deed(new.block, met.lane, new.site),
                );
                self.hazards.add(Found {
                    kind: HazardKind::Race,
                    address: met.address,
                    first,
                    second: Some(second),
                });
                Verdict::KeepBoth
            }
        }
    }

    #[inline(always)]
    fn is_ordered(
        &self,
        &Encounter { earlier, earlier_lane, lane, .. }: &Encounter,
        in_one_block: bool,
    ) -> bool {
        let (Stamp { block, time, role, .. }, warp) = (*earlier, earlier_lane / WARP);
        if in_one_block {
            return self.block.order.is_before((earlier_lane, time), lane);
        }
        // What is meant for other threads needs no fence of its own.
        let is_strong = matches!(role, Role::Signal | Role::Atomic | Role::VolatileRead);
        let [cluster, grid] = self.block.order.beyond_the_block(lane);
        let in_cluster = self.cluster.released.get(block.wrapping_sub(self.number_of(0)) as usize);
        time <= cluster
            && in_cluster.is_some_and(|released| is_strong || time <= released.of(earlier_lane))
            || time <= grid
                && (is_strong
                    || self
                        .launch
                        .released
                        .get(&block)
                        .is_some_and(|released| released.get(warp).is_none_or(|&own| time <= own)))
    }
}

/// What to keep of two accesses whose shapes have shown that they do not race.
#[inline(always)]
pub(super) fn unopposed(met: &Encounter, new: &Stamp) -> Verdict {
    let is_same_thread = (met.earlier.block, met.earlier_lane) == (new.block, met.lane);
    if is_same_thread && met.earlier.time <= new.time {
        after(met.earlier, new, true)
    } else {
        Verdict::KeepBoth
    }
}

/// What to keep of two accesses that are in order.
#[inline(always)]
fn after(old: &Stamp, new: &Stamp, is_same_thread: bool) -> Verdict {
    match (old.role, new.role) {
        (_, Role::Probe) => Verdict::KeepBoth,
        (before, after) if after == before || after == Role::Write => Verdict::Replace,
        (Role::Write, _) if is_same_thread && old.time == new.time => Verdict::Ignore,
        _ => Verdict::KeepBoth,
    }
}

/// Where neighbours in a warp read one address, the first and the last stand for the others.
#[inline(always)]
fn each_telling_run(part: &Part, stamp: &Stamp, visit: impl FnMut(Run)) {
    let are_all_telling = stamp.role.stores() || part.has_lanes_apart();
    let is_telling = |lane: usize, address| {
        are_all_telling
            || (lane + 1) % WARP < 2
            || [lane - 1, lane + 1].iter().any(|&other| part.address_of(other) != Some(address))
    };
    part.each_run_among(is_telling, visit)
}
