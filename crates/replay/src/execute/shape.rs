//! The positions of a launch's clusters, blocks and threads, and all else that they have in common.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::checks::checklist::Checklist;
use super::gang::Gang;
use super::tile::mask::{CHUNK, Mask};
use crate::form::address::RESERVED_SHARED;
use crate::limits;
use crate::view::View;

/// An H100's multiprocessors, and the most blocks, threads and shared bytes that each holds.
pub(crate) const MULTIPROCESSORS: u64 = 132;
const RESIDENT_BLOCKS: u64 = 32;
const RESIDENT_THREADS: u64 = 2048;
const RESIDENT_SHARED_BYTES: u64 = limits::SHARED_BYTES + RESERVED_SHARED;

/// A function of arrays has the default one.
#[derive(Default)]
pub(crate) struct Shape<'a> {
    pub grid: [u32; 3],
    pub cluster: [u32; 3],
    pub is_explicit_cluster: bool,
    pub threads: Threads,
    pub dynamic_shared_bytes: u32,
    /// The offsets in the window of shared memory that a block may use.
    pub shared: std::ops::Range<u64>,
    /// The words of the kernel's parameters.
    pub arguments: Vec<u64>,
    /// The address of each buffer.
    pub buffers: &'a [u64],
    /// Empty unless one of them has gaps, or is read-only in a buffer that is not.
    pub views: &'a [View],
    /// The address of the memory that `grid.sync()` uses, or 0 if the launch is not cooperative.
    pub grid_barrier: u64,
    pub blocks_interact: bool,
    /// A block's own work may depend on what another has done.
    pub blocks_listen: bool,
    pub has_clusters: bool,
    /// `None` if the launch does not look for hazards.
    pub checklist: Option<Checklist<'a>>,
    pub stop: Option<&'a AtomicBool>,
    pub progress: Option<&'a AtomicU64>,
    /// A generic address whose writer is wanted.
    pub watched: Option<u64>,
}

/// Those of any one tile: a block, or a gang of them.
#[derive(Default)]
pub(crate) struct Threads {
    pub extents: [u32; 3],
    pub gang: Gang,
    pub all: Mask,
    /// Each thread's x, y, z and rank, and its block's index in the gang.
    pub positions: [Vec<[u32; CHUNK]>; 5],
}

impl Threads {
    pub fn new(extents: [u32; 3], gang: Gang) -> Self {
        let threads = volume(extents) as usize;
        let (mut all, lanes) = (Mask::NONE, (gang.blocks - 1) * gang.width + threads);
        let mut positions: [_; 5] =
            std::array::from_fn(|_| vec![[0; CHUNK]; lanes.div_ceil(CHUNK)]);
        for rank in 0..threads {
            let [x, y, z] = coordinates(rank as u64, extents);
            for (lane, block) in (rank..lanes).step_by(gang.width).zip(0..) {
                all.insert(lane);
                let own = [x, y, z, rank as u32, block];
                positions
                    .iter_mut()
                    .zip(own)
                    .for_each(|(all, own)| all.as_flattened_mut()[lane] = own);
            }
        }
        Self { extents, gang, all, positions }
    }

    /// Those of one block.
    pub fn count(&self) -> usize {
        volume(self.extents) as usize
    }

    /// The tile's, up to its last thread.
    pub fn lanes(&self) -> usize {
        (self.gang.blocks - 1) * self.gang.width + self.count()
    }

    pub fn at(&self, lane: usize) -> [u32; 3] {
        coordinates(lane as u64, self.extents)
    }
}

/// A block's cluster, by its rank in the grid, and its own rank in that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BlockPosition {
    pub cluster: u64,
    pub rank: usize,
}

impl Shape<'_> {
    pub fn cluster_size(&self) -> usize {
        volume(self.cluster) as usize
    }

    /// The clusters along each axis.
    pub fn cluster_grid(&self) -> [u32; 3] {
        if self.has_clusters {
            [0, 1, 2].map(|axis| self.grid[axis] / self.cluster[axis])
        } else {
            self.grid
        }
    }

    pub fn clusters(&self) -> u64 {
        volume(self.cluster_grid())
    }

    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    /// Whether each lane of each access must be looked at.
    #[inline(always)]
    pub fn inspects_lanes(&self) -> bool {
        !self.views.is_empty() || self.watched.is_some()
    }

    /// A gang's results rest on the checks, which trust a pointer to stay in its array. So this is the start
    /// of the one allocation that a gang may reach at a site, if that is known.
    #[inline(always)]
    pub fn confinement(&self, site: u32) -> Option<u64> {
        self.checklist.as_ref().filter(|_| self.threads.gang.blocks > 1)?.target(site)
    }

    /// So many clusters are done.
    pub fn note_progress(&self, clusters: u64) {
        if let Some(progress) = self.progress {
            progress.store(clusters * self.cluster_size() as u64, Ordering::Relaxed);
        }
    }

    /// That of the block with a number among all of the launch's, which go cluster by cluster.
    pub fn position_of(&self, number: u64) -> BlockPosition {
        let size = self.cluster_size() as u64;
        BlockPosition { cluster: number / size, rank: (number % size) as usize }
    }

    /// A block's x, y and z in the grid.
    pub fn block_at(&self, position: BlockPosition) -> [u32; 3] {
        let outer = coordinates(position.cluster, self.cluster_grid());
        if !self.has_clusters {
            return outer;
        }
        let inner = coordinates(position.rank as u64, self.cluster);
        [0, 1, 2].map(|axis| outer[axis] * self.cluster[axis] + inner[axis])
    }

    /// How many clusters the card holds at once, if the kernel's registers allow it.
    pub fn resident_clusters(&self) -> u64 {
        let by_threads = RESIDENT_THREADS / (self.threads.count() as u64).next_multiple_of(32);
        let blocks = RESIDENT_BLOCKS.min(by_threads).min(RESIDENT_SHARED_BYTES / self.shared.end);
        MULTIPROCESSORS * blocks / self.cluster_size() as u64
    }
}

fn volume(extents: [u32; 3]) -> u64 {
    extents.map(u64::from).iter().product()
}

/// The x, y and z of the block or the thread with this rank.
pub(crate) fn coordinates(rank: u64, extents: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extents.map(u64::from);
    if rank < x {
        return [rank as u32, 0, 0];
    }
    [rank % x, rank / x % y, rank / x / y].map(|coordinate| coordinate as u32)
}

/// Coordinates, as a message has them.
pub(crate) fn in_words([x, y, z]: [u32; 3]) -> String {
    format!("({x}, {y}, {z})")
}
