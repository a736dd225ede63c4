//! The generic address space.
//!
//! Local and shared memory each have a *window* in it. Any other address belongs to an allocation in
//! global or constant memory, or to none.

/// A window has 2^40 addresses, of which an instruction that names its space reaches the first 2^32.
pub(crate) const WINDOW_BITS: u32 = 40;

pub(crate) const LOCAL: u64 = 1 << WINDOW_BITS;
pub(crate) const SHARED: u64 = 2 << WINDOW_BITS;
/// What device `malloc` gives starts here. Arrays, variables and code follow, and constants come last.
pub(crate) const MALLOC: u64 = 1 << 43;
pub(crate) const GLOBAL: u64 = 1 << 45;
pub(crate) const CONSTANT: u64 = 1 << 62;

/// The bytes at the start of a block's shared memory that the card keeps for CUDA's own libraries.
pub(crate) const RESERVED_SHARED: u64 = 0x400;
/// Above this bit, an address of shared memory has its block's rank in the cluster.
pub(crate) const RANK_SHIFT: u32 = 24;

/// The start of the window that an address is in, and its offset there.
#[inline(always)]
pub(crate) const fn split(address: u64) -> (u64, u64) {
    (address >> WINDOW_BITS << WINDOW_BITS, address % (1 << WINDOW_BITS))
}

/// What an instruction's addresses count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Generic addresses. Global and constant ones are the same.
    Generic,
    /// 32-bit offsets into the window that starts here.
    Window(u64),
}

impl Space {
    #[inline(always)]
    pub const fn generic(self, address: u64) -> u64 {
        match self {
            Self::Generic => address,
            Self::Window(start) => start | address as u32 as u64,
        }
    }
}
