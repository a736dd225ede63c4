//! The threads of one block: their places, and what they leave besides memory.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use super::mask::{CHUNK, Mask};
use crate::view::View;

/// What all of a launch's blocks have in common.
#[derive(Default)]
pub(crate) struct Shape<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// Static and dynamic together.
    pub shared_bytes: usize,
    /// The words of the kernel's parameters.
    pub arguments: Vec<u64>,
    /// The region of the first buffer.
    pub first_buffer: usize,
    /// Empty unless one of them has gaps, or is read-only in a buffer that is not.
    pub views: &'a [View],
    pub stop: Option<&'a AtomicBool>,
    /// A generic address whose writer is wanted.
    pub watched: Option<u64>,
}

impl Shape<'_> {
    pub fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&extent| u64::from(extent)).product()
    }
}

/// The x, y and z of the block or the thread with this rank.
pub(crate) fn coordinates(rank: u64, extents: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extents.map(u64::from);
    [rank % x, rank / x % y, rank / x / y].map(|coordinate| coordinate as u32)
}

/// What some blocks leave, in their order.
#[derive(Default)]
pub(crate) struct Findings {
    pub printed: String,
    /// Each thing that the card leaves open, with the line at which it was first met.
    pub notes: BTreeMap<&'static str, u32>,
    /// The ranks of the block and the thread that last wrote the watched address.
    pub writer: Option<(u64, usize)>,
}

impl Findings {
    pub fn append(&mut self, mut later: Self) {
        self.printed += &later.printed;
        later.notes.append(&mut self.notes);
        self.notes = later.notes;
        self.writer = later.writer.or(self.writer);
    }
}

/// The block that is running. A function of arrays has an empty one.
#[derive(Default)]
pub(super) struct Threads {
    pub rank: u64,
    /// Each thread's x, y, z and rank.
    pub places: [Vec<[u32; CHUNK]>; 4],
    pub all: Mask,
    /// Those that have not exited.
    pub live: Mask,
    pub shared: Vec<u8>,
    pub findings: Findings,
}

impl Threads {
    pub fn start(&mut self, shape: &Shape, rank: u64) {
        if self.all.is_empty() {
            let place = |lane: usize, axis| {
                *coordinates(lane as u64, shape.block).get(axis).unwrap_or(&(lane as u32))
            };
            self.all = Mask::first(shape.threads());
            self.places = std::array::from_fn(|axis| {
                self.all
                    .chunks()
                    .map(|chunk| std::array::from_fn(|i| place(chunk * CHUNK + i, axis)))
                    .collect()
            });
        }
        (self.rank, self.live) = (rank, self.all);
        // No result may depend on which block ran here before.
        self.shared.clear();
        self.shared.resize(shape.shared_bytes, 0);
    }
}
