//! What the checks for hazards know of an access before it runs.

use super::address::Space;

/// One load, store, atomic or side of a copy, as the PTX has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub line: u32,
    pub role: Role,
    pub space: Space,
    /// The bytes of one element.
    pub element: u8,
    /// What its address is computed from; `None` if that is not known.
    pub base: Option<Base>,
    /// What it reads decides a branch, so it may be how a thread waits for a flag.
    pub steers: bool,
    /// Another load has the same pointer and a close offset, as when a structure is copied.
    pub is_among_members: bool,
    /// For a load, where its value can end up. For a store, that of the value which it takes.
    pub fate: Fate,
}

/// Where a value can end up, from the narrowest.
///
/// Where a tensor is smaller than its block, Triton has several threads load each element, and guards the
/// store so that one of them makes it. The others' loads then race with nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Unused,
    /// In the thread's own stores, which have guards.
    OwnGuardedStores,
    /// In such stores of any thread of its warp.
    WarpsGuardedStores,
    Anywhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    /// The word of the kernel's arguments with this index.
    Argument(usize),
    /// That of a variable in global memory.
    Address(u64),
    /// An index into the program's arrays.
    Array(usize),
}

/// A variable in shared memory, or one in a frame of local memory.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    /// In the PTX. The compiler keeps none for a local array.
    pub name: Option<String>,
    /// The start of its window.
    pub window: u64,
    /// In the block's shared memory, or in its frame. A dynamic array has no end.
    pub offsets: std::ops::Range<u64>,
}

/// What an access is, as far as it can race with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    /// A plain load that decides on an atomic or feeds one, as the first guess of a compare-and-swap does.
    Guess,
    /// Of data, and not of a flag.
    VolatileRead,
    /// It is meant to see what others write meanwhile, as at a flag.
    Poll,
    Write,
    /// Several threads have written one value, in no order.
    AgreedWrite,
    /// A volatile or ordered store, as of a flag.
    Signal,
    Atomic,
    /// An operation on an mbarrier, which must only follow the store that makes it one.
    Probe,
}

impl Role {
    /// Whether two accesses to the same bytes need an order. Between blocks, volatile ones need none.
    pub fn conflicts_with(self, other: Self, in_one_block: bool) -> bool {
        use Role::*;
        let one_way = |pair| match pair {
            (Write, Read | Guess | VolatileRead | Probe) | (Signal | Atomic, Read) => true,
            (Write | AgreedWrite, Write | AgreedWrite | Signal | Atomic) => true,
            (Signal, VolatileRead) => in_one_block,
            _ => false,
        };
        one_way((self, other)) || one_way((other, self))
    }

    #[inline(always)]
    pub fn stores(self) -> bool {
        matches!(self, Self::Write | Self::AgreedWrite | Self::Signal)
    }
}
