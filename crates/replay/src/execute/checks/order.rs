//! Which accesses of other threads happen before a thread's next one.
//!
//! Time is one counter, which goes on at every synchronisation. Order is kept for each warp, as in a
//! vector clock, and within a warp for each lane. Where that is too coarse, it errs toward order, so
//! that a sound kernel is never reported.

use crate::execute::tile::mask::Mask;
use crate::form::cooperation::WARP;
use crate::limits::BLOCK_THREADS;

pub(crate) type Time = u64;

/// A copy that an mbarrier counts ends in no thread, so it has this plus the lane that started it.
pub(super) const COPY_ENGINE: usize = BLOCK_THREADS;

/// What has happened before some point.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    /// For each warp of the block, all that it did up to this time.
    pub warps: [Time; BLOCK_THREADS / WARP],
    /// The copies to the block's memory that had ended by this time.
    pub copies: Time,
    /// What other blocks did up to these times, and have released to their cluster or to the grid.
    pub cluster: Time,
    pub grid: Time,
}

impl Clock {
    pub fn of(&self, lane: usize) -> Time {
        *self.warps.get(lane / WARP).unwrap_or(&self.copies)
    }

    pub fn join(&mut self, other: &Self) {
        self.warps.iter_mut().zip(other.warps).for_each(|(own, other)| *own = other.max(*own));
        self.copies = self.copies.max(other.copies);
        (self.cluster, self.grid) = (self.cluster.max(other.cluster), self.grid.max(other.grid));
    }
}

/// The means by which a block's threads pass order on. The named barriers have their own numbers.
pub(super) const FLAGS: usize = 16;
pub(super) const EXITS: usize = 17;
pub(super) const CLUSTER_BARRIER: usize = 18;

#[derive(Default)]
pub(super) struct BlockOrder {
    /// That of the latest barrier which all threads passed together, and what all knew of other blocks then.
    barrier: Time,
    cluster: Time,
    grid: Time,
    /// By warp. It is empty if none knows more than that.
    clocks: Vec<Clock>,
    /// When all lanes last met the rest of their warps, and when each did.
    all_met: Time,
    met: Vec<Time>,
    /// What has been released by each means.
    released: Vec<Clock>,
}

impl BlockOrder {
    /// Times from an earlier block are below all of this one's, so they can stay.
    pub fn start(&mut self) {
        (self.cluster, self.grid) = (0, 0);
        self.clocks.clear();
        self.released.clear();
    }

    /// Whether a lane's access at some time happens before what another lane does next.
    #[inline(always)]
    pub fn is_before(&self, (earlier, time): (usize, Time), later: usize) -> bool {
        let has_met = |lane: usize| {
            time <= self.all_met || self.met.get(lane).is_some_and(|&met| time <= met)
        };
        earlier == later
            || time <= self.barrier
            || earlier / WARP == later / WARP && has_met(earlier) && has_met(later)
            || self.clocks.get(later / WARP).is_some_and(|clock| time <= clock.of(earlier))
    }

    /// What a lane knows of its cluster and of the grid.
    pub fn beyond_the_block(&self, lane: usize) -> [Time; 2] {
        let own = self.clocks.get(lane / WARP).map_or([0; 2], |clock| [clock.cluster, clock.grid]);
        [own[0].max(self.cluster), own[1].max(self.grid)]
    }

    #[inline(always)]
    pub fn pass_barrier_together(&mut self, now: Time) {
        self.barrier = now;
        for clock in self.clocks.drain(..) {
            (self.cluster, self.grid) =
                (self.cluster.max(clock.cluster), self.grid.max(clock.grid));
        }
    }

    #[inline(always)]
    pub fn meet_in_all_warps(&mut self, now: Time) {
        self.all_met = now;
    }

    pub fn meet_in_warps(&mut self, lanes: &Mask, now: Time) {
        self.met.resize(BLOCK_THREADS, 0);
        for (warp, present) in lanes.warps() {
            for (lane, met) in self.met[warp * WARP..][..WARP].iter_mut().enumerate() {
                *met = if present >> lane & 1 == 1 { now } else { *met };
            }
        }
    }

    /// All that happens before what these lanes do next.
    pub fn past_of(&self, lanes: &Mask, now: Time) -> Clock {
        let Self { barrier, cluster, grid, .. } = *self;
        let mut past = Clock { warps: [barrier; _], copies: barrier, cluster, grid };
        for (warp, _) in lanes.warps() {
            self.clocks.get(warp).inspect(|clock| past.join(clock));
            past.warps[warp] = now;
        }
        past
    }

    pub fn learn(&mut self, lanes: &Mask, past: &Clock) {
        for (warp, _) in lanes.warps() {
            self.clocks.resize(self.clocks.len().max(warp + 1), Clock::default());
            self.clocks[warp].join(past);
        }
    }

    pub fn release(&mut self, means: usize, lanes: &Mask, now: Time) {
        let past = self.past_of(lanes, now);
        self.released.resize(self.released.len().max(means + 1), Clock::default());
        self.released[means].join(&past);
    }

    pub fn acquire(&mut self, means: usize, lanes: &Mask) {
        if let Some(past) = self.released.get(means).cloned() {
            self.learn(lanes, &past);
        }
    }
}
