//! Where a tile's lanes go in an access, counted from where the first of them goes.
//!
//! An instruction mostly has the same layout in every block and in every round of a loop, at another
//! address. So a layout is studied once. An access that has it then needs one test of its bounds, and
//! runs as a few copies.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::lines;
use super::moves::Moves;
use super::part::{Part, Spread};
use super::region::Region;
use super::spaces::Memory;
use super::span::Distances;
use crate::execute::gang::Gang;
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Word, chunk, chunks};
use crate::form::program::Access;

/// Lanes that lie further from the first than this have no layout.
const FARTHEST: i64 = 1 << 29;

/// What a layout depends on, besides its lanes and their operands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Kind {
    /// The bytes that each lane reaches.
    pub size: u8,
    pub shift: u8,
    pub is_wide: bool,
    pub is_in_shared_memory: bool,
}

pub(crate) struct Layout {
    pub kind: Kind,
    pub lanes: Mask,
    pub first_lane: usize,
    count: usize,
    /// In a slot's form: each lane's operand less the first lane's, and all ones if it takes part.
    steps: Vec<u64>,
    takes_part: Vec<u64>,
    /// The least distance in bytes, and the greatest, as the operands give them.
    own_ends: [i32; 2],
    /// All the rest is after each block of a gang has gone to its own shared memory. The first lane moves so far.
    first_offset: usize,
    pub ends: [i32; 2],
    /// By chunk.
    pub distances: Vec<Distances>,
    /// The distance from each lane to the next, if they are in a row and rise evenly.
    pub stride: Option<usize>,
    pub has_lanes_apart: bool,
    /// It reaches most cache lines between its ends.
    pub fills_its_lines: bool,
    /// It has many lanes, and each may have a [row](super::lines) of its own.
    pub has_rows_apart: bool,
    /// The bytes that it reaches, counted from the lowest, as the longest ranges.
    pub ranges: Vec<Range<u32>>,
    pub moves: Moves,
}

/// A layout at an address, where it is aligned and within bounds.
pub(crate) struct Placed<'a> {
    pub layout: &'a Arc<Layout>,
    pub region: Region,
    /// From the lowest byte to the highest, in the region.
    pub bytes: Range<usize>,
    /// The region's bytes beyond those.
    pub room: usize,
    /// The first lane's generic address, as its operand gives it.
    pub address: u64,
}

impl Layout {
    /// `None` if some lanes lie far apart, or are not aligned as the first is.
    pub fn of(kind: Kind, operands: &[u64], lanes: &Mask, gang: Gang) -> Option<Self> {
        let operand = |lane: usize| match kind.is_wide {
            true => chunk(chunks::<u64>(operands), lane / CHUNK)[lane % CHUNK],
            false => chunk(chunks::<u32>(operands), lane / CHUNK)[lane % CHUNK].into(),
        };
        let offset = |lane| if kind.is_in_shared_memory { gang.shared_offset(lane) } else { 0 };
        let (first_lane, size) = (lanes.first_lane()?, i32::from(kind.size));
        let mut steps = vec![0; lanes.chunks_in_use() * CHUNK];
        let mut distances = vec![[0; CHUNK]; lanes.chunks_in_use()];
        let (mut own_ends, mut listed) = ([0; 2], Vec::new());
        for lane in lanes.lanes() {
            let step = operand(lane).wrapping_sub(operand(first_lane));
            steps[lane] = if kind.is_wide { step as i64 } else { (step as i32).into() };
            let own = Some(steps[lane].saturating_mul(1 << kind.shift))
                .filter(|own| (-FARTHEST..FARTHEST).contains(own) && own % i64::from(size) == 0)?
                as i32;
            own_ends = [own_ends[0].min(own), own_ends[1].max(own)];
            let distance = own + (offset(lane) - offset(first_lane)) as i32;
            distances[lane / CHUNK][lane % CHUNK] = distance;
            listed.push((lane, distance));
        }
        let mut reached = Vec::from_iter(listed.iter().map(|&(_, distance)| distance));
        reached.sort_unstable();
        reached.dedup();
        let ends = [reached[0], reached[reached.len() - 1]];
        let takes_part = (0..steps.len()).map(|lane| -i64::from(lanes.contains(lane)));
        let locations = listed.iter().map(|&(lane, at)| (lane, ((at - ends[0]) / size) as usize));
        let range =
            |run: &[i32]| (run[0] - ends[0]) as u32..(run[run.len() - 1] + size - ends[0]) as u32;
        Some(Self {
            kind,
            lanes: *lanes,
            first_lane,
            count: listed.len(),
            takes_part: as_slot(takes_part, kind.is_wide),
            steps: as_slot(steps.into_iter(), kind.is_wide),
            own_ends,
            first_offset: offset(first_lane),
            ends,
            distances,
            stride: even_stride(&listed, size),
            has_lanes_apart: reached.len() == listed.len(),
            fills_its_lines: ends[1] - ends[0] <= 8 * size * reached.len() as i32,
            has_rows_apart: reached.len() == listed.len()
                && listed.len() >= CHUNK
                && reached.is_sorted_by(|a, b| b - a >= lines::LEAST_DISTANCE as i32),
            ranges: reached.chunk_by(|a, b| a + size == *b).map(range).collect(),
            moves: Moves::of(&Vec::from_iter(locations)),
        })
    }

    #[inline(always)]
    pub fn is_that_of(&self, kind: Kind, operands: &[u64], lanes: &Mask) -> bool {
        self.kind == kind
            && self.lanes == *lanes
            && if kind.is_wide {
                self.has_steps::<u64>(operands)
            } else {
                self.has_steps::<u32>(operands)
            }
    }

    #[inline(always)]
    fn has_steps<W: Word>(&self, operands: &[u64]) -> bool {
        let [operands, steps, takes_part] =
            [chunks::<W>(operands), chunks(&self.steps), chunks(&self.takes_part)];
        let first = chunk(operands, self.first_lane / CHUNK)[self.first_lane % CHUNK];
        for index in self.lanes.chunks() {
            let (own, steps) = (chunk(operands, index), &steps[index]);
            let gap = |i: usize| W::cut(own[i].into().wrapping_sub(steps[i].into())) ^ first;
            let mut gaps = W::default();
            if self.lanes.chunk(index) == u64::MAX {
                (0..CHUNK).for_each(|i| gaps = gaps | gap(i));
            } else {
                let takes_part = &takes_part[index];
                (0..CHUNK).for_each(|i| gaps = gaps | W::cut(gap(i).into() & takes_part[i].into()));
            }
            if gaps != W::default() {
                return false;
            }
        }
        true
    }

    /// Whether it reaches every byte between its ends.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        self.ranges.len() == 1
    }

    /// Whether it has whole chunks, and each lane's bytes start where those of the lane before end.
    #[inline(always)]
    pub fn is_one_stretch(&self) -> bool {
        self.stride == Some(self.kind.size.into()) && self.moves.are_of_whole_chunks()
    }

    /// For an access whose first lane has this operand. `None` if it would fault, or goes to another kind of memory.
    #[inline(always)]
    pub fn locate<'a>(
        self: &'a Arc<Self>,
        memory: &mut Memory,
        access: &Access,
        first: u64,
    ) -> Option<Placed<'a>> {
        let (address, size) = (access.generic(first), usize::from(self.kind.size));
        let [low, high] = self.own_ends.map(|end| address.wrapping_add_signed(end.into()));
        // Narrow operands may wrap where the addresses would not.
        let unsigned = first as u32 ^ u32::from(access.indexing.is_signed) << 31;
        let wraps = |end: i32| unsigned.checked_add_signed(end >> self.kind.shift).is_none();
        if address as usize & (size - 1) != 0
            || !self.kind.is_wide && (wraps(self.own_ends[0]) || wraps(self.own_ends[1]))
        {
            return None;
        }
        let extent = memory.locate(low)?;
        let is_as_expected = match extent.region {
            Region::Local => false,
            region => matches!(region, Region::Shared(_)) == self.kind.is_in_shared_memory,
        };
        let own_start = extent.offset_of(low, high.wrapping_sub(low) as usize + size)?;
        let start = (own_start + self.first_offset)
            .wrapping_add_signed((self.ends[0] - self.own_ends[0]) as isize);
        let bytes = start..start + (self.ends[1] - self.ends[0]) as usize + size;
        let room = extent.length.saturating_sub(bytes.end);
        is_as_expected.then_some(Placed {
            layout: self,
            region: extent.region,
            bytes,
            room,
            address,
        })
    }
}

impl Layout {
    /// For an access whose first lane's operand gives this generic address.
    #[inline(always)]
    pub fn part(self: &Arc<Self>, region: Region, address: u64) -> Part<'_> {
        let spread = self
            .stride
            .map_or(Spread::Laid(self), |stride| Spread::Even { count: self.count, stride });
        let address = address + self.first_offset as u64;
        Part { region, lane: self.first_lane, address, size: self.kind.size.into(), spread }
    }
}

impl Placed<'_> {
    /// From the lowest byte to the highest, as the operands give them.
    #[inline(always)]
    pub fn own_hull(&self) -> Range<u64> {
        let [low, high] =
            self.layout.own_ends.map(|end| self.address.wrapping_add_signed(end.into()));
        low..high + u64::from(self.layout.kind.size)
    }
}

fn as_slot(lanes: impl Iterator<Item = i64>, is_wide: bool) -> Vec<u64> {
    if is_wide {
        return lanes.map(|lane| lane as u64).collect();
    }
    let narrow = Vec::from_iter(lanes.map(|lane| lane as u32));
    cast_slice::<_, [u32; 2]>(&narrow).iter().map(|&pair| bytemuck::cast(pair)).collect()
}

/// Each lane comes with its distance.
fn even_stride(listed: &[(usize, i32)], size: i32) -> Option<usize> {
    let stride = listed.get(1).map_or(size, |&(_, distance)| distance);
    let is_even = listed.is_sorted_by(|a, b| (b.0 - a.0, b.1 - a.1) == (1, stride));
    usize::try_from(stride).ok().filter(|_| is_even)
}
