//! Where the lanes of a chunk go in an access, found for all of them at once.

use bytemuck::cast_ref;

use super::region::Region;
use super::spaces::Memory;
use crate::execute::tile::mask::{CHUNK, spread};
use crate::execute::tile::registers::{Registers, Slot, chunk, chunks};
use crate::form::program::Access;

/// Each lane's distance in bytes from the first lane's address. It is 0 for a lane that takes no part.
pub(crate) type Distances = [i32; CHUNK];

pub(crate) struct Span<'a> {
    /// The chunk, and its lanes that take part.
    pub chunk: usize,
    pub lanes: u64,
    /// The region of the first such lane, its offset there, and its generic address.
    pub region: Region,
    pub origin: usize,
    pub address: u64,
    pub distances: &'a Distances,
    /// The least distance, and the greatest.
    pub ends: [i32; 2],
}

impl<'a> Span<'a> {
    /// `None` if an access is misaligned, or the lanes do not all go to the region of the first.
    #[inline(always)]
    pub fn of(
        memory: &mut Memory,
        registers: &Registers,
        (access, address): (&Access, Slot),
        (index, lanes): (usize, u64),
        room: &'a mut Option<Distances>,
    ) -> Option<Self> {
        let lane = index * CHUNK + lanes.trailing_zeros() as usize;
        let (first, size) = (access.generic(registers.get(address, lane)), access.size());
        let extent = memory.locate(first).filter(
            #[inline(always)]
            |_| first as usize & (size - 1) == 0,
        )?;
        let (region, origin) = (extent.region, extent.offset_of(first, size)?);
        let displacement = memory.displacement(region, lane);
        let uniform = Self {
            chunk: index,
            lanes,
            region,
            origin: origin + displacement,
            address: first + displacement as u64,
            distances: &[0; CHUNK],
            ends: [0; 2],
        };
        if address.is_constant() || lanes.is_power_of_two() {
            return Some(uniform);
        }

        let (words, part) = (registers.words(address), (lanes, access.indexing.shift));
        let distances = room.insert([0; CHUNK]);
        let is_near = match address.is_wide {
            true => measure::<2>(cast_ref(chunk(chunks::<u64>(words), index)), part, distances),
            false => measure::<1>(cast_ref(chunk(chunks::<u32>(words), index)), part, distances),
        };
        let (mut least, mut greatest, mut set_bits) = (0, 0, 0);
        for &distance in distances.iter() {
            (least, greatest) = (distance.min(least), distance.max(greatest));
            set_bits |= distance;
        }
        let fits = origin.checked_add_signed(least as isize).is_some()
            && origin + greatest as usize + size <= extent.length;
        (is_near && set_bits as usize & (size - 1) == 0 && fits).then_some(Self {
            distances,
            ends: [least, greatest],
            ..uniform
        })
    }

    /// The offset in the region at this distance.
    #[inline(always)]
    pub fn at(&self, distance: i32) -> usize {
        self.origin.wrapping_add_signed(distance as isize)
    }

    #[inline(always)]
    pub fn offset(&self, lane: usize) -> usize {
        self.at(self.distances[lane])
    }

    /// Each lane's distance from the lowest access, in units of `size` bytes.
    #[inline(always)]
    pub fn locations(&self, size: usize) -> [u32; CHUNK] {
        let mut locations = [0; CHUNK];
        for (location, &distance) in locations.iter_mut().zip(self.distances) {
            *location = distance.wrapping_sub(self.ends[0]) as u32 >> size.trailing_zeros();
        }
        locations
    }

    /// From the start of the lowest access of `size` bytes to the end of the highest.
    #[inline(always)]
    pub fn range(&self, size: usize) -> std::ops::Range<usize> {
        self.at(self.ends[0])..self.at(self.ends[1]) + size
    }

    #[inline(always)]
    pub fn is_uniform(&self) -> bool {
        self.ends == [0; 2]
    }
}

/// Finds the distances, and tells whether they all fit. An address comes as its 32-bit words, since a
/// loop that mixes two widths is vectorised at half the size.
#[inline(always)]
fn measure<const WORDS: usize>(
    addresses: &[[u32; WORDS]; CHUNK],
    (lanes, shift): (u64, u8),
    distances: &mut Distances,
) -> bool {
    let low = if cfg!(target_endian = "big") { WORDS - 1 } else { 0 };
    let (high, first) = (WORDS - 1 - low, addresses[lanes.trailing_zeros() as usize % CHUNK]);
    let (takes_part, mut far) = (spread(lanes), 0);
    for lane in 0..CHUNK {
        let own = addresses[lane];
        distances[lane] = (own[low].wrapping_sub(first[low]) << shift) as i32 & takes_part[lane];
        // Within one aligned 2 GB, no distance overflows.
        let high_differs = if WORDS == 2 { own[high] ^ first[high] } else { 0 };
        far |= ((own[low] ^ first[low]) >> (31 - shift) | high_differs) as i32 & takes_part[lane];
    }
    far == 0
}
