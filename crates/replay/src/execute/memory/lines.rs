//! Loads in which each thread walks along a row of its own, far from its neighbours'.
//!
//! Each lane would miss the cache at each step, since rows whose length is a power of two all share a few of
//! its sets. So once a walk shows, the next elements of every row are fetched together, and kept by columns.

use std::sync::Arc;

use super::layout::{Layout, Placed};
use super::region::Region;
use super::spaces::Memory;
use crate::error::Result;
use crate::execute::tile::mask::CHUNK;
use crate::execute::tile::registers::{Word, blend, chunks_mut};

/// The bytes that are fetched of each row, and the least distance between rows for which that pays.
const LINE: usize = 64;
pub(super) const LEAST_DISTANCE: usize = 4 * LINE;
/// The walks that are followed at once.
const WALKS: usize = 4;

#[derive(Default)]
pub(crate) struct Lines {
    walks: Vec<Walk>,
    /// The index of the one that gives way next.
    oldest: usize,
}

struct Walk {
    layout: Arc<Layout>,
    region: Region,
    /// The offsets of the lowest lane that its columns hold. The walk's next step is at their end.
    fetched: std::ops::Range<usize>,
    /// For each chunk, the values of each step.
    columns: Vec<u64>,
}

impl Lines {
    /// Other blocks may have written what it holds.
    pub fn forget(&mut self) {
        self.walks.iter_mut().for_each(|walk| walk.fetched = 0..0);
    }

    /// Gives a slot the elements of an access, if that goes on with a walk, and tells whether it did.
    #[inline(always)]
    pub(super) fn load<W: Word, const SIZE: usize>(
        &mut self,
        memory: &mut Memory,
        to: &mut [u64],
        access: &Placed,
    ) -> Result<bool> {
        let Placed { layout, region, ref bytes, room, .. } = *access;
        let goes_on = |walk: &Walk| {
            walk.region == region
                && Arc::ptr_eq(&walk.layout, layout)
                && (walk.fetched.start..=walk.fetched.end).contains(&bytes.start)
        };
        let Some(walk) = self.walks.iter_mut().find(|walk| goes_on(walk)) else {
            self.start(access, bytes.start + SIZE);
            return Ok(false);
        };
        if bytes.start == walk.fetched.end {
            let reach = bytes.start..bytes.end + LINE - SIZE;
            if room < LINE - SIZE {
                return Ok(false);
            }
            walk.fetch::<W, SIZE>(&memory.bytes(region, reach.clone())?[reach]);
            walk.fetched = bytes.start..bytes.start + LINE;
        }
        let (columns, to) = (chunks_mut::<W>(&mut walk.columns), chunks_mut(to));
        let step = (bytes.start - walk.fetched.start) / SIZE;
        for index in layout.lanes.chunks() {
            blend(
                &mut to[index],
                &columns[index * (LINE / SIZE) + step],
                layout.lanes.chunk(index),
            );
        }
        Ok(true)
    }

    #[inline(never)]
    fn start(&mut self, Placed { layout, region, .. }: &Placed, next: usize) {
        let columns = self.walks.get_mut(self.oldest).map(|old| std::mem::take(&mut old.columns));
        let walk = Walk {
            layout: Arc::clone(layout),
            region: *region,
            fetched: next..next,
            columns: columns.unwrap_or_default(),
        };
        match self.walks.get_mut(self.oldest) {
            Some(old) => *old = walk,
            None => self.walks.push(walk),
        }
        self.oldest = (self.oldest + 1) % WALKS;
    }
}

impl Walk {
    /// `rows` start at the lowest lane's.
    #[inline(always)]
    fn fetch<W: Word, const SIZE: usize>(&mut self, rows: &[u8]) {
        let (Layout { lanes, distances, ends, .. }, steps) = (&*self.layout, LINE / SIZE);
        self.columns.resize(lanes.chunks_in_use() * steps * size_of::<[W; CHUNK]>() / 8, 0);
        let mut lines = [[0; LINE]; CHUNK];
        for index in lanes.chunks() {
            // With few instructions for each, many misses are on their way at once.
            for (line, distance) in lines.iter_mut().zip(distances[index]) {
                line.copy_from_slice(&rows[(distance - ends[0]) as usize..][..LINE]);
            }
            for (step, column) in
                chunks_mut::<W>(&mut self.columns)[index * steps..][..steps].iter_mut().enumerate()
            {
                for (word, line) in column.iter_mut().zip(&lines) {
                    *word = W::of_bytes(line.as_chunks::<SIZE>().0[step]);
                }
            }
        }
    }
}
