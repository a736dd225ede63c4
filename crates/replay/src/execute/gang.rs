//! A *gang* is several small blocks in one tile, which fill the host's vectors and share each dispatch.
//!
//! Its blocks run in step, and not in order. That gives the same results as long as no two of its threads
//! meet in global memory, and all of them come to each barrier together. A gang only ever runs ahead of
//! its turn, with the checks on. If it meets anything unusual, its work is dropped, and its blocks run singly.

use super::tile::mask::{CHUNK, MAX_CHUNKS};
use crate::form::cooperation::WARP;
use crate::form::program::{Access, Effect, Program};
use crate::form::special::{Special, Triple};
use crate::form::synchronization::{Barrier, Order};

const MOST_LANES: usize = MAX_CHUNKS * CHUNK;
/// With more, it would crowd the registers out of the second-level cache.
const MOST_SHARED_BYTES: usize = 64 << 10;
/// A launch must have so many gangs for each of the host's threads, or else its gangs are smaller.
const LEAST_GANGS: u64 = 2;

/// How a tile's blocks lie. A lone block is a gang of one.
#[derive(Clone, Copy)]
pub(crate) struct Gang {
    pub blocks: usize,
    /// The lanes from one block's first to the next one's.
    pub width: usize,
    /// The same for their bytes of shared memory, which lie side by side.
    pub shared_stride: usize,
}

impl Default for Gang {
    fn default() -> Self {
        Self { blocks: 1, width: MOST_THREADS, shared_stride: 0 }
    }
}

/// With the lanes of the copy engine.
const MOST_THREADS: usize = 2 * crate::limits::BLOCK_THREADS;

/// What a kernel's instructions allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ganging {
    /// Its threads never ask for their warps, so blocks of any size can lie side by side.
    Packed,
    InWholeWarps,
    Never,
}

impl Gang {
    /// For a launch whose blocks have so many threads and bytes of shared memory, with so many blocks for
    /// each of the host's threads. `None` if they are best run singly.
    pub fn of(ganging: Ganging, threads: usize, shared_bytes: usize, share: u64) -> Option<Self> {
        let width = match ganging {
            Ganging::Never => return None,
            Ganging::Packed if shared_bytes == 0 => threads,
            _ => threads.next_multiple_of(WARP),
        };
        let shared_stride = shared_bytes.next_multiple_of(Access::MOST_BYTES);
        let most = (MOST_LANES / width).min(MOST_SHARED_BYTES / shared_stride.max(1));
        let blocks = (share / LEAST_GANGS).min(most as u64) as usize;
        (blocks > 1).then_some(Self { blocks, width, shared_stride })
    }

    /// Of the lanes of a lane's chunk, from that one on, those that have the same shared memory. Earlier ones may be among them.
    #[inline(always)]
    pub fn lanes_that_share_memory_with(self, lane: usize) -> u64 {
        if self.shared_stride == 0 {
            return u64::MAX;
        }
        let end = (lane + 1).next_multiple_of(self.width) - lane / CHUNK * CHUNK;
        u64::MAX >> CHUNK.saturating_sub(end)
    }

    /// Those that it has beyond its first block's.
    pub fn more_shared_bytes(self) -> usize {
        (self.blocks - 1) * self.shared_stride
    }

    /// How far the shared memory of a lane's block lies from the first block's.
    #[inline(always)]
    pub fn shared_offset(self, lane: usize) -> usize {
        if self.blocks == 1 {
            0
        } else {
            (lane as u32 / self.width as u32) as usize * self.shared_stride
        }
    }
}

impl Ganging {
    pub fn of(program: &Program) -> Self {
        if program.has_clusters || program.uses_reserved_shared {
            return Self::Never;
        }
        let (mut verdict, mut the_update) = (Self::Packed, None);
        for (effect, is_read) in program.effects_and_uses() {
            verdict = verdict.max(match *effect {
                // Two kinds of update need not commute with each other.
                Effect::Atomic(_, update) if update.commutes() && !is_read => {
                    let is_the_one = *the_update.get_or_insert(update) == update;
                    if is_the_one { Self::Packed } else { Self::Never }
                }
                _ => Self::of_effect(effect, is_read),
            });
        }
        verdict
    }

    /// Whatever could show the order in which threads run rules a gang out.
    fn of_effect(effect: &Effect, is_read: bool) -> Self {
        use Effect::*;
        match *effect {
            Load(access) | Store(access) if access.order == Order::Weak => Self::Packed,
            Special(self::Special::Axis(Triple::Block, _)) => Self::Packed,
            Special(special) if special.is_same_in_every_block() => Self::Packed,
            Frame | Stack | Call | Exit | Trap(_) | FailedAssertion => Self::Packed,
            Barrier(self::Barrier::Sync) if !is_read => Self::InWholeWarps,
            Warp(_) => Self::InWholeWarps,
            _ => Self::Never,
        }
    }
}
