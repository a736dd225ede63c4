//! What the checks remember: for a launch, for a cluster, and for a block.

use std::collections::HashMap;

use super::copies::{Commits, Flight};
use super::frontier::Frontier;
use super::interval::Interval;
use super::order::{BlockOrder, Clock, Time};
use super::precedent::Precedent;
use super::readings::Readings;
use super::shadow::Shadow;
use super::written::{LocalWritten, SharedWritten};
use crate::execute::output::hazards::Deed;
use crate::execute::shape::Shape;
use crate::execute::tile::mask::Mask;
use crate::form::cooperation::WARP;

/// Each thread of the host has one.
#[derive(Default)]
pub(crate) struct LaunchMemo {
    pub(super) now: Time,
    pub global: Frontier,
    /// For each block that has released anything to the grid, up to when it has for each warp.
    pub(super) released: HashMap<u64, Vec<Time>>,
    /// The arrivals at the barrier of `grid.sync()`, and when that was last complete.
    pub(super) grid_arrivals: u64,
    pub(super) grid_complete: Time,
}

#[derive(Default)]
pub(crate) struct ClusterMemo {
    pub(super) precedent: Precedent,
    pub(super) interval: Interval,
    pub(super) shared: Shadow,
    /// These three are by rank.
    pub(super) readings: Vec<Readings>,
    pub(super) written: Vec<SharedWritten>,
    pub(super) released: Vec<Clock>,
    /// When the cluster's barrier was last complete.
    pub(super) barrier_complete: Time,
    /// By their addresses.
    pub(super) mbarriers: HashMap<u64, MbarrierMemo>,
    pub(super) copies: Vec<Flight>,
}

#[derive(Default)]
pub(super) struct MbarrierMemo {
    /// What the arrivals of its own block have released: so far, and up to its latest complete phase.
    pub arrived: Clock,
    pub complete: Clock,
    pub phases: u64,
    /// Its `mbarrier.init`, unless it has been invalidated since.
    pub maker: Option<Deed>,
}

#[derive(Default)]
pub(crate) struct BlockMemo {
    pub(super) order: BlockOrder,
    /// What its fences and releases have made visible to the grid, if it has had any.
    pub(super) fenced: Option<Box<Clock>>,
    pub(super) local: LocalWritten,
    /// The lanes that are blocked, and those of them at a barrier, with its number for each warp.
    pub(super) blocked: Mask,
    pub(super) at_barrier: Mask,
    pub(super) barriers: [u8; WARP],
    pub(super) commits: Commits,
}

impl LaunchMemo {
    /// A block starts. What earlier ones left in its order's tables must be in its past.
    pub fn start_block(&mut self) {
        self.now += 1;
    }
}

impl ClusterMemo {
    pub fn start(&mut self, shape: &Shape, blocks: usize) {
        if shape.checklist.as_ref().is_some_and(|list| list.has_precedents) {
            self.precedent.start_block();
        }
        self.interval.clear();
        if !self.shared.is_empty() {
            self.shared.clear();
        }
        self.written.resize_with(blocks, SharedWritten::default);
        self.written.iter_mut().for_each(|written| {
            written.reset(shape.shared.end as usize + shape.threads.gang.more_shared_bytes())
        });
        self.readings.resize_with(blocks, Readings::default);
        self.readings.iter_mut().for_each(Readings::clear);
        self.released.clear();
        self.released.resize(if shape.has_clusters { blocks } else { 0 }, Clock::default());
        self.barrier_complete = 0;
        self.mbarriers.clear();
        self.copies.clear();
    }
}

impl BlockMemo {
    #[inline(always)]
    pub fn has_waiting_lanes(&self) -> bool {
        !(self.blocked.is_empty() && self.at_barrier.is_empty())
    }

    #[inline(always)]
    pub fn has_fenced(&self) -> bool {
        self.fenced.is_some()
    }

    pub fn start(&mut self, shape: &Shape) {
        self.order.start();
        self.fenced = None;
        self.local.reset(shape.threads.lanes());
        self.commits.clear();
    }
}
