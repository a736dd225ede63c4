//! Asynchronous copies, and the mbarriers and groups by which threads wait for them.
//!
//! The machine copies at once. For the checks, the destination stays unwritten until a thread has waited.

use super::checker::Checker;
use super::order::Clock;
use super::races::Excuse;
use super::state::Flight;
use super::written::in_block;
use crate::execute::memory::part::Part;
use crate::execute::memory::region::Region;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::taint::{Doubt, Suspect};
use crate::form::address::RANK_SHIFT;
use crate::form::program::AsyncCopy;
use crate::form::synchronization::{Mbarrier, Scope};
use crate::limits::BLOCK_THREADS;

/// With more copies on their way than this, they all count as awaited.
const MOST_FLIGHTS: usize = 1 << 16;

fn rank_of(address: u64) -> usize {
    (address as u32 >> RANK_SHIFT) as usize
}

impl Checker<'_> {
    /// One thread's copy, with the address of any mbarrier that counts it. It may read nothing.
    pub fn copy(
        &mut self,
        copy: &AsyncCopy,
        from: Option<Part>,
        to: Part,
        barrier: Option<u64>,
        line: u32,
    ) {
        if let Some(from) = from {
            self.find_races(&from, copy.from.site, &mut |_| Excuse::None);
            if let Region::Shared(rank) = from.region {
                let written = &self.cluster.written[rank];
                let missing = from.hull().find(|&address| !written.has(in_block(address)));
                let unwritten = |address| Suspect {
                    doubt: Doubt::Unwritten,
                    site: copy.from.site,
                    lane: from.lane as u16,
                    address,
                };
                let suspect = missing.map(|address| {
                    written
                        .stains
                        .get(&in_block(address))
                        .map_or(unwritten(address), |stain| stain.suspect)
                });
                let is_a_result = matches!(to.region, Region::Global(_));
                suspect
                    .filter(|_| is_a_result)
                    .inspect(|&suspect| self.report(suspect, Some((from.lane, line))));
            }
        }
        self.find_races(&to, copy.to.site, &mut |_| Excuse::None);
        let Region::Shared(rank) = to.region else { return };
        if self.cluster.copies.len() == MOST_FLIGHTS {
            self.land(|_| true);
        }
        // Another thread may be adding to the same sums, and has no say in when this one's are done.
        if copy.update.is_none() {
            self.cluster.written[rank].set(to.address, to.size, false);
            let group =
                barrier.is_none().then(|| self.block.commits.get(to.lane).copied().unwrap_or(0));
            let barrier = barrier.map(|address| {
                (address, self.cluster.mbarriers.entry(address).or_default().phases)
            });
            let (rank, site) = (self.place.rank, copy.to.site);
            self.cluster.copies.push(Flight {
                address: to.address,
                size: to.size,
                site,
                rank,
                lane: to.lane,
                group,
                barrier,
            });
        }
    }

    pub fn commit_copies(&mut self, lanes: &Mask) {
        self.block.commits.resize(BLOCK_THREADS, 0);
        lanes.lanes().for_each(|lane| self.block.commits[lane] += 1);
    }

    /// Lanes wait for all their groups but the `latest` few. Each then has written what it copied, so
    /// others still need a barrier after this.
    pub fn await_copies(&mut self, lanes: &Mask, latest: u64) {
        let (rank, commits) = (self.place.rank, std::mem::take(&mut self.block.commits));
        let is_due = |copy: &Flight, group: u64| {
            group + latest < commits.get(copy.lane).copied().unwrap_or(0)
        };
        let landed = self.land(|copy| {
            copy.rank == rank
                && lanes.contains(copy.lane)
                && copy.group.is_some_and(|group| is_due(copy, group))
        });
        self.block.commits = commits;
        for Flight { address, size, site, lane, .. } in landed {
            // Whatever came between has been reported as unawaited, if it matters.
            self.find_races(
                &Part::of_lane(Region::Shared(rank_of(address)), lane, address, size),
                site,
                &mut |_| Excuse::Unused,
            );
        }
    }

    fn land(&mut self, mut is_awaited: impl FnMut(&Flight) -> bool) -> Vec<Flight> {
        let landed: Vec<_> = self.cluster.copies.extract_if(.., |copy| is_awaited(copy)).collect();
        landed.iter().for_each(|copy| {
            self.cluster.written[rank_of(copy.address)].set(copy.address, copy.size, true)
        });
        landed
    }

    /// Lanes have run an operation on the mbarrier at an address. It `has_passed` if a phase has become
    /// complete, or a test has found that it is.
    pub fn mbarrier(
        &mut self,
        op: Mbarrier,
        (site, address): (Option<u32>, u64),
        lanes: &Mask,
        has_passed: bool,
    ) {
        let (Some(lane), rank) = (lanes.first_lane(), rank_of(address)) else { return };
        if let Some(site) = site.filter(|_| op != Mbarrier::Invalidate) {
            self.find_races(
                &Part::of_lane(Region::Shared(rank), lane, address, 8),
                site,
                &mut |_| Excuse::None,
            );
        }
        let now = self.tick();
        let mut memo = self.cluster.mbarriers.remove(&address).unwrap_or_default();
        match op {
            Mbarrier::Init => self.cluster.written[rank].set(address, 8, true),
            Mbarrier::Test { .. } if has_passed => {
                self.block.order.learn(lanes, &memo.complete);
                self.land(|copy| {
                    copy.barrier.is_some_and(|(own, phase)| own == address && phase < memo.phases)
                });
            }
            Mbarrier::Test { .. } | Mbarrier::Invalidate => (),
            _ => {
                let own = self
                    .cluster
                    .copies
                    .iter_mut()
                    .filter(|copy| copy.rank == self.place.rank && lanes.contains(copy.lane));
                own.filter(|_| op == Mbarrier::AfterCopies)
                    .for_each(|copy| _ = copy.barrier.get_or_insert((address, memo.phases)));
                let past = self.block.order.past_of(lanes, now);
                // The warps of another block are not this one's.
                memo.arrived.join(&if rank == self.place.rank {
                    past
                } else {
                    Clock { warps: [0; _], ..past }
                });
                self.release_beyond(Scope::Cluster, lanes, now);
                if has_passed {
                    memo.complete = Clock { cluster: now, ..memo.arrived.clone() };
                    memo.phases += 1;
                }
            }
        }
        self.cluster.mbarriers.insert(address, memo);
    }
}
