//! Asynchronous copies, and the mbarriers and groups by which threads wait for them.
//!
//! The machine copies at once. For the checks, the destination stays unwritten until a thread has waited.

use super::bytes::in_block;
use super::checker::Checker;
use super::order::{COPY_ENGINE, Clock};
use super::races::Excuse;
use crate::execute::memory::part::{Part, Spread};
use crate::execute::memory::region::Region;
use crate::execute::memory::span::Distances;
use crate::execute::output::hazards::{Found, HazardKind};
use crate::execute::tile::mask::{Bits, CHUNK, MAX_CHUNKS, Mask};
use crate::form::address::RANK_SHIFT;
use crate::form::site::Role;
use crate::form::synchronization::{Group, Mbarrier, Queue, Scope};
use crate::limits::BLOCK_THREADS;

/// With more copies on their way than this, they all count as awaited.
const MOST_FLIGHTS: usize = 1 << 14;
/// A multiprocessor of Hopper seems to cache about so many mbarriers: with more, it writes one back to memory.
const CACHED_MBARRIERS: usize = 31;

/// The copies to shared memory of some lanes of one chunk, for which no thread has yet waited.
#[derive(Clone)]
pub(super) struct Flight {
    /// These four are as in a [`Part`]. A bulk copy has one lane, and no distances.
    lane: usize,
    address: u64,
    size: usize,
    distances: Option<(Box<Distances>, [i32; 2])>,
    lanes: u64,
    pub site: u32,
    /// Of the block that started it.
    pub rank: usize,
    /// The groups that the threads had committed before; `None` for a bulk copy.
    group: Option<u64>,
    /// An mbarrier that counts it, and the phases of that which were complete before.
    barrier: Option<(u64, u64)>,
}

/// The groups that each lane has committed, in each queue.
#[derive(Default)]
pub(super) struct Commits {
    /// Those that all the lanes of a chunk have committed together, as they mostly do.
    together: [[u64; MAX_CHUNKS]; 3],
    /// The others, by lane. It is empty if there are none.
    apart: [Vec<u64>; 3],
}

impl Commits {
    pub fn clear(&mut self) {
        self.together = Default::default();
        self.apart.iter_mut().for_each(Vec::clear);
    }

    fn add(&mut self, queue: Queue, lanes: &Mask, all: &Mask) {
        for chunk in lanes.chunks() {
            if lanes.chunk(chunk) == all.chunk(chunk) {
                self.together[queue as usize][chunk] += 1;
            } else {
                self.apart[queue as usize].resize(BLOCK_THREADS, 0);
                Bits(lanes.chunk(chunk))
                    .for_each(|lane| self.apart[queue as usize][chunk * CHUNK + lane] += 1);
            }
        }
    }

    pub fn of(&self, queue: Queue, lane: usize) -> u64 {
        self.together[queue as usize][lane / CHUNK]
            + self.apart[queue as usize].get(lane).unwrap_or(&0)
    }

    /// The lanes of a chunk that have committed over so many groups of copies.
    fn beyond(&self, chunk: usize, groups: u64) -> u64 {
        let is_beyond =
            |lane: usize| u64::from(self.of(Queue::Copies, chunk * CHUNK + lane) > groups);
        match self.apart[Queue::Copies as usize].is_empty() {
            true => is_beyond(0).wrapping_neg(),
            false => (0..CHUNK).map(|lane| is_beyond(lane) << lane).sum(),
        }
    }
}

impl Flight {
    fn part(&self) -> Part<'_> {
        let whole = Part::of_lane(
            Region::Shared(rank_of(self.address)),
            self.lane,
            self.address,
            self.size,
        );
        let Some((distances, ends)) = &self.distances else { return whole };
        Part { spread: Spread::Listed { lanes: self.lanes, distances, ends: *ends }, ..whole }
    }

    /// The lane that copies to a byte, if one does.
    pub fn lane_at(&self, byte: u64) -> Option<usize> {
        let (part, mut found) = (self.part(), None);
        if part.hull().contains(&byte) {
            part.each_lane(|lane, start| {
                found = found.or((byte.wrapping_sub(start) < self.size as u64).then_some(lane))
            });
        }
        found
    }
}

pub(super) fn rank_of(address: u64) -> usize {
    (address as u32 >> RANK_SHIFT) as usize
}

impl Checker<'_> {
    /// A copy reads a part. One that `is_in_group` reads shared memory until that group is awaited.
    pub fn copy_from(&mut self, part: &Part, site: u32, is_in_group: bool) {
        match part.region {
            Region::Shared(rank) if is_in_group && rank == self.position.rank => {
                self.start_reading(part, site, Queue::BulkCopies)
            }
            _ if self.list.watches(site) => self.find_races(part, site, &mut |_| Excuse::None),
            _ => (),
        }
    }

    /// A copy takes some bytes of shared memory to global memory, where they are a result.
    #[inline(always)]
    pub fn leave_block(&mut self, lane: usize, address: u64, size: usize, site: u32, line: u32) {
        if !self.cluster.written[rank_of(address)]
            .bytes
            .has_all(in_block(address)..in_block(address) + size)
            && let Some(stain) = (address..address + size as u64)
                .find_map(|byte| self.unwritten_in_shared(lane, byte, site))
        {
            self.report(stain.suspect, Some((lane, line)));
        }
    }

    /// A copy writes a part, which lies within one chunk. It may be counted by the mbarrier at an address.
    pub fn copy_to(&mut self, part: &Part, site: u32, barrier: Option<u64>) {
        self.find_races(part, site, &mut |_| Excuse::None);
        // Another thread may be adding to the same sums, and has no say in when this one's are done.
        let (Region::Shared(rank), Role::Write) =
            (part.region, self.list.sites[site as usize].role)
        else {
            return;
        };
        if self.cluster.copies.len() >= MOST_FLIGHTS {
            self.land(|_| u64::MAX);
        }
        if barrier.is_some() {
            self.find_mbarriers(part, site);
        }
        self.cluster.written[rank].await_copy(part);
        let (mut lanes, distances) = match part.spread {
            Spread::Listed { lanes, distances, ends } => {
                (lanes, Some((Box::new(*distances), ends)))
            }
            _ => (1 << (part.lane % CHUNK), None),
        };
        let barrier = barrier
            .map(|address| (address, self.cluster.mbarriers.entry(address).or_default().phases));
        let Part { lane, address, size, .. } = *part;
        let mut flight = Flight {
            lane,
            address,
            size,
            distances,
            lanes,
            site,
            rank: self.position.rank,
            group: None,
            barrier,
        };
        while barrier.is_none() {
            let (commits, chunk) = (&self.block.commits, lane / CHUNK);
            let group = commits.of(Queue::Copies, chunk * CHUNK + lanes.trailing_zeros() as usize);
            let at_least =
                group.checked_sub(1).map_or(u64::MAX, |before| commits.beyond(chunk, before));
            (flight.group, flight.lanes) =
                (Some(group), lanes & at_least & !commits.beyond(chunk, group));
            lanes &= !flight.lanes;
            if lanes == 0 {
                break;
            }
            self.cluster.copies.push(flight.clone());
        }
        self.cluster.copies.push(flight);
    }

    /// A copy writes a part of global memory. `changes_nothing` tells whether that has those bytes already.
    pub fn copy_out(&mut self, part: &Part, site: u32, mut changes_nothing: impl FnMut() -> bool) {
        let stores = self.list.sites[site as usize].role.stores();
        self.find_races(part, site, &mut |met| match stores
            && met.earlier.role != Role::Atomic
            && changes_nothing()
        {
            true => Excuse::SameValue,
            false => Excuse::None,
        });
    }

    /// A card may write an mbarrier that was never invalidated back over what a bulk copy has brought.
    fn find_mbarriers(&mut self, part: &Part, site: u32) {
        let live = self.cluster.mbarriers.iter().filter_map(|(&address, memo)| {
            memo.maker
                .filter(|_| rank_of(address) == rank_of(part.address))
                .map(|maker| (address, maker))
        });
        let inside = live.clone().filter(|(address, _)| part.hull().contains(address));
        if let Some((address, first)) = inside.min_by_key(|&(address, _)| address)
            && live.count() > CACHED_MBARRIERS
        {
            let second = Some(self.deed(self.number_of(self.position.rank), part.lane, site));
            self.hazards.add(Found { kind: HazardKind::CopyOverMbarrier, address, first, second });
        }
    }

    /// Reports a write to where a bulk copy is on its way.
    #[inline(never)]
    pub(super) fn find_bulk_copies(&mut self, part: &Part, site: u32) {
        let hull = part.hull();
        let is_near = |copy: &&Flight| {
            copy.group.is_none()
                && copy.address < hull.end
                && hull.start < copy.address + copy.size as u64
        };
        for copy in self.cluster.copies.iter().filter(is_near) {
            let mut met = None;
            part.each_lane(|lane, start| {
                let address = start.max(copy.address);
                if address < (start + part.size as u64).min(copy.address + copy.size as u64) {
                    met.get_or_insert((lane, address));
                }
            });
            if let Some((lane, address)) = met {
                let first = self.deed(self.number_of(copy.rank), copy.lane, copy.site);
                let second = Some(self.deed(self.number_of(self.position.rank), lane, site));
                self.hazards.add(Found { kind: HazardKind::Race, address, first, second });
            }
        }
    }

    /// Lanes commit a group, or wait for all their groups but the `latest` few.
    pub fn group(&mut self, queue: Queue, op: Group, lanes: &Mask, latest: u64) {
        self.start_gathered();
        match (op, queue) {
            (Group::Commit, _) => self.block.commits.add(queue, lanes, &self.shape.threads.all),
            (Group::Wait, Queue::Copies) => self.await_copies(lanes, latest),
            (Group::Wait, _) => self.end_readings(queue, lanes, Some(latest)),
        }
    }

    /// Each lane then has written what it copied, so others still need a barrier after this.
    fn await_copies(&mut self, lanes: &Mask, latest: u64) {
        let (rank, commits) = (self.position.rank, std::mem::take(&mut self.block.commits));
        let landed = self.land(|copy| {
            let (group, chunk) = (copy.group.filter(|_| copy.rank == rank), copy.lane / CHUNK);
            group.map_or(0, |group| commits.beyond(chunk, group + latest) & lanes.chunk(chunk))
        });
        self.block.commits = commits;
        // Whatever came between has been reported as unawaited, if it matters.
        landed.iter().for_each(|copy| self.remember(&copy.part(), copy.site));
    }

    /// Takes some lanes out of each flight.
    fn take_flights(&mut self, mut chosen: impl FnMut(&Flight) -> u64) -> Vec<Flight> {
        let mut split = Vec::new();
        let is_whole = |copy: &mut Flight| match chosen(copy) & copy.lanes {
            lanes if lanes == copy.lanes => true,
            0 => false,
            lanes => {
                split.push(Flight { lanes, ..copy.clone() });
                copy.lanes &= !lanes;
                false
            }
        };
        let mut taken = Vec::from_iter(self.cluster.copies.extract_if(.., is_whole));
        taken.append(&mut split);
        taken
    }

    fn land(&mut self, awaited: impl FnMut(&Flight) -> u64) -> Vec<Flight> {
        let landed = self.take_flights(awaited);
        landed
            .iter()
            .for_each(|copy| self.cluster.written[rank_of(copy.address)].fill(&copy.part()));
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
        let part = Part::of_lane(Region::Shared(rank), lane, address, 8);
        if let Some(site) = site.filter(|_| op != Mbarrier::Invalidate) {
            self.find_races(&part, site, &mut |_| Excuse::None);
        }
        let (now, own_rank) = (self.tick(), self.position.rank);
        let mut memo = self.cluster.mbarriers.remove(&address).unwrap_or_default();
        match op {
            Mbarrier::Init => {
                self.cluster.written[rank].fill(&part);
                memo.maker = site.map(|site| self.deed(self.number_of(own_rank), lane, site));
            }
            Mbarrier::Invalidate => memo.maker = None,
            Mbarrier::Test { .. } if has_passed => {
                let is_complete = |(own, phase)| own == address && phase < memo.phases;
                let landed = self
                    .land(|copy| if copy.barrier.is_some_and(is_complete) { u64::MAX } else { 0 });
                // Warps that do not wait themselves still need an order with one that has.
                if !landed.is_empty() && *lanes != self.shape.threads.all {
                    for copy in &landed {
                        self.remember(
                            &Part { lane: COPY_ENGINE + copy.lane, ..copy.part() },
                            copy.site,
                        );
                    }
                    memo.complete.copies = self.tick();
                }
                self.block.order.learn(lanes, &memo.complete);
            }
            Mbarrier::Test { .. } => (),
            _ => {
                if op == Mbarrier::AfterCopies {
                    let is_free = |copy: &Flight| copy.rank == own_rank && copy.barrier.is_none();
                    let own = self.take_flights(|copy| {
                        if is_free(copy) { lanes.chunk(copy.lane / CHUNK) } else { 0 }
                    });
                    let barrier = Some((address, memo.phases));
                    self.cluster
                        .copies
                        .extend(own.into_iter().map(|copy| Flight { barrier, ..copy }));
                }
                let past = self.block.order.past_of(lanes, now);
                // The warps of another block are not this one's.
                memo.arrived.join(&if rank == own_rank {
                    past
                } else {
                    Clock { warps: [0; _], copies: 0, ..past }
                });
                self.release_beyond(Scope::Cluster, lanes, now);
                if has_passed {
                    memo.complete.join(&Clock { cluster: now, ..memo.arrived.clone() });
                    memo.phases += 1;
                }
            }
        }
        self.cluster.mbarriers.insert(address, memo);
    }
}
