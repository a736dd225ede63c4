//! One of a block's named barriers.
//!
//! It counts warps. A warp arrives when all of its threads that have not exited have come, by any
//! instructions. A barrier without a count stops waiting for a warp that exits, but one with a count does not.

use crate::execute::tile::mask::Mask;
use crate::form::cooperation::WARP;

pub(super) const BARRIERS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct NamedBarrier {
    /// The threads that wait for the rest of their warps. Of those, the ones that then go on, and the
    /// ones whose predicate is true.
    pub present: Mask,
    leaving: Mask,
    ayes: Mask,
    /// The threads that each warp has asked it to wait for, or 0 for all.
    counts: [u16; 32],
    phase: Phase,
    /// That of the latest arrival.
    pub line: u32,
}

#[derive(Clone, Default)]
struct Phase {
    waiting: Mask,
    /// A bit for each warp that has arrived, and the number of arrivals.
    warps: u32,
    arrivals: usize,
    /// The threads whose predicate is true.
    ayes: u64,
    count: u16,
}

/// Threads that go on.
pub(super) struct Release {
    pub lanes: Mask,
    pub ayes: u64,
    /// The barrier was for all of the block's threads.
    pub is_for_all: bool,
}

impl NamedBarrier {
    pub fn is_idle(&self) -> bool {
        self.present.is_empty() && self.phase.arrivals == 0
    }

    pub fn holds(&self, lane: usize) -> bool {
        self.present.contains(lane) || self.phase.waiting.contains(lane)
    }

    /// Takes in some lanes of one warp, and those of them whose predicate is true.
    pub fn add(&mut self, (warp, lanes): (usize, u32), ayes: u32, count: u16, leaves: bool) {
        self.present.add_in_warp(warp, lanes);
        self.leaving.add_in_warp(warp, if leaves { lanes } else { 0 });
        self.ayes.add_in_warp(warp, ayes);
        self.counts[warp] = count;
    }

    /// Counts the warps that are now whole, from the lowest.
    pub fn settle(&mut self, live: &Mask, mut release: impl FnMut(Release)) {
        let present = self.present;
        for (warp, lanes) in present.warps().filter(|&(warp, lanes)| lanes == live.warp(warp)) {
            let [_, leaving, ayes] = [&mut self.present, &mut self.leaving, &mut self.ayes]
                .map(|mask| mask.take_warp(warp));
            let phase = &mut self.phase;
            phase.waiting.add_in_warp(warp, lanes & !leaving);
            phase.ayes += u64::from(ayes.count_ones());
            (phase.warps, phase.arrivals, phase.count) =
                (phase.warps | 1 << warp, phase.arrivals + 1, self.counts[warp]);
            if leaving != 0 {
                release(Release {
                    lanes: Mask::of_warp(warp, leaving),
                    ayes: 0,
                    is_for_all: false,
                });
            }
            if phase.count > 0 && phase.arrivals * WARP >= phase.count.into() {
                release(self.complete());
            }
        }
        let Phase { warps, count, .. } = self.phase;
        if count == 0 && warps != 0 && live.warps().all(|(warp, _)| warps >> warp & 1 == 1) {
            release(self.complete());
        }
    }

    fn complete(&mut self) -> Release {
        let Phase { waiting, ayes, count, .. } = std::mem::take(&mut self.phase);
        Release { lanes: waiting, ayes, is_for_all: count == 0 }
    }
}
