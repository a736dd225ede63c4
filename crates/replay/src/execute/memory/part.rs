//! The shape of an access by some neighbouring lanes, as the checks for hazards see it.

use std::ops::Range;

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
    pub spread: Spread<&'a Distances>,
}

#[derive(Clone, Copy)]
pub(crate) enum Spread<D> {
    /// So many lanes in a row, each so many bytes above the one before.
    Even { count: usize, stride: usize },
    /// Some lanes of one chunk, with the least and the greatest of their distances.
    Listed { lanes: u64, distances: D, ends: [i32; 2] },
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
        };
        self.address.wrapping_add_signed(least)
            ..self.address.wrapping_add_signed(greatest) + self.size as u64
    }

    /// Whether it reaches every byte of its hull.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        matches!(self.spread, Spread::Even { stride, .. } if stride <= self.size)
    }

    /// Each lane, with its address.
    #[inline(always)]
    pub fn each_lane(&self, mut visit: impl FnMut(usize, u64)) {
        match self.spread {
            Spread::Even { count, stride } => {
                (0..count).for_each(|i| visit(self.lane + i, self.address + (i * stride) as u64))
            }
            Spread::Listed { lanes, distances, .. } => Bits(lanes).for_each(|i| {
                visit(
                    self.lane / CHUNK * CHUNK + i,
                    self.address.wrapping_add_signed(distances[i].into()),
                )
            }),
        }
    }

    /// The longest runs, in the order of their lanes.
    #[inline(always)]
    pub fn each_run(&self, mut visit: impl FnMut(Run)) {
        let mut run = Run { lane: self.lane, address: self.address, size: self.size, count: 0 };
        match self.spread {
            Spread::Even { count, stride } if stride == self.size => run.count = count,
            _ => self.each_lane(|lane, address| {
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
        }
    }

    /// Whether each byte that it and another part both reach is reached by one and the same lane.
    #[inline(always)]
    pub fn is_in_step_with(&self, other: &Part) -> bool {
        let (Spread::Even { stride, .. }, Spread::Even { stride: other_stride, .. }) =
            (self.spread, other.spread)
        else {
            return false;
        };
        let origin = |part: &Part| part.address.wrapping_sub((part.lane * stride) as u64);
        stride == other_stride
            && stride >= self.size.max(other.size)
            && origin(self) == origin(other)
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
