//! Where the lanes of a chunk go in an access, found for all of them at once.

use bytemuck::cast_ref;

use super::mask::{Bits, CHUNK, spread};
use super::registers::{Registers, Slot, chunk, chunks};
use crate::form::address;
use crate::form::program::Access;

/// Each lane's distance in bytes from the first lane's address. It is 0 for a lane that takes no part.
pub(super) type Distances = [i32; CHUNK];

/// The distances of a dense chunk, for each size of access from 1 byte up.
static DENSE: [Distances; SIZES] = {
    let (mut all, mut step) = ([[0; CHUNK]; SIZES], 0);
    while step < SIZES * CHUNK {
        all[step / CHUNK][step % CHUNK] = ((step % CHUNK) << (step / CHUNK)) as i32;
        step += 1;
    }
    all
};
const SIZES: usize = Access::MOST_BYTES.ilog2() as usize + 1;

pub(super) struct Span<'a> {
    /// The chunk, and its lanes that take part.
    pub chunk: usize,
    pub lanes: u64,
    /// The region of the first such lane, and its offset there.
    pub region: usize,
    pub origin: usize,
    pub distances: &'a Distances,
    /// The least distance, and the greatest.
    pub ends: [i32; 2],
    /// The chunk is full, and each lane's access starts where the one before ends.
    pub is_dense: bool,
}

impl<'a> Span<'a> {
    /// `None` if an access is misaligned, or the lanes go far apart.
    #[inline(always)]
    pub fn of(
        registers: &Registers,
        (access, address): (&Access, Slot),
        (index, lanes): (usize, u64),
        distances: &'a mut Distances,
    ) -> Option<Self> {
        let first = registers.get(address, index * CHUNK + lanes.trailing_zeros() as usize);
        let (region, origin) = address::split(access.generic(first));
        let (size, origin) = (access.size() as i32, origin as usize);
        let uniform = Self {
            chunk: index,
            lanes,
            region,
            origin,
            distances: &[0; CHUNK],
            ends: [0; 2],
            is_dense: false,
        };
        if address.is_constant() || lanes.is_power_of_two() {
            return (origin as i32 & (size - 1) == 0).then_some(uniform);
        }

        let words = registers.words(address);
        if address.is_wide && lanes == u64::MAX && is_dense(chunk(chunks(words), index), size) {
            let ends = [0, (CHUNK as i32 - 1) * size];
            let span =
                Self { distances: &DENSE[size.ilog2() as usize], ends, is_dense: true, ..uniform };
            return (origin as i32 & (size - 1) == 0).then_some(span);
        }
        let is_near = match address.is_wide {
            true => measure(
                cast_ref::<_, [[u32; 2]; CHUNK]>(chunk(chunks::<u64>(words), index)),
                lanes,
                distances,
            ),
            false => measure(
                cast_ref::<_, [[u32; 1]; CHUNK]>(chunk(chunks::<u32>(words), index)),
                lanes,
                distances,
            ),
        };
        if !is_near {
            return None;
        }
        let mut gaps = 0;
        for (lane, distance) in distances.iter().enumerate() {
            gaps |= distance ^ (lane as i32) << size.trailing_zeros();
        }
        let (mut ends, mut set_bits) = ([0, (CHUNK as i32 - 1) * size], origin as i32);
        if gaps != 0 {
            ends = [0; 2];
            for &distance in distances.iter() {
                ends = [ends[0].min(distance), ends[1].max(distance)];
                set_bits |= distance;
            }
        }
        let is_dense = gaps == 0 && lanes == u64::MAX;
        (set_bits & (size - 1) == 0).then_some(Self { distances, ends, is_dense, ..uniform })
    }

    /// The offset in the region at this distance. Below the region's start it wraps.
    #[inline(always)]
    pub fn at(&self, distance: i32) -> usize {
        self.origin.wrapping_add_signed(distance as isize)
    }

    #[inline(always)]
    pub fn offset(&self, lane: usize) -> usize {
        self.at(self.distances[lane])
    }

    /// From the start of the lowest access of `size` bytes to the end of the highest.
    #[inline(always)]
    pub fn range(&self, size: usize) -> std::ops::Range<usize> {
        self.at(self.ends[0])..self.at(self.ends[1]) + size
    }

    /// Whether every lane's access is within a region of this length.
    #[inline(always)]
    pub fn fits(&self, size: usize, length: usize) -> bool {
        let range = self.range(size);
        range.start < range.end && range.end <= length
    }

    #[inline(always)]
    pub fn is_uniform(&self) -> bool {
        self.ends == [0; 2]
    }
}

/// Most accesses to global memory are, and this test is quicker than finding the distances.
#[inline(always)]
fn is_dense(addresses: &[u64; CHUNK], size: i32) -> bool {
    let (mut gaps, distances) = (0, &DENSE[size.ilog2() as usize]);
    for (address, &distance) in addresses.iter().zip(distances) {
        gaps |= address.wrapping_sub(u64::from(distance as u32)) ^ addresses[0];
    }
    gaps == 0
}

/// Finds the distances, and tells whether they all fit. An address comes as its 32-bit words, since a
/// loop that mixes two widths is vectorised at half the size.
#[inline(always)]
fn measure<const WORDS: usize>(
    addresses: &[[u32; WORDS]; CHUNK],
    lanes: u64,
    distances: &mut Distances,
) -> bool {
    let low = if cfg!(target_endian = "big") { WORDS - 1 } else { 0 };
    let (high, first) = (WORDS - 1 - low, addresses[lanes.trailing_zeros() as usize % CHUNK]);
    let (takes_part, mut far) = (spread(lanes), 0);
    for lane in 0..CHUNK {
        let own = addresses[lane];
        distances[lane] = own[low].wrapping_sub(first[low]) as i32 & takes_part[lane];
        // Within one aligned 2 GB, no distance overflows.
        let high_differs = if WORDS == 2 { own[high] ^ first[high] } else { 0 };
        far |= ((own[low] ^ first[low]) >> 31 | high_differs) as i32 & takes_part[lane];
    }
    far == 0
}

/// A full chunk gets a plain loop, which can be unrolled.
#[inline(always)]
pub(super) fn for_each_lane(lanes: u64, mut visit: impl FnMut(usize)) {
    if lanes == u64::MAX {
        for lane in 0..CHUNK {
            visit(lane);
        }
    } else {
        for lane in Bits(lanes) {
            visit(lane % CHUNK);
        }
    }
}
