//! The parts of memory that an access must stay within.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Local,
    /// That of the block with this rank in the cluster.
    Shared(usize),
    /// An allocation, by its index among those that the launch has reached.
    Global(usize),
}

/// A region, with its addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub region: Region,
    pub start: u64,
    pub length: usize,
}

impl Extent {
    pub const NONE: Self = Self { region: Region::Local, start: 0, length: 0 };

    /// The offset of an address, if so many bytes from there on are all inside.
    #[inline(always)]
    pub fn offset_of(&self, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.start);
        (offset < self.length as u64 && size <= self.length - offset as usize)
            .then_some(offset as usize)
    }
}

/// Of some allocations by their starts, the one that holds an address, or else the closest within `reach`.
pub(crate) fn nearest<T>(
    allocations: &BTreeMap<u64, T>,
    length: impl Fn(&T) -> u64,
    (address, reach): (u64, u64),
) -> Option<(u64, &T)> {
    let below = allocations.range(..=address).next_back();
    let above = allocations.range(address..).next();
    // The first byte beyond either end is 1 away.
    let distance = |(&start, each): (&u64, &T)| match start <= address {
        true => (address - start).saturating_add(1).saturating_sub(length(each)),
        false => start - address,
    };
    let closest = below.into_iter().chain(above).min_by_key(|&each| distance(each));
    closest.filter(|&each| distance(each) < reach).map(|(&start, each)| (start, each))
}
