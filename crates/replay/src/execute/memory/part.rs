//! The shape of an access by some neighbouring lanes, as the checks for hazards see it.

use std::ops::Range;
use std::sync::Arc;

use super::layout::Layout;
use super::region::Region;
use super::spaces::Memory;
use super::span::{Distances, Span};
use crate::error::Result;
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::execute::tile::registers::Registers;

/// It is shown each part of a load or a store, just before that happens.
pub(crate) trait Watcher {
    fn see(&mut self, memory: &mut Memory, registers: &mut Registers, part: &Part) -> Result<()>;
}

/// All of its lanes go to one region, and within its bounds.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub region: Region,
    /// The first lane, and its generic address.
    pub lane: usize,
    pub address: u64,
    /// The bytes that each lane reaches.
    pub size: usize,
    pub spread: Spread<&'a Distances, &'a Arc<Layout>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Spread<D, L> {
    /// So many lanes in a row, each so many bytes above the one before.
    Even { count: usize, stride: usize },
    /// Some lanes of one chunk, with the least and the greatest of their distances.
    Listed { lanes: u64, distances: D, ends: [i32; 2] },
    /// Any lanes of the tile.
    Laid(L),
}

/// A part that outlasts its access.
pub(crate) struct Kept {
    pub address: u64,
    pub size: u32,
    pub lane: u32,
    pub spread: Spread<Box<Distances>, Arc<Layout>>,
}

impl Kept {
    #[inline(always)]
    pub fn of(part: &Part) -> Self {
        let spread = match part.spread {
            Spread::Even { count, stride } => Spread::Even { count, stride },
            Spread::Listed { lanes, distances, ends } => {
                Spread::Listed { lanes, distances: Box::new(*distances), ends }
            }
            Spread::Laid(layout) => Spread::Laid(layout.clone()),
        };
        Self { address: part.address, size: part.size as u32, lane: part.lane as u32, spread }
    }

    #[inline(always)]
    pub fn in_region(&self, region: Region) -> Part<'_> {
        let spread = match self.spread {
            Spread::Even { count, stride } => Spread::Even { count, stride },
            Spread::Listed { lanes, ref distances, ends } => {
                Spread::Listed { lanes, distances: &**distances, ends }
            }
            Spread::Laid(ref layout) => Spread::Laid(layout),
        };
        Part {
            region,
            lane: self.lane as usize,
            address: self.address,
            size: self.size as usize,
            spread,
        }
    }
}

/// Lanes in a row, each of whose bytes start where those of the one before end.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub lane: usize,
    pub address: u64,
    pub size: usize,
    pub count: usize,
}

impl<'a> Part<'a> {
    pub fn of_lane(region: Region, lane: usize, address: u64, size: usize) -> Self {
        Self { region, lane, address, size, spread: Spread::Even { count: 1, stride: size } }
    }

    /// With its lanes listed, however evenly they lie.
    #[inline(always)]
    pub fn listed(span: &Span<'a>, size: usize) -> Self {
        let Span { chunk, lanes, region, address, distances, ends, .. } = *span;
        let lane = chunk * CHUNK + lanes.trailing_zeros() as usize;
        Self { region, lane, address, size, spread: Spread::Listed { lanes, distances, ends } }
    }

    #[inline(always)]
    pub fn of_span(span: &Span<'a>, size: usize) -> Self {
        let Span { lanes, distances, ends, .. } = *span;
        let (first, count) = (lanes.trailing_zeros() as usize, lanes.count_ones() as usize);
        let stride = if count > 1 { distances[(first + 1) % CHUNK] } else { size as i32 };
        let is_even = (lanes >> first).trailing_ones() as usize == count
            && i64::from(ends[1]) == i64::from(stride) * (count as i64 - 1)
            && ends[0] == 0
            && (ends[1] == 0 || rises_by(&distances[first..first + count], stride));
        match is_even {
            true => Self {
                spread: Spread::Even { count, stride: stride as usize },
                ..Self::listed(span, size)
            },
            false => Self::listed(span, size),
        }
    }

    /// From its lowest byte to its highest.
    #[inline(always)]
    pub fn hull(&self) -> Range<u64> {
        let [least, greatest] = match self.spread {
            Spread::Even { count, stride } => [0, ((count - 1) * stride) as i64],
            Spread::Listed { ends, .. } => ends.map(i64::from),
            Spread::Laid(layout) => layout.ends.map(i64::from),
        };
        self.address.wrapping_add_signed(least)
            ..self.address.wrapping_add_signed(greatest) + self.size as u64
    }

    /// Whether it reaches every byte of its hull.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        match self.spread {
            Spread::Even { stride, .. } => stride <= self.size,
            Spread::Listed { .. } => false,
            Spread::Laid(layout) => layout.is_dense(),
        }
    }

    /// Each lane, with its address.
    #[inline(always)]
    pub fn each_lane(&self, mut visit: impl FnMut(usize, u64)) {
        match self.spread {
            Spread::Even { count, stride } => {
                (0..count).for_each(|i| visit(self.lane + i, self.address + (i * stride) as u64))
            }
            _ => {
                for (chunk, lanes, distances) in self.listed_chunks() {
                    for i in Bits(lanes) {
                        visit(
                            chunk * CHUNK + i,
                            self.address.wrapping_add_signed(distances[i].into()),
                        )
                    }
                }
            }
        }
    }

    /// Unless it is even: each of its chunks, with the lanes there and their distances.
    #[inline(always)]
    fn listed_chunks(&self) -> impl Iterator<Item = (usize, u64, &'a Distances)> + use<'a> {
        let (chunks, spread) = match self.spread {
            Spread::Laid(layout) => (layout.lanes.chunks(), self.spread),
            _ => (Bits(1 << (self.lane / CHUNK)), self.spread),
        };
        chunks.map(move |chunk| match spread {
            Spread::Laid(layout) => (chunk, layout.lanes.chunk(chunk), &layout.distances[chunk]),
            Spread::Listed { lanes, distances, .. } => (chunk, lanes, distances),
            Spread::Even { .. } => unreachable!("it has no distances"),
        })
    }

    /// The bytes that it reaches, as ranges in no order. They overlap only if it is listed, and two lanes meet.
    #[inline(always)]
    pub fn each_range(&self, mut visit: impl FnMut(Range<u64>)) {
        let (size, hull) = (self.size as u64, self.hull());
        match self.spread {
            _ if self.is_dense() => visit(hull),
            Spread::Laid(layout) => {
                for range in &layout.ranges {
                    visit(hull.start + u64::from(range.start)..hull.start + u64::from(range.end));
                }
            }
            _ => self.each_lane(|_, address| visit(address..address + size)),
        }
    }

    /// Where a lane goes, if it takes part.
    #[inline(always)]
    pub fn address_of(&self, lane: usize) -> Option<u64> {
        let distance = match self.spread {
            Spread::Even { count, stride } => {
                (lane.checked_sub(self.lane).filter(|&index| index < count)? * stride) as i64
            }
            Spread::Listed { lanes, distances, .. } => {
                let takes_part =
                    lane / CHUNK == self.lane / CHUNK && lanes >> (lane % CHUNK) & 1 == 1;
                takes_part.then(|| distances[lane % CHUNK])?.into()
            }
            Spread::Laid(layout) => layout
                .lanes
                .contains(lane)
                .then(|| layout.distances[lane / CHUNK][lane % CHUNK])?
                .into(),
        };
        Some(self.address.wrapping_add_signed(distance))
    }

    /// Whether it plainly has the same lanes as another, and they reach the same bytes.
    #[inline(always)]
    pub fn is_same_as(&self, other: &Part) -> bool {
        (self.address, self.lane, self.size) == (other.address, other.lane, other.size)
            && match (self.spread, other.spread) {
                (
                    Spread::Even { count, stride },
                    Spread::Even { count: its_count, stride: its },
                ) => (count, stride) == (its_count, its),
                (Spread::Laid(own), Spread::Laid(its)) => Arc::ptr_eq(own, its),
                _ => false,
            }
    }

    /// Whether each of its lanes reaches the same bytes in another part.
    #[inline(always)]
    pub fn is_among(&self, other: &Part) -> bool {
        let mut is_among =
            self.size == other.size && other.address_of(self.lane) == Some(self.address);
        if is_among && !self.is_same_as(other) {
            self.each_lane(|lane, address| is_among &= other.address_of(lane) == Some(address));
        }
        is_among
    }

    /// The longest runs, in the order of their lanes.
    #[inline(always)]
    pub fn each_run(&self, visit: impl FnMut(Run)) {
        self.each_run_among(|_, _| true, visit)
    }

    /// The same for the lanes that are chosen, given their addresses. The first must be, and all of a single run.
    #[inline(always)]
    pub fn each_run_among(
        &self,
        is_chosen: impl Fn(usize, u64) -> bool,
        mut visit: impl FnMut(Run),
    ) {
        let mut run = Run { lane: self.lane, address: self.address, size: self.size, count: 0 };
        match self.spread {
            Spread::Even { count, stride } if stride == self.size => run.count = count,
            _ => self.each_lane(|lane, address| {
                if !is_chosen(lane, address) {
                    return;
                }
                if (lane, address)
                    != (run.lane + run.count, run.address + (run.count * run.size) as u64)
                {
                    visit(run);
                    run = Run { lane, address, count: 0, ..run };
                }
                run.count += 1;
            }),
        }
        visit(run);
    }

    /// Whether no two of its lanes reach the same byte, as far as its shape shows.
    #[inline(always)]
    pub fn has_lanes_apart(&self) -> bool {
        match self.spread {
            Spread::Even { stride, .. } => stride >= self.size,
            Spread::Listed { lanes, distances, .. } => {
                Bits(lanes).map(|i| distances[i]).is_sorted_by(|a, b| a < b)
            }
            Spread::Laid(layout) => layout.has_lanes_apart,
        }
    }

    /// Whether each byte that it and another part both reach is reached by one and the same lane.
    #[inline(always)]
    pub fn is_in_step_with(&self, other: &Part) -> bool {
        let (Spread::Even { stride, .. }, Spread::Even { stride: other_stride, .. }) =
            (self.spread, other.spread)
        else {
            return self.is_same_as(other) && self.has_lanes_apart();
        };
        stride == other_stride
            && stride >= self.size.max(other.size)
            && self.origin(stride) == other.origin(stride)
    }

    /// Where lane 0 would go, if its lanes lie so far apart.
    #[inline(always)]
    pub fn origin(&self, stride: usize) -> u64 {
        self.address.wrapping_sub((self.lane * stride) as u64)
    }
}

impl Run {
    /// In a gang whose blocks start so many lanes apart: each one's index, and its share with its own lanes.
    pub fn by_blocks(self, width: usize) -> impl Iterator<Item = (u64, Self)> {
        let Self { lane: first, address, size, count } = self;
        (first / width..(first + count).div_ceil(width)).map(move |block| {
            let own = first.max(block * width)..(first + count).min((block + 1) * width);
            let address = address + ((own.start - first) * size) as u64;
            (block as u64, Self { lane: own.start % width, address, size, count: own.len() })
        })
    }
}

#[inline(always)]
fn rises_by(distances: &[i32], stride: i32) -> bool {
    let (mut gaps, mut expected) = (0, 0_i32);
    for &distance in distances {
        (gaps, expected) = (gaps | distance ^ expected, expected.wrapping_add(stride));
    }
    gaps == 0
}
