//! The address space.
//!
//! A generic address is a *region*'s number above a 40-bit offset. Each variable and each buffer is
//! a region of its own, so an access beyond one never lands in another.

const OFFSET_BITS: u32 = 40;

/// The region of the thread's local memory. Region 0 holds null, and nothing else.
pub(crate) const LOCAL: usize = 1;
/// The region of the block's shared memory.
pub(crate) const SHARED: usize = 2;
/// A function's address is its index, in this region.
pub(crate) const CODE: usize = 3;
/// The module's variables have the regions from this one up, and a launch's buffers follow them.
pub(crate) const FIRST_GLOBAL: usize = 8;

pub(crate) const fn start_of(region: usize) -> u64 {
    (region as u64) << OFFSET_BITS
}

/// A generic address's region, and its offset there.
#[inline(always)]
pub(crate) const fn split(address: u64) -> (usize, u64) {
    ((address >> OFFSET_BITS) as usize, address % (1 << OFFSET_BITS))
}

/// What an instruction's addresses count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Generic addresses. Global and constant ones are the same.
    Generic,
    /// 32-bit offsets into this region.
    Window(usize),
}

impl Space {
    #[inline(always)]
    pub const fn generic(self, address: u64) -> u64 {
        match self {
            Self::Generic => address,
            Self::Window(region) => start_of(region) | address as u32 as u64,
        }
    }
}
